//! NumPy's `.npy` files, whose elements are taken as plain bytes.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use npyz::{DType, Endianness, NpyHeader};

use super::files::{describe, read, write_atomically};

pub struct Array {
    /// It is written back as it was read, which keeps the type and the shape.
    header: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn read(path: &Path) -> Result<Self> {
        let file = read(path).map_err(|error| anyhow::anyhow!(describe(&error)))?;
        Self::parse(file)
    }

    fn parse(mut file: Vec<u8>) -> Result<Self> {
        let mut data = file.as_slice();
        let header = NpyHeader::from_reader(&mut data).context("it is no .npy file")?;
        let element_size = header
            .dtype()
            .num_bytes()
            .context("it holds Python objects, and not numbers")?;
        let is_big_endian =
            matches!(header.dtype(), DType::Plain(plain) if plain.endianness() == Endianness::Big);
        ensure!(
            !is_big_endian,
            "it is big-endian, and a GPU is not; save it with a type such as '<f4'"
        );
        let size = header
            .shape()
            .iter()
            .try_fold(element_size as u64, |size, &length| {
                size.checked_mul(length)
            });
        ensure!(
            size == Some(data.len() as u64),
            "it has {} bytes of data, which does not fit its shape {:?}",
            data.len(),
            header.shape()
        );
        let bytes = file.split_off(file.len() - data.len());
        file.shrink_to_fit();
        Ok(Self {
            header: file,
            bytes,
        })
    }

    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        write_atomically(path, &[&self.header[..], &self.bytes].concat())
    }
}
