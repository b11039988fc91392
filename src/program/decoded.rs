//! A code object with its code decoded.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::explorer::{OtherKernels, explore};
use super::flow::Graph;
use super::{Flow, Program, SourceMap};
use crate::codeobj::{CodeObject, Descriptor, Entry, SectionOffset};

pub struct Decoded {
    pub object: CodeObject,
    /// The key is the index of the section.
    pub programs: BTreeMap<usize, Program>,
    pub lines: Option<SourceMap>,
    /// Rules, analysis and comparisons all follow the one kernel that most files have.
    only_kernel: OnceLock<Graph>,
}

impl Decoded {
    pub fn new(object: CodeObject, programs: BTreeMap<usize, Program>) -> Self {
        Self {
            object,
            programs,
            lines: None,
            only_kernel: OnceLock::new(),
        }
    }

    /// Follows a kernel. Returns `None` if it has no label in a section of code.
    pub fn flow(&self, entry: &Entry) -> Option<Flow<'_>> {
        let start = entry.start?;
        let program = self.programs.get(&start.section)?;
        let mut entries = Vec::new();
        entries.extend(program.index_at(start.offset));
        if entry.descriptor.has_second_entry(program.family) {
            entries.extend(program.index_at(start.offset + Descriptor::PRELOAD_SKIP));
        }
        let arguments = entry.descriptor.kernarg_pointer();
        let follow = || explore(program, entries, arguments, self.kernels_beside(start));
        if !matches!(self.object.entries.as_slice(), [only] if only.start == entry.start) {
            return Some(follow());
        }
        let graph = self.only_kernel.get_or_init(|| follow().graph).clone();
        Some(Flow { program, graph })
    }

    /// Follows code that is called from elsewhere.
    pub fn flow_from(&self, start: SectionOffset) -> Option<Flow<'_>> {
        let program = self.programs.get(&start.section)?;
        let entries = vec![program.index_at(start.offset)?];
        Some(explore(program, entries, None, self.kernels_beside(start)))
    }

    fn kernels_beside(&self, start: SectionOffset) -> OtherKernels<'_> {
        OtherKernels {
            starts: self.object.kernel_starts(start.section),
            own: start.offset,
        }
    }
}
