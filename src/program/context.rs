//! What the rules look at, and where in the text each part of it stands.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashSet;
use std::ops::Deref;

use super::{Decoded, Flow, Origin, Program, SourceMap};
use crate::asm::{Include, Symbols, blank_comments, plain_words};
use crate::codeobj::{CodeObject, Descriptor, Entry, KernelMetadata, SectionOffset};
use crate::diagnostic::{Diagnostic, Location, Rule};
use crate::isa::{Family, Target};
use crate::kernel::{DescriptorIndex, Kernel, LabelIndex};
use crate::tensile::Table;
use crate::text::{Source, Span};
use crate::yaml::Node;

pub const WRITTEN_HERE: &str = "the instruction is written here";

type Lazy<T> = LazyCell<T, Box<dyn FnOnce() -> T>>;

pub struct Subject<'a> {
    pub kernel: &'a Kernel,
    /// Absent for plain assembly.
    pub table: Option<&'a Table>,
    pub target: &'a Target,
    pub family: Family,
    pub object: &'a CodeObject,
    includes: &'a [Include],
    decoded: &'a Decoded,
    symbols: OnceCell<Symbols>,
    late_lines: Option<Lazy<Option<SourceMap>>>,
    labels: OnceCell<HashSet<String>>,
    label_index: OnceCell<LabelIndex>,
    descriptor_index: OnceCell<DescriptorIndex>,
}

impl<'a> Subject<'a> {
    pub fn new(
        kernel: &'a Kernel,
        includes: &'a [Include],
        table: Option<&'a Table>,
        target: &'a Target,
        decoded: &'a Decoded,
    ) -> Self {
        let (family, object) = (target.family(), &decoded.object);
        Self {
            kernel,
            table,
            target,
            family,
            object,
            includes,
            decoded,
            symbols: OnceCell::new(),
            late_lines: None,
            labels: OnceCell::new(),
            label_index: OnceCell::new(),
            descriptor_index: OnceCell::new(),
        }
    }

    /// For code without lines. They are asked for only when a finding needs one.
    pub fn with_late_lines(self, lines: impl FnOnce() -> Option<SourceMap> + 'static) -> Self {
        Self {
            late_lines: Some(LazyCell::new(Box::new(lines))),
            ..self
        }
    }

    pub fn at(&self, span: Span) -> Location {
        Location::new(&self.kernel.source, span)
    }

    pub fn symbols(&self) -> &Symbols {
        self.symbols
            .get_or_init(|| Symbols::new(&self.kernel.source, self.includes))
    }

    pub fn is_label(&self, name: &str) -> bool {
        let placed = self
            .object
            .symbols
            .iter()
            .filter(|symbol| symbol.place.is_some());
        name.starts_with(".L")
            || self
                .labels
                .get_or_init(|| placed.map(|symbol| symbol.name.clone()).collect())
                .contains(name)
    }

    /// The label of this name, or else its first mention.
    pub fn definition_of(&self, name: &str) -> Location {
        let labels = self
            .label_index
            .get_or_init(|| LabelIndex::new(self.kernel));
        self.at(labels
            .find(self.kernel, name)
            .or_else(|| self.kernel.words(name).next())
            .unwrap_or_default())
    }

    /// The operand of `.amdhsa_kernel name`.
    pub fn descriptor_name(&self, name: &str) -> Option<Span> {
        self.descriptors().operand(name)
    }

    fn descriptors(&self) -> &DescriptorIndex {
        self.descriptor_index
            .get_or_init(|| DescriptorIndex::new(self.kernel))
    }

    /// The kernel's item in `amdhsa.kernels`.
    pub fn node_of(&self, metadata: &KernelMetadata) -> Option<&'a Node> {
        let declared = self.kernel.declared_kernels();
        declared
            .get(metadata.index)
            .filter(|_| declared.len() == self.object.metadata.kernels.len())
    }

    /// Where a key of that item has its value.
    pub fn metadata_key(&self, metadata: &KernelMetadata, key: &str) -> Location {
        match self.node_of(metadata).and_then(|node| node.get(key)) {
            Some(value) => self.at(value.span),
            None => self.definition_of(&metadata.name),
        }
    }
}

/// One kernel of the file. Its instructions are known by their index in `program`.
pub struct Code<'a> {
    subject: &'a Subject<'a>,
    pub entry: &'a Entry,
    pub descriptor: &'a Descriptor,
    pub metadata: Option<&'a KernelMetadata>,
    pub program: &'a Program,
    pub flow: Flow<'a>,
    /// The first reachable instance of each distinct encoding.
    pub kinds: Vec<usize>,
}

impl<'a> Deref for Code<'a> {
    type Target = Subject<'a>;

    fn deref(&self) -> &Subject<'a> {
        self.subject
    }
}

impl<'a> Code<'a> {
    /// Absent if the kernel has no label in a section of code.
    pub fn new(subject: &'a Subject<'a>, entry: &'a Entry) -> Option<Self> {
        Some(Self::with_flow(
            subject,
            entry,
            subject.decoded.flow(entry)?,
        ))
    }

    /// A function of the file. It has no descriptor of its own, and borrows the first kernel's.
    pub fn of_function(subject: &'a Subject<'a>, start: SectionOffset) -> Option<Self> {
        Some(Self::with_flow(
            subject,
            subject.object.entries.first()?,
            subject.decoded.flow_from(start)?,
        ))
    }

    fn with_flow(subject: &'a Subject<'a>, entry: &'a Entry, flow: Flow<'a>) -> Self {
        let metadata = subject.object.metadata_of(entry);
        Self {
            subject,
            entry,
            descriptor: &entry.descriptor,
            metadata,
            program: flow.program,
            kinds: flow.first_of_each_kind(),
            flow,
        }
    }

    /// The config, if this is the kernel that Tensile launches.
    pub fn config(&self) -> Option<(&'a Node, &'a Table)> {
        let is_launched = self.object.entries.len() == 1 || self.entry.name == self.kernel.name;
        self.subject
            .kernel
            .config()
            .zip(self.subject.table)
            .filter(|_| is_launched)
    }

    fn directive_span(&self, name: &str) -> Option<Span> {
        let body = self.descriptors().body(&self.entry.name)?;
        let mut inside = self
            .kernel
            .scan
            .directives_within(self.kernel.text(), body, name);
        inside
            .next()
            .filter(|_| inside.next().is_none())
            .map(|directive| directive.operands)
    }

    /// Where the descriptor has this directive's value or, without it, its own name.
    pub fn directive(&self, name: &str) -> Location {
        match self
            .directive_span(name)
            .or_else(|| self.descriptor_name(&self.entry.name))
        {
            Some(span) => self.at(span),
            None => self.definition_of(&self.entry.name),
        }
    }

    /// A directive's value before the assembler rounds it, if the text tells.
    pub fn declared(&self, name: &str) -> Option<u16> {
        let span = self.directive_span(name)?;
        let written = self.kernel.source.slice(span);
        Symbols::default()
            .evaluate(written, 0)
            .or_else(|| self.symbols().evaluate(written, span.start))?
            .try_into()
            .ok()
    }

    pub fn origin(&self, index: usize) -> Option<Origin<'a>> {
        let lines = self
            .subject
            .decoded
            .lines
            .as_ref()
            .or_else(|| self.subject.late_lines.as_ref()?.as_ref());
        lines?.origin(&self.program.section.name, self.program.offset(index))
    }

    /// The code that made an instruction, where it is written, without its comment.
    pub fn text_of(&self, index: usize) -> Option<String> {
        self.origin(index)
            .map(|origin| blank_comments(origin.source.line(origin.line)))
    }

    /// The line of the kernel's own file. Where that is not known, the kernel's label.
    pub fn locate(&self, index: usize) -> Location {
        self.origin(index).map_or_else(
            || self.definition_of(&self.entry.name),
            |origin| statement(&self.kernel.source, origin.outer_line),
        )
    }

    /// `line 13`, for use in a message.
    pub fn place(&self, index: usize) -> String {
        self.origin(index).map_or_else(
            || format!("offset {:#x}", self.program.offset(index)),
            |origin| format!("line {}", origin.outer_line),
        )
    }

    /// A finding about an instruction. It shows what raw words mean, and the line inside a macro or an include.
    pub fn finding(&self, rule: &Rule, index: usize, message: String) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(rule, self.locate(index), message);
        let text = &self.program[index].text;
        match self.origin(index) {
            None => {
                diagnostic.message += &format!(
                    " (at {}{}{text})",
                    self.place(index),
                    if text.is_empty() { "" } else { ": " }
                )
            }
            Some(origin)
                if origin.line != origin.outer_line
                    || origin.source.path() != self.kernel.source.path() =>
            {
                diagnostic.related(statement(origin.source, origin.line), WRITTEN_HERE);
            }
            Some(_) => {}
        }
        if !text.is_empty()
            && self
                .text_of(index)
                .is_some_and(|written| plain_words(&written).is_some())
        {
            diagnostic.help(format!("the words decode to `{text}`"));
        }
        diagnostic
    }
}

/// A line's code, without its comment.
fn statement(source: &Source, line: usize) -> Location {
    let whole = source.line_span(line);
    let blanked = blank_comments(source.slice(whole));
    Location::new(
        source,
        Span::at(whole.end - blanked.trim_start().len(), blanked.trim().len()),
    )
}
