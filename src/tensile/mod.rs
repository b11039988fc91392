//! What Tensile accepts in a `custom.config`, and what it derives from it.

mod allowed;
mod describe;
mod effective;
mod geometry;
mod host;
mod logic;
mod matrix;
mod problem;
mod table;

pub use allowed::Allowed;
pub use effective::{Origin, Setting, effective_config};
pub use geometry::Geometry;
pub use host::{HostArgument, HostLayout, is_header_name, plain_name};
pub use logic::{Logic, Solution, looks_like_logic, may_name_custom_kernel};
pub use matrix::{MatrixInstruction, Shape, Tiling};
pub use problem::Problem;
pub use table::{BUILT_IN_DIALECTS, Dialect, Launch, Parameter, Parameters, Table};

pub const SUPPORT_PARAMS: &str = "InternalSupportParams";
pub const PROBLEM_TYPE: &str = "ProblemType";
/// These keys say what M, N and K must be multiples of.
pub const SIZE_MULTIPLES: [&str; 3] = [
    "AssertFree0ElementMultiple",
    "AssertFree1ElementMultiple",
    "AssertSummationElementMultiple",
];
pub const MATRIX_INSTRUCTION: &str = "MatrixInstruction";
