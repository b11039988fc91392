//! What an object holds besides its kernels: the functions that they call, and tables.

use std::collections::BTreeMap;

use object::{Object, ObjectSection};

use super::elf::Elf;
use super::{CodeObject, Descriptor, SectionOffset};

/// Zeros, `s_nop 0` and `s_code_end`.
const PADDING: [u32; 3] = [0, 0xBF80_0000, 0xBF9F_0000];

pub(super) fn hash(elf: &Elf<'_>, object: &CodeObject) -> Option<blake3::Hash> {
    let descriptors = object
        .entries
        .iter()
        .map(|entry| (entry.descriptor_place, Descriptor::SIZE));
    let code = object
        .entries
        .iter()
        .filter_map(|entry| Some((entry.start?, entry.size as usize)));
    let (taken, mut hasher): (BTreeMap<SectionOffset, usize>, _) =
        (descriptors.chain(code).collect(), blake3::Hasher::new());
    let is_content = |name: &str| {
        [".text", ".rodata", ".data"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    for section in elf
        .sections()
        .filter(|section| section.name().is_ok_and(is_content))
    {
        let (bytes, at) = (section.data().unwrap_or_default(), |offset: u64| {
            SectionOffset {
                section: section.index().0,
                offset,
            }
        });
        let parts = taken
            .range(at(0)..=at(u64::MAX))
            .map(|(place, &size)| (place.offset as usize, size));
        let mut from = 0;
        for (start, size) in parts.chain([(bytes.len(), 0)]) {
            hasher.update(without_padding(bytes.get(from..start).unwrap_or_default()));
            from = start.saturating_add(size);
        }
    }
    (hasher.count() > 0).then(|| hasher.finalize())
}

fn without_padding(mut bytes: &[u8]) -> &[u8] {
    let words = PADDING.map(u32::to_le_bytes);
    while let Some(less) = words
        .iter()
        .find_map(|word| bytes.strip_prefix(word).or(bytes.strip_suffix(word)))
    {
        bytes = less;
    }
    bytes
}
