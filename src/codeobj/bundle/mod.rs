//! Clang's offload bundle: code objects under labels, perhaps compressed as a whole.

mod read;
mod write;

pub use read::{Compression, Table, expand, find_start, has_magic, read_table};
pub use write::compressed;

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const METHOD_ZLIB: u16 = 0;
const METHOD_ZSTD: u16 = 1;
