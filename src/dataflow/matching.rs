//! Finds each instruction's counterpart in the other kernel.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::pairing::Pairing;
use super::recipe::{Id, id_of};
use super::values::Step;
use super::verdict::{named, named_as_old};
use super::{Dataflow, NEW, OLD, Partners, Side, Verdict};

/// A step of one kernel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub stretch: usize,
    pub position: usize,
}

pub struct Matching {
    /// These are the steps of each stretch, in the old kernel and in the new.
    steps: Vec<[Vec<Step>; 2]>,
    pub partners: Partners,
    /// These counterparts lie in one stretch, and have the same inputs.
    pub equal: Vec<[Place; 2]>,
    /// These lie in one stretch, and have other inputs.
    pub unequal: Vec<[Place; 2]>,
    /// These lie in different stretches, and that may matter.
    moved: Vec<[Place; 2]>,
    /// These have no counterpart.
    left: [Vec<Place>; 2],
}

impl Matching {
    pub fn of(sides: &[Side<'_>; 2], pairing: &Pairing, steps: Vec<[Vec<Step>; 2]>) -> Self {
        let mut partners = Partners::default();
        for (stretch, [_, new_steps]) in pairing.stretches.iter().zip(&steps) {
            if new_steps.is_empty() && !stretch.leads_to_change {
                let [old, new] = stretch.instructions.clone();
                partners.extend(new.zip(old));
            }
        }
        let mut left = [Vec::new(), Vec::new()];
        for (stretch, both) in steps.iter().enumerate() {
            for side in [OLD, NEW] {
                left[side]
                    .extend((0..both[side].len()).map(|position| Place { stretch, position }));
            }
        }
        let mut matching = Self {
            steps,
            partners,
            equal: Vec::new(),
            unequal: Vec::new(),
            moved: Vec::new(),
            left,
        };
        let text_of = |side: usize, step: &Step| id_of(&sides[side].code.program[step.index].text);
        let shape_of = |side: usize, step: &Step| sides[side].shape(step.index);

        // Going by the text first keeps apart the instructions that compute the same value.
        matching.equal =
            matching.pair_by(|side, stretch, step| id_of((stretch, step.id, text_of(side, step))));
        let renamed = matching.pair_by(|_, stretch, step| id_of((stretch, step.id)));
        matching.equal.extend(renamed);
        // The id of a step with an effect holds its stretch, so only arithmetic pairs up here. It
        // may move over a branch as long as it computes the same value.
        matching.pair_by(|_, _, step| step.id);
        matching.unequal =
            matching.pair_by(|side, stretch, step| id_of((stretch, text_of(side, step))));
        let renamed =
            matching.pair_by(|side, stretch, step| id_of((stretch, shape_of(side, step))));
        matching.unequal.extend(renamed);
        matching.unequal.sort_by_key(|pair| pair[NEW]);
        matching.drop_arithmetic_with_partner();
        matching.moved = matching.pair_by(|side, _, step| text_of(side, step));
        matching
    }

    pub fn step(&self, side: usize, place: Place) -> &Step {
        &self.steps[place.stretch][side][place.position]
    }

    /// Pairs the steps that are left and have the same key, in their order. `key_of` gets the side
    /// and the stretch of a step.
    fn pair_by(&mut self, key_of: impl Fn(usize, usize, &Step) -> Id) -> Vec<[Place; 2]> {
        let [old_places, new_places] = std::mem::take(&mut self.left);
        let mut waiting: HashMap<Id, VecDeque<Place>> = HashMap::default();
        for place in old_places {
            let key = key_of(OLD, place.stretch, self.step(OLD, place));
            waiting.entry(key).or_default().push_back(place);
        }
        let mut pairs = Vec::new();
        for new in new_places {
            let key = key_of(NEW, new.stretch, self.step(NEW, new));
            let Some(old) = waiting.get_mut(&key).and_then(VecDeque::pop_front) else {
                self.left[NEW].push(new);
                continue;
            };
            let old_index = self.step(OLD, old).index;
            self.partners
                .entry(self.step(NEW, new).index)
                .or_insert(old_index);
            pairs.push([old, new]);
        }
        self.left[OLD] = waiting.into_values().flatten().collect();
        self.left[OLD].sort_unstable();
        pairs
    }

    /// Arithmetic that has moved over a label runs on more paths or on fewer. If that matters, it
    /// shows in the inputs of what uses its result.
    fn drop_arithmetic_with_partner(&mut self) {
        let with_partner: [HashSet<usize>; 2] = [
            self.partners.values().copied().collect(),
            self.partners.keys().copied().collect(),
        ];
        for side in [OLD, NEW] {
            let mut left = std::mem::take(&mut self.left[side]);
            left.retain(|&place| {
                let step = self.step(side, place);
                step.has_effect || !with_partner[side].contains(&step.index)
            });
            self.left[side] = left;
        }
    }

    /// Judges the steps that have no counterpart in their own stretch.
    pub fn judge_leftovers(&self, sides: &[Side<'_>; 2], pairing: &Pairing) -> Dataflow {
        let new = sides[NEW].code;
        let mut dataflow = Dataflow::SAME;
        if let Some(pair) = self.moved.first() {
            let index = self.step(NEW, pair[NEW]).index;
            let reason = format!("{} has moved over a branch", named(new, index));
            dataflow = Dataflow::about(Verdict::Unknown, new, &[index], reason);
        }
        if let Some(&place) = self.left[NEW].first() {
            return dataflow.graver(self.judge_added(sides, place));
        }
        if let Some(&place) = self.left[OLD].first() {
            return dataflow.graver(self.judge_removed(sides, pairing, place));
        }
        dataflow
    }

    fn judge_added(&self, sides: &[Side<'_>; 2], place: Place) -> Dataflow {
        let [old, new] = [sides[OLD].code, sides[NEW].code];
        let index = self.step(NEW, place).index;
        let name = named(new, index);
        let replaced = self.left[OLD]
            .iter()
            .find(|old| old.stretch == place.stretch);
        let reason = if self.partners.contains_key(&index) {
            format!("{name} now runs on a path where it did not")
        } else if let Some(&replaced) = replaced {
            let old_index = self.step(OLD, replaced).index;
            let old_text = &old.program[old_index].text;
            format!(
                "{name} is new, and `{old_text}` of old {} is gone",
                old.place(old_index)
            )
        } else {
            format!("{name} is new")
        };
        Dataflow::about(verdict_on(&sides[NEW], index), new, &[index], reason)
    }

    fn judge_removed(&self, sides: &[Side<'_>; 2], pairing: &Pairing, place: Place) -> Dataflow {
        let [old, new] = [sides[OLD].code, sides[NEW].code];
        let index = self.step(OLD, place).index;
        let verdict = verdict_on(&sides[OLD], index);
        if let Some(partner) = self.partner_of_old(index) {
            let reason = format!(
                "{} no longer runs on every path that it did",
                named(new, partner)
            );
            return Dataflow::about(verdict, new, &[partner], reason);
        }
        let mut later_steps = self.steps[place.stretch][OLD][place.position..].iter();
        let next = later_steps.find_map(|step| self.partner_of_old(step.index));
        let next = next.unwrap_or(*pairing.stretches[place.stretch].instructions[NEW].end());
        let reason = format!(
            "{} is gone; it stood before {}",
            named_as_old(old, index),
            named(new, next)
        );
        Dataflow::about(verdict, new, &[next], reason)
    }

    pub fn partner_of_old(&self, old_index: usize) -> Option<usize> {
        let partners = self.partners.iter().filter(|&(_, &old)| old == old_index);
        partners.map(|(&new, _)| new).min()
    }
}

/// The ranks of addresses shift when another is added, so a change in one proves nothing.
fn verdict_on(side: &Side<'_>, index: usize) -> Verdict {
    if side.makes_address(index) {
        Verdict::Unknown
    } else {
        Verdict::Differs
    }
}
