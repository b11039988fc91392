//! The components that have no pane of their own. Each handles a few related actions.

mod builds;
mod client;
mod completing;
mod dataflow;
mod editing;
mod files;
mod fixing;
mod moving;
mod questions;
mod related;
mod replacing;
mod scheduling;
mod search;
mod transforms;
mod triage;
mod updates;
pub mod vim;

pub use builds::Builds;
pub use client::Client;
pub use completing::SUGGEST;
pub use dataflow::DataflowWatch;
pub use editing::TextEditing;
pub use files::{Files, QUIT_UNSAVED, SAVE_AND_QUIT};
pub use fixing::{Fixing, problem_to_fix};
pub use moving::Moving;
pub use questions::{Questions, go_to_location};
pub use related::go_to_related;
pub use replacing::{Replacing, is_substitution};
pub use scheduling::Scheduling;
pub use search::Search;
pub use transforms::{Transforms, open_new_kernel};
pub use triage::{Triaging, offer_to_fix_rule};
pub use updates::{apply_update, follow_selection};
