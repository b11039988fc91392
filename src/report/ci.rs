//! Findings in the forms that code hosts show beside a change.

use std::path::Path;

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Location, Rule, Severity};
use crate::rules;
use crate::text::printable;

/// GitHub's workflow commands. The escapes keep a file's text from starting a command of its own.
pub fn github(diagnostics: &[Diagnostic]) -> String {
    let data = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let line = |diagnostic: &Diagnostic| {
        let Location {
            file, line, column, ..
        } = &diagnostic.location;
        let level = if diagnostic.severity == Severity::Note {
            "notice".to_owned()
        } else {
            diagnostic.severity.to_string()
        };
        let (file, end) = (
            property(&file.to_string_lossy()),
            column + diagnostic.location.width(),
        );
        let (title, message) = (
            property(&format!("wavebench ({})", diagnostic.rule)),
            data(&with_help(diagnostic)),
        );
        format!(
            "::{level} file={file},line={line},col={column},endColumn={end},title={title}::{message}\n"
        )
    };
    diagnostics.iter().map(line).collect()
}

fn with_help(diagnostic: &Diagnostic) -> String {
    diagnostic.help.as_ref().map_or_else(
        || diagnostic.message.clone(),
        |help| format!("{}\n{help}", diagnostic.message),
    )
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
    let region = json!({"startLine": at.line, "startColumn": at.column, "endColumn": at.column + at.width()});
    json!({"artifactLocation": artifact(&at.file), "region": region})
}

/// SARIF 2.1.0.
pub fn sarif(diagnostics: &[Diagnostic]) -> Value {
    let all: Vec<&Rule> = rules::all()
        .into_iter()
        .flat_map(|(_, rules)| rules)
        .collect();
    let describe = |rule: &&Rule| {
        json!({
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.explanation},
            "help": {"text": rule.explanation, "markdown": rule.explanation},
            "defaultConfiguration": {"level": rule.severity},
        })
    };
    let result = |diagnostic: &Diagnostic| {
        let related = diagnostic.related.iter().enumerate().map(|(id, related)| {
            json!({"id": id, "physicalLocation": physical(&related.location), "message": {"text": related.message}})
        });
        let fixes = diagnostic.fix.iter().map(|fix| {
            let replacements = fix.edits.iter().map(|edit| {
                json!({"deletedRegion": {"byteOffset": edit.span.start, "byteLength": edit.span.len()}, "insertedContent": {"text": edit.text}})
            });
            let change = json!({"artifactLocation": artifact(&diagnostic.location.file), "replacements": replacements.collect::<Value>()});
            json!({"description": {"text": fix.title}, "artifactChanges": [change]})
        });
        json!({
            "ruleId": diagnostic.rule,
            "level": diagnostic.severity,
            "message": {"text": with_help(diagnostic)},
            "locations": [{"physicalLocation": physical(&diagnostic.location)}],
            "relatedLocations": related.collect::<Value>(),
            "fixes": fixes.collect::<Value>(),
        })
    };
    let driver = json!({"name": "wavebench", "version": env!("CARGO_PKG_VERSION"), "rules": all.iter().map(describe).collect::<Value>()});
    let run = json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": diagnostics.iter().map(result).collect::<Value>()});
    json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
}
