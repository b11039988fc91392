//! Opens the folder's problems by rule, and fixes all findings of one rule in their files.

use std::path::PathBuf;

use crate::driver::Fixes;
use crate::rules;
use crate::text::{Page, Tone, count};
use crate::tui::actions::Action;
use crate::tui::component::{Component, Handled};
use crate::tui::context::Context;
use crate::tui::overlays::{Dialog, Triage};
use crate::tui::requests::Awaited;
use crate::workspace::Document;
use crate::workspace::live::{Answer, Request};

const FIX_SAFE: Action = Action::Own("fix-rule-safely");
const FIX_ALL: Action = Action::Own("fix-rule-wholly");

#[derive(Default)]
pub struct Triaging {
    /// Dropping a request would cancel it, and so each is kept until it is answered.
    fixing: Vec<Awaited>,
}

/// What there is to fix of one rule.
#[derive(Default)]
struct Fixable {
    kernels: Vec<PathBuf>,
    safe: usize,
    changing_meaning: usize,
    /// These kernels have unsaved edits, which a new file would conflict with.
    unsaved: usize,
    example: Option<String>,
}

impl Fixable {
    fn of(rule: &str, cx: &Context) -> Self {
        let mut fixable = Self::default();
        for entry in cx.kernels.entries() {
            let of_rule = entry.findings().iter().filter(|found| found.rule == rule);
            let fixes: Vec<_> = of_rule.filter_map(|found| found.fix.as_ref()).collect();
            let Some(first) = fixes.first() else { continue };
            if cx
                .documents
                .find(&entry.path)
                .is_some_and(Document::is_modified)
            {
                fixable.unsaved += 1;
                continue;
            }
            let changing = fixes.iter().filter(|fix| fix.changes_meaning).count();
            fixable.changing_meaning += changing;
            fixable.safe += fixes.len() - changing;
            fixable.kernels.push(entry.path.clone());
            fixable.example.get_or_insert_with(|| first.title.clone());
        }
        fixable
    }

    fn question(&self, rule: &str) -> Page {
        let mut page = Page::new(format!("Fix {rule}"));
        let findings = count(self.safe + self.changing_meaning, "finding");
        let kernels = count(self.kernels.len(), "kernel");
        page.add(
            Tone::Prose,
            format!("{findings} in {kernels} can be fixed."),
        );
        if let Some(example) = &self.example {
            page.add(Tone::Prose, format!("The first fix is: {example}"));
        }
        page.add(Tone::Prose, "The files are written at once.");
        if self.changing_meaning > 0 {
            let fixes = self.changing_meaning;
            page.add_heading(format!(
                "{fixes} of the fixes may change what a kernel means."
            ));
        }
        if self.unsaved > 0 {
            let unsaved = count(self.unsaved, "kernel");
            page.add(
                Tone::Faint,
                format!("Left out: {unsaved} with unsaved edits."),
            );
        }
        page
    }
}

pub fn offer_to_fix_rule(rule: &str, cx: &mut Context) {
    let fixable = Fixable::of(rule, cx);
    if fixable.kernels.is_empty() && fixable.unsaved > 0 {
        return cx.inform("the kernels that have a fix have unsaved edits; save them first");
    }
    if fixable.kernels.is_empty() {
        return cx.inform(format!("no finding of {rule} has a fix"));
    }
    let run = |action: Action| {
        let arguments = vec![rule.to_owned()];
        move |cx: &mut Context| cx.run_with(action, arguments)
    };
    let mut dialog = Dialog::new(fixable.question(rule));
    if fixable.safe > 0 {
        dialog = dialog.button('a', "apply the safe fixes", run(FIX_SAFE));
    }
    if fixable.changing_meaning > 0 {
        dialog = dialog.button('m', "apply every fix", run(FIX_ALL));
    }
    cx.open(dialog);
}

impl Triaging {
    fn fix(&mut self, rule: &str, which: Fixes, cx: &mut Context) {
        let Some(rule) = rules::named(rule) else {
            return;
        };
        let kernels = Fixable::of(rule.name, cx).kernels;
        cx.inform(format!("fixing {}…", count(kernels.len(), "kernel")));
        self.fixing.push(cx.request(Request::FixFiles {
            kernels,
            which,
            rule,
        }));
    }
}

impl Component for Triaging {
    fn on_command(&mut self, action: Action, arguments: &[&str], cx: &mut Context) -> Handled {
        match (action, arguments) {
            (Action::Triage, _) => {
                cx.is_typing = false;
                cx.open(Triage::default());
            }
            (FIX_SAFE, [rule]) => self.fix(rule, Fixes::Safe, cx),
            (FIX_ALL, [rule]) => self.fix(rule, Fixes::All, cx),
            _ => return Handled::No,
        }
        Handled::Yes
    }

    fn settle(&mut self, cx: &mut Context) {
        self.fixing.retain(|awaited| {
            let Some(answer) = awaited.take() else {
                return true;
            };
            match answer {
                Ok(Answer::Fixed(fixed)) => match fixed.failures.first() {
                    Some(failure) => cx.complain(format!("{}; {failure:#}", fixed.summary())),
                    None => cx.inform(fixed.summary()),
                },
                Ok(_) => {}
                Err(error) => cx.complain(error.to_string()),
            }
            false
        });
    }
}
