//! One kernel of a file, and where in the text each of its instructions stands.

use std::ops::Deref;

use super::pinned::Pinned;
use super::{Flow, Origin, Program, Subject};
use crate::asm::{Site, Symbols, blank_comments, plain_words};
use crate::codeobj::{Descriptor, Entry, KernelMetadata, SectionOffset};
use crate::diagnostic::{Diagnostic, Link, Location, Rule};
use crate::isa::{Control, RegisterSet, Registers};
use crate::tensile::Table;
use crate::text::{Source, Span};
use crate::yaml::Node;

pub const WRITTEN_HERE: &str = "the instruction is written here";

/// Its instructions are known by their index in `program`.
pub struct Code<'a> {
    subject: &'a Subject<'a>,
    start: SectionOffset,
    pub entry: &'a Entry,
    pub descriptor: &'a Descriptor,
    pub metadata: Option<&'a KernelMetadata>,
    pub program: &'a Program,
    pub flow: Flow<'a>,
    /// This holds the first reachable instance of each distinct encoding.
    pub kinds: Vec<usize>,
}

impl<'a> Deref for Code<'a> {
    type Target = Subject<'a>;

    fn deref(&self) -> &Subject<'a> {
        self.subject
    }
}

impl<'a> Code<'a> {
    /// Returns `None` if the kernel has no label in a section of code.
    pub fn new(subject: &'a Subject<'a>, entry: &'a Entry) -> Option<Self> {
        let flow = subject.decoded.flow(entry)?;
        Some(Self::with_flow(subject, entry, entry.start?, flow))
    }

    /// Returns the kernels of a file that have code.
    pub fn all(subject: &'a Subject<'a>) -> Vec<Self> {
        let entries = subject.object.entries.iter();
        entries
            .filter_map(|entry| Self::new(subject, entry))
            .collect()
    }

    /// A function has no descriptor of its own, so it borrows that of the file's first kernel.
    pub fn of_function(subject: &'a Subject<'a>, start: SectionOffset) -> Option<Self> {
        let entry = subject.object.entries.first()?;
        let flow = subject.decoded.flow_from(start)?;
        Some(Self::with_flow(subject, entry, start, flow))
    }

    fn with_flow(
        subject: &'a Subject<'a>,
        entry: &'a Entry,
        start: SectionOffset,
        flow: Flow<'a>,
    ) -> Self {
        Self {
            subject,
            start,
            entry,
            descriptor: &entry.descriptor,
            metadata: subject.object.metadata_of(entry),
            program: flow.program,
            kinds: flow.first_of_each_kind(),
            flow,
        }
    }

    pub fn section_offset(&self, index: usize) -> SectionOffset {
        SectionOffset {
            section: self.start.section,
            offset: self.program.offset(index),
        }
    }

    /// Returns the registers that hold a value when the code starts.
    pub fn inputs(&self) -> RegisterSet {
        // A function's caller may have set any.
        if self.entry.start != Some(self.start) {
            return RegisterSet::ALL;
        }
        let id_registers = if self.family.packs_work_item_ids() {
            1
        } else {
            self.descriptor.work_item_ids()
        };
        let mut inputs = RegisterSet::from_iter([Registers::vector(0, id_registers)]);
        for initial in self.descriptor.initial_sgprs(self.family) {
            inputs.insert(initial.registers);
        }
        inputs
    }

    /// Whether a fixed distance or a clause of the section spans the place before an instruction.
    pub fn is_pinned(&self, index: usize) -> bool {
        let pinned = self.subject.pinned[&self.start.section].get_or_init(|| Pinned::of(self));
        pinned.contains(index)
    }

    /// Returns the config, if this is the kernel that Tensile launches.
    pub fn config(&self) -> Option<(&'a Node, &'a Table)> {
        let is_launched = self.object.entries.len() == 1 || self.entry.name == self.kernel.name;
        if !is_launched {
            return None;
        }
        self.subject.kernel.config().zip(self.subject.table)
    }

    /// Finds the value of a directive that the descriptor has exactly once.
    fn directive_span(&self, name: &str) -> Option<Span> {
        let body = self.descriptors().body(&self.entry.name)?;
        let mut directives = self
            .kernel
            .scan
            .directives_within(self.kernel.text(), body, name);
        let first = directives.next()?;
        if directives.next().is_some() {
            return None;
        }
        Some(first.operands)
    }

    /// Locates the value of a directive in the descriptor, or else the descriptor's name.
    pub fn directive(&self, name: &str) -> Location {
        let span = self
            .directive_span(name)
            .or_else(|| self.descriptor_name(&self.entry.name));
        match span {
            Some(span) => self.at(span),
            None => self.definition_of(&self.entry.name),
        }
    }

    /// Returns a directive's value before the assembler rounds it, if the text tells.
    pub fn declared(&self, name: &str) -> Option<u16> {
        let span = self.directive_span(name)?;
        let written = self.kernel.source.slice(span);
        // Most values are plain numbers, for which the file's symbols need not be read.
        let value = match Symbols::default().evaluate(written, 0) {
            Some(value) => value,
            None => self.symbols().evaluate(written, span.start)?,
        };
        value.try_into().ok()
    }

    pub fn origin(&self, index: usize) -> Option<Origin<'a>> {
        let lines = self.subject.lines()?;
        lines.origin(&self.program.section.name, self.program.offset(index))
    }

    /// Whether the line is one of the kernel's own file, outside any macro.
    pub fn is_own_line(&self, origin: &Origin<'_>) -> bool {
        origin.line == origin.outer_line && origin.source.path() == self.kernel.source.path()
    }

    /// Returns the line that made an instruction, without its comment.
    pub fn text_of(&self, index: usize) -> Option<String> {
        let origin = self.origin(index)?;
        Some(blank_comments(origin.source.line(origin.line)))
    }

    /// Whether an instruction is written as `.long` words.
    pub fn is_raw(&self, index: usize) -> bool {
        let written = self.text_of(index);
        written.is_some_and(|written| plain_words(&written).is_some())
    }

    /// Locates an instruction in the kernel's own file, or else the kernel's label.
    pub fn locate(&self, index: usize) -> Location {
        match self.origin(index) {
            Some(origin) => statement(&self.kernel.source, origin.outer_line),
            None => self.definition_of(&self.entry.name),
        }
    }

    /// Locates an instruction where it is written, which may be in a macro or an included file.
    pub fn written_at(&self, index: usize) -> Location {
        match self.origin(index) {
            Some(origin) => statement(origin.source, origin.line),
            None => self.locate(index),
        }
    }

    /// Says where an instruction is, for use in a message: `line 13`, or `line 13 (loop.inc:70)`.
    pub fn place(&self, index: usize) -> String {
        let Some(origin) = self.origin(index) else {
            return format!("offset {:#x}", self.program.offset(index));
        };
        let path = origin.source.path();
        if path == self.kernel.source.path() {
            return format!("line {}", origin.outer_line);
        }
        let file = path.file_name().unwrap_or_default().display();
        format!("line {} ({file}:{})", origin.outer_line, origin.line)
    }

    /// The calls, includes and repeat blocks that led to an instruction, innermost first.
    fn chain(&self, index: usize) -> Vec<(Location, Link)> {
        let Some(lines) = self.subject.lines() else {
            return Vec::new();
        };
        let chain = lines.chain(&self.program.section.name, self.program.offset(index));
        let located = |(site, link): (&Site, Link)| (statement(&site.source, site.line), link);
        chain.into_iter().map(located).collect()
    }

    /// Makes a finding about an instruction. It shows what raw words mean, and the line inside a
    /// macro or an include with the chain that led there.
    pub fn finding(&self, rule: &Rule, index: usize, message: String) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(rule, self.locate(index), message);
        let instruction = &self.program[index];
        let text = &instruction.text;
        // A branch's distance changes with the code that it passes.
        diagnostic.instruction = Some(match instruction.control {
            Control::Next => text.to_string(),
            _ => instruction.mnemonic.to_string(),
        });
        if self.origin(index).is_none() {
            let colon = if text.is_empty() { "" } else { ": " };
            diagnostic.message += &format!(" (at {}{colon}{text})", self.place(index));
            return diagnostic;
        }
        diagnostic.add_chain(self.written_at(index), WRITTEN_HERE, self.chain(index));
        if self.is_raw(index) && !text.is_empty() {
            diagnostic.help(format!("the words decode to `{text}`"));
        }
        diagnostic
    }
}

/// Locates a line's code, without its comment.
fn statement(source: &Source, line: usize) -> Location {
    let whole = source.line_span(line);
    let blanked = blank_comments(source.slice(whole));
    let start = whole.end - blanked.trim_start().len();
    Location::new(source, Span::at(start, blanked.trim().len()))
}
