//! Turns the line table of a thin copy into that of the whole kernel.

use super::Program;
use crate::asm::{LeftOut, Site};
use crate::codeobj::LineRow;

/// Returns `None` unless the lines and the instructions of `program` line up, to the last byte.
/// `thin_size` is the size of the copy's code.
pub(super) fn whole_table(
    sites: &[Site],
    thin_table: Vec<LineRow>,
    thin_size: u64,
    program: &Program,
) -> Option<Vec<LineRow>> {
    let mut table = Vec::with_capacity(sites.len());
    let mut offset = 0;
    let mut thin_offset = 0;
    for row in thin_table {
        if row.section != program.section.name {
            table.push(row);
            continue;
        }
        // What was assembled since the last row has the same size in both.
        offset += row.offset.checked_sub(thin_offset)?;
        thin_offset = row.offset;
        let from_here = sites.get((row.line as usize).checked_sub(1)?..)?;
        match from_here.first()?.left_out {
            None => {
                table.push(LineRow { offset, ..row });
                continue;
            }
            Some(LeftOut::Alignment { bytes }) => offset = offset.next_multiple_of(bytes),
            Some(LeftOut::Instruction { .. }) => {
                offset = add_run(&mut table, LineRow { offset, ..row }, from_here, program)?;
            }
        }
        thin_offset += LeftOut::STAND_IN_BYTES;
    }
    offset += thin_size.checked_sub(thin_offset)?;
    (offset == program.section.bytes.len() as u64).then_some(table)
}

/// Adds a row for each instruction of the run that `sites` starts with, and returns its end.
fn add_run(
    table: &mut Vec<LineRow>,
    first: LineRow,
    sites: &[Site],
    program: &Program,
) -> Option<u64> {
    let mut index = program.index_at(first.offset)?;
    for (line, site) in (first.line..).zip(sites) {
        let Some(LeftOut::Instruction {
            mnemonic,
            follows_another,
        }) = site.left_out
        else {
            break;
        };
        if line > first.line && !follows_another {
            break;
        }
        if !is_same_operation(site.source.slice(mnemonic), &program.get(index)?.mnemonic) {
            return None;
        }
        table.push(LineRow {
            section: first.section.clone(),
            offset: program.offset(index),
            line,
            ..first
        });
        index += 1;
    }
    Some(program.offset(index))
}

/// Only the start counts, as `v_mfma`, since the assembler takes several spellings of the rest.
fn is_same_operation(written: &str, decoded: &str) -> bool {
    written.split('_').take(2).eq(decoded.split('_').take(2))
}
