//! The state of one debugging session, and how it takes its orders.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::listing::Listing;
use super::names::Names;
use super::order::{Order, Pane};
use super::origin::{Bookmark, Origin, WrongElement};
use super::resume::Resume;
use super::stops::Stops;
use super::timeline::{Interrupted, Timeline, WaveId};
use super::views::{View, Viewer};
use crate::emulator::{Cancel, Executable, Launch, Memory, RegisterFile, Site};
use crate::gemm::RightValue;
use crate::isa::{RegisterSet, Registers, Role};
use crate::program::Code;

/// Something that the launch is known to do wrong.
pub struct Note {
    pub rule: String,
    /// `wavebench test` reports it on this line.
    pub line: usize,
    pub message: String,
    pub is_error: bool,
    /// There is none for an element that nothing stores.
    pub site: Option<Site>,
    /// For a wrong result, this is the address of the first wrong element.
    pub element: Option<u64>,
}

/// What is known from running the launch whole.
pub struct Known<'a> {
    /// These flags say what is launched.
    pub flags: String,
    pub is_gemm: bool,
    /// How often each instruction ran.
    pub executed: Vec<u64>,
    pub notes: Vec<Note>,
    /// It gives the right value of the element at an address, if that ends with another.
    pub right_value_at: &'a dyn Fn(u64) -> Option<RightValue>,
}

/// Where a session begins.
#[derive(Clone, Debug)]
pub enum Start {
    /// The code's cursor goes to the line, if that comes later. So the user can run to it at once.
    FirstInstruction { cursor_line: usize },
    /// It is the finding of this rule that is nearest to the line.
    Finding { rule: String, line: usize },
    /// It goes on from a session on an earlier text.
    Resume(Box<Resume>),
    /// It keeps the stops of a session on another case.
    OtherCase {
        start: Box<Start>,
        earlier: Box<Resume>,
    },
}

/// The state in which the user last saw a wave.
pub struct Seen {
    pub wave: WaveId,
    pub file: RegisterFile,
    pub lds: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub text: String,
    pub is_complaint: bool,
}

pub struct Session<'a> {
    pub(super) code: &'a Code<'a>,
    pub(super) launch: &'a Launch,
    pub(super) known: Known<'a>,
    pub(super) listing: Arc<Listing>,
    pub(super) names: Names,
    /// These are all that the launch reads or writes.
    pub(super) used_registers: RegisterSet,
    /// These SGPRs serve as the descriptor of a buffer somewhere in the launch.
    pub(super) descriptors: HashSet<Registers>,
    /// The launch runs this many instructions.
    pub(super) length: u64,
    pub(super) timeline: Timeline<'a>,
    /// Its work-group is always there at the timeline's anchor.
    pub(super) focus: WaveId,
    pub(super) lane: usize,
    pub(super) earlier: Option<Seen>,
    pub(super) stops: Stops,
    pub(super) viewer: Viewer,
    pub(super) origin: Option<Origin>,
    /// The places that the user has left by following values, the latest last.
    pub(super) trail: Vec<Bookmark>,
    pub(super) message: Message,
    pub(super) wrong_element: Option<WrongElement>,
}

impl<'a> Session<'a> {
    /// `memory` is as the launch finds it.
    pub fn new(
        code: &'a Code<'a>,
        executable: &'a Executable<'a>,
        launch: &'a Launch,
        memory: Memory,
        known: Known<'a>,
    ) -> Self {
        let listing = Listing::new(code, &known.executed);
        let mut used_registers = RegisterSet::default();
        let mut descriptors = HashSet::new();
        for (index, &count) in known.executed.iter().enumerate() {
            if count > 0 {
                let instruction = &code.program[index];
                used_registers.add(&instruction.reads);
                used_registers.add(&instruction.writes);
                descriptors.extend(instruction.registers_for(Role::Descriptor));
            }
        }
        used_registers.intersect(&RegisterSet::UNBANKED);
        let timeline = Timeline::new(executable, launch, memory);
        let mut session = Self {
            code,
            launch,
            names: Names::new(code, &listing, &known.executed),
            listing: listing.into(),
            used_registers,
            descriptors,
            length: known.executed.iter().sum(),
            known,
            focus: timeline.latest_wave(),
            timeline,
            lane: 0,
            earlier: None,
            stops: Stops::default(),
            viewer: Viewer::default(),
            origin: None,
            trail: Vec::new(),
            message: Message::default(),
            wrong_element: None,
        };
        session.stay_here(session.focus, None);
        session
    }

    pub fn start(&mut self, start: Start, cancel: &Cancel) {
        self.carry_out(cancel, |session| session.begin(start));
        self.earlier = None;
    }

    fn begin(&mut self, start: Start) -> Result<()> {
        match start {
            Start::FirstInstruction { cursor_line } => {
                self.go_to_line(cursor_line.max(self.viewer.line));
                self.point_to_notes();
                Ok(())
            }
            Start::Finding { rule, line } => self.go_to_finding(&rule, line),
            Start::Resume(resume) => self.resume(*resume),
            Start::OtherCase { start, earlier } => {
                self.keep_stops_of_other_case(&earlier);
                self.begin(*start)
            }
        }
    }

    fn point_to_notes(&mut self) {
        if let Some(note) = self.known.notes.first().filter(|note| note.is_error) {
            self.inform(format!("This launch fails: {}", note.message));
            self.viewer.show(View::Stops);
        }
    }

    fn go_to_finding(&mut self, rule: &str, line: usize) -> Result<()> {
        let notes = self.known.notes.iter().enumerate();
        let of_rule = notes.filter(|(_, note)| note.rule == rule);
        match of_rule.min_by_key(|(_, note)| note.line.abs_diff(line)) {
            Some((number, _)) => self.go_to_note(number),
            None => bail!("this launch has no {rule}"),
        }
    }

    /// Setting `cancel` ends an order that runs long.
    pub fn obey(&mut self, order: Order, cancel: &Cancel) {
        self.carry_out(cancel, |session| session.dispatch(order));
    }

    /// An order that fails leaves the user where they were.
    fn carry_out(&mut self, cancel: &Cancel, work: impl FnOnce(&mut Self) -> Result<()>) {
        self.timeline.cancel = cancel.clone();
        if self.message.is_complaint {
            self.message = Message::default();
        }
        if let Err(error) = work(self) {
            self.message = Message {
                is_complaint: !error.is::<Interrupted>(),
                text: format!("{error:#}"),
            };
        }
        self.timeline.go_to(self.timeline.anchor);
    }

    fn dispatch(&mut self, order: Order) -> Result<()> {
        let family = self.code.family;
        match order {
            Order::Run(motion, direction) => self.run(motion, direction)?,
            Order::MoveCursor { rows, columns } => self.move_cursor(rows, columns),
            Order::Select(pane, spot) => self.select(pane, spot),
            Order::GoToLine(line) => self.go_to_line(line),
            Order::GoToCurrent => {
                self.go_to_line(self.scene().line());
                self.viewer.pane = Pane::Code;
            }
            Order::NextPane(steps) => self.viewer.next_pane(steps),
            Order::NextView(steps) => self.next_view(steps),
            Order::NextType(steps) => self.keeping_cursor(|viewer| viewer.next_type(steps, family)),
            Order::NextWave(steps) => self.next_wave(steps),
            Order::NextGroup(steps) => self.next_group(steps)?,
            Order::NextBuffer => self.next_buffer(),
            Order::Open => self.open_selected()?,
            Order::FindMisplacedFactor => self.find_misplaced_factor()?,
            Order::Return => self.go_back()?,
            Order::Delete => self.delete_selected()?,
            Order::Break(words) => self.set_breakpoint(&words)?,
            Order::Watch(words) => self.set_watchpoint(&words)?,
            Order::Focus(words) => self.set_focus(&words)?,
            Order::Show(words) => self.show(&words)?,
        }
        Ok(())
    }

    pub(super) fn inform(&mut self, text: impl Into<String>) {
        self.message = Message {
            text: text.into(),
            is_complaint: false,
        };
    }
}
