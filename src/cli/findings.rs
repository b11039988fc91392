//! The formats in which commands print findings.

use anyhow::Result;
use clap::ValueEnum;

use super::{print, print_json};
use crate::diagnostic::Diagnostic;
use crate::report;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Annotated source lines
    #[default]
    Human,
    /// file:line:column, one line each
    Concise,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations in a GitHub workflow
    Github,
}

impl Format {
    /// Whether a line on stderr sums the findings up.
    pub fn has_summary(self) -> bool {
        !matches!(self, Self::Json | Self::Sarif)
    }
}

/// `json` gives the command's whole answer in that format.
pub fn print_findings(
    format: Format,
    diagnostics: &[Diagnostic],
    json: impl FnOnce() -> serde_json::Value,
) -> Result<()> {
    match format {
        Format::Human => print(&report::annotated(diagnostics)),
        Format::Concise => print(&report::concise(diagnostics)),
        Format::Github => print(&report::github(diagnostics)),
        Format::Sarif => print_json(&report::sarif(diagnostics)),
        Format::Json => print_json(&json()),
    }
}
