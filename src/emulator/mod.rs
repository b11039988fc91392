//! Runs machine code on the CPU. An [`Executable`] is launched on a [`Memory`], and gives an
//! [`Outcome`]: what the sanitizer found, and why the run stopped early if it did.

mod access;
#[cfg(all(test, feature = "external-tests"))]
mod against_host;
mod alu;
mod arguments;
mod banks;
mod buffer;
mod costs;
mod dependence;
mod executable;
mod finding;
mod group;
mod hardware;
mod image;
mod lanes;
mod launch;
mod layout;
mod local;
mod machine;
mod matrix;
mod memory;
mod numbers;
mod pages;
mod reach;
mod registers;
mod sanitizer;
mod simd;
mod start;
mod step;
mod stepper;
mod turns;
mod wave;

pub use access::BufferDescriptor;
pub use alu::bit_of;
pub use arguments::fill_arguments;
pub use banks::{Against, Meeting};
pub use buffer::{Buffer, Extent, UNWRITTEN, Writes};
pub use costs::{Conflict, Costs, Issued, SEGMENT_SIZE};
pub use dependence::{Loaded, RegisterByte};
pub use executable::Executable;
pub use finding::{AccessKind, Fault, Finding, Race, Sink, Site, Stop, StopCause, Unwritten};
pub use group::Group;
pub use launch::{Cancel, DEFAULT_INSTRUCTION_LIMIT, Launch, Outcome};
pub use layout::{Layout, Position};
pub use matrix::{Field, Sum};
pub use memory::{Memory, Stray};
pub use numbers::{NarrowFloat, Number, Rounding, low_bits, sign_extend};
pub use reach::{Reach, Space};
pub use registers::{RegisterFile, lanes_of};
pub use stepper::{Checkpoint, Stepper};
pub use wave::{State, Wave};
