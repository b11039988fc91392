//! The tab that steps through a launch. The session runs in the background and has all the state:
//! this sends it orders, and draws the frames that come back.

mod drawing;
mod keys;
mod layout;
mod pane;

use super::TabKind;
use crate::debug::{Frame, Order, Resume, Rooms, Start};
use crate::driver::Debugger;
use crate::report::CaseLink;
use crate::tui::actions::{Action, TESTING, bindings};
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::launching::{MadeFor, Subject};
use crate::tui::requests::Awaited;
use crate::tui::scroll::Scroll;
use crate::workspace::live::{Answer, Request};
use layout::DebugAreas;

pub const SHOW: Action = Action::Own("debug");

pub const TAB: TabKind = TabKind {
    title: "Debug",
    task: TESTING,
    bindings: bindings! {
        SHOW, "debug", ["7"], "step; :debug M,N,BATCH,K sets the case";
    },
    own_keys: keys::KEYS,
    keeps_config: false,
    is_about_kernel: true,
    new: || Box::<DebugTab>::default(),
};

/// Opens the debugger on a case of the shown document's test.
pub fn open_case(case: CaseLink, cx: &mut Context) {
    cx.launching.wanted_case = Some(case);
    cx.run(SHOW);
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Awaiting {
    #[default]
    Nothing,
    Start,
    /// The orders are over at once.
    Frame,
    Run,
}

#[derive(Default)]
struct DebugTab {
    subject: Subject,
    /// The next session starts here, and not where the last one was.
    start: Option<Start>,
    /// What the session runs, or will once it has started.
    made_for: Option<MadeFor>,
    debugger: Option<Debugger>,
    awaited: Awaited,
    awaiting: Awaiting,
    /// These go out together when the session has answered.
    orders: Vec<Order>,
    /// The frame was made for panes of this size. Without it, a frame is due.
    frame_rooms: Option<Rooms>,
    frame: Option<Box<Frame>>,
    /// It outlives the frame, while the text does not assemble.
    resume: Option<Resume>,
    /// The next session takes over the stops of this one, which ran another case.
    other_case: Option<Resume>,
    /// This says why there is no frame.
    trouble: Option<String>,
    /// The document's cursor was on this line when it last agreed with the debugger's.
    agreed_line: usize,
    code: Scroll,
    areas: DebugAreas,
}

impl DebugTab {
    /// Ends the session. Another starts when the tab is on the screen.
    fn forget_session(&mut self) {
        *self = Self {
            subject: std::mem::take(&mut self.subject),
            areas: self.areas,
            ..Self::default()
        };
    }

    fn forget_all_but_stops(&mut self) {
        let other_case = self.resume.take().or(self.other_case.take());
        self.forget_session();
        self.other_case = other_case;
    }

    fn show(&mut self, arguments: &[&str], cx: &mut Context) {
        let is_other_document = self.subject.follow_document(cx);
        if is_other_document | (!cx.is_on(&TAB) && self.subject.choose_kernel(cx)) {
            self.forget_session();
        }
        if let Some(case) = cx.launching.wanted_case.take() {
            self.subject.choose_case(case.flags.split_whitespace(), cx);
            self.forget_all_but_stops();
            self.start = case.finding.map(|finding| Start::Finding {
                rule: finding.rule,
                line: finding.line,
            });
        } else if !arguments.is_empty() && self.subject.choose_case(arguments.iter().copied(), cx) {
            self.forget_all_but_stops();
        }
        cx.show_tab(&TAB);
    }

    fn restart_if_outdated(&mut self, cx: &mut Context) {
        let ready = self.subject.ready(cx);
        if ready == self.made_for {
            return;
        }
        // No order may go to a session on an earlier text.
        self.debugger = None;
        self.frame = None;
        self.trouble = None;
        self.awaited = Awaited::default();
        self.awaiting = Awaiting::Start;
        self.made_for = ready;
        let Some(request) = ready.and_then(|_| self.subject.request(cx)) else {
            return;
        };
        self.agreed_line = cx.shown().map_or(1, |shown| shown.assembly_line());
        let cursor_line = if ready == Some(MadeFor::Built) {
            1
        } else {
            self.agreed_line
        };
        let first = Start::FirstInstruction { cursor_line };
        let start = self.start.clone().unwrap_or(first);
        let start = match (self.resume.clone(), self.other_case.clone()) {
            (Some(resume), _) => Start::Resume(resume.into()),
            (None, Some(earlier)) => Start::OtherCase {
                start: start.into(),
                earlier: earlier.into(),
            },
            (None, None) => start,
        };
        self.awaited = cx.request(Request::Debug(request, start));
    }

    fn take_answer(&mut self, cx: &mut Context) {
        let Some(answer) = self.awaited.take() else {
            return;
        };
        self.awaiting = Awaiting::Nothing;
        match answer {
            Ok(Answer::Debugger { debugger, launch }) => {
                self.debugger = Some(debugger);
                self.subject.launch = Some(launch);
                self.frame_rooms = None;
            }
            Ok(Answer::Frame(frame)) => self.take_frame(frame, cx),
            Ok(_) => {}
            Err(error) => {
                self.trouble = Some(format!("It cannot be debugged: {error}"));
                self.debugger = None;
                self.frame = None;
                self.orders.clear();
            }
        }
    }

    fn runs_shown_text(&self, cx: &Context) -> bool {
        let has_lines = self
            .frame
            .as_ref()
            .is_some_and(|frame| !frame.listing.is_disassembly);
        has_lines && matches!(self.made_for, Some(MadeFor::Text(version)) if cx.is_showing(version))
    }

    /// The document's cursor follows the debugger's, so that an edit starts where the user looks.
    fn take_frame(&mut self, frame: Box<Frame>, cx: &mut Context) {
        let line = frame.cursor_line;
        self.code.jump_to(line - 1);
        self.resume = Some(frame.resume.clone());
        self.frame = Some(frame);
        let has_user_moved = cx
            .shown()
            .is_some_and(|shown| shown.assembly_line() != self.agreed_line);
        if self.runs_shown_text(cx)
            && cx.is_on(&TAB)
            && !has_user_moved
            && self.orders.is_empty()
            && let Some(mut editor) = cx.editor()
        {
            editor.go_to_line(line, 1);
            self.agreed_line = editor.shown().assembly_line();
        }
    }

    fn follow_document_cursor(&mut self, cx: &Context) {
        if let Some(line) = cx.shown().map(|shown| shown.assembly_line())
            && line != self.agreed_line
            && matches!(self.made_for, Some(MadeFor::Text(_)))
        {
            self.agreed_line = line;
            self.orders.push(Order::GoToLine(line));
        }
    }

    fn send_orders(&mut self, cx: &mut Context) {
        let rooms = self.areas.rooms();
        let is_due = !self.orders.is_empty() || self.frame_rooms != Some(rooms);
        let Some(debugger) = self
            .debugger
            .clone()
            .filter(|_| is_due && self.awaiting == Awaiting::Nothing)
        else {
            return;
        };
        let orders = std::mem::take(&mut self.orders);
        self.awaiting = if orders.iter().any(Order::may_take_long) {
            Awaiting::Run
        } else {
            Awaiting::Frame
        };
        self.frame_rooms = Some(rooms);
        self.awaited = cx.request(Request::DebugOrders {
            debugger,
            orders,
            rooms,
        });
    }

    fn interrupt(&mut self) -> Handled {
        match self.awaiting {
            Awaiting::Nothing => return Handled::No,
            Awaiting::Start => {
                self.trouble =
                    Some("Interrupted. :debug M,N,BATCH,K takes a smaller case.".to_owned())
            }
            Awaiting::Frame | Awaiting::Run => self.frame_rooms = None,
        }
        self.awaited = Awaited::default();
        self.awaiting = Awaiting::Nothing;
        self.orders.clear();
        Handled::Yes
    }
}

impl Component for DebugTab {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        if action == SHOW {
            self.show(arguments, cx);
            return Handled::Yes;
        }
        let Some(order) = keys::order_of(action, arguments) else {
            return Handled::No;
        };
        self.show(&[], cx);
        self.follow_document_cursor(cx);
        if self.trouble.is_none() {
            self.orders.push(order);
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        if self.subject.follow_document(cx) {
            self.forget_session();
        }
        self.take_answer(cx);
        if cx.is_on(&TAB) {
            self.restart_if_outdated(cx);
            self.follow_document_cursor(cx);
        }
    }
}
