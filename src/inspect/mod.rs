//! What is inside built files, as one tree, and how two kernels differ.

mod arguments;
mod code_difference;
mod compare;
mod facts;
mod inspection;
mod kernel;
mod master;
mod node;
mod open;
mod part;

pub use compare::{Comparison, KernelChange, pair_up};
pub use inspection::Inspection;
pub use kernel::{BuiltKernel, Disassembly};
pub use node::{Node, View};
pub use open::{has_magic, is_master_name};
pub use part::{Content, Part};

#[cfg(test)]
mod tests;
