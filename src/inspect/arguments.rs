//! A kernel's arguments, drawn byte by byte.

use crate::codeobj::{Argument, KernelMetadata};
use crate::text::{Page, Tone};

const ROW_BYTES: usize = 16;
const BYTE_WIDTH: usize = 4;
const MAX_BYTES: u64 = 4096;

/// Which arguments a byte belongs to. They are given by their indices.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Nobody,
    One(usize),
    Overlap(usize, usize),
}

fn owner_of(byte: u64, arguments: &[Argument]) -> Owner {
    let mut owners = arguments
        .iter()
        .filter(|argument| (argument.offset..argument.end()).contains(&byte));
    let Some(first) = owners.next() else {
        return Owner::Nobody;
    };
    match owners.next() {
        Some(second) => Owner::Overlap(first.index, second.index),
        None => Owner::One(first.index),
    }
}

pub fn add_layout(page: &mut Page, metadata: &KernelMetadata) {
    add_grid(page, metadata);
    page.add_heading("offset  size  kind           name");
    for argument in &metadata.arguments {
        let Argument {
            offset, size, kind, ..
        } = argument;
        let label = argument.label();
        page.add(
            Tone::Plain,
            format!("{offset:>6}  {size:>4}  {kind:13}  {label}"),
        );
    }
}

fn add_grid(page: &mut Page, metadata: &KernelMetadata) {
    let arguments = &metadata.arguments;
    let last_end = arguments.iter().map(Argument::end).max().unwrap_or(0);
    let end = last_end.max(metadata.kernarg_bytes).min(MAX_BYTES);
    let owners: Vec<Owner> = (0..end).map(|byte| owner_of(byte, arguments)).collect();

    let ruler: String = (0..ROW_BYTES)
        .map(|byte| format!("{byte:<BYTE_WIDTH$}"))
        .collect();
    page.add(Tone::Faint, format!("     {ruler}"));
    for (row, owners) in owners.chunks(ROW_BYTES).enumerate() {
        let mut text = format!("{:>4} │", row * ROW_BYTES);
        for run in owners.chunk_by(|a, b| a == b) {
            text += &cell(run[0], run.len() * BYTE_WIDTH - 1, arguments);
            text.push('│');
        }
        page.add(Tone::Plain, text);
    }
    let size = metadata.kernarg_bytes;
    page.add(
        Tone::Faint,
        format!("{size} bytes; · is unused, and ! is in two arguments"),
    );
}

fn cell(owner: Owner, width: usize, arguments: &[Argument]) -> String {
    match owner {
        Owner::Nobody => "·".repeat(width),
        Owner::One(index) => format!("{:width$}", shortened(&arguments[index].label(), width)),
        Owner::Overlap(..) => "!".repeat(width),
    }
}

/// Cuts the start of a name, because names such as `strideA0` and `strideA1` differ at their ends.
fn shortened(name: &str, width: usize) -> String {
    let reversed: String = name.chars().rev().collect();
    crate::text::elide(&reversed, width).chars().rev().collect()
}
