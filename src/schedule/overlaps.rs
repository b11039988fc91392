//! The accesses that may still be outstanding at a barrier, or at another access that could rely on
//! them. Many of these are meant, so they tell something only by comparison with other code.

use foldhash::HashMap;

use super::access::{Access, announces_arrival};
use super::load::Load;
use crate::isa::{Control, Registers};
use crate::program::Flow;

/// An access is followed past this many barriers and trips. Pipelined loops fetch up to three
/// tiles ahead, with two barriers and one trip for each.
const MAX_LAPS: u8 = 9;
/// All accesses together may be followed through this many instructions for each one of the kernel.
/// Every instruction may be passed by a full queue, in two laps.
const STEPS_PER_INSTRUCTION: usize = 128;
/// A shorter kernel is allowed as many steps as one of this length.
const MIN_LENGTH: usize = 50_000;

#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    /// Its `count` is that of the wait which would end it before `later`.
    pub access: Load,
    pub later: usize,
    /// This many barriers and branches back lie between the two.
    pub laps: u8,
}

impl Overlap {
    /// Follows the accesses that are `wanted`. Returns `None` if there are too many paths.
    pub fn all(flow: &Flow<'_>, wanted: impl Fn(usize) -> bool) -> Option<Vec<Self>> {
        let mut found = Vec::new();
        let mut steps_left = STEPS_PER_INSTRUCTION * flow.reached().count().max(MIN_LENGTH);
        for index in flow.reached().filter(|&index| wanted(index)) {
            for access in Load::all_of(index, &flow.program[index], Registers::NONE) {
                follow(flow, access, &mut steps_left, &mut found)?;
            }
        }
        Some(found)
    }
}

fn follow(
    flow: &Flow<'_>,
    start: Load,
    steps_left: &mut usize,
    found: &mut Vec<Overlap>,
) -> Option<()> {
    let access = Access::of(flow, start.index);
    if !access.touches_anything() {
        return Some(());
    }
    let mut lowest_counts: HashMap<(usize, u8), u8> = HashMap::default();
    let mut ahead = Vec::new();
    let first = Overlap {
        access: start,
        later: start.index,
        laps: 0,
    };
    push_successors(flow, first, &mut ahead);
    while let Some(mut place) = ahead.pop() {
        *steps_left = steps_left.checked_sub(1)?;
        let instruction = &flow.program[place.later];
        if flow.starts_block(place.later) {
            let lowest = lowest_counts
                .entry((place.later, place.laps))
                .or_insert(u8::MAX);
            if *lowest <= place.access.count {
                continue;
            }
            *lowest = place.access.count;
        }
        if place.access.is_ended_by(instruction) {
            continue;
        }
        let may_rely_on_it = announces_arrival(instruction)
            || instruction.control == Control::End
            || Access::of(flow, place.later).touches_anything();
        if may_rely_on_it && access.must_be_done_before(flow, place.later) {
            found.push(place);
        }
        place.laps += u8::from(announces_arrival(instruction));
        if place.laps <= MAX_LAPS && place.access.outlasts(instruction, flow.program.family) {
            push_successors(flow, place, &mut ahead);
        }
    }
    Some(())
}

fn push_successors(flow: &Flow<'_>, from: Overlap, ahead: &mut Vec<Overlap>) {
    for later in flow.successors_past_calls(from.later) {
        let laps = from.laps + u8::from(later <= from.later);
        ahead.push(Overlap {
            later,
            laps,
            ..from
        });
    }
}
