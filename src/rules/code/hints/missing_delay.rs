use std::ops::Range;

use crate::diagnostic::{Rule, Severity};
use crate::isa::{Class, Feature, Instruction, Operation};
use crate::program::{Blocks, Program};
use crate::rules::code::added_code::offer;
use crate::rules::code::reports::Cause;
use crate::rules::code::{Code, Reports};
use crate::schedule::{Insertion, timing};

pub static RULE: Rule = Rule {
    name: "missing-delay",
    severity: Severity::Note,
    summary: "On gfx11 and gfx12, a VALU instruction uses a fresh result with no `s_delay_alu` \
        before it.",
    explanation: "The result is right either way. Without the hint the instruction waits inside \
        the VALU, where it holds up the other waves of the SIMD. A result is fresh for 4 VALU \
        instructions, 3 transcendental ones, or 1 SALU instruction.",
};

/// No result stays fresh for more instructions than this.
const MAX_RECENT: usize = 9;
/// `s_delay_alu` can name one of the last this many transcendental instructions.
const MAX_TRANSCENDENTALS: usize = 3;
/// The second half of an `s_delay_alu` can skip at most this many instructions.
const MAX_SKIP: usize = 6;

pub fn check(code: &Code<'_>, blocks: &Blocks, reports: &mut Reports) {
    if !code.family.has(Feature::DelayAlu) {
        return;
    }
    let insertion = Insertion::new(code);
    for block in &blocks.ranges {
        check_block(code, &insertion, block.clone(), reports);
    }
}

fn check_block(
    code: &Code<'_>,
    insertion: &Insertion<'_>,
    block: Range<usize>,
    reports: &mut Reports,
) {
    let program = code.program;
    let mut recent: Vec<&Instruction> = Vec::new();
    for index in block.clone() {
        let instruction = &program[index];
        if instruction.operation() == Operation::DelayAlu {
            continue;
        }
        let mut waits = instruction.is_counted() || instruction.class == Class::Wait;
        if matches!(instruction.class, Class::Valu | Class::Transcendental) {
            let delays = delays_before(program, block.start, index);
            if delays.iter().any(|delay| delay.speaks_of(index)) {
                waits = true;
            } else if let Some(dependency) = dependency(code, &recent, instruction) {
                report(code, insertion, index, &dependency, &delays, reports);
                waits = true;
            }
        }
        // After a wait of any kind, the earlier results are there.
        if waits {
            recent.clear();
        }
        recent.insert(0, instruction);
        recent.truncate(MAX_RECENT);
    }
}

fn report(
    code: &Code<'_>,
    insertion: &Insertion<'_>,
    index: usize,
    dependency: &str,
    earlier: &[Delay],
    reports: &mut Reports,
) {
    let delay = format!("s_delay_alu instid0({dependency})");
    let message = format!(
        "{} uses a fresh result; `{delay}` before it frees the VALU for other waves",
        code.program[index].mnemonic
    );
    // A new line would shift what the second half of an earlier s_delay_alu speaks of.
    let is_skipped_over = earlier.iter().any(|delay| delay.second >= index);
    let edit = if is_skipped_over {
        None
    } else {
        insertion.before(index, &[delay])
    };
    let mut finding = code.finding(&RULE, index, message);
    offer(&mut finding, "Insert s_delay_alu".into(), edit);
    reports.add_with(Cause::Alike(String::new()), finding);
}

/// The instructions that the two halves of an `s_delay_alu` speak of.
struct Delay {
    first: usize,
    second: usize,
}

impl Delay {
    fn speaks_of(&self, index: usize) -> bool {
        self.first == index || self.second == index
    }
}

/// Finds the `s_delay_alu` instructions of the block that are near enough to speak of `index`.
fn delays_before(program: &Program, block_start: usize, index: usize) -> Vec<Delay> {
    let mut delays = Vec::new();
    for earlier in block_start.max(index.saturating_sub(MAX_SKIP + 1))..index {
        if program[earlier].operation() == Operation::DelayAlu
            && let Some(low_byte) = program.encoding(earlier).first()
        {
            let skip = usize::from((low_byte >> 4) & 7);
            delays.push(Delay {
                first: earlier + 1,
                second: earlier + 1 + skip,
            });
        }
    }
    delays
}

/// Names the fresh result that `user` reads, as `s_delay_alu` does. `recent` holds the instructions
/// before it, the latest first.
fn dependency(code: &Code<'_>, recent: &[&Instruction], user: &Instruction) -> Option<String> {
    let feeds_user = |earlier: &&Instruction| {
        user.source_operands()
            .any(|source| earlier.writes.overlaps(source))
    };
    let distance = recent.iter().position(feeds_user)? + 1;
    let producer = recent[distance - 1];
    // Each instruction takes at least a cycle.
    if distance as u32 >= timing::result_latency(producer, code.family) {
        return None;
    }
    let alike = recent[..distance]
        .iter()
        .filter(|earlier| earlier.class == producer.class)
        .count();
    match producer.class {
        Class::Valu => Some(format!("VALU_DEP_{alike}")),
        Class::Transcendental if alike <= MAX_TRANSCENDENTALS => {
            Some(format!("TRANS32_DEP_{alike}"))
        }
        Class::Salu => Some("SALU_CYCLE_1".to_owned()),
        _ => None,
    }
}
