//! A few lines of a kernel with only what gives them their meaning. It assembles in milliseconds.

use std::ops::Range;

use super::macros::Macros;
use super::statements::{REPEATS, Statement, statements};
use super::{Include, blank_comments};

/// Removes the code outside the `wanted` lines. What stays keeps its line and column.
pub fn excerpt(text: &str, includes: &[Include], wanted: &[Range<usize>]) -> String {
    let mut macros = Macros::of_texts(includes.iter().map(|(_, included)| included.text()));
    let mut excerpt = String::new();
    let mut in_metadata = false;
    let mut is_macro_wanted = false;
    for statement in statements(&blank_comments(text)) {
        macros.note(&statement);
        let is_wanted = wanted.iter().any(|lines| lines.contains(&statement.line));
        is_macro_wanted |= is_wanted && statement.macro_depth > 0;
        if statement.word == ".amdgpu_metadata" {
            in_metadata = true;
        }
        // The target is left out because a retired one is checked as its successor.
        if !in_metadata && statement.word != ".amdgcn_target" {
            excerpt += if is_wanted {
                statement.whole
            } else {
                needed_part(&statement, &macros, is_macro_wanted)
            };
        }
        excerpt.push('\n');
        if statement.word == ".end_amdgpu_metadata" {
            in_metadata = false;
        }
    }
    excerpt
}

/// The part of an unwanted line that the wanted lines may depend on.
fn needed_part<'a>(statement: &Statement<'a>, macros: &Macros, is_macro_wanted: bool) -> &'a str {
    let word = statement.word;
    if statement.macro_depth > 0 || word == ".include" || REPEATS.contains(&word) {
        return statement.whole;
    }
    if !statement.may_emit {
        return statement.whole.trim_ascii_end();
    }
    if (macros.has_effects || is_macro_wanted) && macros.is_called_by(statement) {
        return statement.whole;
    }
    statement.label_text()
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_keeps_what_the_wanted_lines_depend_on() {
        let text = ".macro m\nx = 1\n.endm\na: s_nop 0\nm\n.if x\n.long 1\n  v_nop // 1\ns_nop 2\n\
            .endif\n";
        let kept = ".macro m\nx = 1\n.endm\na: \nm\n.if x\n\n  v_nop     \n\n.endif\n";
        assert_eq!(super::excerpt(text, &[], &[8..9, 20..21]), kept);
    }
}
