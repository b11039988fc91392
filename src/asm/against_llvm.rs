//! Every value that we give a symbol is the assembler's. `WAVEBENCH_KERNELS` names a folder to try beside the demo,
//! and `WAVEBENCH_FLAGS` what clang needs for it.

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
        let read = |entry: std::fs::DirEntry| {
            let source = Source::new(entry.path(), std::fs::read_to_string(entry.path()).ok()?);
            Some((entry.file_name().into_string().ok()?, Arc::new(source)))
        };
        let files: Vec<Include> = std::fs::read_dir(&folder)
            .unwrap()
            .flatten()
            .filter_map(read)
            .collect();
        let (mut asked, mut known, mut reached, mut operands, mut resolved, mut compared) =
            (0, 0, 0, 0, 0, 0);
        for (name, source) in files.iter().filter(|(name, _)| name.ends_with(".s")) {
            let (symbols, text) = (Symbols::new(source, &files), blank_comments(source.text()));
            let names: std::collections::HashSet<&str> = symbols.names().collect();
            let (mut probes, mut numbers) = (Vec::new(), Vec::new());
            for statement in statements(&text)
                .filter(|statement| statement.may_emit || statement.assignment().is_some())
            {
                let used = statement
                    .assignment()
                    .map_or(statement.operands(), |(_, expression)| expression);
                for word in used
                    .split(|c| !is_symbol_char(c))
                    .filter(|word| names.contains(word))
                {
                    asked += 1;
                    if let Some(value) = symbols.value(word, statement.offset) {
                        known += 1;
                        let probe = format!(
                            ".if {word} != {value}\n.print \"WRONG {word}\"\n.else\n.print \"RIGHT\"\n.endif\n"
                        );
                        probes.push(Edit::insert(statement.offset, probe));
                    }
                }
                for operand in register_operands(statement.whole, &symbols, statement.offset) {
                    operands += usize::from(operand.is_computed);
                    let span = Span::at(statement.offset + operand.span.start, operand.span.len());
                    let registers = operand.registers.filter(|_| operand.is_computed);
                    numbers.extend(
                        registers.map(|registers| Edit::replace(span, registers.to_string())),
                    );
                }
            }
            resolved += numbers.len();
            if probes.is_empty() {
                continue;
            }
            let [plain, probed, numbered] = [&[][..], &probes, &numbers]
                .map(|edits| assemble(&apply_edits(&text, edits), Path::new(&folder)));
            let printed = String::from_utf8_lossy(&probed.stdout);
            assert_eq!(
                printed.lines().find(|line| line.starts_with("WRONG")),
                None,
                "{name}"
            );
            reached += printed.matches("RIGHT").count();
            if plain.status.success() {
                assert!(plain.stdout == numbered.stdout, "{name}");
                compared += 1;
            }
        }
        println!(
            "{folder}: {known} of {asked} uses have a value, {reached} confirmed; {resolved} of {operands} operands, {compared} objects equal"
        );
        assert!(reached > 0);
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
