//! Applies the fixes that findings carry, until none is left.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::Workspace;
use crate::diagnostic::{Diagnostic, Fix};
use crate::driver::{Driver, Loaded, unobserved};
use crate::jobs::blocking;
use crate::rules;
use crate::store;
use crate::text::{Edit, apply_edits};

/// One fix can bring the next finding to light, and only so many of a rule are shown at once.
const MAX_ROUNDS: usize = 40;

/// The fixes that can be made together: none touches another.
fn compatible(diagnostics: &[Diagnostic], may_change_meaning: bool) -> Vec<(&str, &Fix)> {
    let touches = |a: &Edit, b: &Edit| {
        a.span.start == b.span.start || (a.span.start < b.span.end && b.span.start < a.span.end)
    };
    let mut taken: Vec<(&str, &Fix)> = Vec::new();
    for (rule, fix) in diagnostics
        .iter()
        .filter_map(|found| Some((&*found.rule, found.fix.as_ref()?)))
    {
        let is_free = |edit: &Edit| {
            taken
                .iter()
                .flat_map(|(_, earlier)| &earlier.edits)
                .all(|other| !touches(edit, other))
        };
        if (may_change_meaning || !fix.changes_meaning)
            && !fix.edits.is_empty()
            && fix.edits.iter().all(is_free)
        {
            taken.push((rule, fix));
        }
    }
    taken
}

/// Which fixes are applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fixes {
    Safe,
    /// Also those after which the kernel may mean something else.
    All,
    Hints,
}

async fn findings(driver: &Arc<Driver>, loaded: &Arc<Loaded>, which: Fixes) -> Vec<Diagnostic> {
    let mut found = driver.check(loaded, false, &unobserved()).await.diagnostics;
    if which == Fixes::Hints {
        found.iter_mut().for_each(|one| one.fix = None);
        found.extend(
            driver
                .analyse(loaded)
                .await
                .into_iter()
                .flatten()
                .flat_map(|analysis| analysis.hints),
        );
    }
    found
}

/// The fixed kernel, and the rule of each fix that it took.
async fn settle(
    driver: &Arc<Driver>,
    mut loaded: Arc<Loaded>,
    which: Fixes,
) -> (Arc<Loaded>, Vec<String>) {
    let is_broken = |found: &[Diagnostic]| {
        found.iter().any(|one| {
            one.is_error()
                && (one.rule == rules::assembler::RULE.name || rules::config::is_about_yaml(one))
        })
    };
    let (mut found, mut applied) = (findings(driver, &loaded, which).await, Vec::new());
    for _ in 0..MAX_ROUNDS {
        let fixes = compatible(&found, which == Fixes::All);
        if fixes.is_empty() || !loaded.is_readable {
            break;
        }
        let edits: Vec<Edit> = fixes
            .iter()
            .flat_map(|(_, fix)| fix.edits.clone())
            .collect();
        let next = loaded.with_text(apply_edits(loaded.kernel.text(), &edits));
        let now = findings(driver, &next, which).await;
        if is_broken(&now) && !is_broken(&found) {
            break;
        }
        applied.extend(fixes.iter().map(|&(rule, _)| rule.to_owned()));
        (loaded, found) = (next, now);
    }
    (loaded, applied)
}

impl Workspace {
    /// For each kernel, the rule of each fix that was written.
    pub async fn fix(&self, kernels: &[PathBuf], which: Fixes) -> Vec<Result<Vec<String>>> {
        let fix = move |driver: Arc<Driver>, before: Arc<Loaded>| async move {
            let (after, applied) = settle(&driver, before.clone(), which).await;
            let save = move || {
                let saved = store::save(
                    before.path(),
                    Some(before.hash),
                    after.kernel.text().as_bytes(),
                );
                saved.with_context(|| format!("{} was not fixed", before.path().display()))
            };
            if !applied.is_empty() {
                blocking(save).await?;
            }
            Ok(applied)
        };
        self.for_each(kernels, fix).await
    }
}
