//! Moves lines past other instructions. The text moves at once, and the waits follow as part of the
//! same step. All the keys of one run are one step too.

use std::sync::Arc;

use super::scheduling::ShownReach;
use crate::asm::blank_comments;
use crate::driver::{Mended, Move};
use crate::text::{Edit, count};
use crate::transform::Tally;
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::editor::{Anchor, Editor, Part, Shown};
use crate::tui::requests::Awaited;
use crate::tui::scroll::Direction;
use crate::workspace::live::{Answer, Request};
use crate::workspace::{DocumentId, Version};

/// A text with the cursor in it. Once either has changed, the run is over.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Position {
    version: Version,
    cursor: usize,
    anchor: Option<usize>,
}

impl Position {
    fn of(shown: Shown<'_>) -> Self {
        let window = &shown.view.assembly;
        Self {
            version: shown.document.version(),
            cursor: window.cursor,
            anchor: window.anchor.map(|anchor| anchor.offset),
        }
    }
}

/// The background is finding out how far the lines can go.
struct Survey {
    answer: Awaited,
    position: Position,
    /// The keys so far ask for this many steps down.
    steps: isize,
}

struct Run {
    moving: Arc<Move>,
    document: DocumentId,
    /// These two are as they were before the first step.
    cursor: usize,
    anchor: Option<Anchor>,
    steps: isize,
    position: Position,
    mending: Option<Awaited>,
    /// The lines go back to this stop if a later one cannot be mended.
    last_mended: isize,
    /// The last key was stopped on its way in this direction.
    blocked: Option<Direction>,
}

#[derive(Default)]
pub struct Moving {
    survey: Option<Survey>,
    run: Option<Run>,
}

impl Moving {
    /// Whether the text is about to be changed by an answer.
    pub fn is_busy(&self) -> bool {
        self.survey.is_some() || self.run.as_ref().is_some_and(|run| run.mending.is_some())
    }

    fn step(&mut self, direction: Direction, cx: &mut Context) {
        let step = if direction == Direction::Forwards {
            1
        } else {
            -1
        };
        if let Some(survey) = &mut self.survey {
            survey.steps += step;
        } else if let Some(run) = &mut self.run {
            run.go_to(run.steps + step, cx);
        } else if is_plain_text(cx) {
            cx.change(|editor| editor.move_lines(direction));
        } else {
            self.survey = start_survey(step, cx);
        }
    }

    fn take_survey(&mut self, cx: &mut Context) {
        let Some(answer) = self.survey.as_ref().and_then(|survey| survey.answer.take()) else {
            return;
        };
        let (Some(survey), Some(shown)) = (self.survey.take(), cx.shown()) else {
            return;
        };
        match answer {
            Ok(Answer::Move(moving)) if Position::of(shown) == survey.position => {
                let run = self.run.insert(Run {
                    moving,
                    document: shown.document.id(),
                    cursor: shown.view.assembly.cursor,
                    anchor: shown.view.assembly.anchor,
                    steps: 0,
                    position: survey.position,
                    mending: None,
                    last_mended: 0,
                    blocked: None,
                });
                run.go_to(survey.steps, cx);
            }
            Ok(_) => cx.complain("nothing was moved, since the text changed meanwhile"),
            Err(error) => cx.complain(format!("nothing was moved: {error}")),
        }
    }
}

/// Lines of the config, and comments, have no dependencies.
fn is_plain_text(cx: &Context) -> bool {
    let Some(shown) = cx.shown() else {
        return false;
    };
    let lines = shown
        .selected_lines()
        .unwrap_or(shown.line()..=shown.line());
    match cx.focused_part() {
        Some(Part::Config) => true,
        Some(Part::Assembly) => lines
            .into_iter()
            .all(|line| blank_comments(&shown.text().line(line)).trim().is_empty()),
        None => false,
    }
}

fn start_survey(steps: isize, cx: &mut Context) -> Option<Survey> {
    if cx.focused_part() != Some(Part::Assembly) {
        cx.inform("put the cursor on the lines to move first");
        return None;
    }
    cx.is_typing = false;
    let (position, request) = cx.change(|editor| {
        let lines = editor
            .shown()
            .selected_lines()
            .unwrap_or(editor.line()..=editor.line());
        (
            Position::of(editor.shown()),
            Request::Reach(editor.document.snapshot(), lines),
        )
    })?;
    Some(Survey {
        answer: cx.request(request),
        position,
        steps,
    })
}

impl Run {
    fn go_to(&mut self, wanted: isize, cx: &mut Context) {
        let reach = &self.moving.reach;
        let steps = wanted.clamp(
            -(reach.up.stops.len() as isize),
            reach.down.stops.len() as isize,
        );
        self.blocked = match wanted.cmp(&steps) {
            std::cmp::Ordering::Less => Some(Direction::Backwards),
            std::cmp::Ordering::Equal => None,
            std::cmp::Ordering::Greater => Some(Direction::Forwards),
        };
        if steps != self.steps {
            let Some(mut editor) = cx.editor() else {
                return;
            };
            self.place_lines(steps, &mut editor);
            // A check of the text without its waits would only show errors that are about to go.
            editor.document.holds_back_checks = steps != 0;
            self.mending =
                (steps != 0).then(|| cx.request(Request::Mend(self.moving.clone(), steps)));
        }
        self.show(&[], cx);
        self.report(None, cx);
    }

    fn place_lines(&mut self, steps: isize, editor: &mut Editor<'_>) {
        if self.steps != 0 {
            editor.forget_step();
        }
        self.steps = steps;
        let moved = self.moving.reach.moved(steps);
        editor.apply(&moved.edits);
        let window = &mut editor.view.assembly;
        window.set_cursor(moved.offset_after(self.cursor));
        window.anchor = self.anchor.map(|anchor| Anchor {
            offset: moved.offset_after(anchor.offset),
            ..anchor
        });
        editor.divide();
        self.position = Position::of(editor.shown());
    }

    fn take_mending(&mut self, cx: &mut Context) {
        let Some(answer) = self.mending.as_ref().and_then(Awaited::take) else {
            return;
        };
        self.mending = None;
        let Some(mut editor) = cx.editor() else {
            return;
        };
        editor.document.holds_back_checks = false;
        match answer {
            Ok(Answer::Mended(mended)) => {
                editor.document.reopen_step();
                editor.apply_in_step_keeping_selection(&mended.edits);
                editor.document.end_step();
                self.position = Position::of(editor.shown());
                self.last_mended = self.steps;
                self.show(&mended.edits, cx);
                self.report(Some(&mended), cx);
            }
            Ok(_) => {}
            Err(error) => {
                let back = std::mem::take(&mut self.last_mended);
                self.go_to(if back == self.steps { 0 } else { back }, cx);
                cx.complain(format!("it cannot go there: {error}"));
            }
        }
    }

    /// Marks the way in the code. `mending` was applied after the move itself.
    fn show(&self, mending: &[Edit], cx: &mut Context) {
        let Some(document) = cx.document() else {
            return;
        };
        let reach = &self.moving.reach;
        let moved = reach.moved(self.steps);
        let obstacles = [&reach.up, &reach.down].map(|way| {
            let offset = moved.offset_after(reach.start_of(way.obstacle_line));
            let offset = mending
                .iter()
                .fold(offset, |offset, edit| edit.moved(offset));
            (document.text().line_of(offset), way.obstacle.clone())
        });
        cx.scheduling.reach = Some(ShownReach {
            lines: obstacles[0].0 + 1..=obstacles[1].0 - 1,
            obstacles,
        });
    }

    fn report(&self, mended: Option<&Mended>, cx: &mut Context) {
        let reach = &self.moving.reach;
        let mut parts = Vec::new();
        if let Some(direction) = self.blocked
            && let Some(shown) = &cx.scheduling.reach
        {
            let (line, reason) = &shown.obstacles[usize::from(direction == Direction::Forwards)];
            parts.push(format!("stopped by line {line}: {reason}"));
        }
        let doubt = reach.stop(self.steps).and_then(|stop| stop.doubt.clone());
        let warning = mended.and_then(|mended| mended.warning.clone()).or(doubt);
        let is_grave = !parts.is_empty() || warning.is_some();
        parts.extend(warning);
        if self.steps != 0 {
            let way = if self.steps < 0 { "up" } else { "down" };
            parts.push(format!(
                "{way} past {}",
                count(self.steps.unsigned_abs(), "instruction")
            ));
        }
        let up = reach.up.stops.len() as isize + self.steps;
        let down = reach.down.stops.len() as isize - self.steps;
        parts.push(format!("room for ↑{up} ↓{down}"));
        if let Some(mended) = mended.filter(|mended| mended.tally != Tally::default()) {
            parts.push(mended.tally.to_string());
        }
        if is_grave {
            cx.warn(parts.join("; "));
        } else {
            cx.inform(parts.join("; "));
        }
    }
}

impl Component for Moving {
    fn on_command(&mut self, action: Action, _arguments: &[&str], cx: &mut Context) -> Handled {
        let Action::MoveLines(direction) = action else {
            return Handled::No;
        };
        self.step(direction, cx);
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        self.take_survey(cx);
        let Some(run) = &mut self.run else { return };
        if cx.shown().map(Position::of) == Some(run.position) {
            return run.take_mending(cx);
        }
        if let Some(document) = cx.documents.get_mut(run.document) {
            document.holds_back_checks = false;
        }
        if run.mending.is_some() {
            cx.complain("the waits were not mended, since the text changed meanwhile");
        }
        cx.scheduling.reach = None;
        self.run = None;
    }
}
