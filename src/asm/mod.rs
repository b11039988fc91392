//! AMDGPU assembly as text, and what LLVM's tools say about it.

mod conditions;
pub mod defsyms;
mod excerpt;
mod expression;
mod letter_case;
mod line_marks;
mod macros;
pub mod messages;
mod scan;
mod sites;
mod statements;
mod symbols;
mod words;

pub use excerpt::excerpt;
pub use expression::evaluate;
pub use letter_case::{keyword, mentions_long};
pub use line_marks::with_line_table;
pub use macros::{Macros, could_expand_to};
pub use scan::{Directive, Scan, blank_comments, is_symbol_char};
pub use sites::{LeftOut, Mark, Marked, Site, plain_words};
pub use statements::{REPEATS, Statement, is_raw, statements};
pub use symbols::{DECLARATIONS, Declaration, Definition, Symbols, declarations};
pub use words::{RegisterOperand, first_word, register_operands, word_at};

/// An included file is kept with the name that `.include` gives it.
pub type Include = (String, std::sync::Arc<crate::text::Source>);

#[cfg(all(test, feature = "external-tests"))]
mod against_llvm;
