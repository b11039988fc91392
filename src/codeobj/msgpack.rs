//! Reads msgpack within a budget. A byte of it can take forty in memory.

use anyhow::{Context, Result, ensure};
use rmpv::Value;

use crate::text::{Budget, byte_size};

/// Real notes nest 5 deep, and real master libraries about 20.
pub(super) const MAX_DEPTH: usize = 128;
/// Tensile's largest master library has 45 MiB.
const MAX_BYTES: usize = 96 << 20;

pub(super) fn check_size(bytes: &[u8]) -> Result<()> {
    ensure!(
        bytes.len() <= MAX_BYTES,
        "it passes the limit of {}",
        byte_size(MAX_BYTES as u64)
    );
    Ok(())
}

pub fn read_msgpack(mut bytes: &[u8], budget: &mut Budget) -> Result<Value> {
    check_size(bytes)?;
    read_value(&mut bytes, 0, budget)
}

fn read_value(bytes: &mut &[u8], depth: usize, budget: &mut Budget) -> Result<Value> {
    ensure!(
        depth <= MAX_DEPTH,
        "it nests deeper than the limit of {MAX_DEPTH} levels"
    );
    match bytes.first() {
        Some(0x90..=0x9f | 0xdc | 0xdd) => {
            let length = read_length(bytes)?;
            budget.take_block::<Value>(length)?;
            let mut items = Vec::with_capacity(length);
            for _ in 0..length {
                items.push(read_value(bytes, depth + 1, budget)?);
            }
            Ok(Value::Array(items))
        }
        Some(0x80..=0x8f | 0xde | 0xdf) => {
            let length = read_length(bytes)?;
            budget.take_block::<(Value, Value)>(length)?;
            let mut entries = Vec::with_capacity(length);
            for _ in 0..length {
                let key = read_value(bytes, depth + 1, budget)?;
                let value = read_value(bytes, depth + 1, budget)?;
                entries.push((key, value));
            }
            Ok(Value::Map(entries))
        }
        _ => {
            let scalar = rmpv::decode::read_value(bytes)?;
            budget.take_block::<u8>(payload_length(&scalar))?;
            Ok(scalar)
        }
    }
}

/// Reads the header of an array or a map.
pub(super) fn read_length(bytes: &mut &[u8]) -> Result<usize> {
    const CUT_OFF: &str = "it ends inside a list or a map";
    let marker = *bytes.split_off_first().context(CUT_OFF)?;
    // A short collection has its length in the marker, and a long one in the bytes after it.
    let width = match marker {
        0xdc | 0xde => 2,
        0xdd | 0xdf => 4,
        _ => 0,
    };
    let mut length = if width == 0 {
        usize::from(marker & 0x0f)
    } else {
        0
    };
    for &byte in bytes.split_off(..width).context(CUT_OFF)? {
        length = length << 8 | usize::from(byte);
    }
    // Each member has at least one byte.
    ensure!(length <= bytes.len(), CUT_OFF);
    Ok(length)
}

fn payload_length(scalar: &Value) -> usize {
    match scalar {
        Value::String(text) => text.as_bytes().len(),
        Value::Binary(bytes) | Value::Ext(_, bytes) => bytes.len(),
        _ => 0,
    }
}

/// The bytes that a copy of `value` takes, without the allocator's share.
pub fn size_in_memory(value: &Value) -> usize {
    let inner = match value {
        Value::Array(items) => items.iter().map(size_in_memory).sum(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| size_in_memory(key) + size_in_memory(value))
            .sum(),
        scalar => payload_length(scalar),
    };
    size_of::<Value>() + inner
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_of_header_reads_back_what_rmpv_wrote() {
        for length in [0, 1, 15, 16, 65_535, 65_536] {
            let list: Value = (0..length).map(Value::from).collect();
            let map = Value::Map((0..length).map(|key| (key.into(), "text".into())).collect());
            let written = Value::Array(vec![list, map, Value::F32(1.5), Value::Binary(vec![1, 2])]);
            let mut bytes = Vec::new();
            rmpv::encode::write_value(&mut bytes, &written).unwrap();
            assert_eq!(
                read_msgpack(&bytes, &mut Budget::new(usize::MAX)).unwrap(),
                written
            );
            assert!(
                read_msgpack(&bytes, &mut Budget::new(3 * length * size_of::<Value>())).is_err()
            );
        }
    }
}
