//! Files: finding, reading, writing, caching and watching them.

mod array;
mod cache;
mod files;
pub mod frame;
pub mod git;
mod git_tree;
mod git_view;
mod include_path;
mod includes;
mod key;
mod logic_files;
pub mod output;
pub mod recovery;
mod save;
mod scan;
mod watch;

pub use array::Array;
pub use cache::Cache;
pub use files::{
    Stamp, describe, entries_of, folder_of, hash, read, read_start, read_stdin, read_up_to,
    replace_with, size_of, write_atomically,
};
pub use git_tree::GitTree;
pub use include_path::IncludeFolder;
pub use includes::{Dependency, Includes, OpenedFile, spelled_names};
pub use key::Key;
pub use logic_files::{is_logic, is_logic_of_custom_kernels};
pub use save::{SaveError, check_movable, create, save, save_as};
pub use scan::{Found, as_listed, find_kernels, is_source};
pub use watch::Watch;
