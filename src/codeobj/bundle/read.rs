//! Reads bundles, and expands the compressed ones.

use std::io::{BufRead, Read};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use md5::{Digest, Md5};

use super::{COMPRESSED_MAGIC, MAGIC, METHOD_ZLIB, METHOD_ZSTD};
use crate::text::{byte_size, elide};

/// A real bundle has one entry for each target.
const MAX_ENTRIES: u64 = 1024;
/// LLVM sets the window by the size of the input.
const MAX_WINDOW_LOG: u32 = 30;
/// A longer label is cut, because it is shown in messages.
const MAX_LABEL_CHARS: usize = 200;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Compression {
    pub version: u64,
    pub method: &'static str,
    pub expanded_bytes: u64,
    pub has_right_hash: bool,
}

/// What a compressed bundle holds.
pub struct Expanded {
    pub compression: Compression,
    pub plain: Vec<u8>,
    /// The size of the compressed bundle, which others may follow.
    pub size: usize,
}

/// The header of a plain bundle.
pub struct Table {
    /// The label and the range of bytes of each entry.
    pub entries: Vec<(String, Range<usize>)>,
    /// The size of the bundle, which others may follow.
    pub size: usize,
}

pub fn has_magic(start: &[u8]) -> bool {
    start.starts_with(MAGIC) || start.starts_with(COMPRESSED_MAGIC)
}

/// The first offset at which a bundle of either kind seems to start.
pub fn find_start(bytes: &[u8]) -> Option<usize> {
    let mut candidates = memchr::memchr2_iter(MAGIC[0], COMPRESSED_MAGIC[0], bytes);
    candidates.find(|&offset| has_magic(&bytes[offset..]))
}

/// The bytes that are left after the fields of a header that have been read.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, size: u64) -> Result<&'a [u8]> {
        self.0
            .split_off(..size.try_into()?)
            .context("the bundle ends inside its header; is it cut off?")
    }

    /// Reads a little-endian number of up to 8 bytes.
    fn number(&mut self, size: u64) -> Result<u64> {
        let field = self.bytes(size)?;
        let mut bytes = [0; 8];
        bytes[..field.len()].copy_from_slice(field);
        Ok(u64::from_le_bytes(bytes))
    }
}

/// Expands the bundle that `bytes` start with, if that gives at most `limit` bytes.
pub fn expand(bytes: &[u8], limit: u64) -> Result<Expanded> {
    let mut fields = Fields(&bytes[COMPRESSED_MAGIC.len()..]);
    let version = fields.number(2)?;
    let method = fields.number(2)? as u16;
    let size_width = match version {
        1 | 2 => 4,
        3 => 8,
        _ => bail!("the compressed bundle has version {version}, and 1 to 3 are known"),
    };
    // Version 1 does not state its own size.
    let total = if version == 1 {
        bytes.len() as u64
    } else {
        fields.number(size_width)?
    };
    let expanded_bytes = fields.number(size_width)?;
    let hash = fields.bytes(8)?;
    ensure!(
        total <= bytes.len() as u64,
        "the bundle's header gives it {total} bytes, and it has {}; is it cut off?",
        bytes.len()
    );
    ensure!(
        expanded_bytes <= limit,
        "the bundle would expand to {}, and the limit is {}",
        byte_size(expanded_bytes),
        byte_size(limit)
    );
    let header_size = bytes.len() - fields.0.len();
    let mut packed = bytes
        .get(header_size..total as usize)
        .context("the bundle's size is less than its header's")?;
    let (method, stream) = decoder(method, &mut packed)?;
    // Memory that is reserved and never written costs nothing, so a size that lies does no harm.
    let mut plain = Vec::new();
    plain.try_reserve_exact(expanded_bytes as usize + 1)?;
    stream
        .take(expanded_bytes + 1)
        .read_to_end(&mut plain)
        .with_context(|| format!("the bundle's {method} data is damaged or cut off"))?;
    if plain.len() as u64 != expanded_bytes {
        let found = if plain.len() as u64 > expanded_bytes {
            "more".to_owned()
        } else {
            plain.len().to_string()
        };
        bail!(
            "the bundle's header says that it expands to {expanded_bytes} bytes, and it gives \
             {found}"
        );
    }
    let compression = Compression {
        version,
        method,
        expanded_bytes,
        has_right_hash: Md5::digest(&plain)[..8] == *hash,
    };
    // Without a stated size, the bundle ends where its decoder stopped.
    let unread = if version == 1 { packed.len() } else { 0 };
    Ok(Expanded {
        compression,
        plain,
        size: total as usize - unread,
    })
}

/// Returns the name of the method, and a reader of what `packed` expands to.
fn decoder<'a>(
    method: u16,
    packed: impl BufRead + 'a,
) -> Result<(&'static str, Box<dyn Read + 'a>)> {
    match method {
        METHOD_ZLIB => Ok(("zlib", Box::new(flate2::bufread::ZlibDecoder::new(packed)))),
        METHOD_ZSTD => {
            let mut decoder = zstd::Decoder::with_buffer(packed)?.single_frame();
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            Ok(("zstd", Box::new(decoder)))
        }
        _ => bail!("the bundle has compression method {method}, which is neither zlib nor zstd"),
    }
}

/// Reads the header of the plain bundle that `bytes` start with.
pub fn read_table(bytes: &[u8]) -> Result<Table> {
    let after_magic = bytes
        .strip_prefix(MAGIC)
        .context("the compressed data is no bundle")?;
    let mut fields = Fields(after_magic);
    let count = fields.number(8)?;
    ensure!(
        count <= MAX_ENTRIES,
        "the bundle claims {count} entries, and the limit is {MAX_ENTRIES}"
    );
    let mut entries = Vec::new();
    let mut total_size = 0;
    for _ in 0..count {
        let start = fields.number(8)?;
        let size = fields.number(8)?;
        let label_size = fields.number(8)?;
        let label = String::from_utf8_lossy(fields.bytes(label_size)?);
        let label = elide(&label, MAX_LABEL_CHARS).into_owned();
        let end = start.saturating_add(size);
        ensure!(
            end <= bytes.len() as u64,
            "the entry {label} claims {size} bytes from {start} on, and the bundle has {}; is it \
             cut off?",
            bytes.len()
        );
        total_size += size;
        entries.push((label, start as usize..end as usize));
    }
    let mut size = bytes.len() - fields.0.len();
    for (_, range) in &entries {
        size = size.max(range.end);
    }
    ensure!(total_size <= size as u64, "the bundle's entries overlap");
    Ok(Table { entries, size })
}
