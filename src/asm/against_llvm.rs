//! Every value that we give a symbol is the assembler's. `WAVEBENCH_KERNELS` names a folder to try
//! beside the demo, and `WAVEBENCH_FLAGS` what clang needs for it.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;

use super::{Include, Symbols, blank_comments, is_symbol_char, register_operands, statements};
use crate::text::{Edit, Source, Span, apply_edits};

fn assemble(text: &str, folder: &Path) -> Output {
    let target = text
        .split("amdhsa--")
        .nth(1)
        .and_then(|rest| rest.split('"').next())
        .unwrap_or("gfx90a");
    let file = tempfile::Builder::new().suffix(".s").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut clang = Command::new("clang-22");
    clang.args([
        "--target=amdgcn-amd-amdhsa",
        "-mcode-object-version=4",
        "-c",
        "-o",
        "-",
        &format!("-mcpu={target}"),
    ]);
    clang.args(
        std::env::var("WAVEBENCH_FLAGS")
            .unwrap_or_default()
            .split_whitespace(),
    );
    clang.arg(file.path()).current_dir(folder).output().unwrap()
}

#[test]
fn symbols_have_the_assemblers_values() {
    let demo = concat!(env!("CARGO_MANIFEST_DIR"), "/demo").to_owned();
    for folder in [demo].into_iter().chain(std::env::var("WAVEBENCH_KERNELS")) {
        let files = read_folder(Path::new(&folder));
        let mut tally = Tally::default();
        for (name, source) in &files {
            if name.ends_with(".s") {
                compare_kernel(source, &files, Path::new(&folder), &mut tally);
            }
        }
        println!("{folder}: {tally:?}");
        assert!(tally.confirmed_uses > 0);
    }
}

#[derive(Debug, Default)]
struct Tally {
    uses: usize,
    uses_with_value: usize,
    confirmed_uses: usize,
    computed_operands: usize,
    resolved_operands: usize,
    equal_objects: usize,
}

fn read_folder(folder: &Path) -> Vec<Include> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        if let Ok(text) = std::fs::read_to_string(entry.path())
            && let Ok(name) = entry.file_name().into_string()
        {
            files.push((name, Arc::new(Source::new(entry.path(), text))));
        }
    }
    files
}

/// Asks the assembler about each value that we give a symbol. Then writes the registers as plain
/// numbers, which must leave the object as it was.
fn compare_kernel(source: &Arc<Source>, files: &[Include], folder: &Path, tally: &mut Tally) {
    let symbols = Symbols::new(source, files);
    let text = blank_comments(source.text());
    let names: HashSet<&str> = symbols.names().collect();
    let mut probes = Vec::new();
    let mut numbers = Vec::new();
    for statement in statements(&text) {
        let used = match statement.assignment() {
            Some((_, expression)) => expression,
            None if statement.may_emit => statement.operands(),
            None => continue,
        };
        let words = used.split(|c| !is_symbol_char(c));
        for word in words.filter(|word| names.contains(word)) {
            tally.uses += 1;
            if let Some(value) = symbols.value(word, statement.offset) {
                let probe = format!(
                    ".if {word} != {value}\n.print \"WRONG {word}\"\n.else\n.print \"RIGHT\"\n\
                     .endif\n"
                );
                probes.push(Edit::insert(statement.offset, probe));
            }
        }
        for operand in register_operands(statement.whole, &symbols, statement.offset) {
            if !operand.is_computed {
                continue;
            }
            tally.computed_operands += 1;
            if let Some(registers) = operand.registers {
                let span = Span::at(statement.offset + operand.span.start, operand.span.len());
                numbers.push(Edit::replace(span, registers.to_string()));
            }
        }
    }
    tally.uses_with_value += probes.len();
    tally.resolved_operands += numbers.len();
    if probes.is_empty() {
        return;
    }

    let path = source.path().display();
    let probed = assemble(&apply_edits(&text, &probes), folder);
    let printed = String::from_utf8_lossy(&probed.stdout);
    let wrong = printed.lines().find(|line| line.starts_with("WRONG"));
    assert_eq!(wrong, None, "{path}");
    tally.confirmed_uses += printed.matches("RIGHT").count();

    let plain = assemble(&text, folder);
    if plain.status.success() {
        let numbered = assemble(&apply_edits(&text, &numbers), folder);
        assert!(plain.stdout == numbered.stdout, "{path}");
        tally.equal_objects += 1;
    }
}

#[test]
fn directives_have_the_letter_cases_that_the_assembler_takes() {
    let complaints = |text: &str| String::from_utf8(assemble(text, Path::new(".")).stderr).unwrap();
    for name in super::letter_case::IN_ANY_CASE {
        assert!(
            !complaints(&format!("{}\n", name.to_uppercase())).contains("unknown directive"),
            "{name}"
        );
    }
    for text in [
        ".TEXT",
        ".SECTION .rodata",
        ".WEAK a",
        ".AMDGPU_METADATA",
        ".macro m\n.ENDM",
        ".rept 1\n.ENDR",
    ] {
        assert!(complaints(&format!("{text}\n")).contains("error"), "{text}");
        let word = super::first_word(text.lines().last().unwrap());
        assert_eq!(super::keyword(word), word);
    }
}
