//! The value of a symbol at a place in the file. `.set` may give a name a new value at any line.

mod reader;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Include, expression};
use crate::text::{Source, Span};
use reader::Reader;

pub use reader::{DECLARATIONS, Declaration, declarations};

#[derive(Clone, Debug)]
pub struct Definition {
    pub source: Arc<Source>,
    /// Where the expression stands in `source`.
    pub span: Span,
    /// This is `None` where only the assembler could tell the value.
    pub value: Option<i64>,
    /// The offset in the kernel's own file from which the definition may hold.
    pub from: usize,
    /// How many clobbers came before it. One more makes its value uncertain.
    clobbers_before: usize,
    /// Whether the assembler refuses to give the name another value.
    is_final: bool,
}

#[derive(Debug, Default)]
pub struct Symbols {
    /// The definitions of each name are in the order of assembly.
    definitions: HashMap<String, Vec<Definition>>,
    /// Names that a macro sets, which can change at any call.
    unsteady: HashSet<String>,
    /// Names that are set in a branch which the assembler does not take.
    skipped: HashSet<String>,
    /// The offsets of the statements that may give any name a new value.
    clobbers: Vec<usize>,
    /// The lines of the kernel's own file that lie in a macro's body.
    macro_lines: Vec<Span>,
}

impl Symbols {
    pub fn new(source: &Arc<Source>, includes: &[Include]) -> Self {
        Reader::read(source, source.text().len(), includes).symbols
    }

    /// Every `.set` of a name outside macros.
    pub fn definitions(&self, name: &str) -> &[Definition] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// The definition that governs `offset`, if that is certain.
    pub fn definition(&self, name: &str, mut offset: usize) -> Option<&Definition> {
        let all = self.definitions(name);
        if let [only] = all
            && only.is_final
            && only.from <= offset
        {
            return Some(only);
        }
        if self.unsteady.contains(name) {
            return None;
        }
        // A macro's body runs wherever it is called, so only a name that never changes is certain.
        if self.is_in_macro(offset) {
            if all.len() != 1 {
                return None;
            }
            offset = usize::MAX;
        }
        let earlier = all.partition_point(|definition| definition.from <= offset);
        let latest = all[..earlier].last()?;
        let clobbers = self.clobbers.partition_point(|&at| at <= offset);
        (clobbers == latest.clobbers_before).then_some(latest)
    }

    fn is_in_macro(&self, offset: usize) -> bool {
        let index = self.macro_lines.partition_point(|line| line.end <= offset);
        self.macro_lines
            .get(index)
            .is_some_and(|line| line.contains(offset))
    }

    /// Whether a macro sets the name.
    pub fn is_unsteady(&self, name: &str) -> bool {
        self.unsteady.contains(name)
    }

    /// Whether any statement sets the name, even one that the assembler does not come to.
    pub fn is_set_somewhere(&self, name: &str) -> bool {
        self.definitions.contains_key(name) || self.is_unsteady(name) || self.skipped.contains(name)
    }

    /// Whether a name may be set in a way that is not followed.
    pub fn is_incomplete(&self) -> bool {
        !self.clobbers.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions
            .keys()
            .chain(&self.unsteady)
            .map(String::as_str)
    }

    pub fn value(&self, name: &str, offset: usize) -> Option<i64> {
        self.definition(name, offset)?.value
    }

    pub fn evaluate(&self, text: &str, offset: usize) -> Option<i64> {
        expression::evaluate(text, &|name| self.value(name, offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values of `a` at each `HERE`.
    fn values(text: &str) -> Vec<Option<i64>> {
        let source = |text: &str| Arc::new(Source::new("k.s", text));
        let includes = [("five.inc".to_owned(), source(".set a, 4\n.set a, a+1\n"))];
        let symbols = Symbols::new(&source(text), &includes);
        text.match_indices("HERE")
            .map(|(at, _)| symbols.value("a", at))
            .collect()
    }

    #[test]
    fn a_value_is_the_one_in_force_or_absent() {
        for (text, wanted) in [
            (
                "HERE\n.set b, 010 // c\na = b*4+1\nHERE\n.set b, 0\nHERE\n.set a, UNDEF\nHERE",
                &[None, Some(33), Some(33), None][..],
            ),
            (
                "a = 1 + 2 & 2 << 1\nHERE\n.if x\n.set a, 0\n.endif\nHERE",
                &[Some(1), None],
            ),
            (".macro m\n.set a, 1\n.endm\n.set a, 2\nm\nHERE", &[None]),
            (
                ".macro m n\n\\n = 1\n.endm\na = 2\nHERE\nm a\nHERE\na = 3\nHERE",
                &[Some(2), None, Some(3)],
            ),
            (
                ".macro outer n\ninner \\n\n.endm\n.macro inner n\n.set \\n, 1\n.endm\n\
                 .macro calm\ns_nop 0\n.endm\na = 2\ncalm\nHERE\nouter a\nHERE",
                &[Some(2), None],
            ),
            (
                "a = 1\n.rept 2\nHERE\na = a + 1\n.endr\nHERE",
                &[None, None],
            ),
            ("a = 1\n.irp n, a\n.set \\n, 2\n.endr\nHERE", &[None]),
            (
                "b = 2\n.if b == 1 || !b\na = 1\n.elseif b >= 2 && b <> 3\na = 2\n.else\na = 3\n\
                 .endif\nHERE\n.ifndef a\na = 4\n.endif\nHERE\n.ifndef c\na = b < 3\n.endif\nHERE",
                &[Some(2), Some(2), Some(-1)],
            ),
            ("a = 1\nc:\n.ifndef c\na = 2\n.endif\nHERE", &[None]),
            (".macro m\nHERE\n.endm\na = 1\nm", &[Some(1)]),
            ("a = 1\n.macro m\nHERE\n.endm\na = 2\nm", &[None]),
            (
                "a = 1\nHERE\n.include \"five.inc\"\nHERE\n.include \"lost.inc\"\nHERE",
                &[Some(1), Some(5), None],
            ),
        ] {
            assert_eq!(values(text), wanted, "{text}");
        }
    }
}
