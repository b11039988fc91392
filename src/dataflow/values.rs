//! Numbers the values of both kernels together, so that equal ids mean equal values on every run.
//!
//! An instruction's id follows from its shape and its inputs. Where paths join, registers keep one
//! id only if they agree on each of the paths. That is first assumed of the way round a loop, and
//! then corrected until nothing changes.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::pairing::{Pairing, Stretch};
use super::recipe::{Id, Input, Use, id_of, only_schedules};
use super::{Dataflow, NEW, OLD, Side};
use crate::isa::{Class, Control, Feature, File, RegisterSet, Registers, Trait};
use crate::schedule::Access;

/// This is the id of every register that nothing has written.
const UNDEFINED: Id = 0;
/// A stretch is walked this many times on average at most. Each loop around it adds a few walks.
const MAX_WALKS: usize = 200;

/// One instruction on one way through the code.
#[derive(Clone)]
pub struct Step {
    pub index: usize,
    pub id: Id,
    pub address: Id,
    /// There is one for each input of its recipe.
    pub inputs: Vec<Id>,
    /// It does more than compute registers from registers.
    pub has_effect: bool,
}

/// The ids of the old kernel's registers, and after them those of the new one's.
#[derive(Clone)]
struct State(Vec<Id>);

/// A value that was written while some lanes may have been off.
#[derive(Clone, Copy)]
struct Masked {
    exec: Id,
    /// The lanes that were on hold this.
    written: Id,
}

pub struct Values<'a> {
    sides: &'a [Side<'a>; 2],
    stretches: &'a [Stretch],
    at_start: Vec<Option<State>>,
    /// For each stretch, these ids stand for "what the path that came here brought".
    joined: Vec<HashSet<Id>>,
    joins_made: u64,
    masked: HashMap<Id, Masked>,
    /// Some values that differ were not followed into the code after the last change.
    pub is_partial: bool,
}

/// Where both kernels have the same code from some place on, and reach it with the same value in
/// each register, there is nothing more to compare. This says what is done where the values differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    UpToLastChange,
    ToTheEnd,
}

impl<'a> Values<'a> {
    pub fn of(
        sides: &'a [Side<'a>; 2],
        pairing: &'a Pairing,
        extent: Extent,
    ) -> Result<Self, Dataflow> {
        let stretches = &pairing.stretches;
        let mut values = Self {
            sides,
            stretches,
            at_start: vec![None; stretches.len()],
            joined: vec![HashSet::default(); stretches.len()],
            joins_made: 0,
            masked: HashMap::default(),
            is_partial: false,
        };
        let mut changed = BTreeSet::new();
        for (number, stretch) in stretches.iter().enumerate() {
            if stretch.is_entry {
                values.at_start[number] = Some(initial_state(sides));
                changed.insert(number);
            }
        }
        // Sweeping on through the code, and not going back at once, lets changes travel together.
        let mut next = 0;
        for _ in 0..MAX_WALKS * stretches.len() {
            let Some(&number) = changed.range(next..).next().or(changed.first()) else {
                return Ok(values);
            };
            changed.remove(&number);
            next = number + 1;
            let state = values.walk(number, &mut |_, _| {});
            let (old, new) = state.0.split_at(state.0.len() / 2);
            for &successor in &stretches[number].successors {
                if !stretches[successor].leads_to_change
                    && (old == new || extent == Extent::UpToLastChange)
                {
                    values.is_partial |= old != new;
                } else if values.enter(successor, &state) {
                    changed.insert(successor);
                }
            }
        }
        Err(Dataflow::unknown("the code has too many paths to compare"))
    }

    /// Returns the steps of each stretch, in the old kernel and in the new. One that needed no
    /// comparing has none.
    pub fn into_steps(mut self) -> Vec<[Vec<Step>; 2]> {
        let mut all = Vec::new();
        for number in 0..self.stretches.len() {
            let mut steps = [Vec::new(), Vec::new()];
            if self.at_start[number].is_some() {
                self.walk(number, &mut |side, step| steps[side].push(step.clone()));
            }
            all.push(steps);
        }
        all
    }

    /// Returns the state at the end of a stretch.
    fn walk(&mut self, number: usize, visit: &mut dyn FnMut(usize, &Step)) -> State {
        let mut state = self.at_start[number].clone().expect("it has been entered");
        let half = state.0.len() / 2;
        for (side, registers) in state.0.chunks_mut(half).enumerate() {
            let mut times_seen: HashMap<Id, u32> = HashMap::default();
            let mut inputs = Vec::new();
            for index in self.stretches[number].instructions[side].clone() {
                if only_schedules(&self.sides[side].code.program[index]) {
                    continue;
                }
                let mut step = self.read(side, index, registers, inputs);
                // Memory changes, so the same load gives another value at another time.
                if step.has_effect {
                    let times = times_seen.entry(step.id).or_default();
                    *times += 1;
                    step.id = id_of((step.id, number, *times));
                }
                self.write(side, &step, registers);
                visit(side, &step);
                inputs = step.inputs;
            }
        }
        state
    }

    /// `inputs` is only there to be filled again.
    fn read(&self, side: usize, index: usize, registers: &[Id], mut inputs: Vec<Id>) -> Step {
        let side = &self.sides[side];
        let recipe = side.recipe(index);
        let mut address = recipe.addressing;
        inputs.clear();
        for input in &recipe.inputs {
            let value = self.value_of(input, registers);
            inputs.push(value);
            if input.is_address {
                address = id_of((address, value));
            }
        }
        Step {
            index,
            id: id_of((side.shape(index), &inputs)),
            address,
            inputs,
            has_effect: has_effect(side, index),
        }
    }

    /// Under the mask that a value was written with, it does not matter what the other lanes hold.
    fn value_of(&self, input: &Input, registers: &[Id]) -> Id {
        let whole = registers[input.register.number()];
        if input.how != Use::OwnLane || !input.register.is_per_lane() {
            return whole;
        }
        match self.masked.get(&whole) {
            Some(masked) if masked.exec == exec_of(registers) => masked.written,
            _ => whole,
        }
    }

    fn write(&mut self, side: usize, step: &Step, registers: &mut [Id]) {
        let side = &self.sides[side];
        let instruction = &side.code.program[step.index];
        let writes_all_lanes =
            side.has_all_lanes[step.index] || instruction.has(Trait::IgnoresExec);
        let exec = exec_of(registers);
        for (position, output) in side.recipe(step.index).outputs.iter().enumerate() {
            let written = id_of((step.id, position));
            let register = &mut registers[output.number()];
            if writes_all_lanes || !output.is_per_lane() {
                *register = written;
            } else {
                *register = id_of((written, *register));
                self.masked.insert(*register, Masked { exec, written });
            }
        }
    }

    /// Brings a state to the start of a stretch, and returns whether that is a change.
    fn enter(&mut self, number: usize, arriving: &State) -> bool {
        let stretch = &self.stretches[number];
        let is_join = stretch.predecessors.len() + usize::from(stretch.is_entry) > 1;
        match &mut self.at_start[number] {
            Some(known) if known.0 == arriving.0 => false,
            Some(known) if is_join => join(
                known,
                arriving,
                &mut self.joined[number],
                &mut self.joins_made,
            ),
            slot => {
                *slot = Some(arriving.clone());
                true
            }
        }
    }
}

/// Splits the sets of registers that share an id in `known`, unless they share one in `arriving`.
fn join(
    known: &mut State,
    arriving: &State,
    joined: &mut HashSet<Id>,
    joins_made: &mut u64,
) -> bool {
    let mut ids_of_pairs: HashMap<(Id, Id), Id> = HashMap::default();
    let mut claimed: HashSet<Id> = HashSet::default();
    let mut has_changed = false;
    for (own, &theirs) in known.0.iter_mut().zip(&arriving.0) {
        let is_joined = joined.contains(own);
        if *own == theirs && !is_joined {
            continue;
        }
        let id = *ids_of_pairs.entry((*own, theirs)).or_insert_with(|| {
            if is_joined && claimed.insert(*own) {
                return *own;
            }
            *joins_made += 1;
            let fresh = id_of(("joined", *joins_made));
            joined.insert(fresh);
            fresh
        });
        has_changed |= id != *own;
        *own = id;
    }
    has_changed
}

fn exec_of(registers: &[Id]) -> Id {
    let first = Registers::EXEC.number();
    registers[first] ^ registers[first + 1].rotate_left(1)
}

fn has_effect(side: &Side<'_>, index: usize) -> bool {
    let instruction = &side.code.program[index];
    let is_of_alu = instruction.class == Class::Salu || instruction.is_valu();
    !is_of_alu
        || instruction.control != Control::Next
        || Access::of(&side.code.flow, index).is_fence
}

fn initial_state(sides: &[Side<'_>; 2]) -> State {
    let has_banks = sides
        .iter()
        .any(|side| side.code.family.has(Feature::VgprBanks));
    let all = if has_banks {
        RegisterSet::ALL
    } else {
        RegisterSet::UNBANKED
    };
    let mut state = Vec::new();
    for code in [sides[OLD].code, sides[NEW].code] {
        let inputs = code.inputs();
        let mut registers = Vec::new();
        for register in all.each() {
            let is_set = inputs.overlaps(register) || register.file() == File::Special;
            registers.push(if is_set { id_of(register) } else { UNDEFINED });
        }
        // An input moves to other SGPRs when the descriptor asks for one more before it.
        for initial in code.descriptor.initial_sgprs(code.family) {
            for (position, register) in initial.registers.each().enumerate() {
                registers[register.number()] = id_of((initial.input.name(), position));
            }
        }
        state.extend(registers);
    }
    State(state)
}
