//! All that a front needs to draw the debugger.

use std::sync::Arc;

use super::listing::Listing;
use super::order::{Pane, Rooms};
use super::resume::Resume;
use super::scene::Scene;
use super::session::Session;
use super::stops::runs_of;
use super::views::{Grid, Link, View};
use crate::emulator::Cancel;

#[derive(Debug)]
pub struct Frame {
    pub listing: Arc<Listing>,
    pub pane: Pane,
    pub view: View,
    /// Where only one of the two fits, the detail was used later than the registers.
    pub prefers_detail: bool,
    pub cursor_line: usize,
    /// The wave in focus runs this line next, unless it has ended.
    pub current_line: Option<usize>,
    /// The other waves of its work-group are at these lines. The index is a wave's number.
    pub wave_lines: Vec<Option<usize>>,
    pub breakpoint_lines: Vec<usize>,
    /// The work-group, the wave and the lane.
    pub focus: String,
    pub progress: String,
    pub flags: String,
    /// The next instruction as it was assembled.
    pub instruction: String,
    pub message: String,
    pub is_complaint: bool,
    pub registers: Grid,
    pub detail: Grid,
    /// It says all about what is at the cursor.
    pub selected: String,
    pub can_go_back: bool,
    pub follows_wrong_element: bool,
    /// A session on an edited text can go on from this.
    pub resume: Resume,
}

fn progress_of(scene: &Scene<'_>) -> String {
    let session = scene.session;
    let mut text = format!("step {} of {}", session.timeline.anchor, session.length);
    if let Some(index) = scene.index {
        let runs = runs_of(scene.wave, &session.listing, scene.line());
        let count = runs + u64::from(session.listing.starts_line(index));
        if count > 1 {
            text = format!("count {count}  {text}");
        }
    }
    text
}

impl Session<'_> {
    /// Setting `cancel` leaves out what would take long to find.
    pub fn frame(&mut self, rooms: Rooms, cancel: &Cancel) -> Frame {
        self.timeline.cancel = cancel.clone();
        let (registers, detail) = self.grids(rooms);
        let selected = self.describe_selected();
        let scene = self.scene();
        let line_of = |index: Option<usize>| Some(self.listing.line_of(index?));
        let [x, y, z] = self.focus.group;
        let waves = &scene.group.waves;
        Frame {
            listing: self.listing.clone(),
            pane: self.viewer.pane,
            view: self.viewer.view,
            prefers_detail: self.viewer.prefers_detail,
            cursor_line: self.viewer.line,
            current_line: line_of(scene.index),
            wave_lines: waves
                .iter()
                .map(|wave| line_of(wave.next_index()))
                .collect(),
            breakpoint_lines: self.stops.breakpoints.iter().map(|one| one.line).collect(),
            focus: format!(
                "work-group {x},{y},{z}  wave {}  lane {}",
                self.focus.number, self.lane
            ),
            progress: progress_of(&scene),
            flags: self.known.flags.clone(),
            instruction: scene
                .instruction()
                .map_or("the wave has ended".to_owned(), |next| next.text.clone()),
            message: self.message.text.clone(),
            is_complaint: self.message.is_complaint,
            registers,
            detail,
            selected,
            can_go_back: !self.trail.is_empty(),
            follows_wrong_element: self.wrong_element.is_some(),
            resume: self.place_to_resume(),
        }
    }

    fn describe_selected(&mut self) -> String {
        match self.selected_link() {
            Some(Link::Note(number)) => self.known.notes[number].message.clone(),
            Some(Link::Datum(datum)) => {
                let mut text = self.scene().describe(datum);
                if let Ok(Some(label)) = self.label_of(datum) {
                    text += &format!("; it is {}", label.text);
                }
                self.timeline.go_to(self.timeline.anchor);
                text
            }
            _ => String::new(),
        }
    }
}
