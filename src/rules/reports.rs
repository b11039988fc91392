//! Collects the findings about one file, and folds those that repeat a cause into one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::policy::Suppressions;
use crate::diagnostic::{self, ALSO_HERE, Diagnostic, Location, Rule, Severity};
use crate::program::WRITTEN_HERE;
use crate::text::{Source, Span, count};

/// This many findings of one pattern are each worth a look. More are a habit of the author's, and
/// become one finding.
pub const MAX_ALIKE: usize = 3;
/// A rule shows at most this many findings in one file.
pub const MAX_FINDINGS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// One change mends all findings with this key.
    Same(String),
    /// Each finding with this key needs a change of its own.
    Alike(String),
}

struct Report {
    cause: Cause,
    diagnostic: Diagnostic,
}

pub struct Reports {
    source: Arc<Source>,
    list: Vec<Report>,
    /// For a rule's name and a cause, this many notes were only counted.
    counted_notes: HashMap<(&'static str, Cause), usize>,
}

impl Reports {
    pub fn new(source: &Arc<Source>) -> Self {
        Self {
            source: source.clone(),
            list: Vec::new(),
            counted_notes: HashMap::new(),
        }
    }

    /// Adds a finding whose cause is its message.
    pub fn add(
        &mut self,
        rule: &Rule,
        at: Location,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        let diagnostic = Diagnostic::new(rule, at, message);
        self.add_with(Cause::Same(diagnostic.message.clone()), diagnostic)
    }

    /// Adds a finding about a span of the file itself.
    pub fn add_at(
        &mut self,
        rule: &Rule,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.add(rule, Location::new(&self.source, span), message)
    }

    pub fn add_with(&mut self, cause: Cause, diagnostic: Diagnostic) -> &mut Diagnostic {
        &mut self.list.push_mut(Report { cause, diagnostic }).diagnostic
    }

    /// Counts a note that would not be shown, since [`MAX_ALIKE`] with its cause have been added.
    pub fn count_note(&mut self, rule: &Rule, cause: Cause) {
        *self.counted_notes.entry((rule.name, cause)).or_default() += 1;
    }

    pub fn has_error_within(&self, span: Span) -> bool {
        let mut diagnostics = self.list.iter().map(|report| &report.diagnostic);
        diagnostics.any(|found| found.is_error() && span.contains(found.location.span.start))
    }

    /// Returns every finding in reading order. This suits rules about the text, where no macro
    /// multiplies a fault.
    pub fn finish_unfolded(self) -> Vec<Diagnostic> {
        let mut found = self
            .list
            .into_iter()
            .map(|report| report.diagnostic)
            .collect();
        diagnostic::sort(&mut found);
        found
    }

    /// Folds the findings that share a cause, and limits each rule to [`MAX_FINDINGS`].
    pub fn finish(self, suppressions: &Suppressions) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for group in self.into_groups(suppressions) {
            if group.has_one_fix || group.members.len() > MAX_ALIKE {
                found.push(group.fold());
            } else {
                found.extend(group.members);
            }
        }
        diagnostic::sort(&mut found);
        limit_each_rule(found)
    }

    fn into_groups(self, suppressions: &Suppressions) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        let mut group_numbers = HashMap::new();
        let mut seen = HashSet::new();
        for Report { cause, diagnostic } in self.list {
            // Suppressed findings go first, so that one of them does not hide its repeats.
            if is_suppressed(&diagnostic, suppressions) {
                continue;
            }
            // A macro's body or a repeat block has its fault once, however often it is expanded.
            let written = written_at(&diagnostic);
            if !seen.insert((cause.clone(), written.file.clone(), written.span)) {
                continue;
            }
            let has_one_fix = matches!(cause, Cause::Same(_));
            let mut counted = 0;
            if diagnostic.severity == Severity::Note {
                let key = (&*diagnostic.rule, cause.clone());
                counted = self.counted_notes.get(&key).copied().unwrap_or(0);
            }
            let key = (diagnostic.rule.clone(), diagnostic.severity, cause);
            let number = *group_numbers.entry(key).or_insert(groups.len());
            if number == groups.len() {
                groups.push(Group {
                    has_one_fix,
                    members: Vec::new(),
                    counted,
                });
            }
            groups[number].members.push(diagnostic);
        }
        groups
    }
}

/// The line inside a macro or an include, if the finding comes from one.
fn written_at(diagnostic: &Diagnostic) -> &Location {
    match diagnostic.related.first() {
        Some(related) if related.message == WRITTEN_HERE => &related.location,
        _ => &diagnostic.location,
    }
}

fn is_suppressed(diagnostic: &Diagnostic, suppressions: &Suppressions) -> bool {
    let is_allowed = |at: &Location| {
        at.file == diagnostic.location.file && suppressions.allow(&diagnostic.rule, at.line)
    };
    is_allowed(&diagnostic.location) || is_allowed(written_at(diagnostic))
}

/// Findings of one rule, severity and cause. A group is never empty.
struct Group {
    has_one_fix: bool,
    members: Vec<Diagnostic>,
    /// This many more were only counted.
    counted: usize,
}

impl Group {
    fn fold(self) -> Diagnostic {
        let mut others = self.members;
        let mut first = others.remove(0);
        first.count_more_places(others.len() + self.counted);
        for other in others.iter().take(MAX_ALIKE - 1) {
            let place = other.real_line().unwrap_or(&other.location);
            first.related(place.clone(), ALSO_HERE);
        }
        if !self.has_one_fix
            && let Some(fix) = &mut first.fix
        {
            for other_fix in others.iter().filter_map(|other| other.fix.as_ref()) {
                fix.edits.extend(other_fix.edits.iter().cloned());
            }
        }
        keep_as_repeats(&mut first, &others);
        first
    }
}

/// They tell later whether one more has come. Notes come in hundreds, and are not worth the room.
fn keep_as_repeats(shown: &mut Diagnostic, others: &[Diagnostic]) {
    if shown.severity == Severity::Note {
        return;
    }
    for other in others
        .iter()
        .filter(|other| other.severity > Severity::Note)
    {
        let mut repeat = other.clone();
        let further = std::mem::take(&mut repeat.repeats);
        shown.repeats.push(repeat);
        shown.repeats.extend(further);
    }
}

/// Keeps the gravest findings of each rule, and among those the earliest.
fn limit_each_rule(mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    found.sort_by(|a, b| a.rule.cmp(&b.rule).then(b.severity.cmp(&a.severity)));
    let mut kept = Vec::new();
    for of_rule in found.chunk_by(|a, b| a.rule == b.rule) {
        kept.extend(of_rule.iter().take(MAX_FINDINGS).cloned());
        if of_rule.len() > MAX_FINDINGS
            && let Some(last) = kept.last_mut()
        {
            let hidden = count(of_rule.len() - MAX_FINDINGS, "later finding");
            last.message += &format!(" ({hidden} of this rule are not shown)");
            keep_as_repeats(last, &of_rule[MAX_FINDINGS..]);
        }
    }
    kept
}
