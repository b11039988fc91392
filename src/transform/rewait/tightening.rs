//! Chooses where a missing wait goes: into a wait that is there, where that costs no time, or else
//! on a new line as late as can be.

use super::WaitEditor;
use crate::isa::{Class, Feature, Operation, Returns};
use crate::schedule::timing::{self, Clock};
use crate::schedule::{Advice, Wait, WaitNeed, WaitPlan};

/// The place before an instruction, with the count that a wait there would need.
#[derive(Clone, Copy)]
struct Place {
    index: usize,
    count: u8,
}

impl WaitEditor<'_> {
    pub fn tighten(&mut self, mut needs: Vec<WaitNeed>, plan: &WaitPlan<'_>) {
        needs.sort_by_key(|need| (need.before, need.count));
        for need in needs {
            self.meet(&need, plan);
        }
    }

    fn meet(&mut self, need: &WaitNeed, plan: &WaitPlan<'_>) {
        let counter = need.counter;
        let places = self.places_for(need);
        let count_at = |place: &Place| {
            let added = self
                .added
                .get(&place.index)
                .and_then(|counts| counts.get(&counter));
            let wait = Wait {
                index: place.index,
                counter,
            };
            added.copied().or(self.count_of(wait))
        };
        if places
            .iter()
            .any(|place| count_at(place).is_some_and(|count| count <= place.count))
        {
            return;
        }

        let mut may_join = places
            .iter()
            .take_while(|place| self.is_next_to_user(place, need));
        let neighbour = may_join.find(|place| self.can_take_count(place.index));
        let last_wait = places.iter().find(|place| count_at(place).is_some());
        let free_wait = last_wait.filter(|place| self.costs_nothing(place, need, plan));
        if let Some(&Place { index, count }) = free_wait.or(neighbour) {
            if let Some(counts) = self.added.get_mut(&index) {
                counts.insert(counter, count);
                return;
            }
            if self.may_change(index) {
                return self.set_count(Wait { index, counter }, count);
            }
        }
        match places.iter().find(|place| self.may_add_before(place.index)) {
            Some(place) if self.is_in_scope(need.before) => {
                self.added
                    .entry(place.index)
                    .or_default()
                    .insert(counter, place.count);
            }
            _ => self.leave_unmended(need.before),
        }
    }

    /// Returns the places from the user back to the access, or to the start of the block.
    fn places_for(&self, need: &WaitNeed) -> Vec<Place> {
        let program = self.code.program;
        let in_order = (need.counter, Returns::InOrder);
        let is_in_order = program[need.access].counts.contains(&in_order);
        let mut place = Place {
            index: need.before,
            count: need.count,
        };
        let mut places = vec![place];
        while !self.code.flow.starts_block(place.index) && place.index - 1 != need.access {
            place.index -= 1;
            if is_in_order && program[place.index].counts.contains(&in_order) {
                place.count = place.count.saturating_sub(1);
            }
            places.push(place);
        }
        places
    }

    fn is_next_to_user(&self, place: &Place, need: &WaitNeed) -> bool {
        let mut between = (place.index..need.before).map(|index| self.code.program[index].class);
        between.all(|class| matches!(class, Class::Wait | Class::Nop))
    }

    /// Whether the wait here, which may be for other counters, can name one more.
    fn can_take_count(&self, index: usize) -> bool {
        let names_counters = self.code.program[index].operation() == Operation::WaitForCounts;
        names_counters && !self.code.family.has(Feature::SplitCounters)
    }

    fn costs_nothing(&self, place: &Place, need: &WaitNeed, plan: &WaitPlan<'_>) -> bool {
        let program = self.code.program;
        let mut gap = Clock::default();
        let mut has_work_between = false;
        for index in place.index..need.before {
            let instruction = &program[index];
            gap.issue(instruction, program.family);
            has_work_between |= instruction.class == Class::Matrix || instruction.is_counted();
        }
        let usual_time = timing::access_latency(program[need.access].class);
        let has_had_its_time = need.cycles.saturating_sub(gap.now()) >= usual_time;

        // A wait that does nothing for any other instruction was meant for this one.
        let wait = Wait {
            index: place.index,
            counter: need.counter,
        };
        let is_spare = matches!(plan.advice(wait), Some(Advice::Idle | Advice::Remove));
        self.is_next_to_user(place, need) || has_had_its_time || (is_spare && !has_work_between)
    }
}
