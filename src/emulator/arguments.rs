//! Lays a kernel's arguments out as its metadata says, with the hidden ones that the runtime adds.

use super::launch::Launch;
use super::memory::{LDS_APERTURE, SCRATCH_APERTURE};
use crate::codeobj::{Argument, KernelMetadata};
use crate::text::count;

/// The runtimes allow 4 KiB of arguments. This leaves room for any that allows more.
const MAX_ARGUMENT_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ArgumentError {
    #[error(
        "it takes {} ({}), and got {given}",
        count(.names.len(), "argument"),
        .names.join(", ")
    )]
    Count { names: Vec<String>, given: usize },
    #[error("{name} has {}, and its value has {given}", count(*.size as usize, "byte"))]
    Size {
        name: String,
        size: u64,
        given: usize,
    },
    #[error("{0} lies past the {MAX_ARGUMENT_BYTES} bytes that arguments may take")]
    TooFar(String),
}

/// Sets `launch.arguments`. There must be one value for each argument that is not hidden. Without
/// metadata, each value is aligned to its own size, as a compiler would place it.
pub fn fill_arguments(
    launch: &mut Launch,
    metadata: Option<&KernelMetadata>,
    values: &[Vec<u8>],
) -> Result<(), ArgumentError> {
    let Some(metadata) = metadata else {
        for bytes in values {
            launch
                .arguments
                .resize(launch.arguments.len().next_multiple_of(bytes.len()), 0);
            launch.arguments.extend(bytes);
        }
        return Ok(());
    };
    let explicit: Vec<&Argument> = metadata
        .arguments
        .iter()
        .filter(|argument| !argument.is_hidden())
        .collect();
    if explicit.len() != values.len() {
        let names = explicit.iter().map(|argument| argument.label()).collect();
        return Err(ArgumentError::Count {
            names,
            given: values.len(),
        });
    }
    let mut size = 0;
    for argument in &metadata.arguments {
        if argument.end() > MAX_ARGUMENT_BYTES {
            return Err(ArgumentError::TooFar(argument.label()));
        }
        size = argument.end().max(size);
    }
    let mut bytes = vec![0; size as usize];
    for argument in metadata
        .arguments
        .iter()
        .filter(|argument| argument.is_hidden())
    {
        let value = hidden_value(&argument.kind, launch).to_le_bytes();
        let field = &mut bytes[argument.offset as usize..argument.end() as usize];
        for (byte, own) in field.iter_mut().zip(value) {
            *byte = own;
        }
    }
    for (argument, value) in explicit.into_iter().zip(values) {
        if value.len() as u64 != argument.size {
            return Err(ArgumentError::Size {
                name: argument.label(),
                size: argument.size,
                given: value.len(),
            });
        }
        bytes[argument.offset as usize..argument.end() as usize].copy_from_slice(value);
    }
    launch.arguments = bytes;
    Ok(())
}

/// Offsets and remainders are zero, and so are the pointers to services such as `printf`.
fn hidden_value(kind: &str, launch: &Launch) -> u64 {
    let [grid, block] = [launch.grid, launch.block].map(|sides| sides.map(u64::from));
    match kind {
        "hidden_block_count_x" => grid[0],
        "hidden_block_count_y" => grid[1],
        "hidden_block_count_z" => grid[2],
        "hidden_group_size_x" => block[0],
        "hidden_group_size_y" => block[1],
        "hidden_group_size_z" => block[2],
        "hidden_grid_dims" => launch.dimensions().into(),
        "hidden_dynamic_lds_size" => launch.dynamic_lds.into(),
        "hidden_shared_base" => LDS_APERTURE >> 32,
        "hidden_private_base" => SCRATCH_APERTURE >> 32,
        _ => 0,
    }
}
