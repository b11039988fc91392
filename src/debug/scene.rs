//! What can be seen at one time, from the wave in focus.

use super::datum::{Byte, Datum};
use super::format::Format;
use super::session::{Seen, Session};
use super::views::{Cell, Link, Mark};
use crate::emulator::{AccessKind, Group, Number, Reach, Space, UNWRITTEN, Wave, Writes, bit_of};
use crate::isa::{Family, File, Instruction, Operation, Registers, Role};
use crate::schedule::Load;

pub struct Scene<'a> {
    pub session: &'a Session<'a>,
    pub family: Family,
    pub group: &'a Group,
    pub wave: &'a Wave,
    /// This is the wave's next instruction, unless it has ended.
    pub index: Option<usize>,
    /// That instruction's accesses.
    pub reaches: Vec<Reach>,
    pub pending: Vec<Load>,
    /// Changes are marked against this.
    earlier: Option<&'a Seen>,
}

impl<'a> Scene<'a> {
    /// The session's timeline must be where the user is.
    pub fn of(session: &'a Session<'a>) -> Self {
        let timeline = &session.timeline;
        let group = timeline
            .group(session.focus.group)
            .expect("the focus is on a work-group that is there");
        let wave = &group.waves[session.focus.number];
        let program = session.code.program;
        let index = wave.next_index().filter(|&index| index < program.len());
        let reaches = |index| {
            timeline
                .executable
                .reaches(index, &wave.file, group.shared.lds.size())
        };
        Self {
            session,
            family: program.family,
            group,
            wave,
            index,
            reaches: index.map(reaches).unwrap_or_default(),
            pending: wave.pending(),
            earlier: session
                .earlier
                .as_ref()
                .filter(|seen| seen.wave == session.focus),
        }
    }

    pub fn instruction(&self) -> Option<&'a Instruction> {
        Some(&self.session.code.program[self.index?])
    }

    /// The line that the wave is at. One that has ended is at its last.
    pub fn line(&self) -> usize {
        self.session
            .listing
            .line_of(self.index.unwrap_or(self.wave.site().index))
    }

    pub fn lanes(&self) -> usize {
        self.wave.file.wave_size as usize
    }

    /// The source's name for a register, here.
    pub fn name_of(&self, register: Registers) -> Option<String> {
        let written_line = self
            .index
            .and_then(|index| self.session.listing.written_line_of(index));
        self.session
            .names
            .of(register, written_line.unwrap_or(self.line()))
    }

    /// The type of an operand's elements, as far as the instruction tells it.
    pub fn operand_format(&self, index: usize, operand: usize) -> Format {
        let instruction = &self.session.code.program[index];
        let kind = instruction.types[operand];
        if let Some(product) = self.session.timeline.executable.matrix_product(index)
            && let Some(&number) = product.operand_numbers().get(operand)
        {
            return Format::Number(number);
        }
        if instruction.operation() == Operation::MixedMultiplyAdd && kind.role == Role::Source {
            let is_half = bit_of(
                instruction.modifiers.op_sel_hi,
                operand - instruction.destinations,
            );
            return Format::Number(if is_half {
                Number::HALF
            } else {
                Number::Single
            });
        }
        let file = instruction.register_operand(operand).map(Registers::file);
        match (kind.role, Format::of_operand(kind.element, self.family)) {
            (Role::LaneMask | Role::MaskResult, _) => Format::Hex(32),
            (_, Format::Word) if file == Some(File::Accumulator) => Format::Number(Number::Single),
            (_, format) => format,
        }
    }

    fn byte(&self, byte: Byte) -> Option<u8> {
        match byte {
            Byte::Register(byte) => Some(byte.read(&self.wave.file)),
            Byte::At(Space::Lds, address) => {
                self.group.shared.lds.bytes.get(address as usize).copied()
            }
            Byte::At(Space::Scratch, address) => {
                self.wave.scratch.bytes.get(address as usize).copied()
            }
            Byte::At(Space::Memory, address) => {
                let mut value = [0];
                self.session
                    .timeline
                    .memory()
                    .read(address, &mut value)
                    .ok()?;
                Some(value[0])
            }
        }
    }

    pub fn read(&self, datum: Datum) -> Option<u64> {
        datum.read(|byte| self.byte(byte))
    }

    pub fn is_unwritten(&self, datum: Datum) -> bool {
        let mut bytes = datum.bytes().into_iter();
        match datum.start {
            Byte::Register(_) => bytes
                .all(|byte| matches!(byte, Byte::Register(byte) if self.wave.is_unwritten(byte))),
            Byte::At(Space::Lds, _) => {
                let lds = &self.group.shared.lds;
                let differs = |address: u64| {
                    lds.twin.get(address as usize) != lds.bytes.get(address as usize)
                };
                bytes.all(|byte| matches!(byte, Byte::At(_, address) if differs(address)))
            }
            Byte::At(Space::Scratch, _) => false,
            // Only a GEMM's outputs start unwritten, and only as NaN can that be told.
            Byte::At(Space::Memory, address) => {
                let buffer = self.session.timeline.memory().nearest(address);
                let is_output =
                    buffer.is_some_and(|(buffer, _)| !matches!(buffer.writes, Writes::Nowhere));
                let is_float = matches!(datum.format, Format::Number(number) if number.is_float());
                let is_all_ones = bytes.all(|byte| self.byte(byte) == Some(UNWRITTEN));
                self.session.known.is_gemm && is_output && is_float && is_all_ones
            }
        }
    }

    fn has_changed(&self, datum: Datum) -> bool {
        let Some(earlier) = self.earlier else {
            return false;
        };
        let old = match datum.start {
            Byte::Register(_) => datum.read_in(&earlier.file),
            Byte::At(Space::Lds, _) => datum.read(|byte| match byte {
                Byte::At(_, address) => earlier.lds.get(address as usize).copied(),
                Byte::Register(_) => None,
            }),
            Byte::At(..) => None,
        };
        old.is_some() && old != self.read(datum)
    }

    /// What the next instruction does to an address.
    fn access_to(&self, space: Space, address: u64) -> Option<AccessKind> {
        let is_there =
            |reach: &&Reach| reach.space == space && reach.last_lane_at(address).is_some();
        Some(self.reaches.iter().find(is_there)?.kind)
    }

    fn mark_of(&self, datum: Datum) -> Mark {
        match datum.start {
            Byte::At(Space::Memory, address)
                if (self.session.known.right_value_at)(address).is_some() =>
            {
                Mark::Wrong
            }
            Byte::Register(byte)
                if byte.register.is_per_lane() && self.wave.file.exec() >> byte.lane & 1 == 0 =>
            {
                Mark::Inactive
            }
            Byte::Register(byte)
                if self
                    .pending
                    .iter()
                    .any(|load| load.registers.overlaps(byte.register)) =>
            {
                Mark::Pending
            }
            _ if self.has_changed(datum) => Mark::Changed,
            Byte::At(space, address) if self.access_to(space, address).is_some() => Mark::Accessed,
            _ => Mark::None,
        }
    }

    pub fn brief(&self, datum: Datum) -> String {
        match self.read(datum) {
            Some(_) if self.is_unwritten(datum) => "?".to_owned(),
            Some(bits) => datum.brief(bits),
            None => String::new(),
        }
    }

    pub fn cell(&self, datum: Datum) -> Cell {
        Cell {
            text: self.brief(datum),
            mark: self.mark_of(datum),
            link: Some(Link::Datum(datum)),
        }
    }

    /// Says where a value lies, as in `v24 (vgprValuA) lane 3` or `D[3, 0]`.
    pub fn place_of(&self, datum: Datum) -> String {
        let byte = match datum.start {
            Byte::Register(byte) => byte,
            Byte::At(Space::Lds, address) => return format!("LDS byte {address}"),
            Byte::At(Space::Scratch, address) => {
                let per_lane = (self.wave.scratch.size() / self.lanes()).max(1) as u64;
                return format!(
                    "scratch byte {} of lane {}",
                    address % per_lane,
                    address / per_lane
                );
            }
            Byte::At(Space::Memory, address) => return self.element_name(address),
        };
        let mut registers = byte.register;
        registers.count = datum.bits.div_ceil(32) as u16;
        let mut place = registers.to_string();
        match (datum.bits, byte.byte) {
            (32.., _) => {}
            (16, 0) => place += ".l",
            (16, 2) => place += ".h",
            (_, first) => place += &format!(".b{first}"),
        }
        if let Some(name) = self.name_of(byte.register) {
            place += &format!(" ({name})");
        }
        if byte.register.is_per_lane() {
            place += &format!(" lane {}", byte.lane);
        }
        place
    }

    pub fn element_name(&self, address: u64) -> String {
        self.session
            .timeline
            .element_at(address, self.session.code.metadata)
            .name
    }

    /// Says in full what a value is, and what its mark means.
    pub fn describe(&self, datum: Datum) -> String {
        let mut text = self.place_of(datum);
        match self.read(datum) {
            Some(_) if self.is_unwritten(datum) => {
                text += " is not written yet, or depends on an unwritten value"
            }
            Some(bits) if matches!(datum.format, Format::Hex(_)) => {
                text += &format!(" = {bits:#x}")
            }
            Some(bits) => text += &format!(" = {} ({bits:#x})", datum.exact(bits)),
            None => {}
        }
        match (self.mark_of(datum), datum.start) {
            (Mark::Wrong, Byte::At(_, address)) => {
                if let Some(right) = (self.session.known.right_value_at)(address) {
                    text += &format!("; it ends wrong, and should be {right}");
                }
            }
            (Mark::Inactive, _) => text += "; the lane is off",
            (Mark::Changed, _) => text += "; it has changed",
            (Mark::Pending, _) => text += "; its load is pending",
            (Mark::Accessed, _) => text += "; this instruction accesses it",
            _ => {}
        }
        text
    }
}
