//! Follows the VGPR banks of gfx1250 through a section, so that each instruction names the
//! registers that it really uses.

use foldhash::HashMap;

use super::Program;
use crate::isa::{Banks, Control};

impl Program {
    /// Gives each encoding one instruction for each choice of banks that it runs with.
    pub(super) fn apply_banks(&mut self) {
        let mut kinds: HashMap<(usize, Banks), u32> = HashMap::default();
        for (index, banks) in self.banks_before_each().into_iter().enumerate() {
            if banks == Banks::default() {
                continue;
            }
            let key = (self.kind(index), banks);
            if let Some(&kind) = kinds.get(&key) {
                self.sequence[index] = kind;
                continue;
            }
            let Some(moved) = self[index].in_banks(banks, self.wave_size) else {
                self.first_unknown_bank.get_or_insert(index);
                continue;
            };
            let kind = self.distinct.len() as u32;
            self.distinct.push(moved);
            kinds.insert(key, kind);
            self.sequence[index] = kind;
        }
    }

    fn banks_before_each(&self) -> Vec<Banks> {
        let mut before = vec![None; self.len()];
        // Code that no branch leads to is a kernel, or is reached through a register. Compilers
        // choose the default banks before such a jump.
        let mut at_start = Banks::default();
        for start in 0..self.len() {
            if before[start].is_none() && self.spread_banks(start, at_start, &mut before) {
                at_start = Banks::UNKNOWN;
            }
        }
        before.into_iter().flatten().collect()
    }

    /// Returns whether a jump through a register is made with other banks than the default.
    fn spread_banks(&self, start: usize, banks: Banks, before: &mut [Option<Banks>]) -> bool {
        let mut jumps_with_banks = false;
        let mut ahead = vec![(start, banks)];
        while let Some((index, arriving)) = ahead.pop() {
            let Some(known) = before.get_mut(index) else {
                continue;
            };
            let either = known.map_or(arriving, |known| known.or(arriving));
            if known.replace(either) == Some(either) {
                continue;
            }
            let after = either.after(&self[index]);
            let control = self[index].control;
            if matches!(control, Control::JumpTo(_) | Control::CallTo(_)) {
                jumps_with_banks |= after != Banks::default();
            }
            if let Some(target) = self.direct_target(index) {
                ahead.push((target, after));
            }
            let falls_through = match control {
                Control::Branch { is_conditional, .. } => is_conditional,
                Control::JumpTo(_) | Control::End => false,
                _ => true,
            };
            if falls_through {
                ahead.push((index + 1, after));
            }
        }
        jumps_with_banks
    }
}
