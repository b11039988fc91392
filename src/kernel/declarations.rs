//! The directives that say how a kernel must be assembled, through includes and conditions.

use super::Kernel;
use crate::asm::{DECLARATIONS, Declaration, Include, Symbols, declarations};

impl Kernel {
    /// Takes into account what `includes` state, and which branches of `.if` count with them.
    pub fn follow(&mut self, includes: &[Include]) {
        if includes.is_empty() && self.directives(".endif").next().is_none() {
            return;
        }
        let followed = declarations(&self.source, self.end_of_declarations(), includes);
        let blocks = followed
            .iter()
            .filter(|found| found.directive == ".amdgpu_metadata" && !found.is_included);
        let lines: Vec<usize> = blocks
            .map(|found| self.source.line_of(found.span.start))
            .collect();
        for block in &mut self.metadata {
            let line = self.source.line_of(block.opener.start);
            block.is_skipped = lines.binary_search(&line).is_err();
        }
        self.followed = Some(followed);
    }

    /// A large kernel has its declarations at the top, and the rest need not be read.
    fn end_of_declarations(&self) -> usize {
        let mut end = 0;
        for name in DECLARATIONS.into_iter().chain([".include"]) {
            if let Some(last) = self.directives(name).last() {
                end = end.max(last.operands.end);
            }
        }
        end
    }

    /// The uses of `directive` that the assembler may come to. It is one of [`DECLARATIONS`].
    pub fn declarations(&self, directive: &'static str) -> Vec<Declaration> {
        if let Some(followed) = &self.followed {
            let wanted = followed.iter().filter(|found| found.directive == directive);
            return wanted.cloned().collect();
        }
        let mut declarations = Vec::new();
        for found in self.directives(directive) {
            let operands = self.source.slice(found.operands);
            declarations.push(Declaration {
                directive,
                operands: operands.to_owned(),
                value: Symbols::default().evaluate(operands, 0),
                span: found.operands,
                is_included: false,
                is_certain: true,
            });
        }
        declarations
    }
}
