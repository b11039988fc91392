//! Finds the instruction that wrote some bytes, and the bytes that it took them from.

use std::ops::Range;

use super::datum::Byte;
use super::timeline::{Event, Interrupted, Timeline, WaveId};
use crate::emulator::{AccessKind, Executable, Loaded, Reach, RegisterByte, Space};
use crate::isa::{Class, Trait};

impl Event {
    /// Returns the access that writes an address, with the lane that does so.
    pub fn write_to(&self, space: Space, address: u64) -> Option<(&Reach, usize)> {
        self.reaches.iter().rev().find_map(|reach| {
            if reach.space != space || reach.kind == AccessKind::Read {
                return None;
            }
            Some((reach, reach.last_lane_at(address)?))
        })
    }

    /// Returns the access through which a lane reads at one of the instruction's addresses.
    pub fn read_by(&self, part: usize, lane: usize) -> Option<&Reach> {
        self.reaches.iter().find(|reach| {
            reach.part == part && reach.kind != AccessKind::Write && reach.lanes >> lane & 1 == 1
        })
    }

    fn writes_register(&self, executable: &Executable<'_>, byte: RegisterByte) -> bool {
        let instruction = &executable.program[self.index];
        if !instruction.writes.overlaps(byte.register) {
            return false;
        }
        let is_for_all_lanes =
            instruction.class == Class::Matrix || instruction.has(Trait::IgnoresExec);
        let is_left_out =
            byte.register.is_per_lane() && !is_for_all_lanes && self.exec >> byte.lane & 1 == 0;
        !is_left_out && executable.loaded_into(self.index, byte) != Some(Loaded::Nothing)
    }

    /// Whether it writes a byte as the wave `owner` sees it. One that writes a part of a register
    /// counts for all of it.
    pub fn writes(&self, executable: &Executable<'_>, owner: WaveId, byte: Byte) -> bool {
        let is_shared = match byte {
            Byte::Register(_) | Byte::At(Space::Scratch, _) => self.wave == owner,
            Byte::At(Space::Lds, _) => self.wave.group == owner.group,
            Byte::At(Space::Memory, _) => true,
        };
        is_shared
            && match byte {
                Byte::Register(byte) => self.writes_register(executable, byte),
                Byte::At(space, address) => self.write_to(space, address).is_some(),
            }
    }

    /// The lane in which it writes a byte.
    pub fn lane_of(&self, byte: Byte) -> Option<usize> {
        match byte {
            Byte::Register(byte) => byte.register.is_per_lane().then_some(byte.lane),
            Byte::At(space, address) => Some(self.write_to(space, address)?.1),
        }
    }

    /// The byte that a load or a store moves into `byte`. There is none for an access that is out
    /// of range.
    pub fn moved_into(&self, executable: &Executable<'_>, byte: Byte) -> Option<Byte> {
        let in_read = |part, lane, offset: usize| {
            let reach = self.read_by(part, lane)?;
            let address = reach.bytes(lane).nth(offset)?;
            Some(Byte::At(reach.space, address))
        };
        match byte {
            Byte::Register(byte) => match executable.loaded_into(self.index, byte)? {
                Loaded::Byte { part, lane, byte } => in_read(part, lane, byte),
                Loaded::Nothing | Loaded::Extension => None,
            },
            Byte::At(space, address) => {
                let (reach, lane) = self.write_to(space, address)?;
                let offset = (address - reach.addresses[lane]) as usize;
                match executable.stored_from(self.index, reach.part, lane, offset) {
                    Some(data) => Some(Byte::Register(data)),
                    None => in_read(reach.part, lane, offset),
                }
            }
        }
    }
}

impl Timeline<'_> {
    /// Whether an instruction that writes a part of a register leaves this byte alone.
    fn is_kept(&mut self, event: &Event, byte: Byte) -> bool {
        let executable = self.executable;
        let instruction = &executable.program[event.index];
        let Byte::Register(byte) = byte else {
            return false;
        };
        let may_keep = instruction.merges || instruction.has(Trait::IgnoresExec);
        if !may_keep || !byte.register.is_per_lane() || instruction.is_lane_access() {
            return false;
        }
        let influences = executable.influences(event.index, &self.file_before(event), byte);
        influences
            .iter()
            .any(|one| one.is_copy && one.input == byte)
    }

    /// Those of `bytes` that an event writes.
    pub fn written_by(&mut self, event: &Event, owner: WaveId, bytes: &[Byte]) -> Vec<Byte> {
        let mut written = Vec::new();
        for &byte in bytes {
            if event.writes(self.executable, owner, byte) && !self.is_kept(event, byte) {
                written.push(byte);
            }
        }
        written
    }

    /// Finds the last event within `times` that writes any of `bytes`, which are the wave `owner`'s.
    pub fn last_writer(
        &mut self,
        owner: WaveId,
        bytes: &[Byte],
        mut times: Range<u64>,
    ) -> Result<Option<Event>, Interrupted> {
        if !matches!(bytes.first(), Some(Byte::At(Space::Memory, _))) {
            times.start = times.start.max(self.start_of(owner.group).unwrap_or(0));
        }
        let executable = self.executable;
        let writes_any = |event: &Event| {
            bytes
                .iter()
                .any(|&byte| event.writes(executable, owner, byte))
        };
        while let Some(event) = self.last_event(times.clone(), writes_any)? {
            if !self.written_by(&event, owner, bytes).is_empty() {
                return Ok(Some(event));
            }
            times.end = event.time;
        }
        Ok(None)
    }
}
