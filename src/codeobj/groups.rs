//! Carries section groups, such as a `comdat`, through a rewrite of an object. A group names its
//! members and its symbol by their indices, which the rewriter changes without knowing of groups.

use std::collections::HashMap;

use object::build::elf::{Builder, SectionData, SectionId, SymbolId};

/// The sections and the symbols of an object, in the order of their indices.
pub(super) struct Numbering {
    sections: Vec<SectionId>,
    symbols: Vec<SymbolId>,
}

impl Numbering {
    /// What is marked for deletion gets no index.
    pub(super) fn of(elf: &Builder<'_>) -> Self {
        Self {
            sections: elf.sections.iter().map(|section| section.id()).collect(),
            symbols: elf.symbols.iter().map(|symbol| symbol.id()).collect(),
        }
    }
}

/// Maps each old index to the new one. Both start at 1, and `new` keeps the order of `old`.
fn new_indices<Id: Eq>(old: &[Id], new: &[Id]) -> HashMap<u32, u32> {
    let mut indices = HashMap::new();
    for (old_index, id) in (1..).zip(old) {
        let kept = indices.len();
        if new.get(kept) == Some(id) {
            indices.insert(old_index, kept as u32 + 1);
        }
    }
    indices
}

/// Gives each group the indices that will hold once `elf` is written. `old` is how it was read.
pub(super) fn renumber(elf: &mut Builder<'_>, old: &Numbering) {
    let is_group = |section_type| section_type == object::elf::SHT_GROUP;
    if !elf.sections.iter().any(|section| is_group(section.sh_type)) {
        return;
    }
    elf.delete_orphan_symbols();
    let new = Numbering::of(elf);
    let sections = new_indices(&old.sections, &new.sections);
    let symbols = new_indices(&old.symbols, &new.symbols);
    for section in &mut elf.sections {
        if is_group(section.sh_type)
            && let SectionData::Data(data) = &mut section.data
        {
            section.sh_info = symbols.get(&section.sh_info).copied().unwrap_or_default();
            *data.to_mut() = with_new_members(data, &sections);
        }
    }
}

/// A group is a word of flags, and then a word for each member.
fn with_new_members(group: &[u8], sections: &HashMap<u32, u32>) -> Vec<u8> {
    let (words, _) = group.as_chunks::<4>();
    let Some((flags, members)) = words.split_first() else {
        return Vec::new();
    };
    let mut renumbered = flags.to_vec();
    for &member in members {
        if let Some(index) = sections.get(&u32::from_le_bytes(member)) {
            renumbered.extend(index.to_le_bytes());
        }
    }
    renumbered
}
