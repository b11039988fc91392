//! LDS and the buffers of memory, as rows of bytes or as the matrices that they hold.

use super::grid::{Cell, List, Sheet, Spot};
use super::{Settings, View};
use crate::debug::datum::{Byte, Datum};
use crate::debug::format::Format;
use crate::debug::order::Room;
use crate::debug::scene::Scene;
use crate::emulator::{Layout, Position, Space};

/// A row that the user has not chosen has at most this many elements.
const MOST_IN_ROW: u64 = 32;
/// This much of a row is left for its label.
const LABEL_WIDTH: usize = 8;

/// Bytes in rows of one length, in any format.
struct Rows<'a> {
    scene: &'a Scene<'a>,
    name: String,
    space: Space,
    /// These two are the address and the size of all that is shown.
    start: u64,
    size: u64,
    format: Format,
    pitch: u64,
    /// The first row has this many bytes before the start, so that a later one starts where the
    /// user wants.
    lead: u64,
}

impl<'a> Rows<'a> {
    fn new(
        scene: &'a Scene<'a>,
        name: &str,
        space: Space,
        bytes: std::ops::Range<u64>,
        format: Format,
        settings: &Settings,
        room: Room,
    ) -> Self {
        let element_size = u64::from(format.bits().div_ceil(8));
        // Small whole numbers are the usual content, so this is a guess that scrolling makes up for.
        let cell_width = match format {
            Format::Hex(bits) => bits as usize / 4 + 2,
            Format::Word => 12,
            Format::Number(_) => 5,
        };
        let fitting = (room.width.saturating_sub(LABEL_WIDTH) / cell_width).max(1) as u64;
        let usual = (1 << fitting.ilog2()).min(MOST_IN_ROW) * element_size;
        let pitch = settings
            .pitch
            .map_or(usual, |pitch| pitch.bytes.next_multiple_of(element_size));
        let first = settings
            .pitch
            .map_or(0, |pitch| pitch.start.saturating_sub(bytes.start));
        Self {
            scene,
            name: name.to_owned(),
            space,
            start: bytes.start,
            size: bytes.end - bytes.start,
            format,
            pitch,
            lead: (pitch - first % pitch) % pitch,
        }
    }

    fn element_size(&self) -> u64 {
        self.format.bits().div_ceil(8).into()
    }
}

impl Sheet for Rows<'_> {
    fn title(&self) -> String {
        let format = self.format.name(self.scene.family);
        format!(
            "{}: {} bytes as {format}, {} in a row",
            self.name, self.size, self.pitch
        )
    }

    fn size(&self) -> Spot {
        Spot {
            row: (self.lead + self.size).div_ceil(self.pitch) as usize,
            column: (self.pitch / self.element_size()) as usize,
        }
    }

    fn heading(&self, column: usize) -> Option<String> {
        Some(format!("+{}", column as u64 * self.element_size()))
    }

    fn label(&self, row: usize) -> String {
        format!("{:6}", (row as u64 * self.pitch) as i64 - self.lead as i64)
    }

    fn cell(&self, at: Spot) -> Cell {
        let from_lead = at.row as u64 * self.pitch + at.column as u64 * self.element_size();
        match from_lead.checked_sub(self.lead) {
            Some(offset) if offset < self.size => self.scene.cell(Datum::element(
                Byte::At(self.space, self.start + offset),
                self.format,
            )),
            _ => Cell::default(),
        }
    }

    fn spot_of(&self, address: u64) -> Option<Spot> {
        let from_lead = address
            .checked_sub(self.start)
            .filter(|&offset| offset < self.size)?
            + self.lead;
        Some(Spot {
            row: (from_lead / self.pitch) as usize,
            column: (from_lead % self.pitch / self.element_size()) as usize,
        })
    }
}

/// The batches of a tensor, one below the other.
struct Matrices<'a> {
    scene: &'a Scene<'a>,
    name: &'a str,
    start: u64,
    layout: Layout,
}

impl Sheet for Matrices<'_> {
    fn title(&self) -> String {
        let Layout {
            rows,
            columns,
            number,
            ..
        } = self.layout;
        let format = Format::Number(number).name(self.scene.family);
        format!("{}: {rows} x {columns} of {format}", self.name)
    }

    fn size(&self) -> Spot {
        Spot {
            row: (self.layout.rows * self.layout.batches) as usize,
            column: self.layout.columns as usize,
        }
    }

    fn heading(&self, column: usize) -> Option<String> {
        Some(column.to_string())
    }

    fn label(&self, row: usize) -> String {
        let rows = self.layout.rows as usize;
        if self.layout.batches == 1 {
            return format!("{row:4}");
        }
        format!("batch {} {:4}", row / rows, row % rows)
    }

    fn cell(&self, at: Spot) -> Cell {
        let position = Position {
            row: at.row as u64 % self.layout.rows,
            column: at.column as u64,
            batch: at.row as u64 / self.layout.rows,
        };
        self.scene.cell(
            self.scene
                .session
                .element_at(self.start + self.layout.offset_of(position)),
        )
    }

    fn spot_of(&self, address: u64) -> Option<Spot> {
        let position = self.layout.position_of(address.checked_sub(self.start)?)?;
        Some(Spot {
            row: (position.batch * self.layout.rows + position.row) as usize,
            column: position.column as usize,
        })
    }
}

pub fn lds<'a>(scene: &'a Scene<'a>, room: Room) -> Box<dyn Sheet + 'a> {
    let size = scene.group.shared.lds.size() as u64;
    if size == 0 {
        return Box::new(List::saying("This kernel has no LDS."));
    }
    let settings = &scene.session.viewer.views[View::Lds as usize];
    let format = settings.format.unwrap_or(Format::Hex(32));
    Box::new(Rows::new(
        scene,
        "LDS",
        Space::Lds,
        0..size,
        format,
        settings,
        room,
    ))
}

/// A tensor is shown as matrices, unless the user has chosen a type or the length of a row.
pub fn memory<'a>(scene: &'a Scene<'a>, room: Room) -> Box<dyn Sheet + 'a> {
    let viewer = &scene.session.viewer;
    let settings = &viewer.views[View::Memory as usize];
    let Some((start, buffer)) = scene.session.timeline.memory().buffers().nth(viewer.buffer) else {
        return Box::new(List::saying("There is no such buffer."));
    };
    let name = &buffer.name;
    if let Some(layout) = buffer.layout
        && !layout.is_vector
        && settings.format.is_none()
        && settings.pitch.is_none()
    {
        return Box::new(Matrices {
            scene,
            name,
            start,
            layout,
        });
    }
    let own_format = buffer
        .layout
        .map_or(Format::Hex(32), |layout| Format::Number(layout.number));
    let format = settings.format.unwrap_or(own_format);
    Box::new(Rows::new(
        scene,
        name,
        Space::Memory,
        start..start + buffer.size(),
        format,
        settings,
        room,
    ))
}
