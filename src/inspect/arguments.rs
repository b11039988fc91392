//! A kernel's arguments, drawn byte by byte.

use crate::codeobj::KernelMetadata;
use crate::text::{Page, Tone};

const ROW_BYTES: u64 = 16;
const BYTE_WIDTH: usize = 4;
const MAX_BYTES: u64 = 4096;

pub fn add_layout(page: &mut Page, metadata: &KernelMetadata) {
    let end = metadata
        .arguments
        .iter()
        .map(|argument| argument.end())
        .fold(metadata.kernarg_bytes, u64::max)
        .min(MAX_BYTES);
    let holders: Vec<Vec<usize>> = (0..end)
        .map(|byte| {
            metadata
                .arguments
                .iter()
                .filter(|one| (one.offset..one.end()).contains(&byte))
                .take(2)
                .map(|one| one.index)
                .collect()
        })
        .collect();
    page.add(
        Tone::Faint,
        format!(
            "     {}",
            (0..ROW_BYTES)
                .map(|byte| format!("{byte:<BYTE_WIDTH$}"))
                .collect::<String>()
        ),
    );
    for (row, bytes) in holders.chunks(ROW_BYTES as usize).enumerate() {
        let cell = |run: &[Vec<usize>]| {
            let width = run.len() * BYTE_WIDTH - 1;
            match run[0].as_slice() {
                [] => format!("│{:·<width$}", ""),
                [only] => format!(
                    "│{:width$}",
                    shortened(&metadata.arguments[*only].label(), width)
                ),
                _ => format!("│{:!<width$}", ""),
            }
        };
        let cells: String = bytes.chunk_by(|a, b| a == b).map(cell).collect();
        page.add(
            Tone::Plain,
            format!("{:>4} {cells}│", row as u64 * ROW_BYTES),
        );
    }
    page.add(
        Tone::Faint,
        format!(
            "{} bytes; · is unused, and ! is in two arguments",
            metadata.kernarg_bytes
        ),
    );
    page.add_heading("offset  size  kind           name");
    for argument in &metadata.arguments {
        page.add(
            Tone::Plain,
            format!(
                "{:>6}  {:>4}  {:13}  {}",
                argument.offset,
                argument.size,
                argument.kind,
                argument.label()
            ),
        );
    }
}

/// Names differ at their ends: `strideA0`, `strideA1`.
fn shortened(name: &str, width: usize) -> String {
    let reversed: String = name.chars().rev().collect();
    crate::text::elide(&reversed, width).chars().rev().collect()
}
