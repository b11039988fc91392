//! The list of a wave's registers, and the lanes of the selected one.

use super::access::describe_descriptor;
use super::grid::{Cell, List, Sheet, Spot};
use crate::debug::datum::Datum;
use crate::debug::format::Format;
use crate::debug::order::Room;
use crate::debug::scene::Scene;
use crate::emulator::{BufferDescriptor, Number};
use crate::isa::{File, Instruction, Registers};
use crate::text::elide_middle;

const NAME_WIDTH: usize = 18;
/// A row has at most this many lanes, which is a row of DPP.
const MOST_LANES_IN_ROW: usize = 16;
/// A scalar register is shown in these types.
const SCALAR_TYPES: [&str; 6] = ["hex", "u32", "i32", "f32", "f16", "hex64"];

#[derive(Clone, Copy)]
pub struct Row {
    /// It says what the next or the last instruction does with it.
    role: &'static str,
    pub register: Registers,
    format: Format,
}

impl Row {
    fn datum(self, lane: usize) -> Datum {
        Datum::of_register(self.register, lane, self.format)
    }
}

fn add_operands(
    rows: &mut Vec<Row>,
    scene: &Scene<'_>,
    index: usize,
    operands: std::ops::Range<usize>,
    role: &'static str,
) {
    let instruction: &Instruction = &scene.session.code.program[index];
    for operand in operands {
        let Some(registers) = instruction.register_operand(operand) else {
            continue;
        };
        let format = scene.operand_format(index, operand);
        for register in registers
            .each()
            .step_by(format.bits().div_ceil(32) as usize)
        {
            if !rows.iter().any(|row| row.register == register) {
                rows.push(Row {
                    role,
                    register,
                    format,
                });
            }
        }
    }
}

pub struct RegisterList<'a> {
    scene: &'a Scene<'a>,
    /// Those of the last and the next instruction come first, and then all that the launch uses.
    pub rows: Vec<Row>,
}

impl<'a> RegisterList<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        let session = scene.session;
        let program = session.code.program;
        let mut rows = Vec::new();
        if let Some(index) = scene.index {
            let next = &program[index];
            add_operands(
                &mut rows,
                scene,
                index,
                next.destinations..next.operands.len(),
                "in",
            );
            add_operands(&mut rows, scene, index, 0..next.destinations, "out");
        }
        let last = scene.wave.site();
        if last.step > 0 {
            add_operands(
                &mut rows,
                scene,
                last.index,
                0..program[last.index].destinations,
                "new",
            );
        }
        let mut all = session.used_registers;
        all.insert(Registers::EXEC.for_wave(program.wave_size));
        if let Some(pinned) = session.viewer.pinned {
            all.insert(pinned);
        }
        let mut all: Vec<Registers> = all.each().collect();
        all.sort_by_key(|register| {
            [File::Special, File::Scalar, File::Vector, File::Accumulator]
                .iter()
                .position(|&file| file == register.file())
        });
        for register in all {
            let format = match register.file() {
                _ if register.overlaps(Registers::EXEC) || register.overlaps(Registers::VCC) => {
                    Format::Hex(32)
                }
                File::Accumulator => Format::Number(Number::Single),
                _ => Format::Word,
            };
            rows.push(Row {
                role: "",
                register,
                format,
            });
        }
        for row in &mut rows {
            row.format = session.viewer.registers.format.unwrap_or(row.format);
        }
        Self { scene, rows }
    }

    /// The row of a register among all, below those of the instructions.
    pub fn row_of(&self, register: Registers) -> Option<usize> {
        self.rows.iter().rposition(|row| row.register == register)
    }

    pub fn is_operand(&self, row: usize) -> bool {
        !self.rows[row].role.is_empty()
    }

    fn selected(&self) -> Row {
        let row = self.scene.session.viewer.registers.window.cursor.row;
        self.rows[row.min(self.rows.len() - 1)]
    }
}

impl Sheet for RegisterList<'_> {
    fn title(&self) -> String {
        let format = self.scene.session.viewer.registers.format;
        format.map_or(String::new(), |format| {
            format!("as {}", format.name(self.scene.family))
        })
    }

    fn size(&self) -> Spot {
        Spot {
            row: self.rows.len(),
            column: self.scene.lanes(),
        }
    }

    fn heading(&self, column: usize) -> Option<String> {
        Some(column.to_string())
    }

    fn label(&self, row: usize) -> String {
        let Row { role, register, .. } = self.rows[row];
        let name = self.scene.name_of(register).unwrap_or_default();
        let label = format!(
            "{role:3} {:4} {}",
            register.to_string(),
            elide_middle(&name, NAME_WIDTH)
        );
        label.trim_end().to_owned()
    }

    /// A scalar register has its value under the lane in focus.
    fn cell(&self, at: Spot) -> Cell {
        let row = self.rows[at.row];
        if !row.register.is_per_lane() && at.column != self.scene.session.lane {
            return Cell::default();
        }
        self.scene.cell(row.datum(at.column))
    }
}

struct LaneGrid {
    title: String,
    cells: Vec<Cell>,
    per_row: usize,
}

impl Sheet for LaneGrid {
    fn title(&self) -> String {
        self.title.clone()
    }

    fn size(&self) -> Spot {
        Spot {
            row: self.cells.len() / self.per_row,
            column: self.per_row,
        }
    }

    fn heading(&self, column: usize) -> Option<String> {
        Some(format!("+{column}"))
    }

    fn label(&self, row: usize) -> String {
        format!("lane {:2}", row * self.per_row)
    }

    fn cell(&self, at: Spot) -> Cell {
        self.cells[at.row * self.per_row + at.column].clone()
    }
}

fn scalar_in_all_types(scene: &Scene<'_>, register: Registers, title: String) -> List {
    let mut list = List {
        title,
        ..List::default()
    };
    for name in SCALAR_TYPES {
        if let Some(format) = Format::named(name, scene.family) {
            let cell = scene.cell(Datum::of_register(register, 0, format));
            list.rows.push((name.to_owned(), vec![cell]));
        }
    }
    if register.file() != File::Scalar {
        return list;
    }
    let file = &scene.wave.file;
    let memory = scene.session.timeline.memory();
    let pair = register.pair();
    let quad = Registers::scalar(register.index() & !3, 4);
    let address = file.pair(pair.number());
    if scene.session.descriptors.contains(&quad)
        && memory
            .nearest(BufferDescriptor::read(file, quad.number()).base)
            .is_some()
    {
        list.notes.push(describe_descriptor(scene, quad));
    } else if memory.read(address, &mut [0]).is_ok() {
        list.notes
            .push(format!("{pair} points to {}.", scene.element_name(address)));
    }
    list
}

/// Shows the register that is selected in the list.
pub fn lanes<'a>(scene: &'a Scene<'a>, room: Room) -> Box<dyn Sheet + 'a> {
    let row = RegisterList::new(scene).selected();
    let mut title = row.register.to_string();
    if let Some(name) = scene.name_of(row.register) {
        title += &format!(" {name}");
    }
    if !row.register.is_per_lane() {
        return Box::new(scalar_in_all_types(scene, row.register, title));
    }
    if row.format != Format::Word {
        title += &format!(" as {}", row.format.name(scene.family));
    }
    let cells: Vec<Cell> = (0..scene.lanes())
        .map(|lane| scene.cell(row.datum(lane)))
        .collect();
    let widest = cells.iter().map(|cell| cell.text.len()).max().unwrap_or(0);
    let fitting = room.width.saturating_sub("lane 63".len()) / (widest.max("+15".len()) + 2);
    let per_row = (1 << fitting.max(1).ilog2()).min(MOST_LANES_IN_ROW);
    Box::new(LaneGrid {
        title,
        cells,
        per_row,
    })
}
