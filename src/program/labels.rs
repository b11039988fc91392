//! Names for the places that code branches to.

use std::collections::BTreeMap;

use super::{Flow, Program};
use crate::codeobj::CodeObject;
use crate::isa::Control;

/// The keys of its maps are the indices of instructions.
#[derive(Default)]
pub struct Labels {
    pub names: BTreeMap<usize, String>,
    /// Each branch or call can go to these instructions.
    targets: BTreeMap<usize, Vec<usize>>,
}

impl Labels {
    /// A place without a symbol is named by its offset. `flows` tell where jumps through registers
    /// go.
    pub fn new(object: &CodeObject, section: usize, program: &Program, flows: &[Flow<'_>]) -> Self {
        let mut labels = Self::default();
        for index in 0..program.len() {
            let targets = targets_of(program, index, flows);
            if targets.is_empty() {
                continue;
            }
            for &target in &targets {
                let name = format!("L_{:04X}", program.offset(target));
                labels.names.insert(target, name);
            }
            labels.targets.insert(index, targets);
        }
        for symbol in object.symbols.iter() {
            if let Some(place) = symbol.place
                && place.section == section
                && !symbol.name.is_empty()
                && let Some(index) = program.index_at(place.offset)
            {
                labels.names.insert(index, symbol.name.clone());
            }
        }
        labels
    }

    pub fn targets(&self, index: usize) -> &[usize] {
        self.targets.get(&index).map_or(&[], Vec::as_slice)
    }

    /// Returns the instructions that can go to this one.
    pub fn sources(&self, target: usize) -> impl Iterator<Item = usize> {
        let sources = self
            .targets
            .iter()
            .filter(move |(_, targets)| targets.contains(&target));
        sources.map(|(&index, _)| index)
    }

    /// Returns the instruction's text, with names in place of distances.
    pub fn text(&self, program: &Program, index: usize) -> String {
        let instruction = &program[index];
        let targets = self.targets(index);
        if targets.is_empty() {
            return instruction.text.clone();
        }
        let names: Vec<&str> = targets
            .iter()
            .map(|target| self.names[target].as_str())
            .collect();
        let names = names.join(", ");
        // The distance is the last operand.
        if matches!(
            instruction.control,
            Control::Branch { .. } | Control::Call { .. }
        ) && let Some((start, _)) = instruction.text.rsplit_once(' ')
        {
            return format!("{start} {names}");
        }
        format!("{} // to {names}", instruction.text)
    }
}

fn targets_of(program: &Program, index: usize, flows: &[Flow<'_>]) -> Vec<usize> {
    let mut targets = Vec::new();
    match program[index].control {
        Control::Branch { .. } | Control::Call { .. } => {
            targets.extend(program.direct_target(index));
        }
        Control::JumpTo(_) | Control::CallTo(_) => {
            for flow in flows {
                targets.extend(flow.targets(index));
            }
        }
        Control::Next | Control::End | Control::Unknown => {}
    }
    targets
}
