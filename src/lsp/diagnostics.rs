//! Findings as the protocol's diagnostics.

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range, Uri};
use serde_json::json;

use super::Server;
use super::positions::{range_of, range_of_location, uri_of};
use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::rules::code::hints;
use crate::text::Span;
use crate::workspace::Document;

impl Server {
    pub(super) fn publish_diagnostics(&mut self) {
        for (&id, file) in &mut self.files {
            if !std::mem::take(&mut file.has_new_results) || file.is_excluded {
                continue;
            }
            let Some(document) = self.documents.get(id) else {
                continue;
            };
            let mut diagnostics = Vec::new();
            for finding in findings_and_hints(document) {
                diagnostics.push(diagnostic_of(&finding, document, &file.uri));
            }
            if file.published.as_ref() == Some(&diagnostics) {
                continue;
            }
            let params =
                json!({"uri": file.uri, "version": file.version, "diagnostics": diagnostics});
            self.client
                .notify("textDocument/publishDiagnostics", params);
            file.published = Some(diagnostics);
        }
    }
}

pub fn findings_and_hints(document: &Document) -> Vec<Diagnostic> {
    let mut findings = document.findings();
    findings.extend_from_slice(document.hints());
    findings
}

/// A file that is open keeps the URI by which the editor knows it.
pub fn location_of(
    location: &Location,
    document: &Document,
    uri: &Uri,
) -> Option<lsp_types::Location> {
    if location.file == document.path() {
        return Some(lsp_types::Location::new(
            uri.clone(),
            range_in(document, location),
        ));
    }
    let range = range_of_location(location);
    Some(lsp_types::Location::new(uri_of(&location.file)?, range))
}

/// A finding that marks nothing, as on a line that was edited since, marks its whole line.
fn range_in(document: &Document, location: &Location) -> Range {
    if location.marked != Span::default() {
        return range_of_location(location);
    }
    let text = document.text();
    range_of(text, text.line_span(location.line))
}

pub fn diagnostic_of(
    finding: &Diagnostic,
    document: &Document,
    uri: &Uri,
) -> lsp_types::Diagnostic {
    let mut related = Vec::new();
    let mut relate = |location: &Location, message: &str| {
        if let Some(location) = location_of(location, document, uri) {
            let message = message.to_owned();
            related.push(DiagnosticRelatedInformation { location, message });
        }
    };
    let mut range = Range::default();
    if finding.location.file == document.path() {
        range = range_in(document, &finding.location);
    } else {
        relate(&finding.location, "it is here");
    }
    for place in &finding.related {
        relate(&place.location, &place.message);
    }

    let mut message = finding.message.clone();
    if let Some(help) = &finding.help {
        message += &format!("\n{help}");
    }
    lsp_types::Diagnostic {
        range,
        severity: Some(severity_of(finding)),
        code: Some(NumberOrString::String(finding.rule.to_string())),
        source: Some("wavebench".to_owned()),
        message,
        related_information: Some(related),
        ..lsp_types::Diagnostic::default()
    }
}

fn severity_of(finding: &Diagnostic) -> DiagnosticSeverity {
    match finding.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note if finding.is_of_any(hints::RULES) => DiagnosticSeverity::HINT,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    }
}
