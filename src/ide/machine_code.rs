//! A kernel's instructions, by the line that made them.

use std::sync::Arc;

use crate::isa::Class;
use crate::program::{Decoded, Flow, Labels, Program};

pub struct MachineCode {
    pub decoded: Arc<Decoded>,
    /// This section holds the first kernel.
    section: usize,
    pub labels: Labels,
    /// Each instruction has its line in the kernel's own file here, or 0 if that is not known.
    lines: Vec<u32>,
    /// These are the instructions in the order of their lines.
    by_line: Vec<u32>,
}

impl std::fmt::Debug for MachineCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MachineCode").finish_non_exhaustive()
    }
}

impl MachineCode {
    /// Returns `None` if the object holds no code.
    pub fn new(decoded: Arc<Decoded>) -> Option<Self> {
        let section = first_section_with_code(&decoded)?;
        let mut code = Self {
            decoded: decoded.clone(),
            section,
            labels: Labels::default(),
            lines: Vec::new(),
            by_line: Vec::new(),
        };
        code.labels = Labels::new(&code.decoded.object, section, code.program(), &code.flows());

        let section_name = code.program().section.name.clone();
        let map = &decoded.lines;
        code.set_lines(|offset| {
            let origin = map
                .as_ref()
                .and_then(|map| map.origin(&section_name, offset));
            origin.map_or(0, |origin| origin.outer_line)
        });
        Some(code)
    }

    pub fn program(&self) -> &Program {
        &self.decoded.programs[&self.section]
    }

    /// The control flow of each kernel of the section.
    pub fn flows(&self) -> Vec<Flow<'_>> {
        let mut flows = Vec::new();
        for entry in &self.decoded.object.entries {
            if let Some(start) = entry.start
                && start.section == self.section
                && let Some(flow) = self.decoded.flow(entry)
            {
                flows.push(flow);
            }
        }
        flows
    }

    /// Gives lines to code that was assembled elsewhere. `line` maps an offset to its line.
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

    /// An instruction's text, after its label if it has one.
    pub fn text(&self, index: usize) -> String {
        let text = match self.program()[index].class {
            Class::Invalid => "// no instruction".to_owned(),
            _ => self.labels.text(self.program(), index).to_string(),
        };
        match self.labels.names.get(&index) {
            Some(label) => format!("{}: {text}", crate::text::elide(label, 40)),
            None => text,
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

/// A section in which a kernel starts is preferred.
fn first_section_with_code(decoded: &Decoded) -> Option<usize> {
    let starts = decoded
        .object
        .entries
        .iter()
        .filter_map(|entry| entry.start);
    let mut sections = starts
        .map(|start| start.section)
        .chain(decoded.programs.keys().copied());
    sections.find(|section| {
        decoded
            .programs
            .get(section)
            .is_some_and(|program| program.len() > 0)
    })
}
