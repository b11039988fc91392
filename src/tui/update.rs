//! What results from the background do to the state.

use super::app::{App, Tab};
use crate::driver::{BuildReport, Event, Outcome};
use crate::text::count;
use crate::workspace::Insight;
use crate::workspace::live::Update;

impl App {
    pub fn on_update(&mut self, update: Update) {
        match update {
            Update::Listed(kernels) => {
                self.set_kernels(kernels);
                self.replay_early_events();
            }
            Update::Renamed { from, to } => self.renamed(&from, to),
            Update::Summarized(summary) => {
                if self
                    .list
                    .get(&summary.file)
                    .and_then(|entry| entry.revision())
                    != Some(summary.revision)
                {
                    self.build_findings
                        .retain(|found| found.location.file != summary.file);
                }
                self.list.summarized(summary);
                self.problems_are_stale = true;
            }
            Update::Checking(path) => self.list.checking(&path),
            Update::Checked(path, checked) => {
                self.list.checked(&path, checked);
                self.take_in_check(&path);
            }
            Update::Opened(document) => {
                self.opened(document);
                self.replay_early_events();
            }
            Update::Insight(path, version, insight) => {
                let (moves_panes, is_in_code) =
                    (matches!(insight, Insight::Read(_)), self.is_in_code());
                let Some(editor) = self.editor_of_mut(&path) else {
                    return;
                };
                editor.draft.take_in(version, insight);
                editor.follow_cursor();
                self.complete_again();
                if moves_panes && is_in_code {
                    self.focus_cursor();
                }
                self.problems_are_stale = true;
            }
            Update::Found(version, matches) => self.found(version, matches),
            Update::Replied(path, version, reply) => self.replied(&path, version, reply),
            Update::Mnemonics(target, mnemonics) => {
                self.mnemonics.insert(target, mnemonics);
                self.complete_again();
            }
            Update::Saved(path, version, result) => self.saved(&path, version, result),
            Update::SavedAs {
                from,
                to,
                version,
                revision,
            } => {
                self.saved(&from, version, Ok(revision));
                self.inform(format!("saved {}", to.display()));
                self.renamed(&from, to);
            }
            Update::Delivered(kind, ticket, delivery) => self.delivered(kind, ticket, delivery),
            Update::Recovered(recovered) => self.recovered.push_back(recovered),
            Update::Toolchain(label) => self.toolchain = Some(label),
            Update::BuildStarted(scope) => self.libraries.start(&scope),
            Update::Progress(Event::Stage(id, stage)) => self.libraries.enter(id, stage),
            Update::Progress(Event::Finished(library)) => {
                self.log.add_library(&library);
                self.libraries.finish(library);
            }
            Update::Progress(Event::Ran(run)) => self.log.add_run(&run),
            Update::Progress(Event::Included { .. }) => {}
            Update::IncludesChanged(path) => {
                if let Some(editor) = self.editor_of_mut(&path) {
                    editor.draft.touch();
                }
            }
            Update::BuildEnded(report) => self.build_ended(report),
            Update::ClientLine(line) => self.log.add_line(&line),
            Update::ClientEnded(outcome) => self.client_ended(outcome),
            Update::Measured {
                kernel,
                results,
                is_new,
            } => self.measured(&kernel, *results, is_new),
            Update::Trouble(text) => {
                self.log.add_trouble(&text);
                self.complain(text);
            }
        }
    }

    fn replay_early_events(&mut self) {
        self.settle();
        std::mem::take(&mut self.early_events)
            .into_iter()
            .for_each(|event| self.on_event(event));
    }

    fn build_ended(&mut self, report: Option<BuildReport>) {
        self.libraries.end();
        let Some(report) = report else {
            return self.inform("the build was cancelled; no file was left half written");
        };
        [Tab::Object, Tab::Diff]
            .into_iter()
            .for_each(|tab| self.tabs.forget(tab));
        let failed = report
            .libraries
            .iter()
            .filter(|library| matches!(library.outcome, Outcome::Failed(_)))
            .count();
        let first_error = report.diagnostics.iter().find(|found| found.is_error());
        match (report.libraries.as_slice(), first_error) {
            (_, Some(error)) => {
                let which = if failed > 0 {
                    format!("{} not written", count(failed, "code object"))
                } else {
                    "a kernel was left out".into()
                };
                self.complain(format!(
                    "{which}: {} ({})",
                    error.message,
                    crate::kernel::name_of(&error.location.file)
                ));
            }
            _ if failed > 0 => self.complain(format!(
                "{} not written; the log says why",
                count(failed, "code object")
            )),
            ([], _) => self.inform("there is nothing to build"),
            ([one], _) => self.inform(format!("built {}", one.path.display())),
            (several, _) => self.inform(format!(
                "built {} in {}",
                count(several.len(), "code object"),
                self.out.display()
            )),
        }
        match (&report.embedded, &mut self.notice) {
            (Some(crate::driver::Embedded::Written(file)), Some((_, notice))) => {
                *notice = format!("built and embedded in {}", file.display())
            }
            (Some(crate::driver::Embedded::Failed { cause }), _) => {
                self.complain(format!("built, but not embedded: {cause}"))
            }
            _ => {}
        }
        if self.unsaved().next().is_some()
            && let Some((_, notice)) = &mut self.notice
        {
            notice.insert_str(0, "without unsaved edits, ");
        }
        self.build_findings = report
            .diagnostics
            .into_iter()
            .filter(|found| found.is_error())
            .collect();
        self.build_findings.iter().for_each(|found| {
            self.log
                .add_trouble(&format!("{}: {}", found.location, found.message))
        });
        self.list.mark_failed(&self.build_findings);
        self.problems_are_stale = true;
    }
}
