//! What the user wants to hear of: severities from the settings, and comments that allow a finding.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::kernel::suppression::{MARK, stands_alone};
use crate::text::{Source, Span, did_you_mean, nearest_name};

pub static RULE: Rule = Rule {
    name: "bad-suppression",
    severity: Severity::Warning,
    summary: "A `wavebench:` comment allows nothing.",
    explanation: "`wavebench: allow(rule, rule)` in a comment silences those rules on its line or, if the comment stands \
alone, on the next. `wavebench: allow-file(rule)` silences one in the whole file. This comment is malformed, names no \
rule, or names one that cannot be silenced because the kernel would not build.",
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// By the name of the rule.
pub type Levels = BTreeMap<String, Level>;

/// Why the user has no say over this rule, if so.
pub fn refusal(name: &str) -> Option<String> {
    if [
        &super::file::RULE,
        &super::assembler::RULE,
        &super::linker::RULE,
    ]
    .iter()
    .any(|rule| rule.name == name)
    {
        return Some(format!(
            "the rule {name} cannot be changed: the kernel would still not build"
        ));
    }
    let nearest = || did_you_mean(nearest_name(name, super::names()));
    super::named(name)
        .is_none()
        .then(|| format!("there is no rule {name}{}", nearest()))
}

#[derive(Debug, Default)]
pub struct Suppressions {
    /// A rule, and the line on which it is allowed; without one, everywhere.
    allowed: Vec<(String, Option<usize>)>,
    pub faults: Vec<Diagnostic>,
}

impl Suppressions {
    pub fn of(source: &Source) -> Self {
        let mut found = Self::default();
        for at in memchr::memmem::find_iter(source.text().as_bytes(), MARK) {
            let line = source.line_of(at);
            let whole = source.line_span(line);
            let (before, rest) = (
                &source.text()[whole.start..at],
                &source.text()[at + MARK.len()..whole.end],
            );
            let (is_for_file, rest) = rest
                .strip_prefix("-file")
                .map_or((false, rest), |rest| (true, rest));
            let mut fault = |message: String| {
                found.faults.push(Diagnostic::new(
                    &RULE,
                    Location::new(source, Span::new(at, whole.end)),
                    message,
                ));
            };
            let Some((names, _)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'))
            else {
                fault(format!("write it like `{MARK}(missing-wait)`"));
                continue;
            };
            let scope = (!is_for_file).then_some(line + usize::from(stands_alone(before)));
            for name in names.split(',').map(str::trim) {
                match refusal(name) {
                    Some(cause) => fault(cause),
                    None => found.allowed.push((name.to_owned(), scope)),
                }
            }
        }
        found
    }

    pub fn allow(&self, rule: &str, line: usize) -> bool {
        self.allowed
            .iter()
            .any(|(name, scope)| name == rule && scope.is_none_or(|allowed| allowed == line))
    }
}

/// `diagnostics` are about the file that `suppressions` come from.
pub fn apply(diagnostics: &mut Vec<Diagnostic>, levels: &Levels, suppressions: &Suppressions) {
    diagnostics.retain_mut(|diagnostic| {
        diagnostic.severity = match levels.get(&*diagnostic.rule) {
            None => diagnostic.severity,
            Some(Level::Off) => return false,
            Some(Level::Note) => Severity::Note,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Error) => Severity::Error,
        };
        !suppressions.allow(&diagnostic.rule, diagnostic.location.line)
    });
}
