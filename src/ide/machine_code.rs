//! A kernel's instructions, by the line that made them.

use crate::isa::Class;
use crate::program::{Decoded, Flow, Labels, Program};

pub struct MachineCode {
    pub decoded: Decoded,
    /// The one with the first kernel.
    section: usize,
    pub labels: Labels,
    /// For each instruction its line in the kernel's own file, or 0.
    lines: Vec<u32>,
    /// The instructions in the order of their lines.
    by_line: Vec<u32>,
}

impl std::fmt::Debug for MachineCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MachineCode").finish_non_exhaustive()
    }
}

impl MachineCode {
    /// Absent if there is no code.
    pub fn new(decoded: Decoded) -> Option<Self> {
        let entered = decoded
            .object
            .entries
            .iter()
            .filter_map(|entry| Some(entry.start?.section));
        let holds_code = |section: &usize| {
            decoded
                .programs
                .get(section)
                .is_some_and(|program| program.len() > 0)
        };
        let section = entered
            .chain(decoded.programs.keys().copied())
            .find(holds_code)?;
        let mut code = Self {
            decoded,
            section,
            labels: Labels::default(),
            lines: Vec::new(),
            by_line: Vec::new(),
        };
        code.labels = Labels::new(&code.decoded.object, section, code.program(), &code.flows());
        let (name, map) = (
            code.program().section.name.clone(),
            code.decoded.lines.take(),
        );
        code.set_lines(|offset| {
            map.as_ref()
                .and_then(|map| map.origin(&name, offset))
                .map_or(0, |origin| origin.outer_line)
        });
        code.decoded.lines = map;
        Some(code)
    }

    pub fn program(&self) -> &Program {
        &self.decoded.programs[&self.section]
    }

    pub fn flows(&self) -> Vec<Flow<'_>> {
        let entries = self.decoded.object.entries.iter().filter(|entry| {
            entry
                .start
                .is_some_and(|start| start.section == self.section)
        });
        entries
            .filter_map(|entry| self.decoded.flow(entry))
            .collect()
    }

    /// For code that was assembled elsewhere. `line` gets an offset.
    pub fn set_lines(&mut self, line: impl Fn(u64) -> usize) {
        self.lines = (0..self.program().len())
            .map(|index| line(self.program().offset(index)) as u32)
            .collect();
        self.by_line = (0..self.lines.len() as u32).collect();
        self.by_line
            .sort_by_key(|&index| self.lines[index as usize]);
    }

    pub fn line_of(&self, index: usize) -> usize {
        self.lines[index] as usize
    }

    /// The instructions that start on a line.
    pub fn at_line(&self, line: usize) -> impl ExactSizeIterator<Item = usize> {
        let edge = |line: usize| {
            self.by_line
                .partition_point(|&index| self.line_of(index as usize) < line)
        };
        self.by_line[edge(line)..edge(line + 1)]
            .iter()
            .map(|&index| index as usize)
    }

    /// With its label, if it has one.
    pub fn text(&self, index: usize) -> String {
        let label = self
            .labels
            .names
            .get(&index)
            .map(|name| format!("{}: ", crate::text::elide(name, 40)))
            .unwrap_or_default();
        match self.program()[index].class {
            Class::Invalid => format!("{label}// no instruction"),
            _ => label + &self.labels.text(self.program(), index),
        }
    }

    /// What the words on a line mean.
    pub fn text_of_line(&self, line: usize) -> String {
        self.at_line(line)
            .take(8)
            .map(|index| self.text(index))
            .collect::<Vec<_>>()
            .join("  ")
    }
}
