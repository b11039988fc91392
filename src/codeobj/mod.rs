//! Code objects and the bundles that ship them.

pub mod bundle;
pub mod trim;
