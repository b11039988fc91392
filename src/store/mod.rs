//! Files: finding, reading, writing, caching and watching them.

mod cache;
mod files;
pub mod frame;
mod includes;
mod scan;
mod watch;

pub use cache::{Cache, Key};
pub use files::{Stamp, describe, folder_of, read, write_atomically};
pub use includes::Includes;
pub use scan::{Found, find_kernels};
pub use watch::Watch;
