//! What is known of AMD GPU processors.

mod target;

pub use target::{Family, Target};
