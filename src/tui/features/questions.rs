//! Questions about the text at the cursor, which the background answers.

use crate::asm::mentions_long;
use crate::diagnostic::Location;
use crate::ide::{self, Question};
use crate::report::ide::{effective_config_page, expansion_page, hover_page, places_title};
use crate::text::{Page, Tone};
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::{Context, Effect};
use crate::tui::editor::Part;
use crate::tui::overlays::{Picker, Sheet};
use crate::tui::requests::Awaited;
use crate::workspace::live::{Answer, Request};
use crate::workspace::{Document, Version};

#[derive(Default)]
pub struct Questions {
    postponed: Option<Postponed>,
    /// An answer is shown only if this text still is.
    asked_about: Option<Version>,
    answer: Awaited,
}

/// A question that waits for the machine code of its text.
struct Postponed {
    version: Version,
    question: Question,
    offset: usize,
}

impl Questions {
    fn request(&mut self, request: impl FnOnce(&Document) -> Request, cx: &mut Context) {
        if let Some(document) = cx.document() {
            self.asked_about = Some(document.version());
            self.answer = cx.request(request(document));
        }
    }

    fn ask_now(&mut self, question: Question, offset: usize, cx: &mut Context) {
        self.request(
            |document| Request::Ask {
                snapshot: document.snapshot(),
                question,
                offset,
            },
            cx,
        );
    }

    fn ask(&mut self, question: Question, cx: &mut Context) {
        cx.focus_cursor();
        let Some(shown) = cx.shown() else { return };
        let offset = shown.cursor();
        let needs_machine_code = match question {
            Question::Explain => shown.view.part == Part::Assembly,
            Question::Definition => mentions_long(&shown.text().line(shown.line())),
            _ => true,
        };
        if needs_machine_code {
            self.postponed = Some(Postponed {
                version: shown.document.version(),
                question,
                offset,
            });
            cx.inform("assembling…");
        } else {
            self.ask_now(question, offset, cx);
        }
    }

    fn ask_postponed(&mut self, cx: &mut Context) {
        let Some(postponed) = self.postponed.take() else {
            return;
        };
        if !cx.is_showing(postponed.version) {
            cx.notice = None;
        } else if cx.document().is_some_and(Document::has_all_results) {
            cx.notice = None;
            self.ask_now(postponed.question, postponed.offset, cx);
        } else {
            self.postponed = Some(postponed);
        }
    }

    fn show_changes(&mut self, cx: &mut Context) {
        if !cx.document().is_some_and(Document::is_modified) {
            cx.inform("there is no unsaved change");
            return;
        }
        let request = |document: &Document| Request::UnsavedChanges {
            snapshot: document.snapshot(),
            on_disk: document.on_disk().clone(),
        };
        self.request(request, cx);
    }
}

impl Component for Questions {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::Explain => self.ask(Question::Explain, cx),
            Action::Definition => self.ask(Question::Definition, cx),
            Action::Uses => {
                let name = arguments.first().map(|&name| name.to_owned());
                self.ask(Question::Uses(name), cx);
            }
            Action::Outline => self.ask(Question::Outline, cx),
            Action::Expansion => self.ask(Question::Expansion, cx),
            Action::Effective => {
                self.request(|document| Request::EffectiveConfig(document.snapshot()), cx)
            }
            Action::Changes => self.show_changes(cx),
            Action::JumpBack => jump_back(cx),
            Action::Editor => open_in_editor(cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        self.ask_postponed(cx);
        let Some(answer) = self.answer.take() else {
            return;
        };
        if !self
            .asked_about
            .is_some_and(|version| cx.is_showing(version))
        {
            return;
        }
        match answer {
            Ok(Answer::Ide(answer)) => show_answer(answer, cx),
            Ok(Answer::EffectiveConfig(settings)) => {
                cx.open(Sheet::centred(effective_config_page(&settings)))
            }
            Ok(Answer::Difference(page)) => cx.open(Sheet::centred(page)),
            Ok(_) => {}
            Err(error) => cx.complain(error.to_string()),
        }
    }
}

fn show_answer(answer: ide::Answer, cx: &mut Context) {
    match answer {
        ide::Answer::Hover(hover) => cx.open(Sheet::at_cursor(hover_page(&hover))),
        ide::Answer::Expansion(expansion) => cx.open(Sheet::at_cursor(expansion_page(&expansion))),
        ide::Answer::GoTo(location) => go_to_location(&location, cx),
        ide::Answer::Places { list, places } => {
            let title = places_title(&list, places.len());
            cx.open(Picker::new(title, places, cx.current_line()));
        }
        ide::Answer::Nothing(why) => cx.inform(why),
    }
}

/// A place in an included file is only shown, since that file is not open here.
pub fn go_to_location(location: &Location, cx: &mut Context) {
    if cx
        .document()
        .is_some_and(|document| document.path() == location.file)
    {
        cx.jump_to(location.line, location.column);
        return;
    }
    let key = cx.keymap.first_key(None, Action::Editor);
    let mut page = Page::new(format!("{}:{}", location.file.display(), location.line));
    page.add(Tone::Assembly, location.excerpt.trim());
    page.add(
        Tone::Faint,
        format!("It is in an included file, which {key} opens there."),
    );
    cx.open(Sheet::about(location.clone(), page));
}

fn jump_back(cx: &mut Context) {
    if cx.editor().is_some_and(|mut editor| editor.jump_back()) {
        cx.focus_cursor();
    } else {
        cx.inform("there is no jump to go back from");
    }
}

fn open_in_editor(cx: &mut Context) {
    let Some(document) = cx.document() else {
        return;
    };
    if document.is_modified() {
        let save = cx.key_for(Action::Save);
        cx.complain(format!(
            "the editor would not see your edits; {save} saves them"
        ));
        return;
    }
    cx.effects.push(Effect::Edit {
        path: document.path().to_owned(),
        line: cx.current_line(),
    });
}
