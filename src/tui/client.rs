//! Building the client and running the open kernel, from the workbench.

use std::path::Path;

use super::app::{App, Tab};
use super::keymap::Action;
use super::overlay::Sheet;
use crate::driver::RunResults as Results;
use crate::settings::Size;
use crate::workspace::live::{ClientJob, Command};

impl App {
    fn start_client(&mut self, job: ClientJob, doing: &'static str) {
        if let Some(running) = self.client_job {
            return self.complain(format!(
                "still {running}; {} cancels",
                self.keymap.first_key(Action::Cancel)
            ));
        }
        self.client_job = Some(doing);
        self.send(Command::Client(job));
        self.show_tab(Tab::Log);
    }

    pub fn build_client(&mut self) {
        let targets = self
            .list
            .selected()
            .and_then(|entry| entry.target().cloned())
            .into_iter()
            .collect();
        self.start_client(ClientJob::Build(targets), "building the client");
    }

    /// Without sizes, those of the kernel's last run, and else those of its settings.
    pub fn run_kernel(&mut self, sizes: &[&str]) {
        let Some(entry) = self.list.selected() else {
            return;
        };
        let mut earlier: Vec<Size> = entry
            .results
            .iter()
            .flat_map(|last| &last.record.results)
            .filter_map(|result| result.size.parse().ok())
            .collect();
        earlier.dedup();
        match sizes
            .iter()
            .map(|size| size.parse())
            .collect::<anyhow::Result<Vec<Size>>>()
        {
            _ if self
                .editor_of(&entry.path)
                .is_some_and(|editor| editor.draft.is_modified()) =>
            {
                self.complain(format!(
                    "Tensile would not see your edits; {} saves them",
                    self.keymap.first_key(Action::Save)
                ));
            }
            Ok(sizes) => self.start_client(
                ClientJob::Run(
                    entry.path.clone(),
                    if sizes.is_empty() { earlier } else { sizes },
                ),
                "running",
            ),
            Err(cause) => self.complain(cause.to_string()),
        }
    }

    pub fn cancel_client(&mut self) {
        self.send(Command::CancelClient);
        self.client_ended(Err("cancelled".into()));
    }

    pub fn client_ended(&mut self, outcome: Result<String, String>) {
        self.client_job = None;
        match outcome {
            Ok(text) => self.inform(text),
            Err(cause) => {
                cause.lines().for_each(|line| self.log.add_trouble(line));
                self.complain(cause.replace('\n', "; "));
            }
        }
    }

    pub fn measured(&mut self, kernel: &Path, results: Results, is_new: bool) {
        if is_new {
            self.log
                .add_page(&results.record.page(results.previous.as_ref()));
        }
        self.list.measured(kernel, results);
    }

    pub fn show_results(&mut self) {
        match self
            .list
            .selected()
            .and_then(|entry| entry.results.as_ref())
        {
            Some(results) => {
                self.sheet = Some(Sheet::new(
                    results.record.page(results.previous.as_ref()),
                    false,
                ))
            }
            None => self.inform("this kernel has not been run; :run M,N,BATCH,K does that"),
        }
    }
}
