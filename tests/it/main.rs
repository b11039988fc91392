//! Tests of the real binary. One program, so that they are linked once.

mod build;
mod check;
mod code;
mod editing;
#[cfg(feature = "external-tests")]
mod external;
mod gate;
mod knowing;
mod layers;
mod nothing_lost;
mod project;
mod settings;
mod terminal;
mod workbench;
