//! Code objects and the bundles that ship them.

pub mod bundle;
mod descriptor;
mod directives;
mod elf;
mod header;
mod line_rows;
mod metadata;
mod rest;
pub mod trim;

pub use descriptor::Descriptor;
pub use elf::{CodeObject, Entry, Place, Section};
pub use header::Header;
pub use line_rows::line_rows;
pub use metadata::{Argument, KernelMetadata, read_msgpack};
