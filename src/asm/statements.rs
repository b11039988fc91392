//! The lines of a file, with the blocks that they stand in.

use super::letter_case::folded;
use super::{blank_comments, first_word, is_symbol_char, mentions_long, plain_words};

#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    pub line: usize,
    /// The offset at which the line starts.
    pub offset: usize,
    /// The line without its ending.
    pub whole: &'a str,
    /// The line without its labels and the blanks around it.
    pub code: &'a str,
    /// The mnemonic, macro or directive. A directive that LLVM reads in any letter case is in lower
    /// case.
    pub word: &'a str,
    /// Whether it can put bytes into a section, and a directive may stand before it.
    pub may_emit: bool,
    /// Whether it lies in a metadata or descriptor block, where no directive may be added.
    pub in_block: bool,
    /// The depths count the blocks around the line. The line that opens a block is outside it.
    pub macro_depth: usize,
    pub repeat_depth: usize,
}

impl<'a> Statement<'a> {
    pub fn operands(&self) -> &'a str {
        self.code[self.word.len()..].trim_start()
    }

    /// The name and the expression of `.set name, expression`, `name = expression` or their like.
    pub fn assignment(&self) -> Option<(&'a str, &'a str)> {
        if matches!(self.word, ".set" | ".equ" | ".equiv" | ".eqv") {
            let (name, expression) = self.operands().split_once(',')?;
            return Some((name.trim(), expression.trim()));
        }
        let (name, expression) = self.code.split_once('=')?;
        // In a macro's body a name may be built from parameters.
        let is_name_char = |c: char| is_symbol_char(c) || "\\@()&".contains(c);
        if !name.trim_end().chars().all(is_name_char) || expression.starts_with('=') {
            return None;
        }
        Some((name.trim(), expression.trim()))
    }

    /// The part of the line that stands before the code.
    pub fn label_text(&self) -> &'a str {
        // Blanked comments leave long runs of spaces, which the ASCII trim skips faster.
        let code_end = self.whole.trim_ascii_end().trim_end().len();
        &self.whole[..code_end.saturating_sub(self.code.len())]
    }

    pub fn labels(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.label_text()
            .split(':')
            .map(str::trim)
            .filter(|label| !label.is_empty())
    }

    /// The file that an `.include` names.
    pub fn included(&self) -> Option<&'a str> {
        if self.word != ".include" {
            return None;
        }
        Some(self.operands().trim_matches('"').trim_start_matches("./"))
    }
}

/// Whether a line is a `.long` of plain numbers, perhaps with a label and a comment.
pub fn is_raw(line: &str) -> bool {
    mentions_long(line)
        && statements(&blank_comments(line)).any(|statement| plain_words(statement.code).is_some())
}

/// These directives can put bytes into a section.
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
    let is_label_char = |c: char| is_symbol_char(c) || "\\@()".contains(c);
    loop {
        let after_name = line.trim_start().trim_start_matches(is_label_char);
        match after_name.trim_start().strip_prefix(':') {
            Some(rest) => line = rest,
            None => return line.trim(),
        }
    }
}

/// Gives a statement for each line of `text`, whose comments must have been blanked.
pub fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut reader = Reader::default();
    text.split_inclusive('\n')
        .map(move |line| reader.read(line))
}

/// What the lines so far mean for the next one.
#[derive(Default)]
struct Reader<'a> {
    lines_read: usize,
    offset: usize,
    macro_depth: usize,
    repeat_depth: usize,
    /// Whether a metadata or descriptor block is open. Its lines are not code.
    in_block: bool,
    /// The macros that are named like a directive.
    dotted_macros: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    #[inline]
    fn read(&mut self, line: &'a str) -> Statement<'a> {
        let code = without_labels(line.trim_ascii_end());
        let written = code
            .split(|c| !is_symbol_char(c))
            .next()
            .unwrap_or_default();
        let word = if self.dotted_macros.contains(&written) {
            written
        } else {
            folded(written)
        };
        let is_assignment = code[word.len()..].trim_start().starts_with('=');
        let opens_repeat = REPEATS.contains(&word);
        let is_code = !word.starts_with('.')
            || DATA.contains(&word)
            || opens_repeat
            || self.dotted_macros.contains(&word);
        let statement = Statement {
            line: self.lines_read + 1,
            offset: self.offset,
            whole: line.trim_end_matches(['\r', '\n']),
            code,
            word,
            may_emit: is_code && !code.is_empty() && !self.in_block && !is_assignment,
            in_block: self.in_block,
            macro_depth: self.macro_depth,
            repeat_depth: self.repeat_depth,
        };
        self.lines_read += 1;
        self.offset += line.len();
        if opens_repeat {
            self.repeat_depth += 1;
        } else if !is_code {
            self.follow_directive(&statement);
        }
        statement
    }

    /// Opens or closes the block that a directive stands for, if any.
    fn follow_directive(&mut self, statement: &Statement<'a>) {
        match statement.word {
            ".macro" => self.open_macro(statement),
            ".endm" | ".endmacro" => self.macro_depth = self.macro_depth.saturating_sub(1),
            ".endr" => self.repeat_depth = self.repeat_depth.saturating_sub(1),
            ".amdgpu_metadata" | ".amdhsa_kernel" | ".amd_kernel_code_t" => self.in_block = true,
            ".end_amdgpu_metadata" | ".end_amdhsa_kernel" | ".end_amd_kernel_code_t" => {
                self.in_block = false;
            }
            _ => {}
        }
    }

    fn open_macro(&mut self, statement: &Statement<'a>) {
        // While LLVM looks for the end of a body, it counts only the definitions in lower case.
        if self.macro_depth > 0 && !statement.code.starts_with(".macro") {
            return;
        }
        self.macro_depth += 1;
        let name = first_word(statement.operands());
        if name.starts_with('.') {
            self.dotted_macros.push(name);
        }
    }
}
