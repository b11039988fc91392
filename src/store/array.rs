//! NumPy's `.npy` files, whose elements are taken as plain bytes.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::files::{describe, read_up_to, replace_with};
use crate::emulator::{Layout, Number};

/// Offsets overflow at 2 and at 4 GiB, and a buffer must be able to reach well past both.
const MAX_SIZE: u64 = 16 << 30;

pub struct Array {
    /// It is written back as it was read, which keeps the type and the shape.
    header: Vec<u8>,
    pub bytes: Vec<u8>,
    /// There is none for elements that are no plain numbers.
    pub layout: Option<Layout>,
}

fn layout_of(header: &NpyHeader) -> Option<Layout> {
    let DType::Plain(plain) = header.dtype() else {
        return None;
    };
    let number = match (plain.type_char(), plain.size_field()) {
        (TypeChar::Float, 2) => Number::HALF,
        (TypeChar::Float, 4) => Number::Single,
        (TypeChar::Float, 8) => Number::Double,
        (TypeChar::Int, size @ 1..=8) => Number::Signed(8 * size as u32),
        (TypeChar::Uint | TypeChar::Bool | TypeChar::RawData, size @ 1..=8) => {
            Number::Unsigned(8 * size as u32)
        }
        _ => return None,
    };
    Some(Layout::of_array(
        number,
        header.shape(),
        header.order() == Order::C,
    ))
}

impl Array {
    pub fn read(path: &Path) -> Result<Self> {
        let file = read_up_to(path, MAX_SIZE).map_err(|error| anyhow::anyhow!(describe(&error)))?;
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
        let layout = layout_of(&header);
        let header_size = file.len() - data.len();
        let header = file.drain(..header_size).collect();
        Ok(Self {
            header,
            bytes: file,
            layout,
        })
    }

    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        replace_with(path, |file| {
            file.write_all(&self.header)?;
            file.write_all(&self.bytes)
        })
    }
}
