//! The value of a symbol at a place in the file. `.set` may give a name a new value at any line.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::macros::Macros;
use super::statements::{Statement, statements};
use super::{Include, blank_comments, expression, is_symbol_char};
use crate::text::{Source, Span};

#[derive(Clone, Debug)]
pub struct Definition {
    pub source: Arc<Source>,
    /// Of the expression.
    pub span: Span,
    /// Absent where it would take the assembler to tell.
    pub value: Option<i64>,
    /// The offset in the kernel's own file from which it may hold.
    pub from: usize,
    /// How many upsets came before it.
    upsets: usize,
}

#[derive(Debug, Default)]
pub struct Symbols {
    /// In the order of assembly.
    definitions: HashMap<String, Vec<Definition>>,
    /// Names that a macro sets, which can change at any call.
    unsteady: HashSet<String>,
    /// Offsets at which any name may get a new value.
    upsets: Vec<usize>,
    macro_bodies: Vec<Span>,
}

struct Reader<'a> {
    symbols: Symbols,
    macros: Macros,
    includes: &'a [Include],
    /// A file that is included again is not read again.
    read: HashSet<&'a str>,
}

/// Where the statements that are being read take effect.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The `.include` or the repeat block that they stand in, if any.
    held_at: Option<usize>,
    is_uncertain: bool,
    in_macro: bool,
}

impl Reader<'_> {
    fn read(&mut self, source: &Arc<Source>, outer: Context) {
        let mut repeat_start = 0;
        for statement in statements(&blank_comments(source.text())) {
            let end = statement.offset + statement.whole.trim_end().len();
            // What a later trip sets holds in the lines above it too.
            if statement.repeat_depth == 0 {
                repeat_start = end;
            }
            if statement.macro_depth > 0 && outer.held_at.is_none() {
                self.symbols
                    .macro_bodies
                    .push(Span::new(statement.offset, end + 1));
            }
            let context = Context {
                held_at: outer.held_at.or(Some(repeat_start)),
                is_uncertain: outer.is_uncertain
                    || statement.repeat_depth + statement.condition_depth > 0,
                in_macro: outer.in_macro || statement.macro_depth > 0,
            };
            self.macros.note(&statement);
            self.take(source, &statement, context);
        }
    }

    fn take(&mut self, source: &Arc<Source>, statement: &Statement<'_>, context: Context) {
        let (symbols, from) = (&mut self.symbols, context.held_at.unwrap_or_default());
        let include = statement
            .included()
            .map(|name| self.includes.iter().find(|(known, _)| known == name));
        let upsets = match (statement.assignment(), include) {
            (Some((name, _)), _) if context.in_macro => {
                symbols.unsteady.insert(name.to_owned());
                false
            }
            (Some((name, expression)), _) if name.chars().all(is_symbol_char) => {
                // `.eqv` is worked out at each use, and the assembler keeps the dotted names itself.
                let is_certain = !context.is_uncertain
                    && statement.word != ".eqv"
                    && !name.starts_with(".amdgcn.");
                let value = symbols.evaluate(expression, from).filter(|_| is_certain);
                let end = statement.offset + statement.whole.trim_end().len();
                let (span, upsets) = (Span::new(end - expression.len(), end), symbols.upsets.len());
                let definition = Definition {
                    source: source.clone(),
                    span,
                    value,
                    from,
                    upsets,
                };
                symbols
                    .definitions
                    .entry(name.to_owned())
                    .or_default()
                    .push(definition);
                self.macros.substitutes_words && statement.repeat_depth > 0
            }
            (_, Some(Some((name, included)))) if self.read.insert(name) => {
                return self.read(included, context);
            }
            (Some(_), _) | (_, Some(_)) => true,
            (None, None) => self.macros.may_set_any_name(statement),
        };
        symbols
            .upsets
            .extend((upsets && !context.in_macro).then_some(from));
    }
}

impl Symbols {
    pub fn new(source: &Arc<Source>, includes: &[Include]) -> Self {
        let mut reader = Reader {
            symbols: Self::default(),
            macros: Macros::default(),
            includes,
            read: HashSet::new(),
        };
        reader.read(source, Context::default());
        reader.symbols
    }

    /// Every `.set` of a name outside macros.
    pub fn definitions(&self, name: &str) -> &[Definition] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// The definition that governs `offset`, if that is certain.
    pub fn definition(&self, name: &str, offset: usize) -> Option<&Definition> {
        let all = Some(self.definitions(name)).filter(|_| !self.unsteady.contains(name))?;
        // A macro's body runs wherever it is called.
        let body = self
            .macro_bodies
            .get(self.macro_bodies.partition_point(|line| line.end <= offset));
        let in_macro = body.is_some_and(|line| line.contains(offset));
        let offset = Some(if in_macro { usize::MAX } else { offset })
            .filter(|_| !in_macro || all.len() == 1)?;
        let last = all[..all.partition_point(|definition| definition.from <= offset)].last();
        last.filter(|last| last.upsets == self.upsets.partition_point(|&at| at <= offset))
    }

    /// Whether a macro sets it.
    pub fn is_unsteady(&self, name: &str) -> bool {
        self.unsteady.contains(name)
    }

    /// Whether a name may be set in a way that is not followed.
    pub fn is_incomplete(&self) -> bool {
        !self.upsets.is_empty()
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
                ".macro outer n\ninner \\n\n.endm\n.macro inner n\n.set \\n, 1\n.endm\n.macro calm\ns_nop 0\n.endm\na = 2\ncalm\nHERE\nouter a\nHERE",
                &[Some(2), None],
            ),
            (
                "a = 1\n.rept 2\nHERE\na = a + 1\n.endr\nHERE",
                &[None, None],
            ),
            ("a = 1\n.irp n, a\n.set \\n, 2\n.endr\nHERE", &[None]),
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
