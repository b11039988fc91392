//! A file with its object: what the rules look at, and where in the text each part of it stands.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, HashSet};

use super::pinned::Pinned;
use super::{Decoded, SourceMap};
use crate::asm::{Include, Symbols};
use crate::codeobj::{CodeObject, KernelMetadata};
use crate::diagnostic::Location;
use crate::isa::{Family, Target};
use crate::kernel::{DescriptorIndex, Kernel, LabelIndex};
use crate::tensile::Table;
use crate::text::Span;
use crate::yaml::Node;

type Lazy<T> = LazyCell<T, Box<dyn FnOnce() -> T>>;

pub struct Subject<'a> {
    pub kernel: &'a Kernel,
    /// Plain assembly has no parameter table.
    pub table: Option<&'a Table>,
    pub target: &'a Target,
    pub family: Family,
    pub object: &'a CodeObject,
    pub(super) decoded: &'a Decoded,
    pub includes: &'a [Include],

    // These are worked out when they are first needed, and then serve every kernel of the file.
    late_lines: Option<Lazy<Option<SourceMap>>>,
    symbols: OnceCell<Symbols>,
    label_names: OnceCell<HashSet<String>>,
    label_index: OnceCell<LabelIndex>,
    descriptor_index: OnceCell<DescriptorIndex>,
    /// The key is the index of the section.
    pub(super) pinned: BTreeMap<usize, OnceCell<Pinned>>,
}

impl<'a> Subject<'a> {
    pub fn new(
        kernel: &'a Kernel,
        includes: &'a [Include],
        table: Option<&'a Table>,
        target: &'a Target,
        decoded: &'a Decoded,
    ) -> Self {
        let sections = decoded.programs.keys();
        Self {
            kernel,
            table,
            target,
            family: target.family(),
            object: &decoded.object,
            decoded,
            includes,
            late_lines: None,
            symbols: OnceCell::new(),
            label_names: OnceCell::new(),
            label_index: OnceCell::new(),
            descriptor_index: OnceCell::new(),
            pinned: sections
                .map(|&section| (section, OnceCell::new()))
                .collect(),
        }
    }

    /// Gives code without lines a way to get them. It is used only when a finding needs a line.
    pub fn with_late_lines(self, lines: impl FnOnce() -> Option<SourceMap> + 'static) -> Self {
        Self {
            late_lines: Some(LazyCell::new(Box::new(lines))),
            ..self
        }
    }

    pub(super) fn lines(&self) -> Option<&SourceMap> {
        match &self.decoded.lines {
            Some(lines) => Some(lines),
            None => self.late_lines.as_ref()?.as_ref(),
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
        // The object does not keep the labels that start with `.L`.
        if name.starts_with(".L") {
            return true;
        }
        let names = self.label_names.get_or_init(|| {
            let labels = self
                .object
                .symbols
                .iter()
                .filter(|symbol| symbol.place.is_some());
            labels.map(|symbol| symbol.name.clone()).collect()
        });
        names.contains(name)
    }

    /// Locates the label of this name, or else the name's first mention.
    pub fn definition_of(&self, name: &str) -> Location {
        let labels = self
            .label_index
            .get_or_init(|| LabelIndex::new(self.kernel));
        let span = labels
            .find(self.kernel, name)
            .or_else(|| self.kernel.words(name).next());
        self.at(span.unwrap_or_default())
    }

    /// Finds the operand of `.amdhsa_kernel name`.
    pub fn descriptor_name(&self, name: &str) -> Option<Span> {
        self.descriptors().operand(name)
    }

    pub(super) fn descriptors(&self) -> &DescriptorIndex {
        self.descriptor_index
            .get_or_init(|| DescriptorIndex::new(self.kernel))
    }

    /// Finds the kernel's item in `amdhsa.kernels`.
    pub fn node_of(&self, metadata: &KernelMetadata) -> Option<&'a Node> {
        let declared = self.kernel.declared_kernels();
        // If the counts differ, the object's metadata was not made from this text alone.
        if declared.len() != self.object.metadata.kernels.len() {
            return None;
        }
        declared.get(metadata.index)
    }

    /// Locates the value of a key in the kernel's item, or else the kernel's label.
    pub fn metadata_key(&self, metadata: &KernelMetadata, key: &str) -> Location {
        match self.node_of(metadata).and_then(|node| node.get(key)) {
            Some(value) => self.at(value.span),
            None => self.definition_of(&metadata.name),
        }
    }
}
