//! The components that have no pane of their own. Each handles a few related actions.

mod builds;
mod client;
mod completing;
mod editing;
mod files;
mod fixing;
mod questions;
mod replacing;
mod search;
mod transforms;
mod updates;

pub use builds::Builds;
pub use client::Client;
pub use completing::SUGGEST;
pub use editing::TextEditing;
pub use files::{Files, QUIT_UNSAVED, SAVE_AND_QUIT};
pub use fixing::{Fixing, problem_to_fix};
pub use questions::{Questions, go_to_location};
pub use replacing::{Replacing, is_substitution};
pub use search::Search;
pub use transforms::{Transforms, open_new_kernel};
pub use updates::{apply_update, follow_selection};
