//! The instructions that access memory, LDS and scratch memory.

mod addressing;
mod atomics;
mod data;
mod scalar;
mod spaces;

pub use addressing::{BufferDescriptor, Limits};
pub use scalar::ScalarAccess;

use super::dependence::{Loaded, RegisterByte};
use super::finding::{AccessKind, Fault, Sink, StopCause, Unwritten};
use super::reach::{Reach, Space};
use super::registers::{LANES, RegisterFile, lanes_of};
use super::wave::Running;
use crate::isa::{Element, Family, Instruction, Operation, Role, Trait};
use addressing::{Addressing, Places};
use atomics::Atomic;
use data::{Data, Destination, Origin};

/// The data of an access, and that of the sanitizer's twin where it may differ.
struct Both {
    own: Data,
    twin: Option<Box<Data>>,
}

enum Transfer {
    Load(Destination),
    LoadIntoLds,
    Store(Origin),
    /// The second operand is what a swap compares with, or what a masked OR adds.
    Atomic {
        atomic: Atomic,
        operands: [Origin; 2],
        old_value: Option<Destination>,
    },
}

/// What an instruction does at one of its addresses. Only LDS accesses can have two.
struct Part {
    offset: i64,
    transfer: Transfer,
}

pub struct Access {
    addressing: Addressing,
    /// Each lane moves this many bytes at each address.
    size: u8,
    parts: Vec<Part>,
}

impl Access {
    pub fn of(instruction: &Instruction, family: Family) -> Option<Self> {
        let unsupported = [Trait::Image, Trait::Formatted, Trait::Block];
        if unsupported.into_iter().any(|one| instruction.has(one)) {
            return None;
        }
        let size = u8::try_from(instruction.bytes_per_address())
            .ok()
            .filter(|size| (1..=16).contains(size))?;
        let modifiers = &instruction.modifiers;
        let mut offsets = vec![modifiers.offset];
        if instruction.has(Trait::TwoAddresses) {
            let step = i64::from(size)
                * if instruction.has(Trait::Stride64) {
                    64
                } else {
                    1
                };
            offsets = vec![
                step * i64::from(modifiers.offset0),
                step * i64::from(modifiers.offset1),
            ];
        }
        let mut parts = Vec::new();
        for (part, offset) in offsets.into_iter().enumerate() {
            parts.push(Part {
                offset,
                transfer: Transfer::of(instruction, family, size, part)?,
            });
        }
        Some(Self {
            addressing: Addressing::of(instruction, family)?,
            size,
            parts,
        })
    }

    pub fn run(
        &self,
        running: &mut Running<'_, '_>,
        instruction: &Instruction,
    ) -> Result<(), StopCause> {
        let wave = &mut *running.wave;
        let index = wave.site().index;
        let mut origin = None;
        if let Some(checks) = &mut wave.checks {
            origin = checks.twin.origin(&wave.file, &instruction.reads, index);
            if origin.is_some() {
                checks.twin.catch_up(&wave.file, &instruction.reads);
            }
        }
        // The first part may load into the register that holds the address of the second.
        let first = self.places(running, &self.parts[0], origin)?;
        let second = match self.parts.get(1) {
            Some(part) => Some((part, self.places(running, part, origin)?)),
            None => None,
        };
        self.transfer(running, instruction, &self.parts[0], &first, origin)?;
        if let Some((part, places)) = &second {
            self.transfer(running, instruction, part, places, origin)?;
        }
        Ok(())
    }

    pub fn loaded_into(&self, target: RegisterByte) -> Loaded {
        for (number, part) in self.parts.iter().enumerate() {
            if let Transfer::Load(destination)
            | Transfer::Atomic {
                old_value: Some(destination),
                ..
            } = &part.transfer
                && destination.registers.overlaps(target.register)
            {
                return destination.loaded_into(target, number, self.size.into());
            }
        }
        Loaded::Nothing
    }

    /// Returns the number of the first register of its data, and the bytes that it skips there.
    pub fn data_start(&self, part: usize) -> Option<(usize, usize)> {
        match &self.parts.get(part)?.transfer {
            Transfer::Store(from)
            | Transfer::Atomic {
                operands: [from, _],
                ..
            } => Some(from.start()),
            Transfer::Load(_) | Transfer::LoadIntoLds => None,
        }
    }

    pub fn reaches(&self, file: &RegisterFile, limits: Limits) -> Vec<Reach> {
        let mut reaches = Vec::new();
        for (number, part) in self.parts.iter().enumerate() {
            let Ok(places) = self.addressing.places(file, part.offset, self.size, limits) else {
                continue;
            };
            let kind = match part.transfer {
                Transfer::Load(_) | Transfer::LoadIntoLds => AccessKind::Read,
                Transfer::Store(_) => AccessKind::Write,
                Transfer::Atomic { .. } => AccessKind::Update,
            };
            add_reaches(&mut reaches, &places, kind, number);
            if let Transfer::LoadIntoLds = part.transfer {
                let targets = Places::after_m0(file, part.offset, self.size, limits.lds);
                add_reaches(&mut reaches, &targets, AccessKind::Write, number);
            }
        }
        reaches
    }

    /// There is an `origin` if the instruction reads something that nothing wrote.
    #[inline]
    fn places(
        &self,
        running: &mut Running<'_, '_>,
        part: &Part,
        origin: Option<Unwritten>,
    ) -> Result<Places, StopCause> {
        let limits = Limits {
            lds: running.shared.lds.size() as u64,
            scratch: running.machine.dispatch.executable.scratch_size as u64,
        };
        let places_in =
            |file: &RegisterFile| self.addressing.places(file, part.offset, self.size, limits);
        let places = places_in(&running.wave.file)?;
        if let Some((origin, checks)) = origin.zip(running.wave.checks.as_ref()) {
            let lane = match places_in(&checks.twin.file) {
                Ok(twin) => places.first_difference(&twin),
                Err(_) => Some(0),
            };
            if lane.is_some() {
                running.report(
                    lane,
                    Fault::Uninitialized {
                        sink: Sink::Address,
                        origin,
                    },
                );
            }
        }
        Ok(places)
    }

    #[inline]
    fn transfer(
        &self,
        running: &mut Running<'_, '_>,
        instruction: &Instruction,
        part: &Part,
        places: &Places,
        origin: Option<Unwritten>,
    ) -> Result<(), StopCause> {
        let operand = |running: &Running<'_, '_>, from: &Origin| Both {
            own: from.read(&running.wave.file),
            twin: origin
                .and(running.wave.checks.as_ref())
                .map(|checks| Box::new(from.read(&checks.twin.file))),
        };
        match &part.transfer {
            Transfer::Load(destination) => {
                let mut data = Both::zeroed();
                running.load(places, instruction, &mut data)?;
                running.note_lds_use(instruction, places, AccessKind::Read);
                write_registers(running, destination, &data, places.active);
            }
            Transfer::LoadIntoLds => {
                let mut data = Both::zeroed();
                running.load(places, instruction, &mut data)?;
                let targets = Places::after_m0(
                    &running.wave.file,
                    part.offset,
                    self.size,
                    running.shared.lds.size() as u64,
                );
                running.store(&targets, &data, origin);
                running.note_lds_use(instruction, &targets, AccessKind::Write);
            }
            Transfer::Store(from) => {
                let data = operand(running, from);
                running.store(places, &data, origin);
                running.note_lds_use(instruction, places, AccessKind::Write);
            }
            Transfer::Atomic {
                atomic,
                operands,
                old_value,
            } => {
                let operands = operands.each_ref().map(|from| operand(running, from));
                let old = running.update(places, atomic, &operands, origin)?;
                running.note_lds_use(instruction, places, AccessKind::Update);
                if let Some(destination) = old_value {
                    write_registers(running, destination, &old, places.active);
                }
            }
        }
        Ok(())
    }
}

fn add_reaches(reaches: &mut Vec<Reach>, places: &Places, kind: AccessKind, part: usize) {
    for (space, lanes) in [
        (Space::Memory, places.global),
        (Space::Lds, places.lds),
        (Space::Scratch, places.scratch),
    ] {
        if lanes != 0 {
            reaches.push(Reach {
                space,
                kind,
                part,
                lanes,
                addresses: places.addresses,
                sizes: places.sizes,
                size: places.size,
            });
        }
    }
}

impl Transfer {
    fn of(instruction: &Instruction, family: Family, size: u8, part: usize) -> Option<Self> {
        let words = size.div_ceil(4);
        let roles = instruction.types.iter().map(|one| one.role);
        let data: Vec<_> = roles
            .zip(&instruction.operands)
            .filter(|(role, _)| *role == Role::Data)
            .filter_map(|(_, operand)| operand.registers())
            .collect();
        let destination = || Destination::of(instruction, family, size, part);
        Some(match instruction.operation() {
            Operation::Load if instruction.is_lds_dma() => {
                let extends_sign = matches!(instruction.opcode.element, Some(Element::Signed(_)));
                if extends_sign {
                    return None;
                }
                Self::LoadIntoLds
            }
            Operation::Load => Self::Load(destination()?),
            Operation::Store if !instruction.is_lds_dma() => Self::Store(Origin::of(
                *data.get(part)?,
                0,
                words,
                instruction.has(Trait::HighHalf),
            )?),
            Operation::Atomic(_) => {
                let first = data
                    .get(part)
                    .copied()
                    .or(instruction.register_operand(0))?;
                let own = Origin::of(first, 0, words, false)?;
                // LDS takes the second operand apart, and memory in the registers after the first.
                let second = match data.get(1) {
                    Some(&second) => Origin::of(second, 0, words, false)?,
                    None => Origin::of(first, words, words, false).unwrap_or(own),
                };
                let old_value = if instruction.destinations > 0 {
                    Some(destination()?)
                } else {
                    None
                };
                Self::Atomic {
                    atomic: Atomic::of(instruction, family)?,
                    operands: [own, second],
                    old_value,
                }
            }
            _ => return None,
        })
    }
}

#[inline]
fn write_registers(
    running: &mut Running<'_, '_>,
    destination: &Destination,
    data: &Both,
    lanes: u64,
) {
    let wave = &mut *running.wave;
    let index = wave.site().index;
    let written = &destination.registers;
    let Some(checks) = wave
        .checks
        .as_mut()
        .filter(|checks| data.twin.is_some() || checks.twin.differs_in(written))
    else {
        return destination.write(&mut wave.file, &data.own, lanes);
    };
    checks.twin.catch_up(&wave.file, written);
    destination.write(&mut wave.file, &data.own, lanes);
    destination.write(&mut checks.twin.file, data.twin_or_own(), lanes);
    let origin = data.twin.as_ref().map(|_| Unwritten {
        index,
        register: None,
    });
    checks.twin.compare(&wave.file, written, origin);
}

impl Both {
    fn zeroed() -> Self {
        Self {
            own: [[0; 16]; LANES],
            twin: None,
        }
    }

    fn twin_or_own(&self) -> &Data {
        self.twin.as_deref().unwrap_or(&self.own)
    }

    /// Returns the first of these lanes whose bytes differ, as far as they reach memory.
    fn first_difference(&self, places: &Places, lanes: u64) -> Option<usize> {
        let twin = self.twin.as_ref()?;
        lanes_of(lanes).find(|&lane| {
            let size = usize::from(places.sizes[lane]);
            self.own[lane][..size] != twin[lane][..size]
        })
    }
}
