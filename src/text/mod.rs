//! Source text, byte spans, and text made fit for people to read.

mod budget;
mod buffer;
mod display;
mod edit;
mod page;
#[cfg(test)]
mod seeded;
mod source;
mod suggest;

pub use budget::{Budget, OverBudget};
pub use buffer::Buffer;
pub use display::{
    bar, byte_size, count, elide, elide_middle, join_or, number_runs, printable, printable_json,
    serialize_path, wrap,
};
pub use edit::{Edit, apply_edits, edits_between};
pub use page::{Page, Tone};
#[cfg(test)]
pub use seeded::seeded;
pub use source::{Source, Span};
pub use suggest::{did_you_mean, nearest_name};
