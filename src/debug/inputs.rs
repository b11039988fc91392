//! The inputs from which one instruction makes one value.

use super::copies::is_float_arithmetic;
use super::datum::{Byte, Datum};
use super::format::Format;
use super::scene::Scene;
use super::timeline::Event;
use crate::emulator::{BufferDescriptor, Loaded, RegisterByte, Sum};
use crate::isa::{Instruction, Operand, RegisterSet, Registers, Role, Trait};

/// Most rows have one value. A product has its two factors.
pub struct InputRow {
    pub role: String,
    pub data: Vec<Datum>,
    /// It stands in place of a value.
    pub remark: String,
    /// The value that is explained depends on it most plainly.
    pub is_main: bool,
}

impl InputRow {
    pub fn of(role: &str, datum: Datum) -> Self {
        Self {
            role: role.to_owned(),
            data: vec![datum],
            remark: String::new(),
            is_main: false,
        }
    }

    fn remark(role: &str, text: &str) -> Self {
        Self {
            role: role.to_owned(),
            data: Vec::new(),
            remark: text.to_owned(),
            is_main: false,
        }
    }

    fn main(self) -> Self {
        Self {
            is_main: true,
            ..self
        }
    }
}

const COPIED: &str = "copied";
/// The words of a descriptor.
const DESCRIPTOR_ROLES: [&str; 4] = ["base", "base, stride", "limit", "flags"];

/// `written` are the bytes of a value in `format` that the scene's next instruction writes. That
/// instruction is `event`.
pub fn inputs_of(
    scene: &Scene<'_>,
    event: &Event,
    written: &[Byte],
    format: Format,
) -> Vec<InputRow> {
    let executable = scene.session.timeline.executable;
    let instruction = &executable.program[event.index];
    match (written[0], executable.matrix_product(event.index)) {
        (Byte::Register(byte), Some(product)) => {
            let holds_it = |sum: &&Sum<'_>| {
                Datum::of_field(sum.result())
                    .bytes()
                    .contains(&Byte::Register(byte))
            };
            let sums = product.sums();
            sums.iter()
                .find(holds_it)
                .map_or(Vec::new(), |sum| of_sum(scene, sum, product.depth()))
        }
        _ if executable.is_access(event.index) => {
            of_access(scene, event, instruction, written, format)
        }
        _ => of_alu(scene, event, instruction, written, format),
    }
}

fn of_sum(scene: &Scene<'_>, sum: &Sum<'_>, depth: usize) -> Vec<InputRow> {
    let is_zero = |&datum: &Datum| scene.read(datum) == Some(0);
    let mut rows = vec![match sum.addend() {
        Some(addend) => InputRow::of("sum so far", Datum::of_field(addend)),
        None => InputRow::remark("sum so far", "a constant"),
    }];
    for k in 0..depth {
        let file = &scene.wave.file;
        if let Some((a, b)) = sum.a(k, file).zip(sum.b(k, file)) {
            let mut row = InputRow::of(&format!("product {k}"), Datum::of_field(a));
            row.data.push(Datum::of_field(b));
            rows.push(row);
        }
    }
    for row in &mut rows {
        row.is_main = !row.data.iter().all(is_zero);
    }
    rows
}

/// One byte of what a lane reads at one of its addresses.
#[derive(Clone, Copy)]
struct Reader {
    part: usize,
    lane: usize,
    byte: usize,
}

fn out_of_range(
    scene: &Scene<'_>,
    event: &Event,
    instruction: &Instruction,
    reader: Reader,
) -> String {
    let reach = event.read_by(reader.part, reader.lane);
    // The range is checked for each dword.
    let dword_start = reader.byte - reader.byte % 4;
    let address = reach
        .map_or(0, |reach| reach.addresses[reader.lane])
        .wrapping_add(dword_start as u64);
    let Some(registers) = instruction.registers_for(Role::Descriptor) else {
        return format!("0, since the address {address} is out of range");
    };
    let descriptor = BufferDescriptor::read(&scene.wave.file, registers.number());
    let offset = address.wrapping_sub(descriptor.base);
    format!(
        "0, since the offset {offset} is out of range for the limit {}",
        descriptor.records
    )
}

fn of_access(
    scene: &Scene<'_>,
    event: &Event,
    instruction: &Instruction,
    written: &[Byte],
    format: Format,
) -> Vec<InputRow> {
    let executable = scene.session.timeline.executable;
    let lane = event.lane_of(written[0]).unwrap_or(0);
    let mut is_extension = true;
    let mut reader = Reader {
        part: 0,
        lane,
        byte: 0,
    };
    for &byte in written {
        match byte {
            Byte::Register(byte) => {
                if let Some(Loaded::Byte { part, lane, byte }) =
                    executable.loaded_into(event.index, byte)
                {
                    reader = Reader { part, lane, byte };
                    is_extension = false;
                }
            }
            Byte::At(..) => is_extension = false,
        }
    }
    let lane = reader.lane;
    let moved: Vec<Byte> = written
        .iter()
        .filter_map(|&byte| event.moved_into(executable, byte))
        .collect();
    let mut rows = vec![match moved.first() {
        Some(&first) => InputRow::of("data", Datum::of_bytes(first, moved.len(), format)).main(),
        None if is_extension => {
            InputRow::remark("data", "none: this part is filled with zeros or the sign")
        }
        None => InputRow::remark("data", &out_of_range(scene, event, instruction, reader)),
    }];
    if instruction.is_atomic() && matches!(written[0], Byte::At(..)) {
        rows.push(InputRow::of(
            "before",
            Datum::of_bytes(written[0], written.len(), format),
        ));
    }
    for (operand, kind) in instruction.operands.iter().zip(&instruction.types) {
        let Some(registers) = operand.registers() else {
            continue;
        };
        let role = match kind.role {
            Role::Address => "address",
            Role::Base => "base",
            Role::Offset => "offset",
            Role::Descriptor => {
                for (register, role) in registers.each().zip(DESCRIPTOR_ROLES) {
                    rows.push(InputRow::of(
                        role,
                        Datum::of_register(register, lane, Format::Word),
                    ));
                }
                continue;
            }
            _ => continue,
        };
        for register in registers.each() {
            rows.push(InputRow::of(
                role,
                Datum::of_register(register, lane, Format::Word),
            ));
        }
    }
    if instruction.is_lds_dma() {
        rows.push(InputRow::of(
            "LDS address",
            Datum::of_register(Registers::M0, lane, Format::Word),
        ));
    }
    rows
}

/// The bytes of an ALU's inputs that matter to some bytes of its result.
struct Used {
    all: Vec<RegisterByte>,
    copied: Vec<RegisterByte>,
}

impl Used {
    fn within(bytes: &[RegisterByte], registers: Registers) -> Vec<RegisterByte> {
        let mut within = bytes.to_vec();
        within.retain(|byte| byte.register.overlaps(registers));
        within
    }

    fn has_any_of(&self, registers: Registers) -> bool {
        !Self::within(&self.all, registers).is_empty()
    }

    /// Returns the value in an operand that all `count` bytes of the result are a copy of.
    fn copy_in(&self, registers: Registers, count: usize, format: Format) -> Option<Datum> {
        let copied: Vec<Byte> = Self::within(&self.copied, registers)
            .into_iter()
            .map(Byte::Register)
            .collect();
        let datum = Datum::of_bytes(*copied.first()?, count, format);
        (datum.bytes() == copied).then_some(datum)
    }

    /// Narrows an operand to the lane and the elements that matter.
    fn datum_of(&self, register: Registers, lane: usize, format: Format) -> Datum {
        let used = Self::within(&self.all, register);
        let lane = used.first().map_or(lane, |byte| byte.lane);
        let element_size = format.bits() as usize / 8;
        let first = used.iter().map(|byte| byte.byte).min();
        let last = used.iter().map(|byte| byte.byte).max();
        match first.zip(last) {
            Some((first, last)) if (1..4).contains(&element_size) => {
                let byte = first - first % element_size;
                let start = Byte::Register(RegisterByte {
                    register,
                    lane,
                    byte,
                });
                Datum::of_bytes(
                    start,
                    (last + 1).next_multiple_of(element_size) - byte,
                    format,
                )
            }
            _ => Datum::of_register(register, lane, format),
        }
    }
}

fn constant_text(operand: &Operand) -> Option<String> {
    match operand {
        Operand::Integer(number) => Some(number.to_string()),
        Operand::Literal(bits) => Some(format!("{bits:#x}")),
        Operand::Float(value) => Some(value.to_string()),
        _ => None,
    }
}

fn of_alu(
    scene: &Scene<'_>,
    event: &Event,
    instruction: &Instruction,
    written: &[Byte],
    format: Format,
) -> Vec<InputRow> {
    let mut used = Used {
        all: Vec::new(),
        copied: Vec::new(),
    };
    let lane = event.lane_of(written[0]).unwrap_or(scene.session.lane);
    for &byte in written {
        let Byte::Register(byte) = byte else { continue };
        let target = RegisterByte { lane, ..byte };
        for influence in
            scene
                .session
                .timeline
                .executable
                .influences(event.index, &scene.wave.file, target)
        {
            used.all.push(influence.input);
            if influence.is_copy && !is_float_arithmetic(instruction) {
                used.copied.push(influence.input);
            }
        }
    }

    let mut rows = Vec::new();
    let mut listed = RegisterSet::default();
    for (number, operand) in instruction
        .operands
        .iter()
        .enumerate()
        .skip(instruction.destinations)
    {
        let kind = instruction.types[number];
        let Some(registers) = operand.registers() else {
            rows.extend(constant_text(operand).map(|text| InputRow::remark("constant", &text)));
            continue;
        };
        listed.insert(registers);
        if let Some(datum) = used.copy_in(registers, written.len(), format) {
            rows.push(InputRow::of(COPIED, datum).main());
            continue;
        }
        if kind.role == Role::LaneMask {
            let whole = Format::Hex(32 * u32::from(registers.count.min(2)));
            rows.push(InputRow::of(
                "mask",
                Datum::of_register(registers, lane, whole),
            ));
            continue;
        }
        let format = scene.operand_format(event.index, number);
        let is_packed = instruction.has(Trait::Packed) && used.has_any_of(registers);
        for register in registers
            .each()
            .step_by(format.bits().div_ceil(32) as usize)
        {
            // The other element of a packed operand goes into the other result.
            if is_packed && !used.has_any_of(register) {
                continue;
            }
            let mut row = InputRow::of("source", used.datum_of(register, lane, format));
            row.is_main = register.is_per_lane();
            rows.push(row);
        }
    }
    // An operand that a selection has passed over leads away from the value.
    if rows.iter().any(|row| row.role == COPIED) {
        for row in &mut rows {
            row.is_main = row.role == COPIED;
        }
    }
    let mut implicit = instruction.reads;
    implicit.subtract(&listed);
    if !instruction.writes.overlaps(Registers::EXEC) {
        implicit.remove(Registers::EXEC);
    }
    for register in implicit.each() {
        let format = if register.is_per_lane() {
            format
        } else {
            Format::Word
        };
        let datum = used.datum_of(register, lane, format);
        if register.is_per_lane() && instruction.has(Trait::Accumulates) {
            rows.push(InputRow::of("before", datum).main());
        } else {
            rows.push(InputRow::of("also read", datum));
        }
    }
    rows
}
