//! Moves the cursors, and tells what they are on. Where a view has lanes, its cursor is the lane in
//! focus.

use super::grid::{Grid, Link, Sheet, Spot, Window};
use super::registers::RegisterList;
use super::{View, Viewer};
use crate::debug::datum::{Byte, Datum};
use crate::debug::order::{Pane, Rooms};
use crate::debug::scene::Scene;
use crate::debug::session::Session;
use crate::emulator::{Buffer, Space};
use crate::isa::Registers;

impl Session<'_> {
    fn detail<'a>(&self, scene: &'a Scene<'a>) -> Box<dyn Sheet + 'a> {
        self.viewer.view.sheet(scene, self.viewer.detail_room)
    }

    /// In a view of all lanes, this many columns have lanes of their own.
    fn lanes_per_row(&self, size: Spot) -> Option<usize> {
        let lanes = self.code.program.wave_size as usize;
        match self.viewer.view {
            View::Lanes if size.row * size.column == lanes => Some(size.column),
            View::Access if size.row == lanes => Some(1),
            _ => None,
        }
    }

    fn registers_window(&self) -> Window {
        let mut window = self.viewer.registers.window;
        window.cursor.column = self.lane;
        window
    }

    fn detail_window(&self, size: Spot) -> Window {
        let mut window = self.viewer.views[self.viewer.view as usize].window;
        if let Some(per_row) = self.lanes_per_row(size) {
            window.cursor.row = self.lane / per_row;
            if self.viewer.view == View::Lanes {
                window.cursor.column = self.lane % per_row;
            }
        }
        window.clamp(size);
        window
    }

    /// Returns the grids of the registers and of the detail.
    pub(in crate::debug) fn grids(&mut self, rooms: Rooms) -> (Grid, Grid) {
        if rooms.detail != self.viewer.detail_room {
            self.keeping_cursor(|viewer| viewer.detail_room = rooms.detail);
        }
        let scene = self.scene();
        let mut registers_window = self.registers_window();
        let registers = registers_window.grid(&RegisterList::new(&scene), rooms.registers);
        let sheet = self.detail(&scene);
        let mut detail_window = self.detail_window(sheet.size());
        let detail = detail_window.grid(&*sheet, rooms.detail);
        drop(sheet);
        self.viewer.registers.window = registers_window;
        *self.viewer.window_mut(self.viewer.view) = detail_window;
        (registers, detail)
    }

    fn link_in_detail(&self) -> Option<Link> {
        let scene = self.scene();
        let sheet = self.detail(&scene);
        let size = sheet.size();
        if size.row == 0 || size.column == 0 {
            return None;
        }
        sheet.cell(self.detail_window(size).cursor).link
    }

    pub(in crate::debug) fn selected_link(&self) -> Option<Link> {
        match self.viewer.pane {
            Pane::Code => None,
            Pane::Detail => self.link_in_detail(),
            Pane::Registers => {
                let scene = self.scene();
                let list = RegisterList::new(&scene);
                let mut window = self.registers_window();
                window.clamp(list.size());
                list.cell(window.cursor).link
            }
        }
    }

    pub(in crate::debug) fn go_to_line(&mut self, line: usize) {
        self.viewer.line = line.clamp(1, self.listing.source.line_count().max(1));
    }

    pub(in crate::debug) fn move_cursor(&mut self, rows: isize, columns: isize) {
        let from = match self.viewer.pane {
            Pane::Code => Spot {
                row: self.viewer.line,
                column: self.lane,
            },
            Pane::Registers => self.registers_window().cursor,
            Pane::Detail => self.detail_window(self.detail(&self.scene()).size()).cursor,
        };
        let to = Spot {
            row: from.row.saturating_add_signed(rows),
            column: from.column.saturating_add_signed(columns),
        };
        if self.viewer.pane == Pane::Code {
            self.lane = to.column.min(self.code.program.wave_size as usize - 1);
        }
        self.select(self.viewer.pane, to);
    }

    pub(in crate::debug) fn select(&mut self, pane: Pane, cursor: Spot) {
        self.viewer.focus(pane);
        let scene = self.scene();
        match pane {
            Pane::Code => self.go_to_line(cursor.row),
            Pane::Registers => {
                let list = RegisterList::new(&scene);
                let row = cursor.row.min(list.rows.len() - 1);
                let pinned = (!list.is_operand(row)).then(|| list.rows[row].register);
                self.lane = cursor.column.min(scene.lanes() - 1);
                self.viewer.pinned = pinned;
                self.viewer.registers.window.cursor.row = row;
            }
            Pane::Detail => {
                let size = self.detail(&scene).size();
                let lanes_per_row = self.lanes_per_row(size);
                let window = self.viewer.window_mut(self.viewer.view);
                window.cursor = cursor;
                window.clamp(size);
                if let Some(per_row) = lanes_per_row {
                    self.lane = window.cursor.row * per_row + window.cursor.column % per_row;
                }
            }
        }
    }

    /// Call this when the wave in focus is at another instruction, whose operands head the list.
    pub(in crate::debug) fn follow_instruction(&mut self) {
        let scene = self.scene();
        let pinned = self.viewer.pinned;
        let row = pinned.and_then(|register| RegisterList::new(&scene).row_of(register));
        self.viewer.registers.window.cursor.row = row.unwrap_or(0);
    }

    pub(in crate::debug) fn point_at_register(&mut self, register: Registers) {
        self.viewer.pinned = Some(register);
        self.follow_instruction();
        self.viewer.show(View::Lanes);
    }

    fn put_cursor_at(&mut self, address: u64) {
        let spot = self.detail(&self.scene()).spot_of(address);
        if let Some(spot) = spot {
            self.viewer.window_mut(self.viewer.view).cursor = spot;
        }
    }

    /// Shows a value of LDS or memory.
    pub(in crate::debug) fn point_at(&mut self, datum: Datum) {
        let Byte::At(space, address) = datum.start else {
            return;
        };
        self.viewer.show(if space == Space::Lds {
            View::Lds
        } else {
            View::Memory
        });
        let holds_it =
            |(start, buffer): (u64, &Buffer)| (start..start + buffer.size()).contains(&address);
        let buffer = self.timeline.memory().buffers().position(holds_it);
        if let Some(buffer) = buffer {
            self.show_buffer(buffer);
        }
        self.put_cursor_at(address);
    }

    /// Changes how a view is laid out, and leaves its cursor on the same byte.
    pub(in crate::debug) fn keeping_cursor(&mut self, change: impl FnOnce(&mut Viewer)) {
        let link = self.link_in_detail();
        change(&mut self.viewer);
        if let Some(Link::Datum(Datum {
            start: Byte::At(_, address),
            ..
        })) = link
        {
            self.put_cursor_at(address);
        }
    }

    pub(in crate::debug) fn next_view(&mut self, steps: isize) {
        // The first key brings the present view forward, if the registers may have hidden it.
        let steps = if self.viewer.pane == Pane::Detail {
            steps
        } else {
            0
        };
        let place = (self.viewer.view as isize + steps).rem_euclid(View::ALL.len() as isize);
        self.viewer.show(View::ALL[place as usize]);
    }

    fn show_buffer(&mut self, buffer: usize) {
        if buffer != self.viewer.buffer {
            self.viewer.buffer = buffer;
            self.viewer.views[View::Memory as usize] = Default::default();
        }
    }

    pub(in crate::debug) fn next_buffer(&mut self) {
        if self.viewer.pane == Pane::Detail && self.viewer.view == View::Memory {
            let buffers = self.timeline.memory().buffers().enumerate();
            let mut later = buffers.skip(self.viewer.buffer + 1);
            let next = later
                .find(|(_, (_, buffer))| buffer.size() > 0)
                .map_or(0, |(index, _)| index);
            drop(later);
            self.show_buffer(next);
        }
        self.viewer.show(View::Memory);
    }
}
