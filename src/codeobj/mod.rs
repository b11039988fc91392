//! Code objects and the bundles that ship them.

pub mod bundle;
mod code_object;
mod constants;
mod descriptor;
mod directives;
mod elf;
mod groups;
mod header;
pub mod host;
mod inputs;
mod line_rows;
mod lookup;
mod metadata;
mod msgpack;
mod narrow;
mod packed;
mod relocations;
mod rest;
pub mod trim;

pub use code_object::{CodeObject, Entry, Section, SectionOffset};
pub use descriptor::Descriptor;
pub use header::Header;
pub use inputs::Input;
pub use line_rows::{LineRow, line_rows};
pub use metadata::{Argument, KernelMetadata};
pub use packed::{Packed, PackedValue};

use crate::text::Budget;

/// The memory for all code, notes and master libraries that are read from one file. Tensile's
/// largest master library has 45 MiB of msgpack, so this leaves room for much growth.
pub fn file_budget() -> Budget {
    Budget::new(1 << 30)
}
