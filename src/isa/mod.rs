//! What is known of AMD GPU processors and their instructions.

mod counters;
mod effects;
pub mod hazards;
mod instruction;
mod matrix;
pub mod occupancy;
mod opcodes;
mod operand;
mod register;
mod target;
mod work;

pub use counters::{Counter, Returns};
pub use instruction::{Class, Control, Instruction};
pub use opcodes::{PROBE_SIZE, opcode_probes};
pub use operand::Operand;
pub use register::{File, RegisterSet, Registers};
pub use target::{Family, Target};
