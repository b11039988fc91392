//! What the host must know to launch the kernel: its arguments, and what it may vary.

use super::Section::{Support, Top};
use super::{Clues, Draft};
use crate::isa::{Class, Operation};
use crate::tensile::SIZE_MULTIPLES;

/// The generator's names abbreviate these keys.
const ABBREVIATIONS: [(&str, &str); 8] = [
    ("GlobalSplitU", "GSU"),
    ("WorkGroupMapping", "WGM"),
    ("WorkGroupMappingXCC", "WGMXCC"),
    ("StaggerU", "SU"),
    ("StaggerUMapping", "SUM"),
    ("StaggerUStride", "SUS"),
    ("StreamK", "SK"),
    ("AssertSummationElementMultiple", "ASEM"),
];

/// A value that the host may vary at run time.
struct Choice {
    support_key: &'static str,
    /// Generated code keeps it in this register.
    symbol: &'static str,
    key: &'static str,
    /// With this value it has no effect.
    neutral: i64,
}

const CHOICES: [Choice; 3] = [
    Choice {
        support_key: "SupportUserGSU",
        symbol: "sgprGSU",
        key: "GlobalSplitU",
        neutral: 1,
    },
    Choice {
        support_key: "SupportCustomWGM",
        symbol: "sgprWGM",
        key: "WorkGroupMapping",
        neutral: 1,
    },
    Choice {
        support_key: "SupportCustomStaggerU",
        symbol: "sgprStaggerU",
        key: "StaggerU",
        neutral: 0,
    },
];

pub fn offer(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    offer_header(draft, clues);
    for (key, abbreviation) in ABBREVIATIONS {
        if let [value] = clues.numbers_after(abbreviation)[..] {
            draft.offer(Top, key, value);
        }
    }
    // Both keys have one abbreviation, so a single one could be either.
    if let [along_m, along_n] = clues.numbers_after("AFEM")[..] {
        draft.offer(Top, SIZE_MULTIPLES[0], along_m);
        draft.offer(Top, SIZE_MULTIPLES[1], along_n);
    }
    for key in ["GlobalReadVectorWidthA", "GlobalReadVectorWidthB"] {
        if let Some(widths) = clues.comment(key) {
            draft.offer(Top, key, widths[0]);
        }
    }
    offer_reduction(draft, clues);
    for choice in &CHOICES {
        if clues.defines(choice.symbol) {
            continue;
        }
        if clues.has_named_arguments() {
            draft.offer(Support, choice.support_key, false);
        } else {
            draft.assume(
                Support,
                choice.support_key,
                false,
                "nothing shows that it reads this",
            );
        }
        draft.offer(Top, choice.key, choice.neutral);
    }
    draft.offer(Top, "GlobalSplitU", 1);
    // The generator would otherwise judge the kernel by parameters that it was not made with.
    draft.offer(Top, "NoReject", true);
}

fn offer_header(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    const KEY: &str = "KernArgsVersion";
    const SAME_LAYOUT: &str = "version 1 has the same layout, and packs other bits into it";
    if clues.has_named_arguments() {
        draft.offer(Support, "UseUniversalArgs", clues.takes("Gemm info"));
        if clues.takes("numWG") {
            draft.assume(Support, KEY, 2, SAME_LAYOUT);
        }
        return draft.offer(Support, KEY, 0);
    }
    // Before the first pointer stand the header and four sizes.
    match clues.pointer_offsets().first() {
        Some(32) => draft.assume(Support, KEY, 2, SAME_LAYOUT),
        Some(24) => draft.offer(Support, KEY, 0),
        Some(16) => {
            draft.offer(Support, KEY, 0);
            draft.offer(Support, "UseUniversalArgs", false);
        }
        _ => draft.assume(Support, KEY, 0, "its arguments fit no version"),
    }
}

fn offer_reduction(draft: &mut Draft<'_>, clues: &Clues<'_, '_>) {
    const ALGORITHM: &str = "GlobalSplitUAlgorithm";
    if clues.takes("ItersPerTile") {
        if clues.takes("skGrid") {
            draft.assume(Top, "StreamK", 2, "the later kinds take the same arguments");
        }
        draft.offer(Top, "StreamK", 1);
        draft.offer(
            Top,
            "StreamKAtomic",
            i64::from(!clues.takes("AddressFlags")),
        );
        return draft.offer(Top, "GlobalSplitU", 0);
    }
    if clues.takes("dstD") {
        // Only code that reads the split at run time is sure to work without one.
        if !clues.defines("sgprGSU") {
            let doubt = "it takes a synchronizer, so K is always split";
            draft.assume(Top, "GlobalSplitU", 2, doubt);
        }
        return draft.offer(Top, ALGORITHM, "MultipleBufferSingleKernel");
    }
    let adds_atomically = clues.opcodes().any(|opcode| {
        matches!(opcode.operation, Operation::Atomic(_)) && opcode.class == Class::VectorMemory
    });
    // The largest result is found with atomics too.
    if clues.has_word("GSUASB") || (adds_atomically && !clues.takes("AddrAmaxOut")) {
        draft.offer(Top, ALGORITHM, "SingleBuffer");
    }
}
