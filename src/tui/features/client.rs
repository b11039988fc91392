//! Building Tensile's client, and running the selected kernel with it.

use anyhow::Result;

use crate::settings::Size;
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::kernels::Entry;
use crate::tui::overlays::Sheet;
use crate::tui::tabs;
use crate::workspace::Document;
use crate::workspace::live::{ClientJob, Command, Update};

#[derive(Default)]
pub struct Client {
    activity: Option<&'static str>,
}

/// Without any given sizes, a run has those of the last one. The settings decide if there was none.
fn sizes_to_run(given: &[&str], entry: &Entry) -> Result<Vec<Size>> {
    if given.is_empty()
        && let Some(last_run) = &entry.last_run
    {
        let results = last_run.record.results.iter();
        let mut sizes: Vec<Size> = results
            .filter_map(|result| result.size.parse().ok())
            .collect();
        sizes.dedup();
        return Ok(sizes);
    }
    given.iter().map(|size| size.parse()).collect()
}

fn show_results(cx: &mut Context) {
    match cx
        .kernels
        .selected()
        .and_then(|entry| entry.last_run.as_ref())
    {
        Some(run) => cx.open(Sheet::centred(run.record.page(run.previous.as_ref()))),
        None => cx.inform("this kernel has not been run; :run M,N,BATCH,K does that"),
    }
}

impl Client {
    /// What the client is doing, if anything.
    pub fn activity(&self) -> Option<&'static str> {
        self.activity
    }

    fn start(&mut self, job: ClientJob, activity: &'static str, cx: &mut Context) {
        if let Some(running) = self.activity {
            let cancel = cx.key_for(Action::Cancel);
            cx.complain(format!("still {running}; {cancel} cancels"));
            return;
        }
        self.activity = Some(activity);
        cx.send(Command::Client(job));
        cx.show_tab(&tabs::log::TAB);
    }

    fn build(&mut self, cx: &mut Context) {
        let target = cx.kernels.selected().and_then(Entry::target);
        let job = ClientJob::Build(Vec::from_iter(target.cloned()));
        self.start(job, "building the client", cx);
    }

    fn run(&mut self, sizes: &[&str], cx: &mut Context) {
        let Some(entry) = cx.kernels.selected() else {
            return;
        };
        if cx
            .documents
            .find(&entry.path)
            .is_some_and(Document::is_modified)
        {
            let save = cx.key_for(Action::Save);
            cx.complain(format!(
                "Tensile would not see your edits; {save} saves them"
            ));
            return;
        }
        match sizes_to_run(sizes, entry) {
            Ok(sizes) => self.start(ClientJob::Run(entry.path.clone(), sizes), "running", cx),
            Err(error) => cx.complain(error.to_string()),
        }
    }
}

impl Component for Client {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match action {
            Action::BuildClient => self.build(cx),
            Action::Run => self.run(arguments, cx),
            Action::Results => show_results(cx),
            Action::Cancel if self.activity.is_some() => cx.send(Command::CancelClient),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn on_update(&mut self, update: &Update, cx: &mut Context) {
        let Update::ClientEnded(end) = update else {
            return;
        };
        self.activity = None;
        if end.is_failure() {
            cx.complain(end.to_string().replace('\n', "; "));
        } else {
            cx.inform(end.to_string());
        }
    }
}
