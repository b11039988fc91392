//! Findings in the forms that code hosts show beside a change.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Fix, Location, Rule, Severity};
use crate::rules;
use crate::store::Key;
use crate::text::printable;

/// Writes GitHub's workflow commands.
pub fn github(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(github_command).collect()
}

fn github_command(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Note => "notice",
        Severity::Warning => "warning",
        Severity::Error => "error",
    };
    let Location {
        file, line, column, ..
    } = &diagnostic.location;
    let file = escape_property(&file.to_string_lossy());
    let end = column + diagnostic.location.width();
    let title = escape_property(&format!("wavebench ({})", diagnostic.rule));
    let message = escape_data(&with_help(diagnostic));
    format!(
        "::{level} file={file},line={line},col={column},endColumn={end},title={title}::{message}\n"
    )
}

/// The escapes keep a file's text from starting a command of its own.
fn escape_data(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

fn with_help(diagnostic: &Diagnostic) -> String {
    let message = diagnostic.message_with_real_line();
    match &diagnostic.help {
        Some(help) => format!("{message}\n{help}"),
        None => message,
    }
}

fn artifact(path: &Path) -> Value {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'_')
        .remove(b'-');
    let encoded = percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED);
    json!({"uri": format!("{}{encoded}", if path.is_absolute() { "file://" } else { "" })})
}

fn physical(at: &Location) -> Value {
    let region = json!({
        "startLine": at.line,
        "startColumn": at.column,
        "endColumn": at.column + at.width(),
    });
    json!({"artifactLocation": artifact(&at.file), "region": region})
}

/// Writes a log in SARIF 2.1.0.
pub fn sarif(diagnostics: &[Diagnostic]) -> Value {
    let all_rules = rules::all().into_iter().flat_map(|(_, rules)| rules);
    let driver = json!({
        "name": "wavebench",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": all_rules.map(sarif_rule).collect::<Value>(),
    });
    let mut results = Vec::new();
    let mut instances: HashMap<(&Path, String), usize> = HashMap::new();
    for diagnostic in diagnostics {
        let hash = Key::of_bytes(diagnostic.cause().as_bytes()).short_hex();
        let number = instances
            .entry((&diagnostic.location.file, hash.clone()))
            .or_default();
        *number += 1;
        results.push(sarif_result(diagnostic, &format!("{hash}:{number}")));
    }
    let run = json!({
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": results,
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    })
}

fn sarif_rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": rule.severity},
    })
}

fn sarif_result(diagnostic: &Diagnostic, fingerprint: &str) -> Value {
    let mut related_locations = Vec::new();
    for (id, related) in diagnostic.related.iter().enumerate() {
        related_locations.push(json!({
            "id": id,
            "physicalLocation": physical(&related.location),
            "message": {"text": related.message},
        }));
    }
    let mut fixes = Vec::new();
    if let Some(fix) = &diagnostic.fix {
        fixes.push(sarif_fix(fix, &diagnostic.location.file));
    }
    json!({
        "ruleId": diagnostic.rule,
        "level": diagnostic.severity,
        "message": {"text": with_help(diagnostic)},
        "locations": [{"physicalLocation": physical(&diagnostic.location)}],
        "relatedLocations": related_locations,
        "fixes": fixes,
        "partialFingerprints": {"wavebenchCause/v1": fingerprint},
    })
}

fn sarif_fix(fix: &Fix, file: &Path) -> Value {
    let mut replacements = Vec::new();
    for edit in &fix.edits {
        replacements.push(json!({
            "deletedRegion": {"byteOffset": edit.span.start, "byteLength": edit.span.len()},
            "insertedContent": {"text": edit.text},
        }));
    }
    json!({
        "description": {"text": fix.title},
        "artifactChanges": [{"artifactLocation": artifact(file), "replacements": replacements}],
    })
}
