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
    /// Where the expression stands in `source`.
    pub span: Span,
    /// This is `None` where only the assembler could tell the value.
    pub value: Option<i64>,
    /// The offset in the kernel's own file from which the definition may hold.
    pub from: usize,
    /// How many clobbers came before it. One more makes its value uncertain.
    clobbers_before: usize,
}

#[derive(Debug, Default)]
pub struct Symbols {
    /// The definitions of each name are in the order of assembly.
    definitions: HashMap<String, Vec<Definition>>,
    /// Names that a macro sets, which can change at any call.
    unsteady: HashSet<String>,
    /// The offsets of the statements that may give any name a new value.
    clobbers: Vec<usize>,
    /// The lines of the kernel's own file that lie in a macro's body.
    macro_lines: Vec<Span>,
}

struct Reader<'a> {
    symbols: Symbols,
    macros: Macros,
    includes: &'a [Include],
    /// A file that is included again is not read again.
    read_includes: HashSet<&'a str>,
}

/// Where and how a statement takes effect.
#[derive(Clone, Copy)]
struct Context {
    /// The offset in the kernel's own file from which the statement holds. For a statement in an
    /// included file or a repeat block, that is the end of the line that opens it.
    from: usize,
    /// Whether it stands under a condition or in a repeat block.
    is_uncertain: bool,
    in_macro: bool,
}

/// The offset just past the statement's last character that is not blank.
fn end_of(statement: &Statement<'_>) -> usize {
    statement.offset + statement.whole.trim_end().len()
}

impl Reader<'_> {
    /// `outer` is the context of the `.include` that brings `source` in, if one does.
    fn read_file(&mut self, source: &Arc<Source>, outer: Option<Context>) {
        let mut from = 0;
        for statement in statements(&blank_comments(source.text())) {
            let end = end_of(&statement);
            // What a later trip of a repeat block sets holds in the lines above it too.
            if statement.repeat_depth == 0 {
                from = end;
            }
            let mut context = Context {
                from,
                is_uncertain: statement.repeat_depth + statement.condition_depth > 0,
                in_macro: statement.macro_depth > 0,
            };
            if let Some(outer) = outer {
                context.from = outer.from;
                context.is_uncertain |= outer.is_uncertain;
                context.in_macro |= outer.in_macro;
            } else if context.in_macro {
                self.symbols
                    .macro_lines
                    .push(Span::new(statement.offset, end + 1));
            }
            self.macros.note(&statement);
            self.read_statement(source, &statement, context);
        }
    }

    fn read_statement(
        &mut self,
        source: &Arc<Source>,
        statement: &Statement<'_>,
        context: Context,
    ) {
        if let Some((name, expression)) = statement.assignment() {
            if context.in_macro {
                self.symbols.unsteady.insert(name.to_owned());
            } else if name.chars().all(is_symbol_char) {
                self.define(name, expression, source, statement, context);
            } else {
                // The name is built from a parameter of a repeat block.
                self.note_clobber(context);
            }
        } else if let Some(name) = statement.included() {
            self.read_include(name, context);
        } else if self.macros.may_set_any_name(statement) {
            self.note_clobber(context);
        }
    }

    fn define(
        &mut self,
        name: &str,
        expression: &str,
        source: &Arc<Source>,
        statement: &Statement<'_>,
        context: Context,
    ) {
        // `.eqv` is worked out at each use, and the assembler keeps the `.amdgcn.` names itself.
        let is_certain =
            !context.is_uncertain && statement.word != ".eqv" && !name.starts_with(".amdgcn.");
        let value = if is_certain {
            self.symbols.evaluate(expression, context.from)
        } else {
            None
        };
        let end = end_of(statement);
        let definition = Definition {
            source: source.clone(),
            span: Span::new(end - expression.len(), end),
            value,
            from: context.from,
            clobbers_before: self.symbols.clobbers.len(),
        };
        let definitions = self.symbols.definitions.entry(name.to_owned()).or_default();
        definitions.push(definition);
        // Under `.altmacro` the name itself may be a parameter of the repeat block.
        if self.macros.substitutes_words && statement.repeat_depth > 0 {
            self.note_clobber(context);
        }
    }

    fn read_include(&mut self, name: &str, context: Context) {
        let include = self.includes.iter().find(|(known, _)| known == name);
        if let Some((name, included)) = include
            && self.read_includes.insert(name)
        {
            self.read_file(included, Some(context));
        } else {
            self.note_clobber(context);
        }
    }

    fn note_clobber(&mut self, context: Context) {
        // A macro's body takes effect at its calls, which are noted where they stand.
        if !context.in_macro {
            self.symbols.clobbers.push(context.from);
        }
    }
}

impl Symbols {
    pub fn new(source: &Arc<Source>, includes: &[Include]) -> Self {
        let mut reader = Reader {
            symbols: Self::default(),
            macros: Macros::default(),
            includes,
            read_includes: HashSet::new(),
        };
        reader.read_file(source, None);
        reader.symbols
    }

    /// Every `.set` of a name outside macros.
    pub fn definitions(&self, name: &str) -> &[Definition] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// The definition that governs `offset`, if that is certain.
    pub fn definition(&self, name: &str, mut offset: usize) -> Option<&Definition> {
        if self.unsteady.contains(name) {
            return None;
        }
        let all = self.definitions(name);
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
