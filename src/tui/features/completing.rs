//! Decides when to offer completions of the word at the cursor.

use std::collections::HashMap;

use crate::asm::is_symbol_char;
use crate::ide::Completion;
use crate::isa::Target;
use crate::text::Span;
use crate::tui::actions::Action;
use crate::tui::context::Context;
use crate::tui::editor::{Part, Shown};
use crate::tui::overlays::Completions;
use crate::tui::requests::Awaited;
use crate::workspace::Version;
use crate::workspace::live::{Answer, Request};

/// Offers completions if the word at the cursor is worth it.
pub const SUGGEST: Action = Action::Own("suggest");

/// Shorter words are completed only on request.
const LEAST_TYPED: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Typing,
    Request,
}

#[derive(Default)]
pub struct Completer {
    mnemonics: HashMap<Target, Vec<String>>,
    awaited_mnemonics: Awaited,
    /// This is tried again when more names become known.
    fruitless: Option<Attempt>,
    knows_more_names: bool,
}

#[derive(Clone, Copy)]
struct Attempt {
    version: Version,
    cursor: usize,
    trigger: Trigger,
}

/// Whether to offer the choices without being asked.
fn is_worth_offering(completion: &Completion, shown: Shown<'_>) -> bool {
    let text = shown.text();
    let cursor = shown.cursor();
    let next = text.slice(Span::new(cursor, text.after(cursor)));
    let adds_something = completion
        .choices
        .iter()
        .any(|choice| choice.text.len() != completion.typed);
    if next.starts_with(is_symbol_char) || !adds_something {
        return false;
    }
    let word_start = cursor - completion.typed;
    let before_word = text.slice(Span::new(word_start.saturating_sub(2), word_start));
    let starts_value = shown.view.part == Part::Config && before_word == ": ";
    starts_value || completion.typed >= LEAST_TYPED
}

impl Completer {
    /// Asks for the mnemonics of the shown kernel's target, unless they are known.
    pub fn prepare(&mut self, cx: &mut Context) {
        let Some(parsed) = cx.document().map(|document| document.parsed().clone()) else {
            return;
        };
        if let Some(target) = parsed.summary.target.clone()
            && self.mnemonics.get(&target).is_none_or(Vec::is_empty)
        {
            self.awaited_mnemonics = cx.request(Request::Mnemonics(parsed, target));
        }
    }

    pub fn complete(&mut self, trigger: Trigger, cx: &mut Context) {
        self.fruitless = None;
        let Some(shown) = cx.shown() else { return };
        let cursor = shown.cursor();
        let target = shown.document.parsed().summary.target.as_ref();
        let mnemonics = target.and_then(|target| self.mnemonics.get(target));
        let completion = shown
            .document
            .completion(cursor, mnemonics.map_or(&[], Vec::as_slice));
        let is_offered = match trigger {
            Trigger::Typing => is_worth_offering(&completion, shown),
            Trigger::Request => !completion.choices.is_empty(),
        };
        if is_offered {
            cx.open(Completions::new(
                completion,
                cursor,
                trigger == Trigger::Request,
            ));
            return;
        }
        self.fruitless = Some(Attempt {
            version: shown.document.version(),
            cursor,
            trigger,
        });
        if trigger == Trigger::Request {
            cx.inform("nothing completes this");
        }
    }

    pub fn note_new_names(&mut self) {
        self.knows_more_names = true;
    }

    pub fn settle(&mut self, cx: &mut Context) {
        if let Some(Ok(Answer::Mnemonics(target, mnemonics))) = self.awaited_mnemonics.take() {
            self.mnemonics.insert(target, mnemonics);
            self.note_new_names();
        }
        let knows_more_names = std::mem::take(&mut self.knows_more_names);
        let Some(attempt) = self.fruitless else {
            return;
        };
        let cursor = cx.shown().map(|shown| shown.cursor());
        if !cx.is_typing || !cx.is_showing(attempt.version) || cursor != Some(attempt.cursor) {
            self.fruitless = None;
        } else if knows_more_names {
            self.complete(attempt.trigger, cx);
        }
    }
}
