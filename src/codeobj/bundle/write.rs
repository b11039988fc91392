//! Writes clang's offload bundle, as `clang-offload-bundler --compress --bundle-align=4096` does.

use std::io;

use md5::{Digest, Md5};
use zstd::zstd_safe::CParameter;

use super::{COMPRESSED_MAGIC, MAGIC, METHOD_ZSTD};

const ALIGNMENT: usize = 4096;
const COMPRESSED_HEADER_SIZE: usize = 24;
/// LLVM 22 writes version 3, which LLVM 19 cannot read. Both read 2, whose sizes have 32 bits.
const COMPRESSED_VERSION: u16 = 2;
const ZSTD_LEVEL: i32 = 3;

/// The bundle of an empty host entry and `code_object`, labelled as LLVM 22 labels them.
fn plain(processor: &str, code_object: &[u8]) -> Vec<u8> {
    let device = format!("hipv4-amdgcn-amd-amdhsa--{processor}");
    let entries = [("host-x86_64-unknown-linux-gnu-", 0), (device.as_str(), code_object.len())];
    let mut bundle = MAGIC.to_vec();
    bundle.extend((entries.len() as u64).to_le_bytes());
    for (label, size) in entries {
        for field in [ALIGNMENT, size, label.len()] {
            bundle.extend((field as u64).to_le_bytes());
        }
        bundle.extend(label.as_bytes());
    }
    bundle.resize(ALIGNMENT, 0);
    bundle.extend(code_object);
    bundle
}

pub fn compressed(processor: &str, code_object: &[u8]) -> io::Result<Vec<u8>> {
    let plain = plain(processor, code_object);
    let size = |bytes: usize| u32::try_from(bytes).map_err(|_| io::Error::other("a bundle cannot pass 4 GiB"));
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    // Sibling kernels repeat each other megabytes apart.
    compressor.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
    let packed = compressor.compress(&plain)?;
    let mut bundle = COMPRESSED_MAGIC.to_vec();
    bundle.extend(COMPRESSED_VERSION.to_le_bytes());
    bundle.extend(METHOD_ZSTD.to_le_bytes());
    bundle.extend(size(COMPRESSED_HEADER_SIZE + packed.len())?.to_le_bytes());
    bundle.extend(size(plain.len())?.to_le_bytes());
    bundle.extend(&Md5::digest(&plain)[..8]);
    bundle.extend(packed);
    Ok(bundle)
}
