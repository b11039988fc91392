//! Collects findings, and makes one of those that repeat a cause.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{self, Diagnostic, Location, Rule};
use crate::program::WRITTEN_HERE;
use crate::rules::policy::Suppressions;
use crate::text::count;

/// So many findings of one pattern are each worth a look. More are a habit of the author's, and one finding.
const MAX_ALIKE: usize = 3;
/// Of one rule in one file.
pub const MAX_FINDINGS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// One change mends all findings with this key.
    Same(String),
    /// Each finding with this key needs a change of its own.
    Alike(String),
}

#[derive(Default)]
pub struct Reports(Vec<(Cause, Diagnostic)>);

impl Reports {
    pub fn add(
        &mut self,
        rule: &Rule,
        at: Location,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        let diagnostic = Diagnostic::new(rule, at, message);
        self.add_with(Cause::Same(diagnostic.message.clone()), diagnostic)
    }

    pub fn add_with(&mut self, cause: Cause, diagnostic: Diagnostic) -> &mut Diagnostic {
        &mut self.0.push_mut((cause, diagnostic)).1
    }

    /// Suppressed findings go first, so that one of them does not hide its repeats.
    pub fn finish(self, suppressions: &Suppressions) -> Vec<Diagnostic> {
        let mut groups: Vec<(bool, Vec<Diagnostic>)> = Vec::new();
        let (mut numbers, mut seen) = (HashMap::new(), HashSet::new());
        for (cause, diagnostic) in self.0 {
            // A macro's body or a repeat block has its fault once, however often it is expanded.
            let written = diagnostic
                .related
                .first()
                .filter(|related| related.message == WRITTEN_HERE);
            let written = written.map_or(&diagnostic.location, |related| &related.location);
            let is_allowed = |at: &Location| {
                at.file == diagnostic.location.file && suppressions.allow(&diagnostic.rule, at.line)
            };
            let is_new = !is_allowed(&diagnostic.location)
                && !is_allowed(written)
                && seen.insert((cause.clone(), written.file.clone(), written.span));
            if is_new {
                let is_same = matches!(cause, Cause::Same(_));
                let number = *numbers
                    .entry((diagnostic.rule.clone(), diagnostic.severity, cause))
                    .or_insert(groups.len());
                groups.resize(groups.len().max(number + 1), (is_same, Vec::new()));
                groups[number].1.push(diagnostic);
            }
        }
        let fold = |(is_same, group): (bool, Vec<Diagnostic>)| {
            if is_same || group.len() > MAX_ALIKE {
                vec![folded(group, is_same)]
            } else {
                group
            }
        };
        let mut found: Vec<Diagnostic> = groups.into_iter().flat_map(fold).collect();
        diagnostic::sort(&mut found);
        limited(found)
    }
}

fn folded(mut group: Vec<Diagnostic>, is_same: bool) -> Diagnostic {
    let mut first = group.remove(0);
    if !group.is_empty() {
        first.message += &format!(" (and in {})", count(group.len(), "more place"));
    }
    for other in group.iter().take(MAX_ALIKE - 1) {
        first.related(other.location.clone(), "also here");
    }
    if let Some(fix) = first.fix.as_mut().filter(|_| !is_same) {
        fix.edits.extend(
            group
                .into_iter()
                .filter_map(|other| other.fix)
                .flat_map(|other| other.edits),
        );
    }
    first
}

/// Keeps the gravest, and then the earliest.
fn limited(mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    found.sort_by(|a, b| (&a.rule, b.severity).cmp(&(&b.rule, a.severity)));
    let limit = |of_rule: &[Diagnostic]| {
        let mut kept = of_rule[..of_rule.len().min(MAX_FINDINGS)].to_vec();
        if of_rule.len() > MAX_FINDINGS {
            kept[MAX_FINDINGS - 1].message += &format!(
                " ({} of this rule are not shown)",
                count(of_rule.len() - MAX_FINDINGS, "later finding")
            );
        }
        kept
    };
    found
        .chunk_by(|a, b| a.rule == b.rule)
        .flat_map(limit)
        .collect()
}
