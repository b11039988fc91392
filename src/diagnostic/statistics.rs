//! Counts findings by their rule.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Diagnostic, Tally};

#[derive(Clone, Debug, Serialize)]
pub struct RuleStatistics {
    pub rule: String,
    #[serde(flatten)]
    pub tally: Tally,
    pub files: usize,
    /// This many of the findings have a safe fix.
    pub fixable: usize,
}

/// The rule with the most errors comes first, and then that with the most warnings.
pub fn statistics<'a>(
    diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
) -> Vec<RuleStatistics> {
    let mut by_rule: BTreeMap<&str, Vec<&Diagnostic>> = BTreeMap::new();
    for diagnostic in diagnostics {
        by_rule
            .entry(&diagnostic.rule)
            .or_default()
            .push(diagnostic);
    }
    let mut all = Vec::new();
    for (rule, findings) in by_rule {
        let files: BTreeSet<_> = findings.iter().map(|found| &found.location.file).collect();
        let fixes = findings.iter().filter_map(|found| found.fix.as_ref());
        all.push(RuleStatistics {
            rule: rule.to_owned(),
            tally: Tally::of(findings.iter().copied()),
            files: files.len(),
            fixable: fixes.filter(|fix| !fix.changes_meaning).count(),
        });
    }
    all.sort_by_key(|one| Reverse(one.tally));
    all
}
