//! Tells library-logic files from other files.

use std::path::Path;

use super::files::read_first;
use super::scan::is_yaml;
use crate::tensile::{looks_like_logic, may_name_custom_kernel};

/// This leaves room for a licence before the first key.
const START_BYTES: u64 = 8 << 10;

pub fn is_logic(path: &Path) -> bool {
    is_yaml(path) && looks_like_logic(&read_first(path, START_BYTES))
}

/// A search takes only these, since the others have nothing to check.
pub fn is_logic_of_custom_kernels(path: &Path) -> bool {
    is_logic(path) && super::read(path).is_ok_and(|text| may_name_custom_kernel(&text))
}
