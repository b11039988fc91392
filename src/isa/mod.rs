//! What is known of AMD GPU processors and their instructions.

mod actions;
#[cfg(all(test, feature = "external-tests"))]
pub mod against_llvm;
mod alu_counters;
mod banks;
mod control;
mod counters;
mod description;
mod effects;
mod family;
pub mod hazards;
mod instruction;
mod lds_banks;
mod matrix;
mod modifiers;
pub mod occupancy;
mod opcode;
mod operand;
mod operation;
mod probes;
mod register;
mod register_set;
mod roles;
mod table;
mod target;
mod work;

pub use alu_counters::AluCounter;
pub use banks::Banks;
pub use control::Control;
pub use counters::{Counter, Returns};
pub use family::{Family, Feature};
pub use instruction::Instruction;
pub use lds_banks::{BANK_WIDTH, BankRule};
pub use modifiers::{BitList, LanePattern, Modifiers, Part, Unused};
pub use opcode::{Class, Element, Opcode, Trait};
pub use operand::Operand;
pub use operation::{Comparison, Condition, Logic, Operation, Update};
pub use probes::{PROBE_SIZE, opcode_probes};
pub use register::{File, Registers};
pub use register_set::RegisterSet;
pub use roles::Role;
pub use target::Target;
