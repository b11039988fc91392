//! Compares the dataflow of the shown text with that of its saved text, of HEAD or of another file,
//! after each edit.

use crate::dataflow::Dataflow;
use crate::driver::Assembly;
use crate::kernel::name_of;
use crate::store::Key;
use crate::text::{Page, Tone};
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::overlays::{Sheet, ask_for_arguments};
use crate::tui::requests::Awaited;
use crate::tui::scroll::Direction;
use crate::workspace::live::{Against, Answer, Request};
use crate::workspace::{DocumentId, Version};

#[derive(Default)]
pub struct DataflowWatch {
    against: Against,
    /// The baseline belongs to this document, while its file has this hash.
    subject: Option<(DocumentId, Key)>,
    baseline: Baseline,
    compared: Option<Version>,
    answer: Awaited,
    /// The user has asked for the verdict before it was there.
    is_wanted: bool,
}

#[derive(Default)]
enum Baseline {
    #[default]
    Unasked,
    Awaited(Awaited),
    Ready(Assembly),
    Failed(String),
}

impl DataflowWatch {
    fn start_over(&mut self, cx: &mut Context) {
        self.baseline = Baseline::Unasked;
        self.compared = None;
        self.answer = Awaited::default();
        cx.scheduling.dataflow = None;
    }

    fn choose(&mut self, word: &str, cx: &mut Context) {
        (self.against, cx.scheduling.baseline) = match word {
            "saved" => (Against::Saved, None),
            "head" | "HEAD" => (Against::Head, Some("HEAD".to_owned())),
            file => (Against::File(file.into()), Some(name_of(file.as_ref()))),
        };
        self.start_over(cx);
    }

    fn show(&mut self, cx: &mut Context) {
        let Some(document) = cx.document() else {
            return;
        };
        if self.against == Against::Saved && !document.is_modified() {
            return cx.inform("there is no unsaved change; :against head compares with git's HEAD");
        }
        let Some(dataflow) = cx.scheduling.dataflow_of(document).cloned() else {
            self.is_wanted = true;
            return cx.inform("comparing…");
        };
        let baseline = cx
            .scheduling
            .baseline
            .as_deref()
            .unwrap_or("the saved text");
        let mut page = Page::new(format!("Dataflow against {baseline}: {}", dataflow.verdict));
        let Some(reason) = &dataflow.reason else {
            return cx.inform(format!("the dataflow is the same as that of {baseline}"));
        };
        page.add(Tone::Prose, reason);
        for &line in &dataflow.lines {
            page.add(
                Tone::Assembly,
                format!("{line:>6}  {}", document.text().line(line).trim()),
            );
        }
        if dataflow.lines.len() > 1 {
            let key = cx.key_for(Action::Related(Direction::Forwards));
            page.add(Tone::Faint, format!("{key} goes to each of these lines."));
        }
        cx.notice = None;
        if let Some(&line) = dataflow.lines.first() {
            cx.jump_to(line, 1);
        }
        cx.open(Sheet::at_cursor(page));
    }

    fn follow_baseline(&mut self, cx: &mut Context) {
        let Some(document) = cx.document() else {
            return;
        };
        let saved = document.on_disk().clone();
        let saved_assembly = document
            .assembly()
            .filter(|assembly| assembly.loaded.hash == saved.loaded.hash);
        if self.against == Against::Saved
            && let Some(assembly) = saved_assembly
        {
            self.baseline = Baseline::Ready(assembly.clone());
            return;
        }
        let is_needed = self.against != Against::Saved || document.is_modified();
        match &self.baseline {
            Baseline::Unasked if is_needed => {
                self.baseline =
                    Baseline::Awaited(cx.request(Request::Baseline(self.against.clone(), saved)));
            }
            Baseline::Awaited(awaited) => match awaited.take() {
                Some(Ok(Answer::Assembly(assembly))) => self.baseline = Baseline::Ready(assembly),
                Some(Err(error)) => {
                    // The saved text often fails just because its author is about to mend it.
                    if self.against != Against::Saved {
                        cx.complain(error.to_string());
                    }
                    self.baseline = Baseline::Failed(error.to_string());
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn compare_if_outdated(&mut self, cx: &mut Context) {
        let Some(document) = cx.document() else {
            return;
        };
        let version = document.version();
        if self.against == Against::Saved && !document.is_modified() {
            cx.scheduling.dataflow = None;
            return;
        }
        // The findings come first, since they are waited for more.
        if self.compared == Some(version) || !document.has_code_findings() {
            return;
        }
        let reason = match (&self.baseline, document.assembly()) {
            (Baseline::Ready(old), Some(new)) => {
                self.compared = Some(version);
                self.answer = cx.request(Request::Dataflow([old.clone(), new.clone()]));
                return;
            }
            (Baseline::Failed(cause), _) => cause.clone(),
            (_, None) if document.has_all_results() => "this text does not assemble".to_owned(),
            _ => return,
        };
        self.compared = Some(version);
        self.answer = Awaited::default();
        cx.scheduling.dataflow = Some((version, Dataflow::unknown(reason)));
    }
}

impl Component for DataflowWatch {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match (action, arguments) {
            (Action::Dataflow, _) => self.show(cx),
            (Action::Against, [word]) => self.choose(word, cx),
            (Action::Against, _) => ask_for_arguments(action, "", cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        let subject = cx
            .document()
            .map(|document| (document.id(), document.on_disk().loaded.hash));
        if subject != self.subject {
            self.subject = subject;
            self.start_over(cx);
        }
        if let Some(Ok(Answer::Dataflow(dataflow))) = self.answer.take() {
            cx.scheduling.dataflow = self.compared.map(|version| (version, dataflow));
        }
        self.follow_baseline(cx);
        self.compare_if_outdated(cx);
        // The next key takes the notice away, and with it the wish.
        self.is_wanted &= cx.notice.is_some();
        let has_verdict = cx
            .document()
            .is_some_and(|document| cx.scheduling.dataflow_of(document).is_some());
        if self.is_wanted && has_verdict {
            self.is_wanted = false;
            self.show(cx);
        }
    }
}
