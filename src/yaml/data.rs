//! YAML that is only data to us: written out, or retyped. This is the one place that uses
//! serde_yaml.

use rmpv::Value;

use super::scalar;

/// This character at the start of a string makes serde_yaml quote it. It is taken out again.
const QUOTE_MARK: char = '\u{1}';
/// This is how serde_yaml writes an opening quote and the mark after it.
const WRITTEN_QUOTE_MARK: &str = "\"\\x01";

/// serde_yaml knows neither YAML 1.1's booleans nor the assembler's comments.
fn needs_quotes(text: &str) -> bool {
    !matches!(scalar::resolve(text), Ok(super::Value::Str(_)))
        || text.contains([';', '\n', QUOTE_MARK])
        || text.contains("//")
        || text.contains("/*")
}

fn with_quote_marks(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(with_quote_marks).collect(),
        Value::Map(entries) => {
            let marked = entries
                .iter()
                .map(|(key, value)| (with_quote_marks(key), with_quote_marks(value)));
            Value::Map(marked.collect())
        }
        _ => match value.as_str() {
            Some(text) if needs_quotes(text) => format!("{QUOTE_MARK}{text}").into(),
            _ => value.clone(),
        },
    }
}

/// Writes YAML from which PyYAML reads the same value, and in which the assembler finds no comment.
pub fn write(value: &Value) -> String {
    serde_yaml::to_string(&with_quote_marks(value))
        .unwrap_or_else(|error| format!("# {error}\n"))
        .replace(WRITTEN_QUOTE_MARK, "\"")
}

/// Shows a value on one line, and a string without quotes.
pub fn plain_text(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => value.to_string(),
    }
}

/// The assembler keeps `True` and `yes` as text. This gives them the meaning that they had for
/// Tensile.
pub fn with_booleans(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(with_booleans).collect(),
        Value::Map(entries) => {
            let retyped = entries
                .iter()
                .map(|(key, value)| (key.clone(), with_booleans(value)));
            Value::Map(retyped.collect())
        }
        _ => match value.as_str().map(scalar::resolve) {
            Some(Ok(super::Value::Bool(truth))) => truth.into(),
            _ => value.clone(),
        },
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn strings_stay_strings_for_pyyaml_and_the_assembler() {
        for text in [
            "no",
            "on",
            "1_0",
            "1:30",
            "a: b",
            "https://a/b",
            "a;b",
            "\u{1}x",
            "a\n...\nb",
            "",
            "é",
            "2024-01-02",
        ] {
            let written = super::write(&rmpv::Value::Map(vec![("k".into(), text.into())]));
            let read = crate::yaml::parse(&crate::asm::blank_comments(&written), &|offset| offset)
                .root
                .unwrap();
            assert_eq!(read.get("k").unwrap().as_str(), Some(text), "{written}");
        }
    }
}
