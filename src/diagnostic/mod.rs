//! The one type in which every finding reaches every front.

mod location;

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use location::Location;

use crate::text::{Edit, Source, Span};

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
    /// What its findings usually are. A single finding may be milder or graver.
    pub severity: Severity,
    pub summary: &'static str,
    /// Markdown: why it matters and what to do.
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub rule: Cow<'static, str>,
    pub severity: Severity,
    /// Complete in itself: some fronts show nothing else.
    pub message: String,
    pub location: Location,
    pub help: Option<String>,
    pub related: Vec<Related>,
    pub fix: Option<Fix>,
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
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// For a finding that was made on a copy.
    pub fn move_files(&mut self, moved: impl Fn(&Path) -> PathBuf) {
        let related = self.related.iter_mut().map(|related| &mut related.location);
        related
            .chain([&mut self.location])
            .for_each(|location| location.file = moved(&location.file));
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

/// Collects the findings about one file.
pub struct Findings<'a> {
    pub source: &'a Source,
    list: Vec<Diagnostic>,
}

impl<'a> Findings<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            list: Vec::new(),
        }
    }

    pub fn report(
        &mut self,
        rule: &Rule,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.report_at(rule, Location::new(self.source, span), message)
    }

    pub fn report_at(
        &mut self,
        rule: &Rule,
        at: Location,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.list.push_mut(Diagnostic::new(rule, at, message))
    }

    pub fn has_error_within(&self, span: Span) -> bool {
        self.list
            .iter()
            .any(|found| found.is_error() && span.contains(found.location.span.start))
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        sort(&mut self.list);
        self.list
    }
}

/// Puts findings in reading order and drops exact repeats.
pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| {
        let (here, there) = (&a.location, &b.location);
        (&here.file, here.span.start, b.severity, &a.message).cmp(&(
            &there.file,
            there.span.start,
            a.severity,
            &b.message,
        ))
    });
    diagnostics.dedup();
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Tally {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
}

impl Tally {
    /// Notes do not count.
    pub fn status(self) -> Option<Severity> {
        (self.errors > 0)
            .then_some(Severity::Error)
            .or((self.warnings > 0).then_some(Severity::Warning))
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
        let parts: Vec<String> = [
            (self.errors, "error"),
            (self.warnings, "warning"),
            (self.notes, "note"),
        ]
        .into_iter()
        .filter(|&(number, _)| number > 0)
        .map(|(number, noun)| crate::text::count(number, noun))
        .collect();
        f.write_str(&if parts.is_empty() {
            "no problems".into()
        } else {
            parts.join(", ")
        })
    }
}
