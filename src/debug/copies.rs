//! Says which elements of the launch's buffers a value is a copy of.

use std::ops::Range;

use super::datum::{Byte, Datum};
use super::format::Format;
use super::timeline::{Event, Interrupted, Timeline, WaveId};
use crate::codeobj::{Input, KernelMetadata};
use crate::emulator::{RegisterByte, Space};
use crate::isa::{Element, Instruction, Operation};

/// The search for one byte ends after this many instructions. From memory to a matrix instruction
/// it takes fewer than ten.
const MAX_MOVES: usize = 64;

/// What has been done to a value on its way, beside moving it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Changes {
    is_converted: bool,
    /// It has been multiplied by a number that all lanes share.
    is_scaled: bool,
}

/// A byte that another may have come from, as it is just before `time`.
#[derive(Clone, Copy)]
struct Lead {
    wave: WaveId,
    byte: Byte,
    time: u64,
    changes: Changes,
}

/// The byte of memory that another byte came from.
struct Source {
    address: u64,
    changes: Changes,
}

pub struct Label {
    /// It names the elements, as in `A[17, 96], converted`.
    pub text: String,
    /// The address of the last of them.
    pub address: u64,
    /// Their type, if the value is just they.
    pub format: Option<Format>,
}

/// Whether it computes with floats. Its result may then equal a source by chance, as x + 0 does.
pub fn is_float_arithmetic(instruction: &Instruction) -> bool {
    let only_moves = matches!(
        instruction.operation(),
        Operation::Move | Operation::PackLowLow
    );
    !only_moves && instruction.opcode.element.is_some_and(Element::is_float)
}

impl Changes {
    fn and(self, more: Self) -> Self {
        Self {
            is_converted: self.is_converted || more.is_converted,
            is_scaled: self.is_scaled || more.is_scaled,
        }
    }

    fn of(instruction: &Instruction) -> Self {
        let per_lane = instruction
            .source_operands()
            .filter(|source| source.is_per_lane());
        let operation = instruction.operation();
        Self {
            is_converted: matches!(
                operation,
                Operation::Convert
                    | Operation::ConvertPair
                    | Operation::ConvertByte(_)
                    | Operation::PackTowardZero
            ),
            is_scaled: operation == Operation::Multiply
                && is_float_arithmetic(instruction)
                && per_lane.count() == 1,
        }
    }

    fn suffix(self) -> &'static str {
        match (self.is_converted, self.is_scaled) {
            (false, false) => "",
            (true, false) => ", converted",
            (false, true) => ", scaled",
            (true, true) => ", converted and scaled",
        }
    }
}

impl Timeline<'_> {
    /// The address of the argument that an SGPR starts with, if it is preloaded.
    fn preloaded_into(&self, byte: RegisterByte) -> Option<u64> {
        let descriptor = self.executable.descriptor;
        let all = descriptor.initial_sgprs(self.executable.program.family);
        let preloaded = all
            .iter()
            .find(|sgprs| sgprs.input == Input::PreloadedArguments)?;
        let word = preloaded
            .registers
            .each()
            .position(|one| one == byte.register)?;
        let word = word + usize::from(descriptor.preload().first_word);
        self.preloads
            .then(|| self.argument_address() + (4 * word + byte.byte) as u64)
    }

    /// The bytes that an ALU may have taken `byte` from. An OR of two zeros copies either.
    fn taken_by_alu(&mut self, event: &Event, byte: RegisterByte) -> Vec<RegisterByte> {
        let executable = self.executable;
        let instruction = &executable.program[event.index];
        let only_moves = Changes::of(instruction) == Changes::default();
        if instruction.matrix.is_some() || (only_moves && is_float_arithmetic(instruction)) {
            return Vec::new();
        }
        let mut influences = executable.influences(event.index, &self.file_before(event), byte);
        if only_moves {
            influences.retain(|one| one.is_copy);
        } else {
            // The highest byte of a number is the one that is least likely to be filled up.
            influences
                .retain(|one| one.input.register.is_per_lane() == byte.register.is_per_lane());
            influences.drain(..influences.len().saturating_sub(1));
        }
        influences.into_iter().map(|one| one.input).collect()
    }

    /// Follows a byte back by the instruction that wrote it.
    fn leads_from(&mut self, event: &Event, lead: Lead) -> Vec<Lead> {
        let instruction = &self.executable.program[event.index];
        let earlier = match lead.byte {
            Byte::At(..) if instruction.is_atomic() => Vec::new(),
            Byte::Register(byte) if !self.executable.is_access(event.index) => self
                .taken_by_alu(event, byte)
                .into_iter()
                .map(Byte::Register)
                .collect(),
            byte => Vec::from_iter(event.moved_into(self.executable, byte)),
        };
        let lead_to = |byte| Lead {
            wave: event.wave,
            byte,
            time: event.time,
            changes: lead.changes.and(Changes::of(instruction)),
        };
        earlier.into_iter().map(lead_to).collect()
    }

    fn source_of(&mut self, first: Lead, earliest: u64) -> Result<Option<Source>, Interrupted> {
        let mut leads = vec![first];
        for _ in 0..MAX_MOVES {
            let Some(lead) = leads.pop() else { break };
            let changes = lead.changes;
            if let Byte::At(Space::Memory, address) = lead.byte {
                return Ok(Some(Source { address, changes }));
            }
            if let Some(event) = self.last_writer(lead.wave, &[lead.byte], earliest..lead.time)? {
                leads.extend(self.leads_from(&event, lead));
            } else if let Byte::Register(byte) = lead.byte
                && Some(earliest) <= self.start_of(lead.wave.group)
                && let Some(address) = self.preloaded_into(byte)
            {
                return Ok(Some(Source { address, changes }));
            }
        }
        Ok(None)
    }

    /// Says what a value of a wave is a copy of at the end of `times`, going back to their start.
    pub fn copy_label(
        &mut self,
        wave: WaveId,
        datum: Datum,
        times: Range<u64>,
        metadata: Option<&KernelMetadata>,
    ) -> Result<Option<Label>, Interrupted> {
        let bytes = datum.bytes();
        let mut sources = Vec::new();
        for &byte in &bytes {
            let lead = Lead {
                wave,
                byte,
                time: times.end,
                changes: Changes::default(),
            };
            sources.extend(self.source_of(lead, times.start)?);
        }
        let mut names: Vec<String> = Vec::new();
        let mut changes = Changes::default();
        let mut format = None;
        let mut address = 0;
        for source in &sources {
            let element = self.element_at(source.address, metadata);
            let has_byte = |address| sources.iter().any(|other| other.address == address);
            // A sum may well keep some bytes of a number, so only whole ones count.
            let is_whole = (element.address..element.address + element.size).all(has_byte);
            let fills_datum = sources.len() == bytes.len() && element.size as usize > bytes.len();
            let is_changed = source.changes != Changes::default();
            if (is_whole || fills_datum || is_changed) && !names.contains(&element.name) {
                names.push(element.name);
                changes = changes.and(source.changes);
                format = element.format;
                address = element.address;
            }
        }
        if names.is_empty() {
            return Ok(None);
        }
        let fits = |format: &Format| {
            changes == Changes::default() && datum.bits.is_multiple_of(format.bits())
        };
        Ok(Some(Label {
            text: names.join(", ") + changes.suffix(),
            address,
            format: format.filter(fits),
        }))
    }
}
