//! What a worker must read from a kernel's directives, to give the object that the assembler would.

use crate::asm::{Scan, first_word};

/// An instruction's own alignment, in bytes.
const LEAST_ALIGNMENT: u64 = 4;

/// The assembler reads nothing after an `.end`, unless that stands in a condition or a macro.
pub(super) fn end_of_input(text: &str) -> usize {
    let scan = Scan::new(text);
    let Some(end) = scan.directives(text, ".end").last() else {
        return text.len();
    };
    for closer in [".endif", ".endm"] {
        let mut closers = scan.directives(text, closer);
        if closers.any(|found| found.name.start > end.name.start) {
            return text.len();
        }
    }
    end.name.start
}

/// The largest alignment that is asked for in `.text`. It is `u64::MAX` if one is no plain number.
pub(super) fn stated_alignment(text: &str) -> u64 {
    let scan = Scan::new(text);
    let mut switches = Vec::new();
    for name in [".text", ".section", ".rodata", ".data"] {
        switches.extend(scan.directives(text, name));
    }
    switches.sort_by_key(|switch| switch.name);
    let is_in_text = |at: usize| {
        let earlier = &switches[..switches.partition_point(|switch| switch.name.start < at)];
        let Some(latest) = earlier.last() else {
            return true;
        };
        // A section such as `.text.name` is another one.
        let section = first_word(text[latest.operands.range()].trim_start_matches('"'));
        &text[latest.name.range()] == ".text" || section == ".text"
    };

    let mut largest = LEAST_ALIGNMENT;
    for name in [".p2align", ".align", ".balign"] {
        for found in scan.directives(text, name) {
            if is_in_text(found.name.start) {
                let bytes = alignment_in_bytes(name, &text[found.operands.range()]);
                largest = largest.max(bytes.unwrap_or(u64::MAX));
            }
        }
    }
    largest
}

fn alignment_in_bytes(directive: &str, operands: &str) -> Option<u64> {
    let number: u32 = operands.split(',').next()?.trim().parse().ok()?;
    if directive == ".p2align" {
        1_u64.checked_shl(number)
    } else {
        Some(number.into())
    }
}
