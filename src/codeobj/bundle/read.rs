use std::io::Read;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use md5::{Digest, Md5};

use super::{COMPRESSED_MAGIC, MAGIC, METHOD_ZLIB, METHOD_ZSTD};
use crate::text::byte_size;

/// A real bundle has one for each target.
const MAX_ENTRIES: u64 = 1024;
/// LLVM sets the window by the size of the input.
const MAX_WINDOW_LOG: u32 = 30;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Compression {
    pub version: u64,
    pub method: &'static str,
    pub expanded_bytes: u64,
    pub has_right_hash: bool,
}

struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, size: u64) -> Result<&'a [u8]> {
        self.0
            .split_off(..size.try_into()?)
            .context("the bundle ends inside its header; is it cut off?")
    }

    fn number(&mut self, size: u64) -> Result<u64> {
        Ok(self
            .bytes(size)?
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }
}

/// The plain bundle inside a compressed one, if that has at most `limit` bytes.
pub fn expand(bytes: &[u8], limit: u64) -> Result<(Compression, Vec<u8>)> {
    let mut fields = Fields(&bytes[COMPRESSED_MAGIC.len()..]);
    let (version, method) = (fields.number(2)?, fields.number(2)? as u16);
    let (total, expanded_bytes) = match version {
        1 => (bytes.len() as u64, fields.number(4)?),
        2 => (fields.number(4)?, fields.number(4)?),
        3 => (fields.number(8)?, fields.number(8)?),
        _ => bail!("the compressed bundle has version {version}, and 1 to 3 are known"),
    };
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
    let packed = bytes
        .get(bytes.len() - fields.0.len()..total as usize)
        .context("the bundle's size is less than its header's")?;
    let (method, stream): (_, Box<dyn Read>) = match method {
        METHOD_ZLIB => ("zlib", Box::new(flate2::bufread::ZlibDecoder::new(packed))),
        METHOD_ZSTD => {
            let mut decoder = zstd::Decoder::with_buffer(packed)?.single_frame();
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            ("zstd", Box::new(decoder))
        }
        _ => bail!("the bundle has compression method {method}, which is neither zlib nor zstd"),
    };
    // Memory that is reserved and never written costs nothing, so a size that lies does no harm.
    let mut plain = Vec::new();
    plain.try_reserve_exact(expanded_bytes as usize + 1)?;
    stream
        .take(expanded_bytes + 1)
        .read_to_end(&mut plain)
        .with_context(|| format!("the bundle's {method} data is damaged or cut off"))?;
    let found = if plain.len() as u64 > expanded_bytes {
        "more".to_owned()
    } else {
        plain.len().to_string()
    };
    ensure!(
        plain.len() as u64 == expanded_bytes,
        "the bundle's header says that it expands to {expanded_bytes} bytes, and it gives {found}"
    );
    Ok((
        Compression {
            version,
            method,
            expanded_bytes,
            has_right_hash: Md5::digest(&plain)[..8] == *hash,
        },
        plain,
    ))
}

/// The label and the place of each entry of a plain bundle.
pub fn entries(bytes: &[u8]) -> Result<Vec<(String, Range<usize>)>> {
    let mut fields = Fields(
        bytes
            .strip_prefix(MAGIC)
            .context("the compressed data is no bundle")?,
    );
    let count = fields.number(8)?;
    ensure!(
        count <= MAX_ENTRIES,
        "the bundle claims {count} entries, and the limit is {MAX_ENTRIES}"
    );
    let entry = |_| {
        let (start, size, label_size) = (fields.number(8)?, fields.number(8)?, fields.number(8)?);
        let label = crate::text::elide(&String::from_utf8_lossy(fields.bytes(label_size)?), 200)
            .into_owned();
        let end = start.checked_add(size).filter(|&end| end <= bytes.len() as u64).with_context(|| {
            format!(
                "the entry {label} claims {size} bytes from {start} on, and the bundle has {}; is it cut off?",
                bytes.len()
            )
        })?;
        Ok((label, start as usize..end as usize))
    };
    let entries: Vec<(String, Range<usize>)> = (0..count).map(entry).collect::<Result<_>>()?;
    ensure!(
        entries.iter().map(|(_, place)| place.len()).sum::<usize>() <= bytes.len(),
        "the bundle's entries overlap"
    );
    Ok(entries)
}
