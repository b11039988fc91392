use std::collections::HashSet;

use super::Lines;
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::{Class, Family, Instruction, Target};
use crate::kernel::Kernel;
use crate::program::{Decoded, Program};
use crate::rules;
use crate::text::{apply_edits, count};

/// Distinct instructions that are named. The rest are counted.
const MAX_NAMED: usize = 20;

/// The text with the processor of `to` wherever it names its own.
pub fn retargeted(kernel: &Kernel, to: &Target) -> String {
    let edits = kernel
        .target()
        .map(|from| rules::target::retargeting(kernel, &from.value, to));
    apply_edits(kernel.text(), &edits.unwrap_or_default())
}

/// The same opcodes compute in FNUZ on gfx942, and in the OCP formats wherever else they exist.
pub fn changed_floats(decoded: &Decoded, from: &Target, to: &Target) -> Option<String> {
    let format = |target: &Target| {
        if target.family() == Family::Gfx942 {
            "FNUZ"
        } else {
            "OCP"
        }
    };
    let (old, new) = Some((format(from), format(to))).filter(|(old, new)| old != new)?;
    let mut names = decoded
        .programs
        .values()
        .flat_map(Program::distinct)
        .map(|instruction| &instruction.mnemonic);
    let first = names.find(|name| name.contains("_fp8") || name.contains("_bf8"))?;
    Some(format!(
        "{first} and its like compute in the {old} 8-bit floats on {}, but in the {new} ones on {to}",
        from.processor()
    ))
}

fn means_the_same(old: &Instruction, new: &Instruction) -> bool {
    match (&old.matrix, &new.matrix) {
        _ if new.class == Class::Invalid => false,
        (Some(old), Some(new)) => (old.shape, &old.input) == (new.shape, &new.input),
        _ => old.mnemonic == new.mnemonic,
    }
}

/// The raw words that can run and that `target` reads differently. `old` and `new` are two readings of one object.
pub fn changed_words(
    kernel: &Kernel,
    old: &Decoded,
    new: &Decoded,
    target: &Target,
) -> Vec<Diagnostic> {
    let (lines, mut found, mut seen, mut places) =
        (Lines::new(kernel, old), Vec::new(), HashSet::new(), 0);
    for (entry, flow) in old
        .object
        .entries
        .iter()
        .filter_map(|entry| Some((entry, old.flow(entry)?)))
    {
        let (program, Some(other)) = (
            flow.program,
            entry
                .start
                .and_then(|start| new.programs.get(&start.section)),
        ) else {
            continue;
        };
        for index in flow
            .reached()
            .filter(|&index| program[index].class != Class::Invalid)
        {
            // After a word of another length the second reading is out of step, and that word has been named.
            let Some(Ok(there)) = other.at(program.offset(index)) else {
                continue;
            };
            let Some((line, _)) = lines
                .at(program, program.offset(index))
                .filter(|_| lines.is_raw(program, program.offset(index)))
            else {
                continue;
            };
            if means_the_same(&program[index], &other[there]) {
                continue;
            }
            places += 1;
            if found.len() < MAX_NAMED && seen.insert(&program[index].mnemonic) {
                let meaning = if other[there].class == Class::Invalid {
                    "no instruction".into()
                } else {
                    format!("`{}`", other[there].text)
                };
                let message = format!(
                    "{} is `{}`, but on {target} it is {meaning}",
                    program.words(index).join(", "),
                    program[index].text
                );
                found.push(Diagnostic::new(
                    &rules::code::INVALID_INSTRUCTION,
                    Location::line(&kernel.source, line),
                    message,
                ));
            }
        }
    }
    let advice = format!(
        "{} in all; `lift` the kernel and rewrite those",
        count(places, "instruction")
    );
    found
        .first_mut()
        .into_iter()
        .for_each(|first| _ = first.help(&advice));
    found
}
