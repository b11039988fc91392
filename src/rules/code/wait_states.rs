use std::collections::BTreeMap;

use super::readings::{Readings, leave_to_author};
use super::reports::Cause;
use super::{Code, Reports};
use crate::diagnostic::{Rule, Severity};
use crate::isa::hazards::{self, Hazard, Kind};
use crate::isa::{Class, Family, Instruction, RegisterSet};
use crate::schedule::Insertion;
use crate::text::count;

pub static RULE: Rule = Rule {
    name: "wait-states",
    severity: Severity::Error,
    summary: "An instruction follows another too closely for a dependency that the hardware does not wait for.",
    explanation: "The ISA guides list these: a matrix instruction's result and its inputs, an SGPR from the VALU as a memory \
address or a lane select, DPP, transcendental results, the data of a wide store, `m0` and `s_setreg`. Each instruction in \
between is one wait state, and `s_nop N` is N+1. The numbers differ by target, so code that is right on gfx942 can be one \
short on gfx950. From gfx11 on only VALU instructions count. It is a warning where LLVM pads and the guide asks \
for nothing, and where enough time passes anyway, because matrix instructions have to wait for each other.\n\nThe fix adds wait states. It needs \
`--change-meaning` where the producer replaces a value that nothing has read, which the reader may have meant.",
};

#[derive(Clone, Copy)]
struct Shortfall {
    producer: usize,
    hazard: Hazard,
    present: u8,
}

impl Shortfall {
    fn rank(&self) -> (bool, u8) {
        (
            self.hazard.kind != Kind::Doubtful,
            self.hazard.needed - self.present,
        )
    }
}

/// The time since a producer in wait states, counting that a matrix instruction has to wait for the one before it.
#[derive(Clone, Copy)]
struct Pace {
    now: u16,
    matrix_free: u16,
}

impl Pace {
    fn after(producer: &Instruction) -> Self {
        Self {
            now: 0,
            matrix_free: producer
                .matrix
                .as_ref()
                .map_or(0, |matrix| u16::from(matrix.passes).saturating_sub(1)),
        }
    }

    fn issue_of(self, instruction: &Instruction) -> u16 {
        if instruction.matrix.is_some() {
            self.now.max(self.matrix_free)
        } else {
            self.now
        }
    }

    fn past(self, instruction: &Instruction, family: Family) -> Self {
        let (start, covers) = (
            self.now.max(self.matrix_free),
            u16::from(hazards::covers(instruction, family)),
        );
        match instruction
            .matrix
            .as_ref()
            .filter(|_| family < Family::Gfx10)
        {
            Some(matrix) => Self {
                now: start + covers,
                matrix_free: start + u16::from(matrix.passes),
            },
            None => Self {
                now: self.now + covers,
                ..self
            },
        }
    }
}

/// The worst for each instruction that comes too early.
fn shortfalls(code: &Code<'_>) -> BTreeMap<usize, Shortfall> {
    let (program, family) = (code.program, code.family);
    let reaches: Vec<u8> = program
        .distinct()
        .iter()
        .map(|instruction| hazards::reach(instruction, family))
        .collect();
    let mut found: BTreeMap<usize, Shortfall> = BTreeMap::new();
    let mut ahead: Vec<(usize, u8, RegisterSet, Pace)> = Vec::new();
    // For each start of a block: the last producer whose search came by, and with how few wait states.
    let mut joins: Vec<Option<(usize, u8)>> = vec![None; program.len()];
    for producer in code
        .flow
        .reached()
        .filter(|&index| reaches[program.kind(index)] > 0)
    {
        let (first, reach) = (&program[producer], reaches[program.kind(producer)]);
        ahead.extend(
            code.flow
                .successors(producer)
                .map(|next| (next, 0, first.writes, Pace::after(first))),
        );
        'paths: while let Some((mut index, mut present, mut fresh, mut pace)) = ahead.pop() {
            if code.flow.starts_block(index) {
                if joins[index].is_some_and(|(seen, then)| seen == producer && then <= present) {
                    continue;
                }
                joins[index] = Some((producer, present));
            }
            loop {
                let second = &program[index];
                if let Some(mut hazard) = hazards::between(first, second, &fresh, family)
                    .filter(|hazard| hazard.needed > present)
                {
                    // Between two matrix instructions the guides' numbers already count the first one's passes.
                    let elapsed = if first.matrix.is_some() {
                        pace.now
                    } else {
                        pace.issue_of(second)
                    };
                    if elapsed >= hazard.needed.into() {
                        hazard.kind = Kind::Doubtful;
                    }
                    let shortfall = Shortfall {
                        producer,
                        hazard,
                        present,
                    };
                    let worst = found.entry(index).or_insert(shortfall);
                    if shortfall.rank() >= worst.rank() {
                        *worst = shortfall;
                    }
                    // The nops that this one needs put off those after it too.
                    if hazard.kind != Kind::Doubtful {
                        continue 'paths;
                    }
                }
                present += hazards::covers(second, family);
                if present >= reach || hazards::ends_wait(first, second, family) {
                    continue 'paths;
                }
                fresh.subtract(&second.writes);
                pace = pace.past(second, family);
                if code.flow.ends_block(index) {
                    break;
                }
                index += 1;
            }
            ahead.extend(
                code.flow
                    .successors(index)
                    .map(|next| (next, present, fresh, pace)),
            );
        }
    }
    found
}

pub fn check(code: &Code<'_>, reports: &mut Reports) {
    if code.family == Family::Later {
        return;
    }
    let shortfalls = shortfalls(code);
    if shortfalls.is_empty() {
        return;
    }
    let readings = Readings::new(
        code,
        &shortfalls
            .values()
            .map(|shortfall| shortfall.producer)
            .collect(),
    );
    let insertion = Insertion::new(code);
    let counts_valu = code.family >= Family::Gfx10;
    for (
        index,
        Shortfall {
            producer,
            hazard,
            present,
        },
    ) in shortfalls
    {
        let (first, second) = (&code.program[producer], &code.program[index]);
        let (name, needed, missing) = (&first.mnemonic, hazard.needed, hazard.needed - present);
        let dependency = match (hazard.registers, hazard.kind) {
            (None, _) => "uses the same hardware register as".to_owned(),
            (Some(registers), Kind::OverwritesSource) => {
                format!("overwrites {registers}, a source of")
            }
            (Some(registers), _)
                if second.reads.overlaps(registers) && hazard.kind != Kind::Overwrites =>
            {
                format!("reads {registers} from")
            }
            (Some(registers), _) if first.writes.overlaps(registers) => {
                format!("overwrites {registers}, a result of")
            }
            (Some(registers), _) => format!("overwrites {registers}, a source of"),
        };
        let wanted = match hazard.kind {
            Kind::Doubtful => format!("LLVM leaves {needed} on {}", code.target.processor()),
            _ => format!("{} needs {needed}", code.target.processor()),
        };
        let between = count(
            present.into(),
            if counts_valu {
                "VALU instruction"
            } else {
                "wait state"
            },
        );
        let message = format!(
            "{} {dependency} the {name} at {} after {between}; {wanted}",
            second.mnemonic,
            code.place(producer)
        );
        let other_reading = other_reading(code, &readings, producer, index, hazard);
        let finding = reports.add_with(
            Cause::Alike(format!(
                "{name} {} {needed} {}",
                second.mnemonic,
                other_reading.is_some()
            )),
            code.finding(&RULE, index, message),
        );
        finding.related(code.locate(producer), "the producer");
        if hazard.kind == Kind::Doubtful {
            finding.severity(Severity::Warning);
        }
        let padding: Vec<String> = match counts_valu {
            true if first.class == Class::Transcendental => {
                vec!["s_waitcnt_depctr 0xfff".to_owned()]
            }
            true => vec!["v_nop".to_owned(); missing.into()],
            // LLVM never writes a longer nop before gfx90a.
            false => (0..missing)
                .step_by(8)
                .map(|done| format!("s_nop {}", (missing - done).min(8) - 1))
                .collect(),
        };
        let lengthened = insertion.amend_previous(index, "s_nop ", |old| {
            old.checked_add(missing)
                .filter(|&new| new < 8 && !counts_valu)
        });
        let title = if counts_valu {
            format!("Insert {}", padding.join(", "))
        } else {
            format!("Add {}", count(missing.into(), "wait state"))
        };
        insertion.offer(
            finding,
            title,
            lengthened.or_else(|| insertion.before(index, &padding)),
        );
        if let Some(explanation) = other_reading {
            leave_to_author(finding, explanation);
        }
    }
}

/// Explains both readings, if there are two.
fn other_reading(
    code: &Code<'_>,
    readings: &Readings<'_>,
    producer: usize,
    reader: usize,
    hazard: Hazard,
) -> Option<String> {
    let registers = hazard.registers?;
    if !code.program[producer].writes.overlaps(registers)
        || !readings.replaces_unread(producer, reader, registers)
    {
        return None;
    }
    Some(format!(
        "if this is to read the new value, add wait states; \
         if it is to read the value that {registers} held before, which nothing has read, move it above {}",
        code.place(producer)
    ))
}
