use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Element, Instruction, Operation, RegisterSet, Registers, Role, Trait};
use crate::program::{Flow, FlowState, Routine, Solution};

pub static RULE: Rule = Rule {
    name: "lost-carry",
    severity: Severity::Warning,
    summary: "The low half of a 64-bit address is advanced, and the high half is not.",
    explanation: "The address is then 4 GiB off whenever the buffer crosses a multiple of 4 GiB. \
        That depends on where it was allocated, so the kernel fails rarely and at random. Pointers \
        in SGPRs and VGPRs and the bases of buffer descriptors are followed, if their high half \
        comes from the kernel's arguments or another scalar load. Follow the add with \
        `s_addc_u32` or `v_addc_co_u32`.",
};

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if !code.program.is_modelled() {
        return;
    }
    let program = code.program;
    let addresses = code
        .kinds
        .iter()
        .filter_map(|&index| low_half_of_address(&program[index]));
    let initial = Pointers {
        low_halves: addresses.collect(),
        loaded: code.inputs().scalars(),
        advances: Vec::new(),
    };
    Solution::of(&code.flow, &initial).visit(|pointers, index| {
        let Some(low) = low_half_of_address(&program[index]) else {
            return;
        };
        // The arguments take a few hundred bytes, and many kernels step through them like this.
        if code.flow.argument_loads.contains_key(&index) {
            return;
        }
        let high = low.nth(1);
        for advance in &pointers.advances {
            if advance.low == low && pointers.loaded.overlaps(high) {
                let message = format!(
                    "this advances {low} without a carry into {high}, and the {} at {} takes both \
                     as one address",
                    program[index].mnemonic,
                    code.place(index)
                );
                let cause = Cause::Alike(program[advance.index].mnemonic.clone());
                reports
                    .add_with(cause, code.finding(&RULE, advance.index, message))
                    .related(code.written_at(index), "the address is used here");
            }
        }
    });
}

fn low_half_of_address(access: &Instruction) -> Option<Registers> {
    let reaches_memory = access.is_vector_memory() || access.class == Class::ScalarMemory;
    if !reaches_memory || access.has(Trait::Scratch) || access.has(Trait::Image) {
        return None;
    }
    let shared = access
        .registers_for(Role::Descriptor)
        .or(access.registers_for(Role::Base));
    let address = shared.or(access.registers_for(Role::Address))?;
    (address.count > 1).then(|| address.nth(0))
}

/// An add of 32 bits, whose carry nothing has taken.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Advance {
    index: usize,
    low: Registers,
    /// The carry is still in this register.
    carry: Option<Registers>,
}

#[derive(Clone)]
struct Pointers {
    /// Some access takes these as the low half of its address, so only they are followed.
    low_halves: RegisterSet,
    /// These may hold what came from an input or a scalar load.
    loaded: RegisterSet,
    /// There is one for each register at most.
    advances: Vec<Advance>,
}

impl Advance {
    fn of(index: usize, instruction: &Instruction) -> Option<Self> {
        let adds = matches!(
            instruction.operation(),
            Operation::Add
                | Operation::AddShort
                | Operation::Subtract
                | Operation::Add3
                | Operation::ShiftLeftAndAdd
                | Operation::ShiftLeftByAndAdd(_)
        );
        let element = instruction.opcode.element?;
        if !adds || !matches!(element, Element::Unsigned(32) | Element::Signed(32)) {
            return None;
        }
        let scc = instruction.has(Trait::WritesScc).then_some(Registers::SCC);
        Some(Self {
            index,
            low: instruction.register_operand(0)?,
            carry: scc.or(instruction.registers_for(Role::MaskResult)),
        })
    }

    /// Takes in a later instruction, and returns whether the high half is still behind.
    fn outlasts(&mut self, later: &Instruction) -> bool {
        if self.carry.is_some_and(|carry| later.reads.overlaps(carry)) {
            return false;
        }
        self.carry.take_if(|carry| later.writes.overlaps(*carry));
        let copies = later.operation() == Operation::Move;
        let computes_high = later.writes.overlaps(self.low.nth(1)) && !copies;
        !computes_high && !later.writes.overlaps(self.low)
    }
}

impl FlowState for Pointers {
    fn step(&mut self, flow: &Flow<'_>, index: usize) {
        let instruction = &flow.program[index];
        let is_alu = instruction.class == Class::Salu || instruction.class == Class::Valu;
        let mut sources = instruction.source_operands();
        if instruction.class == Class::ScalarMemory
            || (is_alu && sources.any(|source| self.loaded.overlaps(source)))
        {
            self.loaded.add(&instruction.writes);
        } else {
            self.loaded.subtract(&instruction.writes);
        }
        self.advances
            .retain_mut(|advance| advance.outlasts(instruction));
        if let Some(advance) = Advance::of(index, instruction)
            && self.low_halves.overlaps(advance.low)
        {
            self.advances.push(advance);
        }
    }

    fn after_call(&mut self, _routine: &Routine) {
        self.advances.clear();
    }

    fn merge(&mut self, other: &Self) -> bool {
        let mut has_changed = self.loaded.add(&other.loaded);
        for &advance in &other.advances {
            if !self.advances.iter().any(|known| known.low == advance.low) {
                self.advances.push(advance);
                has_changed = true;
            }
        }
        has_changed
    }
}
