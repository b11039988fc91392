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
mod review;

pub use compare::{ChangeStatus, Comparison, KernelChange, pair_up};
pub use inspection::Inspection;
pub use kernel::{BuiltKernel, Disassembly};
pub use node::{Node, View};
pub use open::{has_magic, is_master_name};
pub use part::{Content, Part};
pub use review::{Measures, Review};

#[cfg(test)]
mod tests;
