//! The changes that vim's commands make, which `.` can make again.

use super::Operator;
use super::insertion::{Entry, Insertion};
use crate::tui::context::Context;
use crate::tui::editor::{Anchor, Editor, Object, Reach, Selecting, TextMotion};
use crate::tui::features::editing::{NOTHING_COPIED, keep_clip};

/// A count may not make more text than this, which is many times the largest real kernel.
pub(super) const MAX_ADDED_BYTES: usize = 64 << 20;

/// What an operator acts on.
#[derive(Clone, Copy)]
pub enum Extent {
    Motion(TextMotion),
    Object(Object),
    Lines,
    Selection,
}

#[derive(Clone, Copy)]
pub enum Change {
    Operate(Operator, Extent),
    Type(Entry),
    Put { is_before: bool },
    ReplaceWith(char),
    SwitchCase,
    Join,
}

pub struct Repeatable {
    pub change: Change,
    pub count: Option<usize>,
    pub typed: String,
}

impl Repeatable {
    /// A change of a selection is repeated on as many lines, or as many characters.
    pub fn of(mut change: Change, mut count: Option<usize>, cx: &Context) -> Option<Self> {
        if let Change::Operate(operator, Extent::Selection) = change {
            let shown = cx.shown()?;
            let window = shown.view.active();
            let lines = window.touched_lines(shown.text()).len();
            let selected = window.selection(shown.text())?;
            (change, count) = match window.anchor?.kind {
                Selecting::Lines => (Change::Operate(operator, Extent::Lines), Some(lines)),
                Selecting::Characters | Selecting::Held if lines == 1 => {
                    let characters = shown.text().slice(selected).chars().count();
                    (
                        Change::Operate(operator, Extent::Motion(TextMotion::Right)),
                        Some(characters),
                    )
                }
                _ => return None,
            };
        }
        Some(Self {
            change,
            count,
            typed: String::new(),
        })
    }
}

impl Change {
    /// Returns an insertion if the user is to type now.
    pub fn make(self, count: Option<usize>, cx: &mut Context) -> Option<Insertion> {
        let times = count.unwrap_or(1);
        match self {
            Self::Operate(Operator::Change, extent) => return change(extent, count, cx),
            Self::Type(entry) => return cx.change(|editor| Insertion::start(entry, times, editor)),
            Self::Operate(operator, extent) => operate(operator, extent, count, cx),
            Self::Put { is_before } => put(is_before, times, cx),
            Self::ReplaceWith(replacement) => {
                replace_each(count, |_| replacement.to_string(), false, cx)
            }
            Self::SwitchCase => replace_each(count, switched_case, true, cx),
            Self::Join => _ = cx.change(|editor| join(times, editor)),
        }
        let editor = cx.editor()?;
        editor.document.end_step();
        editor
            .view
            .active_mut()
            .step_off_line_end(editor.document.text());
        None
    }
}

/// Selects what an operator is to act on, and returns whether the motion can be made.
fn select(
    operator: Operator,
    extent: Extent,
    count: Option<usize>,
    editor: &mut Editor<'_>,
) -> bool {
    let cursor = editor.cursor();
    let (target, reach) = match extent {
        Extent::Selection => return true,
        Extent::Object(object) => return editor.select_object(object),
        Extent::Lines => {
            let further = count.map_or(0, |count| count - 1);
            let target = editor.target(TextMotion::Rows(further as isize), None);
            (target.unwrap_or(cursor), Reach::WholeLines)
        }
        Extent::Motion(motion) => match end_of_motion(operator, motion, count, editor) {
            Some(target) => (target, motion.reach()),
            None => return false,
        },
    };
    // From `.if` to `.endif`, half a line would be of no use.
    let is_block = matches!(extent, Extent::Motion(TextMotion::Match))
        && editor.text().line_of(target) != editor.line();
    let kind = match reach {
        _ if is_block => Selecting::Lines,
        Reach::UpToTarget => Selecting::Held,
        Reach::WithTarget => Selecting::Characters,
        Reach::WholeLines => Selecting::Lines,
    };
    editor.view.active_mut().anchor = Some(Anchor {
        offset: target,
        kind,
    });
    true
}

/// `cw` leaves the blanks after the word, and `dw` the end of its line.
fn end_of_motion(
    operator: Operator,
    motion: TextMotion,
    count: Option<usize>,
    editor: &Editor<'_>,
) -> Option<usize> {
    let target = editor.target(motion, count)?;
    let TextMotion::Word { is_big } = motion else {
        return Some(target);
    };
    if operator == Operator::Change
        && let Some(end) = editor.end_of_words(count.unwrap_or(1), is_big)
    {
        return Some(end);
    }
    let text = editor.text();
    let line = text.line_of(target);
    if line > editor.line() && target == editor.first_non_blank(line) {
        let last_word = editor.target(motion, Some(count.unwrap_or(1) - 1))?;
        return Some(text.line_span(text.line_of(last_word)).end);
    }
    Some(target)
}

/// Returns where the selection starts, unless it is empty.
fn select_some(
    operator: Operator,
    extent: Extent,
    count: Option<usize>,
    cx: &mut Context,
) -> Option<usize> {
    let mut editor = cx.editor()?;
    select(operator, extent, count, &mut editor);
    let start = editor
        .shown()
        .selected_spans()
        .first()
        .map(|span| span.start);
    if start.is_none() {
        editor.view.active_mut().anchor = None;
    }
    start
}

fn operate(operator: Operator, extent: Extent, count: Option<usize>, cx: &mut Context) {
    let Some(start) = select_some(operator, extent, count, cx) else {
        return;
    };
    let Some(mut editor) = cx.editor() else {
        return;
    };
    let line = editor.text().line_of(start);
    let is_lines = editor
        .view
        .active()
        .anchor
        .is_some_and(|anchor| anchor.kind == Selecting::Lines);
    if operator == Operator::Yank {
        let clip = editor.copy();
        if !is_lines || line < editor.line() {
            editor.go_to(start);
        }
        return keep_clip(clip, "copied", cx);
    }
    let clip = cx.change(|editor| {
        let mut clip = None;
        match operator {
            Operator::Indent => editor.indent(),
            Operator::Outdent => editor.outdent(),
            Operator::Comment => editor.toggle_comment(),
            _ => clip = Some(editor.cut()),
        }
        editor.view.active_mut().anchor = None;
        if clip.is_none() {
            editor.go_to(editor.first_non_blank(line));
        } else if is_lines {
            editor.go_to(editor.first_non_blank(editor.line()));
        }
        clip
    });
    if let Some(clip) = clip.flatten() {
        keep_clip(clip, "cut", cx);
    }
}

fn change(extent: Extent, count: Option<usize>, cx: &mut Context) -> Option<Insertion> {
    if !cx.change(|editor| select(Operator::Change, extent, count, editor))? {
        return None;
    }
    let mut editor = cx.editor()?;
    let spans = editor.shown().selected_spans();
    let (Some(first), Some(last)) = (spans.first(), spans.last()) else {
        editor.view.active_mut().anchor = None;
        return Some(Insertion::start(Entry::Here, 1, &mut editor));
    };
    let window = editor.view.active();
    let block = window.block(editor.text());
    let is_lines = window
        .anchor
        .is_some_and(|anchor| anchor.kind == Selecting::Lines);
    let clip = if is_lines {
        // One line stays, with its indent.
        let clip = editor.copy();
        let text = editor.text();
        let start = editor.first_non_blank(text.line_of(first.start));
        let end = text.line_span(text.line_of(last.end - 1)).end;
        editor.go_to(start);
        editor.view.active_mut().anchor = Some(Anchor {
            offset: end,
            kind: Selecting::Held,
        });
        editor.type_text("");
        editor.view.active_mut().anchor = None;
        clip
    } else {
        let clip = editor.cut();
        editor.document.reopen_step();
        clip
    };
    let insertion = Insertion::at_cursor(block, &editor);
    cx.clip = clip;
    Some(insertion)
}

fn put(is_before: bool, times: usize, cx: &mut Context) {
    if cx.clip.text.is_empty() {
        return cx.inform(NOTHING_COPIED);
    }
    if cx.clip.text.len().saturating_mul(times) > MAX_ADDED_BYTES {
        return cx.complain("that is too much to paste");
    }
    let clip = cx.clip.repeated(times);
    cx.change(|editor| editor.put(&clip, is_before));
}

fn switched_case(character: char) -> String {
    if character.is_lowercase() {
        character.to_uppercase().collect()
    } else {
        character.to_lowercase().collect()
    }
}

/// Acts on the selection, or else on `count` characters.
fn replace_each(
    count: Option<usize>,
    replacement: impl Fn(char) -> String,
    moves_on: bool,
    cx: &mut Context,
) {
    let had_selection = cx.has_selection();
    let extent = if had_selection {
        Extent::Selection
    } else {
        Extent::Motion(TextMotion::Right)
    };
    if select_some(Operator::Delete, extent, count, cx).is_none() {
        return;
    }
    cx.change(|editor| {
        editor.replace_each(replacement);
        let steps = count.unwrap_or(1) - usize::from(!moves_on);
        if !had_selection && let Some(target) = editor.target(TextMotion::Right, Some(steps)) {
            editor.go_to(target);
        }
    });
}

fn join(times: usize, editor: &mut Editor<'_>) {
    let selected = editor.view.active().touched_lines(editor.text());
    let lines = times.max(selected.len());
    if let Some(&first) = selected.first() {
        editor.view.active_mut().anchor = None;
        editor.go_to_line(first, 1);
    }
    editor.join_lines(lines.max(2) - 1);
}
