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
    explanation: "`wavebench: allow(rule, rule)` in a comment silences those rules on its line or, \
        if the comment stands alone, on the next. `wavebench: allow-file(rule)` silences one in \
        the whole file. This comment is malformed, names no rule, or names one that cannot be \
        silenced because the kernel would not build.",
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Note,
    Warning,
    Error,
}

/// The level that the settings give each rule, by its name.
pub type Levels = BTreeMap<String, Level>;

/// Why the user has no say over this rule, if so.
pub fn refusal(name: &str) -> Option<String> {
    let fixed = [
        &super::file::RULE,
        &super::assembler::RULE,
        &super::linker::RULE,
    ];
    if fixed.iter().any(|rule| rule.name == name) {
        return Some(format!(
            "the rule {name} cannot be changed: the kernel would still not build"
        ));
    }
    if super::named(name).is_none() {
        let advice = did_you_mean(nearest_name(name, super::names()));
        return Some(format!("there is no rule {name}{advice}"));
    }
    None
}

/// What the `wavebench: allow` comments of a file say.
#[derive(Debug, Default)]
pub struct Suppressions {
    allowed: Vec<Allowance>,
    pub faults: Vec<Diagnostic>,
}

#[derive(Debug)]
struct Allowance {
    rule: String,
    /// Without a line, the rule is allowed in the whole file.
    line: Option<usize>,
}

impl Suppressions {
    pub fn of(source: &Source) -> Self {
        let mut suppressions = Self::default();
        for at in memchr::memmem::find_iter(source.text().as_bytes(), MARK) {
            suppressions.read_comment(source, at);
        }
        suppressions
    }

    fn read_comment(&mut self, source: &Source, at: usize) {
        let own_line = source.line_of(at);
        let whole = source.line_span(own_line);
        let before = &source.text()[whole.start..at];
        let mut rest = &source.text()[at + MARK.len()..whole.end];
        let line = if let Some(after) = rest.strip_prefix("-file") {
            rest = after;
            None
        } else if stands_alone(before) {
            Some(own_line + 1)
        } else {
            Some(own_line)
        };

        let fault = |message: String| {
            let location = Location::new(source, Span::new(at, whole.end));
            Diagnostic::new(&RULE, location, message)
        };
        let Some((names, _)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) else {
            self.faults
                .push(fault(format!("write it like `{MARK}(missing-wait)`")));
            return;
        };
        for name in names.split(',').map(str::trim) {
            match refusal(name) {
                Some(cause) => self.faults.push(fault(cause)),
                None => self.allowed.push(Allowance {
                    rule: name.to_owned(),
                    line,
                }),
            }
        }
    }

    pub fn allow(&self, rule: &str, line: usize) -> bool {
        self.allowed
            .iter()
            .any(|allowed| allowed.rule == rule && allowed.line.is_none_or(|own| own == line))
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
