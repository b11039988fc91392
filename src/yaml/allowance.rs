//! The limits on the depth and the size of a kernel's YAML, in which aliases can copy without end.

use super::{Problem, refusals};
use crate::text::{Budget, Span, byte_size};

/// Real blocks nest 5 deep and hold about 600 nodes.
const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 500_000;
/// That many nodes take a quarter of this. The rest is for their text and for the copies that
/// anchors keep.
pub(super) const MAX_BYTES: usize = 128 << 20;

/// How much of the limits is used. The blocks of one file share them.
pub struct Allowance {
    nodes: usize,
    max_nodes: usize,
    max_bytes: usize,
    memory: Budget,
    pub(super) rereading: Budget,
}

impl Default for Allowance {
    fn default() -> Self {
        Self::for_text_of(0)
    }
}

pub(super) fn too_deep() -> String {
    format!("the YAML nests deeper than the limit of {MAX_DEPTH} levels")
}

impl Allowance {
    /// A whole file of YAML may have as many values as its text can hold without aliases, up to
    /// sixteen times the limits of a kernel. A logic file of 4 MB has 330,000 values.
    pub fn for_text_of(bytes: usize) -> Self {
        let scale = (bytes / 2).div_ceil(MAX_NODES).clamp(1, 16);
        Self {
            nodes: 0,
            max_nodes: scale * MAX_NODES,
            max_bytes: scale * MAX_BYTES,
            memory: Budget::new(scale * MAX_BYTES),
            rereading: Budget::new(refusals::MAX_REREAD_BYTES),
        }
    }

    pub(super) fn nodes_used(&self) -> usize {
        self.nodes
    }

    pub(super) fn bytes_used(&self) -> usize {
        self.memory.used()
    }

    /// Counts nodes that reach down to `depth`. If a limit is passed, the problem is at `span`.
    pub(super) fn take_nodes(
        &mut self,
        nodes: usize,
        depth: usize,
        span: Span,
    ) -> Result<(), Problem> {
        self.nodes += nodes;
        if depth > MAX_DEPTH {
            return Err(Problem::new(span, too_deep()));
        }
        let limit = self.max_nodes;
        if self.nodes > limit {
            let message = format!("the YAML expands to more than the limit of {limit} values");
            return Err(Problem::new(span, message));
        }
        Ok(())
    }

    pub(super) fn take_bytes(&mut self, bytes: usize, span: Span) -> Result<(), Problem> {
        if self.memory.take(bytes).is_ok() {
            return Ok(());
        }
        let limit = byte_size(self.max_bytes as u64);
        let message = format!("the YAML expands to more than the limit of {limit} of memory");
        Err(Problem::new(span, message))
    }
}
