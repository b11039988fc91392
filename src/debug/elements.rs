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
        let byte = |name| Element {
            name,
            address,
            size: 1,
            format: None,
        };
        let Some((buffer, offset)) = self.memory().nearest(address) else {
            return byte(format!("{address:#x}, which is in no buffer"));
        };
        let name = &buffer.name;
        let Ok(offset) = u64::try_from(offset) else {
            return byte(format!("{} bytes before {name}", -offset));
        };
        if offset >= buffer.size() {
            return byte(format!(
                "{} bytes past the end of {name}",
                offset - buffer.size()
            ));
        }
        let size = buffer.layout.map_or(WORD, |layout| layout.element_size());
        let start = offset - offset % size;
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
            address: address - offset % size,
            size,
            format: buffer.layout.map(|layout| Format::Number(layout.number)),
        }
    }
}
