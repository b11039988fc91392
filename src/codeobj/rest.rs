//! What an object holds besides its kernels: the functions that they call, and tables.

use std::collections::BTreeMap;

use object::{Object, ObjectSection};

use super::elf::Elf;
use super::{CodeObject, Descriptor, SectionOffset};

/// Padding is made of zeros, `s_nop 0` and `s_code_end`.
const PADDING: [u32; 3] = [0, 0xBF80_0000, 0xBF9F_0000];

const CONTENT_SECTIONS: [&str; 3] = [".text", ".rodata", ".data"];

/// Hashes the bytes between the kernels and their descriptors. Returns `None` if there are none.
pub(super) fn hash(elf: &Elf<'_>, object: &CodeObject) -> Option<blake3::Hash> {
    let kernel_parts = kernel_parts(object);
    let mut hasher = blake3::Hasher::new();
    for section in elf.sections() {
        if !section.name().is_ok_and(is_content) {
            continue;
        }
        let bytes = section.data().unwrap_or_default();
        let first = SectionOffset {
            section: section.index().0,
            offset: 0,
        };
        let last = SectionOffset {
            offset: u64::MAX,
            ..first
        };
        let mut gap_start = 0;
        for (part, &size) in kernel_parts.range(first..=last) {
            let gap_end = part.offset as usize;
            let gap = bytes.get(gap_start..gap_end).unwrap_or_default();
            hasher.update(without_padding(gap));
            gap_start = gap_end.saturating_add(size);
        }
        let tail = bytes.get(gap_start..).unwrap_or_default();
        hasher.update(without_padding(tail));
    }
    (hasher.count() > 0).then(|| hasher.finalize())
}

fn is_content(section: &str) -> bool {
    CONTENT_SECTIONS
        .iter()
        .any(|prefix| section.starts_with(prefix))
}

/// The size of each descriptor and of each kernel's code, by where it starts.
fn kernel_parts(object: &CodeObject) -> BTreeMap<SectionOffset, usize> {
    let mut parts = BTreeMap::new();
    for entry in &object.entries {
        parts
            .entry(entry.descriptor_place)
            .or_insert(Descriptor::SIZE);
        if let Some(start) = entry.start {
            parts.insert(start, entry.size as usize);
        }
    }
    parts
}

fn without_padding(mut bytes: &[u8]) -> &[u8] {
    while let Some(shorter) = strip_padding_word(bytes) {
        bytes = shorter;
    }
    bytes
}

fn strip_padding_word(bytes: &[u8]) -> Option<&[u8]> {
    let words = PADDING.map(u32::to_le_bytes);
    words
        .iter()
        .find_map(|word| bytes.strip_prefix(word).or(bytes.strip_suffix(word)))
}
