//! The nops that give more wait states than any known hazard needs.

use super::HazardSearch;
use crate::isa::{Class, Feature, Instruction, hazards};
use crate::program::{Flow, Program};

#[derive(Clone, Copy)]
pub struct LongNop {
    pub index: usize,
    pub given: u8,
    pub needed: u8,
}

impl LongNop {
    /// Looks among the nops that `may_change`. All that are found can be shortened together.
    pub fn all(flow: &Flow<'_>, may_change: impl Fn(usize) -> bool) -> Vec<Self> {
        let program = flow.program;
        let mut found = Vec::new();
        // All the hazards are known only for the targets that have these.
        if !program.family.has(Feature::UnifiedRegisters) {
            return found;
        }
        let mut search = HazardSearch::new(flow);
        for index in flow.reached() {
            let nop = &program[index];
            if nop.class != Class::Nop || parts_accesses(program, index) || !may_change(index) {
                continue;
            }
            let given = hazards::wait_states(nop);
            let needed = search.shorten(index);
            if needed < given {
                found.push(Self {
                    index,
                    given,
                    needed,
                });
            }
        }
        found
    }
}

/// With XNACK, LLVM puts a nop between memory accesses that overwrite each other's addresses.
fn parts_accesses(program: &Program, nop: usize) -> bool {
    let is_access = |index: usize| program.get(index).is_some_and(Instruction::is_counted);
    nop > 0 && is_access(nop - 1) && is_access(nop + 1)
}
