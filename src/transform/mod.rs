//! Changes to a whole kernel, as text. The assembler has the last word on each, in `driver`.

pub mod adopt;
mod distances;
mod frozen;
mod lift;
mod lines;
mod moving;
mod rename;
mod rename_symbol;
mod retarget;
mod rewait;
mod source_of;
mod template;

pub use distances::{Distances, Layout};
pub use frozen::Frozen;
pub use lift::lift;
pub use moving::{Reach, Slack};
pub use rename::renamed;
pub use rename_symbol::with_symbol_renamed;
pub use retarget::{changed_floats, changed_words, retargeted, wider_products};
pub use rewait::{AddedLines, Changes, Rewait, Tally};
pub use source_of::raw_source_of;
pub use template::{Wish, parse_tile, parse_transposes, template};
