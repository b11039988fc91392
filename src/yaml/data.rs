//! YAML that is only data to us: written out, or retyped. This is the one place that uses serde_yaml.

use rmpv::Value;

use super::scalar;

/// Makes serde_yaml quote a string, and is taken out again.
const QUOTE: (char, &str) = ('\u{1}', "\"\\x01");

fn with_quotes(value: &Value) -> Value {
    // serde_yaml knows neither YAML 1.1's booleans nor the assembler's comments.
    let is_misread = |text: &str| {
        !matches!(scalar::resolve(text), Ok(super::Value::Str(_)))
            || text.contains([';', '\n', QUOTE.0])
            || text.contains("//")
            || text.contains("/*")
    };
    match value {
        Value::Array(items) => items.iter().map(with_quotes).collect(),
        Value::Map(entries) => Value::Map(
            entries
                .iter()
                .map(|(key, value)| (with_quotes(key), with_quotes(value)))
                .collect(),
        ),
        _ => value
            .as_str()
            .filter(|text| is_misread(text))
            .map_or_else(|| value.clone(), |text| format!("{}{text}", QUOTE.0).into()),
    }
}

/// PyYAML reads the same value back, and the assembler finds no comment in it.
pub fn write(value: &Value) -> String {
    serde_yaml::to_string(&with_quotes(value))
        .unwrap_or_else(|error| format!("# {error}\n"))
        .replace(QUOTE.1, "\"")
}

/// The assembler keeps `True` and `yes` as text. This gives them the meaning that they had for Tensile.
pub fn with_booleans(value: &Value) -> Value {
    match (value, value.as_str().map(scalar::resolve)) {
        (Value::Array(items), _) => items.iter().map(with_booleans).collect(),
        (Value::Map(entries), _) => Value::Map(
            entries
                .iter()
                .map(|(key, value)| (key.clone(), with_booleans(value)))
                .collect(),
        ),
        (_, Some(Ok(super::Value::Bool(truth)))) => truth.into(),
        _ => value.clone(),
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
