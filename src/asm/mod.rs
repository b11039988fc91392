//! AMDGPU assembly as text, and what LLVM's tools say about it.

mod line_marks;
pub mod messages;
mod scan;

pub use line_marks::with_line_table;
pub use scan::{Directive, Scan, blank_comments, is_symbol_char};
