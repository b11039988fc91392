use proptest::prelude::*;

use serde_json::json;

use super::*;

fn read(text: &str) -> Document {
    parse(text, &|offset| offset)
}

fn value(text: &str) -> serde_json::Value {
    let document = read(text);
    assert_eq!(document.problems, [], "{text}");
    document.root.unwrap().to_json()
}

#[test]
fn scalars_are_typed_as_pyyaml_6_types_them() {
    let cases = json!({
        "yes": true, "Off": false, "y": "y", "tRue": "tRue", "010": 8, "08": "08", "0o10": "0o10",
        "0x1F": 31, "0b11": 3, "1_000": 1000, "+5": 5, "1:30": 90, "1e3": "1e3", "1.0e3": "1.0e3",
        "1.0e+3": 1000.0, ".5": 0.5, "-.5": "-.5", "1.": 1.0, "~": null, "": null, "'1'": "1",
        "1 // c": "1 // c", "!!str 1": "1", "[1]#c": [1],
    });
    for (text, expected) in cases.as_object().unwrap() {
        assert_eq!(&value(&format!("k: {text}\n"))["k"], expected, "{text}");
    }
}

#[test]
fn merge_keys_yield_to_own_keys_and_are_no_repeats() {
    let text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\n";
    assert_eq!(value(text)["c"], json!({"x": 3, "y": 1, "z": 2}));
    assert_eq!(read(text).repeated_keys, []);
}

#[test]
fn a_repeated_key_keeps_its_last_value() {
    let text = "a: 1\nb: 2\na: 3\n";
    assert_eq!(value(text).to_string(), r#"{"a":3,"b":2}"#);
    assert_eq!(
        read(text).repeated_keys,
        [(Span::new(0, 1), Span::new(10, 11))]
    );
}

#[test]
fn what_pyyaml_refuses_is_a_problem_at_its_place() {
    let cases = [
        ("a:\t1\n", 2, "tab"),
        ("a:\n\tb: 1\n", 3, "tab"),
        ("a: [1, 2\nb: 3\nc: [4]\n", 3, "not closed"),
        ("a: =\n", 3, "bare"),
        ("a: 2023-02-29\n", 3, "date"),
        ("a: !str x\n", 8, "tag"),
        ("a: \u{1}\n", 3, "control"),
    ];
    for (text, at, told) in cases {
        let problems = read(text).problems;
        assert!(
            problems[0].span.start == at && problems[0].message.contains(told),
            "{text}: {problems:?}"
        );
    }
    assert_eq!(value("a: 'x\ty' #\tc\n"), json!({"a": "x\ty"}));
}

#[test]
fn spans_cover_whole_values() {
    let text = "é: [1, 2]  # c\nm:\n  - 1\n  - 22\n\nz: 1\n";
    let root = read(text).root.unwrap();
    assert_eq!(&text[root.get("é").unwrap().span.range()], "[1, 2]");
    assert_eq!(
        &text[root.entry("m").unwrap().span().range()],
        "m:\n  - 1\n  - 22"
    );
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let mut bomb = "a0: &a0 [1, 1]\n".to_owned();
    for level in 1..40 {
        bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    assert!(read(&bomb).problems[0].message.contains("limit"));
    assert!(
        read(&format!("{}{}", "[".repeat(99), "]".repeat(99))).problems[0]
            .message
            .contains("limit")
    );
}

proptest! {
    #![proptest_config(crate::text::seeded(2000))]

    #[test]
    fn any_text_gives_a_tree_or_a_problem(text in "[ab1é:,\\-\\[\\]{}&*!#'\"|> \n\t]{0,40}") {
        let document = read(&text);
        prop_assert!(document.root.is_some() || !document.problems.is_empty());
    }
}
