//! Questions about the code and searches, which the background answers.

use std::path::Path;

use super::app::{App, Effect, Prompt};
use super::keymap::Action;
use super::overlay::{Choice, Picker, Sheet};
use crate::diagnostic::Location;
use crate::ide::{Answer, Question};
use crate::report::ide::{effective_config_page, expansion_page, hover_page, places_title};
use crate::text::{Page, Tone};
use crate::workspace::Version;
use crate::workspace::live::{Command, Matches, Query, Reply};

impl App {
    pub fn ask(&mut self, question: Question) {
        self.focus_cursor();
        let Some(editor) = &self.editor else { return };
        let is_about_words = crate::asm::mentions_long(&editor.text().line(editor.line()));
        let is_about_text = (question == Question::Explain && editor.in_config)
            || (question == Question::Definition && !is_about_words);
        if is_about_text {
            return self.send(Command::Ask(
                editor.draft.snapshot(),
                Query::Ask(question, editor.cursor()),
            ));
        }
        self.question = Some((editor.draft.version(), question, editor.cursor()));
        self.inform("assembling…");
    }

    pub fn show_changes(&mut self) {
        match self
            .editor
            .as_ref()
            .filter(|editor| editor.draft.is_modified())
        {
            Some(editor) => self.send(Command::Ask(
                editor.draft.snapshot(),
                Query::Difference(editor.on_disk.clone()),
            )),
            None => self.inform("there is no unsaved change"),
        }
    }

    pub fn show_effective_config(&mut self) {
        if let Some(editor) = &self.editor {
            self.send(Command::Ask(
                editor.draft.snapshot(),
                Query::EffectiveConfig,
            ));
        }
    }

    pub fn replied(&mut self, path: &Path, version: Version, reply: Reply) {
        let is_current = self
            .editor
            .as_ref()
            .is_some_and(|editor| editor.draft.is_of(path) && editor.draft.version() == version);
        match reply {
            Reply::Difference(page)
                if let Some(dialog) = self
                    .dialog
                    .as_mut()
                    .filter(|dialog| dialog.choices.contains(&Choice::KeepMine)) =>
            {
                dialog.sheet.page.lines.splice(1.., page.lines);
            }
            Reply::Edits(..) if !is_current => {
                self.complain("nothing was replaced, since the text changed meanwhile")
            }
            _ if !is_current => {}
            Reply::Difference(page) => {
                self.sheet = Some(Sheet::new(
                    Page {
                        title: "Unsaved changes".into(),
                        ..page
                    },
                    false,
                ))
            }
            Reply::EffectiveConfig(settings) => {
                self.sheet = Some(Sheet::new(effective_config_page(&settings), false))
            }
            Reply::Edits(edits, summary) => {
                self.change(|editor| editor.apply(&edits));
                self.inform(summary);
            }
            Reply::Answer(Answer::Hover(hover)) => {
                self.sheet = Some(Sheet::new(hover_page(&hover), true))
            }
            Reply::Answer(Answer::Expansion(expansion)) => {
                self.sheet = Some(Sheet::new(expansion_page(&expansion), true))
            }
            Reply::Answer(Answer::GoTo(location)) => self.go_to_location(&location),
            Reply::Answer(Answer::Places { list, places }) => {
                let title = places_title(&list, places.len());
                (self.picker, self.prompt) = (
                    Picker::new(title, places, self.current_line()),
                    Some((Prompt::Pick, String::new())),
                );
            }
            Reply::Answer(Answer::Nothing(why)) => self.inform(why),
        }
    }

    pub fn go_to_location(&mut self, location: &Location) {
        if self
            .editor
            .as_ref()
            .is_some_and(|editor| editor.draft.is_of(&location.file))
        {
            return self.jump_to(location.line, location.column);
        }
        let mut page = Page::new(format!("{}:{}", location.file.display(), location.line));
        page.add(Tone::Assembly, location.excerpt.trim());
        page.add(
            Tone::Faint,
            format!(
                "It is in an included file, which {} opens there.",
                self.keymap.first_key(Action::Editor)
            ),
        );
        self.sheet = Some(Sheet {
            about: Some(location.clone()),
            ..Sheet::new(page, true)
        });
    }

    pub fn jump_back(&mut self) {
        let Some((editor, offset)) = self
            .editor
            .as_mut()
            .and_then(|editor| editor.jumps.pop().map(|offset| (editor, offset)))
        else {
            return self.inform("there is no jump to go back from");
        };
        editor.go_to(offset);
        self.focus_cursor();
    }

    pub fn open_outside(&mut self, about: Option<Location>) {
        match (about, &self.editor) {
            (Some(location), _) => self.effects.push(Effect::Edit {
                path: location.file,
                line: location.line,
            }),
            (None, Some(editor)) if editor.draft.is_modified() => {
                self.complain(format!(
                    "the editor would not see your edits; {} saves them",
                    self.keymap.first_key(Action::Save)
                ));
            }
            (None, Some(editor)) => self.effects.push(Effect::Edit {
                path: editor.draft.path.clone(),
                line: self.current_line(),
            }),
            (None, None) => {}
        }
    }

    pub fn found(&mut self, version: Version, matches: Matches) {
        if matches.query != self.search.query
            || self.search.asked.is_none_or(|(asked, _)| asked != version)
        {
            return;
        }
        // Words that are not decoded yet may still match.
        let is_final = !matches.lines.is_empty()
            || self.search.asked.is_some_and(|(_, is_decoded)| is_decoded);
        self.search.found = Some((version, matches));
        if let Some(origin) = self.search.origin {
            if !self.go_to_match(origin - 1, true) {
                self.go_to(origin, 1);
            }
            self.search
                .origin
                .take_if(|_| self.prompt.is_none() && is_final);
        }
    }

    /// To the first match on another line than `from`.
    fn go_to_match(&mut self, from: usize, forwards: bool) -> bool {
        let Some((editor, matches)) = self.editor.as_mut().zip(self.search.matches()) else {
            return false;
        };
        let Some(line) = self.search.next(from, forwards, |version, line| {
            editor.draft.line_now(version, line)
        }) else {
            return false;
        };
        let within = matches
            .pattern
            .find(&editor.text().line(line))
            .map_or(0, |found| found.start());
        editor.go_to(editor.text().line_start(line) + within);
        self.focus_cursor();
        true
    }

    pub fn step_match(&mut self, forwards: bool) {
        if !self.go_to_match(self.current_line(), forwards) {
            self.inform("no match");
        }
    }
}
