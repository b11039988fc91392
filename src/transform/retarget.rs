use std::collections::{BTreeSet, HashSet};

use super::lines::Lines;
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::{Class, Feature, Instruction, Opcode, Target};
use crate::kernel::Kernel;
use crate::program::{Decoded, Program};
use crate::rules;
use crate::text::{apply_edits, count};

/// This many distinct instructions get a finding. The rest are only counted.
const MAX_NAMED: usize = 20;

/// The text with the processor of `to` wherever it names its own.
pub fn retargeted(kernel: &Kernel, to: &Target) -> String {
    let edits = kernel
        .target()
        .map(|from| rules::target::retargeting(kernel, &from.value, to));
    apply_edits(kernel.text(), &edits.unwrap_or_default())
}

/// Warns if the kernel uses 8-bit floats and the two targets differ in their format. The same
/// opcodes compute in FNUZ on gfx942, and in the OCP formats wherever else they exist.
pub fn changed_floats(decoded: &Decoded, from: &Target, to: &Target) -> Option<String> {
    let format = |target: &Target| {
        if target.family().has(Feature::FnuzFloats) {
            "FNUZ"
        } else {
            "OCP"
        }
    };
    let old = format(from);
    let new = format(to);
    if old == new {
        return None;
    }
    let mut instructions = decoded.programs.values().flat_map(Program::distinct);
    let first = &instructions
        .find(|one| one.opcode.uses_8_bit_floats())?
        .mnemonic;
    Some(format!(
        "{first} and its like compute in the {old} 8-bit floats on {}, but in the {new} ones on \
         {to}",
        from.processor()
    ))
}

/// Says for each matrix instruction of the kernel which of `new_mnemonics` takes more of K at once.
pub fn wider_products(decoded: &Decoded, new_mnemonics: &[String], to: &Target) -> Vec<String> {
    let mut notes = BTreeSet::new();
    for instruction in decoded.programs.values().flat_map(Program::distinct) {
        let Some(matrix) = &instruction.matrix else {
            continue;
        };
        // An instruction of several blocks has another layout of results.
        if matrix.shape[3] > 1 {
            continue;
        }
        let wider = new_mnemonics.iter().filter_map(|name| {
            Some((
                name,
                Opcode::named(name).deeper_product_than(instruction.opcode)?,
            ))
        });
        if let Some((name, [old_k, new_k])) = wider.min_by_key(|(name, [_, k])| (-k, name.len())) {
            notes.insert(format!(
                "{to} has {name}, which takes {new_k} of K where {} takes {old_k}",
                instruction.mnemonic
            ));
        }
    }
    notes.into_iter().collect()
}

fn means_the_same(old: &Instruction, new: &Instruction) -> bool {
    if new.class == Class::Invalid {
        return false;
    }
    // Matrix instructions have changed their names between generations.
    if let Some(old) = &old.matrix
        && let Some(new) = &new.matrix
    {
        return old.shape == new.shape && old.input == new.input;
    }
    old.mnemonic == new.mnemonic
}

/// Finds the raw words that can run and that `target` reads differently. `old` and `new` are two
/// readings of one object.
pub fn changed_words(
    kernel: &Kernel,
    old: &Decoded,
    new: &Decoded,
    target: &Target,
) -> Vec<Diagnostic> {
    let lines = Lines::new(kernel, old);
    let mut found = Vec::new();
    let mut named = HashSet::new();
    let mut changed = 0;
    for entry in &old.object.entries {
        let Some(flow) = old.flow(entry) else {
            continue;
        };
        let Some(new_program) = entry
            .start
            .and_then(|start| new.programs.get(&start.section))
        else {
            continue;
        };
        let program = flow.program;
        for index in flow.reached() {
            let offset = program.offset(index);
            let Some(line) = lines.at(program, offset) else {
                continue;
            };
            // After a word of another length the second reading is out of step, and that word has
            // been named.
            let Some(new_index) = new_program.index_at(offset) else {
                continue;
            };
            let before = &program[index];
            let after = &new_program[new_index];
            if !line.is_raw || before.class == Class::Invalid || means_the_same(before, after) {
                continue;
            }
            changed += 1;
            if found.len() < MAX_NAMED && named.insert(&before.mnemonic) {
                let words = program.words(index).join(", ");
                let message = format!(
                    "{words} is `{}`, but on {target} it is {}",
                    before.text,
                    meaning(after)
                );
                let location = Location::line(&kernel.source, line.number);
                found.push(Diagnostic::new(
                    &rules::code::INVALID_INSTRUCTION,
                    location,
                    message,
                ));
            }
        }
    }
    if let Some(first) = found.first_mut() {
        let total = count(changed, "instruction");
        first.help(format!(
            "{total} in all; `lift` the kernel and rewrite those"
        ));
    }
    found
}

fn meaning(instruction: &Instruction) -> String {
    if instruction.class == Class::Invalid {
        return "no instruction".into();
    }
    format!("`{}`", instruction.text)
}
