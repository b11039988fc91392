//! What Tensile accepts in a `custom.config`, and what it derives from it.

mod allowed;
mod describe;
mod effective;
mod geometry;
mod host;
mod matrix;
mod problem;
mod table;

pub use allowed::Allowed;
pub use effective::{Origin, Setting, effective_config};
pub use geometry::Geometry;
pub use host::{HostArgument, HostLayout, is_header_name, plain_name};
pub use matrix::{MatrixInstruction, Shape};
pub use problem::Problem;
pub use table::{BUILT_IN_DIALECTS, Dialect, Launch, Parameter, Parameters, Table};

pub const SUPPORT_PARAMS: &str = "InternalSupportParams";
pub const PROBLEM_TYPE: &str = "ProblemType";
pub const MATRIX_INSTRUCTION: &str = "MatrixInstruction";
