//! The one type in which every finding reaches every front.

mod cause;
mod chain;
mod location;
mod statistics;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use cause::{ALSO_HERE, new_since};
pub use chain::Link;
pub use location::Location;
pub use statistics::{RuleStatistics, statistics};

use crate::text::{Edit, count};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    /// It probably won't work, or works by luck.
    Warning,
    /// It will not build, load or run correctly.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// A kind of finding. Scripts and settings rely on its name.
#[derive(Debug, Serialize)]
pub struct Rule {
    pub name: &'static str,
    /// Its findings usually have this severity. A single finding may be milder or graver.
    pub severity: Severity,
    pub summary: &'static str,
    /// This says in Markdown why the finding matters and what to do.
    pub explanation: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
    /// The kernel may mean something else afterwards, so its author has to ask for it.
    pub changes_meaning: bool,
}

/// Another place that has a part in a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Related {
    pub location: Location,
    pub message: String,
    /// Whether this is the line in a macro or an included file that the finding is about.
    pub is_real_line: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub rule: Cow<'static, str>,
    pub severity: Severity,
    /// The message must be complete in itself, since some fronts show nothing else.
    pub message: String,
    pub location: Location,
    pub help: Option<String>,
    pub related: Vec<Related>,
    pub fix: Option<Fix>,
    /// The decoded instruction that it is about, which is the same for text and for raw words.
    pub instruction: Option<String>,
    /// A warning or an error stands for these findings too. None of them has repeats of its own.
    pub repeats: Vec<Diagnostic>,
}

impl Diagnostic {
    pub fn new(rule: &Rule, location: Location, message: impl Into<String>) -> Self {
        Self {
            rule: rule.name.into(),
            severity: rule.severity,
            message: message.into(),
            location,
            help: None,
            related: Vec::new(),
            fix: None,
            instruction: None,
            repeats: Vec::new(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// An empty choice of rules stands for all of them.
    pub fn is_of_any(&self, rules: &[&Rule]) -> bool {
        rules.is_empty() || rules.iter().any(|rule| rule.name == self.rule)
    }

    /// Changes the paths of a finding that was made on a copy of the files.
    pub fn move_files(&mut self, moved: &impl Fn(&Path) -> PathBuf) {
        self.location.file = moved(&self.location.file);
        for related in &mut self.related {
            related.location.file = moved(&related.location.file);
        }
        for repeat in &mut self.repeats {
            repeat.move_files(moved);
        }
    }

    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    pub fn related(&mut self, location: Location, message: impl Into<String>) -> &mut Self {
        self.related.push(Related {
            location,
            message: message.into(),
            is_real_line: false,
        });
        self
    }

    pub fn fix(&mut self, title: impl Into<String>, edits: Vec<Edit>) -> &mut Self {
        self.fix = Some(Fix {
            title: title.into(),
            edits,
            changes_meaning: false,
        });
        self
    }

    pub fn fix_changing_meaning(
        &mut self,
        title: impl Into<String>,
        edits: Vec<Edit>,
    ) -> &mut Self {
        self.fix = Some(Fix {
            title: title.into(),
            edits,
            changes_meaning: true,
        });
        self
    }
}

/// Puts findings in reading order, the gravest of a place first, and drops exact repeats.
pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| reading_order(a).cmp(&reading_order(b)));
    diagnostics.dedup();
}

fn reading_order(diagnostic: &Diagnostic) -> impl Ord {
    let Location { file, span, .. } = &diagnostic.location;
    (
        file,
        span.start,
        Reverse(diagnostic.severity),
        &diagnostic.message,
    )
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Tally {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
}

impl Tally {
    /// The gravest severity that was counted, leaving notes aside.
    pub fn status(self) -> Option<Severity> {
        if self.errors > 0 {
            Some(Severity::Error)
        } else if self.warnings > 0 {
            Some(Severity::Warning)
        } else {
            None
        }
    }

    pub fn of<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Self {
        let mut tally = Self::default();
        for diagnostic in diagnostics {
            match diagnostic.severity {
                Severity::Error => tally.errors += 1,
                Severity::Warning => tally.warnings += 1,
                Severity::Note => tally.notes += 1,
            }
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        for (number, noun) in [
            (self.errors, "error"),
            (self.warnings, "warning"),
            (self.notes, "note"),
        ] {
            if number > 0 {
                parts.push(count(number, noun));
            }
        }
        if parts.is_empty() {
            return f.write_str("no problems");
        }
        f.write_str(&parts.join(", "))
    }
}
