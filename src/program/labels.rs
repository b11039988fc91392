//! Names for the places that code branches to.

use std::collections::BTreeMap;

use super::{Flow, Program};
use crate::codeobj::CodeObject;
use crate::isa::Control;

/// By the index of the instruction.
#[derive(Default)]
pub struct Labels {
    pub names: BTreeMap<usize, String>,
    /// Where each branch or call can go.
    targets: BTreeMap<usize, Vec<usize>>,
}

impl Labels {
    /// A place without a symbol is named by its offset. `flows` tell where jumps through registers go.
    pub fn new(object: &CodeObject, section: usize, program: &Program, flows: &[Flow<'_>]) -> Self {
        let mut labels = Self::default();
        for index in 0..program.len() {
            let targets = match program[index].control {
                Control::Branch { .. } | Control::Call { .. } => {
                    program.direct_target(index).into_iter().collect()
                }
                Control::JumpTo(_) | Control::CallTo(_) => flows
                    .iter()
                    .flat_map(|flow| flow.targets(index))
                    .copied()
                    .collect(),
                _ => Vec::new(),
            };
            labels.names.extend(
                targets
                    .iter()
                    .map(|&target| (target, format!("L_{:04X}", program.offset(target)))),
            );
            labels
                .targets
                .extend((!targets.is_empty()).then_some((index, targets)));
        }
        for symbol in object
            .symbols
            .iter()
            .filter(|symbol| !symbol.name.is_empty())
        {
            let index = symbol
                .place
                .filter(|place| place.section == section)
                .and_then(|place| program.at(place.offset)?.ok());
            labels
                .names
                .extend(index.map(|index| (index, symbol.name.clone())));
        }
        labels
    }

    pub fn targets(&self, index: usize) -> &[usize] {
        self.targets.get(&index).map_or(&[], Vec::as_slice)
    }

    /// The instructions that can go to this one.
    pub fn sources(&self, target: usize) -> impl Iterator<Item = usize> {
        self.targets
            .iter()
            .filter(move |(_, targets)| targets.contains(&target))
            .map(|(&index, _)| index)
    }

    /// The instruction's text, with names in place of distances.
    pub fn text(&self, program: &Program, index: usize) -> String {
        let (instruction, names) = (
            &program[index],
            self.targets(index)
                .iter()
                .map(|target| self.names[target].as_str()),
        );
        let names = names.collect::<Vec<_>>().join(", ");
        match (instruction.control, instruction.text.rsplit_once(' ')) {
            _ if names.is_empty() => instruction.text.clone(),
            (Control::Branch { .. } | Control::Call { .. }, Some((start, _))) => {
                format!("{start} {names}")
            }
            _ => format!("{} // to {names}", instruction.text),
        }
    }
}
