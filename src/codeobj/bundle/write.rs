//! Writes clang's offload bundle, as `clang-offload-bundler --compress --bundle-align=4096` does.

use std::io::{self, Read, Write};

use md5::{Digest, Md5};

use super::{COMPRESSED_MAGIC, MAGIC, METHOD_ZSTD};

const ALIGNMENT: usize = 4096;
const COMPRESSED_HEADER_SIZE: usize = 24;
/// LLVM 22 writes version 3, which LLVM 19 cannot read. Both read 2, whose sizes have 32 bits.
const COMPRESSED_VERSION: u16 = 2;
const ZSTD_LEVEL: i32 = 3;
/// A window of 32 MiB holds dozens of the largest kernels, and siblings are neighbours by name.
const WINDOW_LOG: u32 = 25;

/// What precedes the code object in a bundle that also has an empty host entry, labelled as LLVM 22
/// labels them.
fn header(processor: &str, code_object_size: usize) -> Vec<u8> {
    let device = format!("hipv4-amdgcn-amd-amdhsa--{processor}");
    let entries = [
        ("host-x86_64-unknown-linux-gnu-", 0),
        (device.as_str(), code_object_size),
    ];
    let mut bundle = MAGIC.to_vec();
    bundle.extend((entries.len() as u64).to_le_bytes());
    for (label, size) in entries {
        for field in [ALIGNMENT, size, label.len()] {
            bundle.extend((field as u64).to_le_bytes());
        }
        bundle.extend(label.as_bytes());
    }
    bundle.resize(ALIGNMENT, 0);
    bundle
}

fn size_field(bytes: usize) -> io::Result<u32> {
    u32::try_from(bytes).map_err(|_| io::Error::other("a bundle cannot pass 4 GiB"))
}

/// Makes a compressed bundle of `code_object`, which has `length` bytes and is never held whole.
pub fn compressed(processor: &str, code_object: impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut plain = io::Cursor::new(header(processor, length)).chain(code_object);
    let plain_size = size_field(ALIGNMENT + length)?;
    let mut hash = Md5::new();
    let mut compressor = zstd::Encoder::new(Vec::new(), ZSTD_LEVEL)?;
    compressor.set_pledged_src_size(Some(plain_size.into()))?;
    // Sibling kernels repeat each other megabytes apart.
    compressor.long_distance_matching(true)?;
    compressor.window_log(WINDOW_LOG)?;
    let mut chunk = vec![0; 1 << 17];
    while let read @ 1.. = plain.read(&mut chunk)? {
        hash.update(&chunk[..read]);
        compressor.write_all(&chunk[..read])?;
    }
    let packed = compressor.finish()?;
    let mut bundle = COMPRESSED_MAGIC.to_vec();
    bundle.extend(COMPRESSED_VERSION.to_le_bytes());
    bundle.extend(METHOD_ZSTD.to_le_bytes());
    bundle.extend(size_field(COMPRESSED_HEADER_SIZE + packed.len())?.to_le_bytes());
    bundle.extend(plain_size.to_le_bytes());
    bundle.extend(&hash.finalize()[..8]);
    bundle.extend(packed);
    Ok(bundle)
}
