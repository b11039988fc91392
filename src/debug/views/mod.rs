//! The debugger's views of a wave's state, and the cursors in them.

mod access;
mod bytes;
mod cursor;
mod grid;
mod lists;
mod matrix;
mod registers;

pub use grid::{Cell, Grid, Link, Mark, Spot};

use super::datum::{Byte, Datum};
use super::format::Format;
use super::order::{Pane, Room};
use super::scene::Scene;
use crate::isa::{Family, Registers};
use grid::{Sheet, Window};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Lanes,
    Matrix,
    Access,
    Lds,
    Memory,
    Pending,
    Origin,
    Stops,
}

impl View {
    pub const ALL: [Self; 8] = [
        Self::Lanes,
        Self::Matrix,
        Self::Access,
        Self::Lds,
        Self::Memory,
        Self::Pending,
        Self::Origin,
        Self::Stops,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Lanes => "lanes",
            Self::Matrix => "matrix",
            Self::Access => "access",
            Self::Lds => "lds",
            Self::Memory => "memory",
            Self::Pending => "pending",
            Self::Origin => "origin",
            Self::Stops => "stops",
        }
    }

    fn sheet<'a>(self, scene: &'a Scene<'a>, room: Room) -> Box<dyn Sheet + 'a> {
        match self {
            Self::Lanes => registers::lanes(scene, room),
            Self::Matrix => matrix::tiles(scene),
            Self::Access => Box::new(access::of_next(scene)),
            Self::Lds => bytes::lds(scene, room),
            Self::Memory => bytes::memory(scene, room),
            Self::Pending => Box::new(lists::pending(scene)),
            Self::Origin => Box::new(lists::origin(scene)),
            Self::Stops => Box::new(lists::stops(scene)),
        }
    }
}

/// The rows of a view of bytes, where the user has chosen them.
#[derive(Clone, Copy, Debug)]
struct Pitch {
    bytes: u64,
    /// A row starts at this address.
    start: u64,
}

#[derive(Clone, Debug, Default)]
struct Settings {
    window: Window,
    /// Without this, the view chooses.
    format: Option<Format>,
    pitch: Option<Pitch>,
}

/// What the user has chosen to look at.
#[derive(Clone, Debug, Default)]
pub struct Viewer {
    pub pane: Pane,
    pub view: View,
    pub prefers_detail: bool,
    /// The code's cursor is on this line.
    pub line: usize,
    /// The lanes are shown in the format of these.
    registers: Settings,
    /// The registers' cursor stays on this one while the wave runs.
    pinned: Option<Registers>,
    views: [Settings; View::ALL.len()],
    /// This is the index of the buffer that the view of memory shows.
    buffer: usize,
    detail_room: Room,
}

impl Viewer {
    pub fn show(&mut self, view: View) {
        self.view = view;
        self.focus(Pane::Detail);
    }

    fn focus(&mut self, pane: Pane) {
        self.pane = pane;
        if pane != Pane::Code {
            self.prefers_detail = pane == Pane::Detail;
        }
    }

    pub fn next_pane(&mut self, steps: isize) {
        const PANES: [Pane; 3] = [Pane::Code, Pane::Registers, Pane::Detail];
        self.focus(PANES[(self.pane as isize + steps).rem_euclid(PANES.len() as isize) as usize]);
    }

    pub fn window_mut(&mut self, view: View) -> &mut Window {
        &mut self.views[view as usize].window
    }

    pub fn format_of(&self, view: View) -> Option<Format> {
        self.views[view as usize].format
    }

    /// The format of the pane that has the focus. Only LDS and memory have their own.
    pub fn format_mut(&mut self) -> &mut Option<Format> {
        match (self.pane, self.view) {
            (Pane::Detail, View::Lds | View::Memory) => &mut self.views[self.view as usize].format,
            _ => &mut self.registers.format,
        }
    }

    pub fn next_type(&mut self, steps: isize, family: Family) {
        let format = self.format_mut();
        *format = Format::after(*format, steps, family);
    }

    /// With a `first` value, a row starts there.
    pub fn set_pitch(&mut self, bytes: u64, first: Option<Datum>) {
        let start = match first.map(|datum| datum.start) {
            Some(Byte::At(_, address)) => address,
            _ => 0,
        };
        self.views[self.view as usize].pitch = Some(Pitch { bytes, start });
    }
}
