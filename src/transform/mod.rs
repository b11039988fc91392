//! Changes to a whole kernel, as text. The assembler has the last word on each, in `driver`.

mod distances;
mod lift;
mod lines;
mod rename;
mod retarget;
mod rewait;
mod source_of;
mod template;

pub use distances::{Distances, Layout};
pub use lift::lift;
pub use rename::renamed;
pub use retarget::{changed_floats, changed_words, retargeted};
pub use rewait::{Changes, Rewait, Tally};
pub use source_of::raw_source_of;
pub use template::template;
