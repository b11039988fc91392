//! The lines of a file, with the blocks that they stand in.

use super::is_symbol_char;
use super::letter_case::folded;

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub line: usize,
    /// Where the line starts.
    pub offset: usize,
    pub whole: &'a str,
    /// Without its labels.
    pub code: &'a str,
    /// The mnemonic, macro or directive. A directive that LLVM reads in any letter case is in lower case.
    pub word: &'a str,
    /// Whether it can put bytes into a section, and a directive may stand before it.
    pub may_emit: bool,
    /// The blocks around it. The line that opens one is outside it.
    pub macro_depth: usize,
    pub repeat_depth: usize,
    pub condition_depth: usize,
}

impl<'a> Statement<'a> {
    pub fn operands(&self) -> &'a str {
        self.code[self.word.len()..].trim_start()
    }

    /// The name and the expression of a `.set` or its like.
    pub fn assignment(&self) -> Option<(&'a str, &'a str)> {
        let is_name = |text: &str| {
            text.trim_end()
                .chars()
                .all(|c| is_symbol_char(c) || "\\@()&".contains(c))
        };
        let parts = match self.word {
            ".set" | ".equ" | ".equiv" | ".eqv" => self.operands().split_once(','),
            _ => self
                .code
                .split_once('=')
                .filter(|(name, value)| is_name(name) && !value.starts_with('=')),
        };
        parts.map(|(name, expression)| (name.trim(), expression.trim()))
    }

    /// What stands before the code.
    pub fn label_text(&self) -> &'a str {
        &self.whole[..self
            .whole
            .trim_ascii_end()
            .trim_end()
            .len()
            .saturating_sub(self.code.len())]
    }

    pub fn labels(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.label_text()
            .split(':')
            .map(str::trim)
            .filter(|label| !label.is_empty())
    }

    /// The file that an `.include` names.
    pub fn included(&self) -> Option<&'a str> {
        (self.word == ".include")
            .then(|| self.operands().trim_matches('"').trim_start_matches("./"))
    }
}

const DATA: [&str; 18] = [
    ".long",
    ".int",
    ".word",
    ".4byte",
    ".quad",
    ".8byte",
    ".short",
    ".byte",
    ".fill",
    ".zero",
    ".space",
    ".skip",
    ".incbin",
    ".include",
    ".p2align",
    ".p2alignl",
    ".align",
    ".balign",
];
pub const REPEATS: [&str; 4] = [".rept", ".rep", ".irp", ".irpc"];

fn without_labels(mut line: &str) -> &str {
    let in_label = |c: char| is_symbol_char(c) || "\\@()".contains(c);
    while let Some(rest) = line
        .trim_start()
        .trim_start_matches(in_label)
        .trim_start()
        .strip_prefix(':')
    {
        line = rest;
    }
    line.trim()
}

/// `text` has had its comments blanked.
pub fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let (mut macro_depth, mut repeat_depth, mut condition_depth, mut in_block, mut offset) =
        (0_usize, 0_usize, 0_usize, false, 0);
    let mut macros: Vec<&str> = Vec::new();
    text.split_inclusive('\n')
        .enumerate()
        .map(move |(index, line)| {
            let code = without_labels(line.trim_ascii_end());
            let written = code
                .split(|c| !is_symbol_char(c))
                .next()
                .unwrap_or_default();
            let word = if macros.contains(&written) {
                written
            } else {
                folded(written)
            };
            let is_assignment = code[word.len()..].trim_start().starts_with('=');
            let is_code = !word.starts_with('.')
                || DATA.contains(&word)
                || REPEATS.contains(&word)
                || macros.contains(&word);
            let may_emit = !code.is_empty() && !in_block && !is_assignment && is_code;
            let whole = line.trim_end_matches(['\r', '\n']);
            let statement = Statement {
                line: index + 1,
                offset,
                whole,
                code,
                word,
                may_emit,
                macro_depth,
                repeat_depth,
                condition_depth,
            };
            offset += line.len();
            match word {
                _ if is_code && !REPEATS.contains(&word) => {}
                // While LLVM looks for the end of a body, it counts only the definitions in lower case.
                ".macro" if macro_depth > 0 && written != word => {}
                ".macro" => {
                    macro_depth += 1;
                    // A macro may be named like a directive.
                    macros.extend(
                        code[word.len()..]
                            .trim_start()
                            .split(|c| !is_symbol_char(c))
                            .next()
                            .filter(|name| name.starts_with('.')),
                    );
                }
                ".endm" | ".endmacro" => macro_depth = macro_depth.saturating_sub(1),
                ".endr" => repeat_depth = repeat_depth.saturating_sub(1),
                ".endif" => condition_depth = condition_depth.saturating_sub(1),
                ".amdgpu_metadata" | ".amdhsa_kernel" | ".amd_kernel_code_t" => in_block = true,
                ".end_amdgpu_metadata" | ".end_amdhsa_kernel" | ".end_amd_kernel_code_t" => {
                    in_block = false
                }
                _ if REPEATS.contains(&word) => repeat_depth += 1,
                _ => condition_depth += usize::from(word.starts_with(".if")),
            }
            statement
        })
}
