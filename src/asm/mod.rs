//! AMDGPU assembly as text, and what LLVM's tools say about it.

mod line_marks;
pub mod messages;
mod scan;
mod sites;
mod statements;
mod symbols;

pub use line_marks::with_line_table;
pub use scan::{Directive, Scan, blank_comments, is_symbol_char};
pub use sites::{Marked, Site, plain_words};
pub use symbols::Symbols;
