//! Tests a GEMM kernel: launches it in the emulator as Tensile's host would, on cases that it
//! chooses, and compares the result with a reference.

mod activation;
mod case;
mod choice;
mod compare;
mod fields;
mod host;
mod knob;
pub mod name;
mod operands;
mod overrides;
mod pattern;
mod reading;
mod request;
mod right_value;
mod shipped;
mod shrink;
mod single;
mod spec;
mod tensor;
mod tester;
mod trial;
mod verdict;

pub use case::Group;
pub use compare::Mismatch;
pub use overrides::Override;
pub use request::{Extent, Request};
pub use right_value::RightValue;
pub use shipped::ShippedLaunch;
pub use single::{CaseChoice, SingleCase};
pub use spec::Spec;
pub use tester::{TestRun, Tester};
pub use verdict::{Coverage, Failure, Sighting, Status, Verdict};
