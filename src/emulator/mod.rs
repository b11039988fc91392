//! Runs machine code on the CPU. An [`Executable`] is launched on a [`Memory`], and gives an
//! [`Outcome`]: what the sanitizer found, and why the run stopped early if it did.

mod access;
#[cfg(all(test, feature = "external-tests"))]
mod against_host;
mod alu;
mod arguments;
mod buffer;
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
mod registers;
mod sanitizer;
mod simd;
mod start;
mod step;
mod wave;

pub use arguments::fill_arguments;
pub use buffer::{Buffer, Extent, UNWRITTEN, Writes};
pub use executable::Executable;
pub use finding::{AccessKind, Fault, Finding, Race, Sink, Site, Stop, StopCause, Unwritten};
pub use launch::{Cancel, DEFAULT_INSTRUCTION_LIMIT, Launch, Outcome};
pub use memory::{Memory, Stray};
pub use numbers::{NarrowFloat, Number, Rounding};
