//! Files: finding, reading, writing, caching and watching them.

mod cache;
mod files;
pub mod frame;
pub mod git;
mod includes;
pub mod recovery;
mod save;
mod scan;
mod watch;

pub use cache::{Cache, Key};
pub use files::{Stamp, describe, folder_of, read, read_start, replace_with, write_atomically};
pub use includes::Includes;
pub use save::{SaveError, create, rename, save};
pub use scan::{Found, as_listed, find_kernels, is_kernel};
pub use watch::Watch;
