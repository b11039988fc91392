//! Names what lies at an address of memory.

use super::format::Format;
use super::timeline::Timeline;
use crate::codeobj::KernelMetadata;
use crate::emulator::{Buffer, Position};

/// A buffer without a type is taken as words.
const WORD: u64 = 4;

/// An element of a buffer, or a word of one that has no elements.
pub struct Element {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub format: Option<Format>,
}

fn element_name(buffer: &Buffer, position: Position) -> String {
    let Position { row, column, batch } = position;
    let is_vector = buffer.layout.is_some_and(|layout| layout.is_vector);
    let indices = if is_vector {
        format!("[{row}]")
    } else {
        format!("[{row}, {column}]")
    };
    let mut name = match buffer.name.split_once(" of ") {
        Some((own, whole)) => format!("{own}{indices} of {whole}"),
        None => format!("{}{indices}", buffer.name),
    };
    if buffer.layout.is_some_and(|layout| layout.batches > 1) {
        name += &format!(" of batch {batch}");
    }
    name
}

impl Timeline<'_> {
    /// Names what lies at an address of memory.
    pub fn element_at(&self, address: u64, metadata: Option<&KernelMetadata>) -> Element {
        let Some((buffer, offset)) = self.memory().nearest(address) else {
            return Element {
                name: format!("{address:#x}, which is in no buffer"),
                address,
                size: 1,
                format: None,
            };
        };
        let name = &buffer.name;
        let size = buffer.layout.map_or(WORD, |layout| layout.element_size());
        let within = offset.rem_euclid(size as i64) as u64;
        let outside = |name| Element {
            name,
            address: address - within,
            size,
            format: None,
        };
        let Ok(offset) = u64::try_from(offset) else {
            return outside(format!("{} bytes before {name}", within as i64 - offset));
        };
        let start = offset - within;
        if offset >= buffer.size() {
            let distance = start.saturating_sub(buffer.size());
            return outside(format!("{distance} bytes past the end of {name}"));
        }
        let is_argument = address - offset == self.argument_address();
        let arguments = metadata.map_or(&[][..], |metadata| &metadata.arguments);
        let argument = arguments
            .iter()
            .find(|one| is_argument && (one.offset..one.end()).contains(&offset));
        let name = match (
            buffer.layout.map(|layout| layout.position_of(offset)),
            argument,
        ) {
            (Some(Some(position)), _) => element_name(buffer, position),
            (Some(None), _) => format!("the padding of {name}"),
            (None, Some(argument)) => format!("the argument {}, at byte {start}", argument.label()),
            (None, None) => format!("byte {start} of {name}"),
        };
        Element {
            name,
            address: address - within,
            size,
            format: buffer.layout.map(|layout| Format::Number(layout.number)),
        }
    }
}
