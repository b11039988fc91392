//! Finds the broken dependency among the instructions whose inputs have changed. Most of them only
//! pass on a wrong value: they have the producers that they had before.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::matching::{Matching, Place};
use super::pairing::Pairing;
use super::recipe::{MODE, Use};
use super::verdict::{named, named_as_old};
use super::{Dataflow, NEW, OLD, Side, Verdict};
use crate::isa::Registers;

/// All searches together look at no more instructions. That is some tens of milliseconds.
const MAX_STEPS: usize = 5_000_000;

/// What last wrote a register on one path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Producer {
    NotFoundYet,
    Instruction(usize),
    /// The register still holds what it did when the kernel started.
    Start,
}

/// One way back from a consumer, in both kernels.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Path {
    stretch: usize,
    producers: [Producer; 2],
}

struct Search<'a> {
    sides: &'a [Side<'a>; 2],
    pairing: &'a Pairing,
    matching: &'a Matching,
    steps: usize,
}

pub fn judge(sides: &[Side<'_>; 2], pairing: &Pairing, matching: &Matching) -> Dataflow {
    let Some(first) = matching.unequal.first() else {
        return Dataflow::SAME;
    };
    let mut search = Search {
        sides,
        pairing,
        matching,
        steps: 0,
    };
    let mut doubt = None;
    for &pair in &matching.unequal {
        match search.broken_input(pair) {
            Some(found) if found.verdict == Verdict::Differs => return found,
            found => doubt = doubt.or(found),
        }
        if search.steps > MAX_STEPS {
            break;
        }
    }
    doubt.unwrap_or_else(|| {
        let new = sides[NEW].code;
        let index = matching.step(NEW, first[NEW]).index;
        let reason = format!("{} may get other values than before", named(new, index));
        // It has no place in the order of the code, so any known cause of it goes first.
        let mut dataflow = Dataflow::unknown(reason);
        dataflow
            .lines
            .extend(new.origin(index).map(|origin| origin.outer_line));
        dataflow
    })
}

impl Search<'_> {
    fn broken_input(&mut self, pair: [Place; 2]) -> Option<Dataflow> {
        let steps = [OLD, NEW].map(|side| self.matching.step(side, pair[side]));
        let consumers = steps.map(|step| step.index);
        let [old_recipe, new_recipe] =
            [OLD, NEW].map(|side| self.sides[side].recipe(consumers[side]));
        let mut doubt = None;
        for (position, (old, new)) in old_recipe.inputs.iter().zip(&new_recipe.inputs).enumerate() {
            if steps[OLD].inputs[position] == steps[NEW].inputs[position] {
                continue;
            }
            let registers = [old.register, new.register];
            let Some(producers) = self.other_producers(pair[NEW].stretch, consumers, registers)
            else {
                continue;
            };
            // A mode, or the part of a register that is kept, often does not matter.
            if new.how == Use::Kept {
                doubt = Some(self.explain(Verdict::Unknown, consumers[NEW], registers, producers));
            } else {
                return Some(self.explain(Verdict::Differs, consumers[NEW], registers, producers));
            }
        }
        doubt
    }

    /// Finds a path on which the producers of an input are not each other's counterparts.
    fn other_producers(
        &mut self,
        stretch: usize,
        consumers: [usize; 2],
        registers: [Registers; 2],
    ) -> Option<[Producer; 2]> {
        let mut first = Path {
            stretch,
            producers: [Producer::NotFoundYet; 2],
        };
        self.look_back(&mut first, consumers, registers);
        let mut seen = HashSet::default();
        let mut ahead = VecDeque::from([first]);
        while let Some(path) = ahead.pop_front() {
            let stretch = &self.pairing.stretches[path.stretch];
            let is_complete = !path.producers.contains(&Producer::NotFoundYet);
            if is_complete || stretch.is_entry {
                let producers = path.producers.map(|producer| match producer {
                    Producer::NotFoundYet => Producer::Start,
                    found => found,
                });
                if !self.are_counterparts(producers, registers) {
                    return Some(producers);
                }
            }
            if is_complete || self.steps > MAX_STEPS {
                continue;
            }
            for &earlier in &stretch.predecessors {
                let mut longer = Path {
                    stretch: earlier,
                    ..path
                };
                if seen.insert(longer) {
                    self.look_back(&mut longer, [usize::MAX; 2], registers);
                    ahead.push_back(longer);
                }
            }
        }
        None
    }

    /// Looks for the missing producers in the path's stretch, among the instructions before `ends`.
    fn look_back(&mut self, path: &mut Path, ends: [usize; 2], registers: [Registers; 2]) {
        for side in [OLD, NEW] {
            if path.producers[side] != Producer::NotFoundYet {
                continue;
            }
            let range = &self.pairing.stretches[path.stretch].instructions[side];
            for index in (*range.start()..ends[side].min(range.end() + 1)).rev() {
                self.steps += 1;
                if self.sides[side]
                    .recipe(index)
                    .outputs
                    .contains(&registers[side])
                {
                    path.producers[side] = Producer::Instruction(index);
                    break;
                }
            }
        }
    }

    fn are_counterparts(&self, producers: [Producer; 2], registers: [Registers; 2]) -> bool {
        let [Producer::Instruction(old), Producer::Instruction(new)] = producers else {
            return producers == [Producer::Start; 2] && registers[OLD] == registers[NEW];
        };
        let Some(&partner) = self.matching.partners.get(&new) else {
            // If neither has a counterpart, the one was changed into the other, which is told first.
            return self.matching.partner_of_old(old).is_none();
        };
        let result = |side: usize, index: usize| {
            let mut outputs = self.sides[side].recipe(index).outputs.iter();
            outputs.position(|&output| output == registers[side])
        };
        partner == old && result(OLD, old) == result(NEW, new)
    }

    fn explain(
        &self,
        verdict: Verdict,
        consumer: usize,
        registers: [Registers; 2],
        producers: [Producer; 2],
    ) -> Dataflow {
        const START: &str = "the kernel's start";
        let [old, new] = [self.sides[OLD].code, self.sides[NEW].code];
        let mut indices = vec![consumer];
        let mut name = |index: usize| {
            indices.push(index);
            named(new, index)
        };
        let now = match producers[NEW] {
            Producer::Instruction(index) => name(index),
            _ => START.to_owned(),
        };
        let before = match producers[OLD] {
            Producer::Instruction(index) => match self.matching.partner_of_old(index) {
                Some(partner) => name(partner),
                None => named_as_old(old, index),
            },
            _ => START.to_owned(),
        };
        let register = registers[NEW];
        let input = if register == MODE {
            "the mode".to_owned()
        } else {
            register.to_string()
        };
        let consumer = named(new, consumer);
        let reason = if now == before {
            format!(
                "{consumer} takes {input}, which holds another value from {now} than it took before"
            )
        } else if register != registers[OLD] {
            let replaced = registers[OLD];
            format!("{consumer} takes {input} from {now}, in the place of {replaced} from {before}")
        } else {
            format!("{consumer} takes {input} from {now}, and no longer from {before}")
        };
        Dataflow::about(verdict, new, &indices, reason)
    }
}
