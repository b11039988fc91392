//! Tests of the real binary. One program, so that they are linked once.

mod build;
mod check;
mod code;
#[cfg(feature = "external-tests")]
mod external;
mod gate;
mod layers;
mod project;
mod settings;
mod terminal;
mod workbench;
