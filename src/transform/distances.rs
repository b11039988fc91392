//! Tells the distances that follow a label from those that are numbers, however either is spelled.
//!
//! A copy of the kernel is assembled with a word added on each side of every target. A distance
//! that does not change with that is a number.

use std::collections::BTreeSet;

use super::lines::Lines;
use crate::codeobj::{CodeObject, LineRow, SectionOffset, line_rows};
use crate::isa::Control;
use crate::kernel::Kernel;
use crate::program::{Address, Decoded, Program};

/// The size of the word that `Marked::padded_after` adds.
const ADDED_BYTES: i64 = 4;

/// A field of an instruction that says how far it is to another place of the section.
struct Distance {
    section: usize,
    /// The offset of the instruction that holds it.
    holder: u64,
    target: u64,
    /// The target is in plain `.long` words, among which nothing is added.
    leads_into_words: bool,
    /// The offset of its `s_getpc_b64`. A branch has none.
    origin: Option<u64>,
}

/// The distances of a kernel that may follow a label. Those in plain `.long` words cannot.
pub struct Distances(Vec<Distance>);

/// An object that was assembled from a marked copy, with its line table.
pub struct Layout {
    object: CodeObject,
    rows: Vec<Row>,
}

struct Row {
    place: SectionOffset,
    /// Its index in `Marked::sites`.
    site: usize,
}

impl Layout {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let object = CodeObject::parse(bytes).ok()?;
        let mut rows = Vec::new();
        for LineRow {
            section: name,
            offset,
            line,
            ..
        } in line_rows(bytes).ok()?
        {
            if let Some((&section, _)) =
                object.code.iter().find(|(_, section)| section.name == name)
            {
                let site = usize::try_from(line).ok()?.checked_sub(1)?;
                rows.push(Row {
                    place: SectionOffset { section, offset },
                    site,
                });
            }
        }
        rows.sort_by_key(|row| (row.place.section, row.place.offset));
        Some(Self { object, rows })
    }

    /// The index of the row that made a byte.
    fn row_of(&self, section: usize, offset: u64) -> Option<usize> {
        let after = self
            .rows
            .partition_point(|row| (row.place.section, row.place.offset) <= (section, offset));
        after
            .checked_sub(1)
            .filter(|&index| self.rows[index].place.section == section)
    }

    fn bytes<const N: usize>(&self, section: usize, offset: u64) -> Option<[u8; N]> {
        let rest = self
            .object
            .code
            .get(&section)?
            .bytes
            .get(usize::try_from(offset).ok()?..)?;
        rest.first_chunk().copied()
    }

    /// What a distance holds, in bytes, when its instruction is at `holder`.
    fn value(&self, distance: &Distance, holder: u64) -> Option<i64> {
        Some(match distance.origin {
            None => 4 * i64::from(i16::from_le_bytes(self.bytes(distance.section, holder)?)),
            Some(_) => i32::from_le_bytes(self.bytes(distance.section, holder + 4)?).into(),
        })
    }
}

impl Distances {
    pub fn of(kernel: &Kernel, decoded: &Decoded) -> Self {
        let lines = Lines::new(kernel, decoded);
        let mut all = Vec::new();
        for (&section, program) in &decoded.programs {
            let mut add = |holder: usize, target: i64, origin: Option<u64>| {
                let holder = program.offset(holder);
                if let Ok(target) = u64::try_from(target)
                    && !lines.is_raw(program, holder)
                {
                    let leads_into_words =
                        target < program.offset(program.len()) && lines.is_raw(program, target);
                    all.push(Distance {
                        section,
                        holder,
                        target,
                        leads_into_words,
                        origin,
                    });
                }
            };
            for index in 0..program.len() {
                if let Some(target) = branch_target(program, index) {
                    add(index, target, None);
                }
            }
            for address in Address::all(program).into_iter().flatten() {
                add(
                    address.holder,
                    address.target,
                    Some(program.offset(address.origin)),
                );
            }
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The sites after which the copy gets a word: those that make a target, and the byte before
    /// it.
    pub fn sites_to_pad(&self, plain: &Layout) -> BTreeSet<usize> {
        let mut sites = BTreeSet::new();
        for distance in &self.0 {
            for offset in [distance.target.saturating_sub(1), distance.target] {
                if let Some(row) = plain.row_of(distance.section, offset) {
                    sites.insert(plain.rows[row].site);
                }
            }
        }
        sites
    }

    /// The instructions whose distance has followed its target.
    /// Returns `None` if the copy is made of other statements.
    pub fn that_follow(&self, plain: &Layout, spread: &Layout) -> Option<BTreeSet<SectionOffset>> {
        let statement = |row: &Row| (row.place.section, row.site);
        if !plain
            .rows
            .iter()
            .map(statement)
            .eq(spread.rows.iter().map(statement))
        {
            return None;
        }
        let following = self
            .0
            .iter()
            .filter(|distance| distance.follows(plain, spread).unwrap_or(false));
        Some(
            following
                .map(|distance| SectionOffset {
                    section: distance.section,
                    offset: distance.holder,
                })
                .collect(),
        )
    }
}

impl Distance {
    fn follows(&self, plain: &Layout, spread: &Layout) -> Option<bool> {
        let shift_of_row =
            |row: usize| spread.rows[row].place.offset as i64 - plain.rows[row].place.offset as i64;
        let shift = |offset: u64| plain.row_of(self.section, offset).map(shift_of_row);
        let holder_shift = shift(self.holder)?;
        let moved_holder = self.holder.checked_add_signed(holder_shift)?;
        let change = spread.value(self, moved_holder)? - plain.value(self, self.holder)?;
        if change == 0 {
            return Some(false);
        }

        let mut target_shifts = Vec::new();
        let starts_row = plain.rows[plain.row_of(self.section, self.target)?]
            .place
            .offset
            == self.target;
        if starts_row {
            target_shifts.push(shift(self.target)?);
        }
        // A label before an alignment, or at the end of the section, comes straight after the added
        // word.
        if let Some(before) = self.target.checked_sub(1)
            && !self.leads_into_words
        {
            target_shifts.push(shift(before)? + ADDED_BYTES);
        }

        let Some(origin) = self.origin else {
            return Some(target_shifts.contains(&(holder_shift + change)));
        };
        // An address counts from its s_getpc_b64 or from its holder, and may be added or
        // subtracted.
        let starts = [shift(origin)?, holder_shift];
        Some(target_shifts.iter().any(|target| {
            starts
                .iter()
                .any(|start| (target - start).abs() == change.abs())
        }))
    }
}

/// The offset that a branch or a call leads to, which may lie outside the section.
pub(super) fn branch_target(program: &Program, index: usize) -> Option<i64> {
    match program[index].control {
        Control::Branch { distance, .. } | Control::Call { distance } => {
            Some(program.offset(index + 1) as i64 + distance)
        }
        _ => None,
    }
}
