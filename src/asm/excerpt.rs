//! A few lines of a kernel with only what gives them their meaning. It assembles in milliseconds.

use std::ops::Range;

use super::macros::Macros;
use super::statements::{REPEATS, Statement, statements};
use super::{Include, blank_comments};

/// `text` without the code outside `wanted`. What stays keeps its line and column.
pub fn excerpt(text: &str, includes: &[Include], wanted: &[Range<usize>]) -> String {
    let mut macros = Macros::default();
    for (_, included) in includes {
        statements(&blank_comments(included.text())).for_each(|statement| macros.note(&statement));
    }
    let (mut excerpt, mut in_metadata, mut is_macro_wanted) = (String::new(), false, false);
    for statement in statements(&blank_comments(text)) {
        let Statement {
            word, macro_depth, ..
        } = statement;
        let is_wanted = wanted.iter().any(|lines| lines.contains(&statement.line));
        macros.note(&statement);
        is_macro_wanted |= is_wanted && macro_depth > 0;
        in_metadata |= word == ".amdgpu_metadata";
        excerpt += match word {
            // A retired target is checked as its successor.
            _ if in_metadata || word == ".amdgcn_target" => "",
            _ if is_wanted || macro_depth > 0 || word == ".include" || REPEATS.contains(&word) => {
                statement.whole
            }
            _ if !statement.may_emit => statement.whole.trim_ascii_end(),
            _ if (macros.has_effects || is_macro_wanted) && macros.is_called_by(&statement) => {
                statement.whole
            }
            _ => statement.label_text(),
        };
        excerpt.push('\n');
        in_metadata &= word != ".end_amdgpu_metadata";
    }
    excerpt
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_keeps_what_the_wanted_lines_depend_on() {
        let text = ".macro m\nx = 1\n.endm\na: s_nop 0\nm\n.if x\n.long 1\n  v_nop // 1\ns_nop 2\n.endif\n";
        let kept = ".macro m\nx = 1\n.endm\na: \nm\n.if x\n\n  v_nop     \n\n.endif\n";
        assert_eq!(super::excerpt(text, &[], &[8..9, 20..21]), kept);
    }
}
