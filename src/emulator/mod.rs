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
mod executable;
mod finding;
mod group;
mod hardware;
mod image;
mod lanes;
mod launch;
mod local;
mod machine;
mod matrix;
mod memory;
mod numbers;
mod reach;
mod registers;
mod sanitizer;
mod simd;
mod start;
mod step;
mod wave;

pub use arguments::fill_arguments;
pub use banks::{Against, Meeting};
pub use buffer::{Buffer, Extent, UNWRITTEN, Writes};
pub use costs::{Conflict, Costs, Issued, SEGMENT_SIZE};
pub use executable::Executable;
pub use finding::{AccessKind, Fault, Finding, Race, Sink, Site, Stop, StopCause, Unwritten};
pub use launch::{Cancel, DEFAULT_INSTRUCTION_LIMIT, Launch, Outcome};
pub use memory::{Memory, Stray};
pub use numbers::{NarrowFloat, Number, Rounding};
pub use reach::Reach;
pub use registers::lanes_of;
