//! Tests of the real binary. One program, so that they are linked once.

mod build;
mod check;
#[cfg(feature = "external-tests")]
mod external;
mod layers;
mod project;
mod settings;
mod terminal;
mod workbench;
