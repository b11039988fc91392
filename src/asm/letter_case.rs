//! Which directives LLVM reads in any letter case.
//!
//! Those of its generic parser are. Those of ELF (`.section`) and of the target (`.amdgcn_target`)
//! are not, nor are the names of macros and registers. Nor are `.endm` and `.endr`, which it looks
//! for before it parses a body.

use super::first_word;

/// The commonest directives come first, because the list is searched in order.
#[rustfmt::skip]
pub const IN_ANY_CASE: &[&str] = &[
    ".long", ".set", ".equ", ".equiv",
    ".byte", ".short", ".int", ".quad", ".octa", ".2byte", ".4byte", ".8byte",
    ".single", ".float", ".double",
    ".ascii", ".asciz", ".string", ".fill", ".zero", ".skip", ".space", ".org",
    ".align", ".balign", ".balignw", ".balignl", ".p2align", ".p2alignw", ".p2alignl",
    ".globl", ".global", ".extern", ".comm", ".lcomm",
    ".include", ".incbin", ".file", ".loc", ".end", ".err", ".error", ".warning", ".print",
    ".macro", ".exitm", ".purgem", ".altmacro", ".noaltmacro", ".rept", ".rep", ".irp", ".irpc",
    ".if", ".ifeq", ".ifne", ".ifge", ".ifgt", ".ifle", ".iflt",
    ".ifb", ".ifnb", ".ifc", ".ifnc", ".ifeqs", ".ifnes",
    ".ifdef", ".ifndef", ".ifnotdef", ".elseif", ".else", ".endif",
];

/// Returns `word` in lower case if LLVM reads it as a directive in any case, and else unchanged.
pub fn folded(word: &str) -> &str {
    if !word.starts_with('.') || !word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return word;
    }
    IN_ANY_CASE
        .iter()
        .copied()
        .find(|name| name.eq_ignore_ascii_case(word))
        .unwrap_or(word)
}

/// The directive or other word that `code` starts with, in the spelling to compare it by.
pub fn keyword(code: &str) -> &str {
    folded(first_word(code))
}

/// Whether a line holds `.long` anywhere. It is a quick test to make before a line is parsed.
pub fn mentions_long(line: &str) -> bool {
    line.as_bytes()
        .windows(".long".len())
        .any(|part| part.eq_ignore_ascii_case(b".long"))
}
