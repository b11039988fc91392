//! Goes through a kernel and its includes in the assembler's order, without expanding macros.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Definition, Symbols};
use crate::asm::conditions::{Conditions, Reach, holds_for};
use crate::asm::macros::Macros;
use crate::asm::statements::{Statement, statements};
use crate::asm::{Include, blank_comments, defsyms, expression, is_symbol_char};
use crate::text::{Source, Span};

/// These directives say how a kernel must be assembled, or open a block that does.
pub const DECLARATIONS: [&str; 5] = [
    ".amdgcn_target",
    ".amdhsa_wavefront_size32",
    ".amdhsa_code_object_version",
    ".amdhsa_kernel",
    ".amdgpu_metadata",
];

/// A use of one of [`DECLARATIONS`] that the assembler comes to, or may come to.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub directive: &'static str,
    pub operands: String,
    /// The value of the operands, if they are an expression whose value is known.
    pub value: Option<i64>,
    /// Where the operands stand in the kernel's own file, or those of the `.include` that leads to
    /// them.
    pub span: Span,
    pub is_included: bool,
    pub is_certain: bool,
}

/// Finds the declarations that the first `length` bytes of `source` hold or include.
pub fn declarations(source: &Arc<Source>, length: usize, includes: &[Include]) -> Vec<Declaration> {
    Reader::read(source, length, includes).declarations
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    pub symbols: Symbols,
    declarations: Vec<Declaration>,
    macros: Macros,
    includes: &'a [Include],
    /// A file that is included again is not read again.
    read_includes: HashSet<&'a str>,
    labels: HashSet<String>,
    /// Whether a label's name is built from a parameter, and so could be any.
    has_built_label: bool,
}

/// Where and how a statement takes effect.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The offset in the kernel's own file from which the statement holds. For a statement in an
    /// included file or a repeat block, that is the end of the line that opens it.
    from: usize,
    /// The operands of the statement of the kernel's own file that is or includes this one.
    own_operands: Span,
    is_included: bool,
    /// Whether it stands in a repeat block, or under a condition whose outcome is not known.
    is_uncertain: bool,
    in_repeat: bool,
    in_macro: bool,
}

impl Context {
    /// The context of a statement in a file that is included in the context `outer`.
    fn within(self, outer: Self) -> Self {
        Self {
            is_included: true,
            is_uncertain: self.is_uncertain || outer.is_uncertain,
            in_repeat: self.in_repeat || outer.in_repeat,
            in_macro: self.in_macro || outer.in_macro,
            ..outer
        }
    }
}

/// The offset just past the statement's last character that is not blank.
fn end_of(statement: &Statement<'_>) -> usize {
    statement.offset + statement.whole.trim_end().len()
}

impl<'a> Reader<'a> {
    pub(super) fn read(source: &Arc<Source>, length: usize, includes: &'a [Include]) -> Self {
        let mut reader = Self {
            includes,
            ..Self::default()
        };
        if includes.iter().any(|(name, _)| name == defsyms::FILE_NAME) {
            reader.read_include(defsyms::FILE_NAME, Context::default());
        }
        reader.read_file(source, length, None);
        reader
    }

    /// `outer` is the context of the `.include` that brings `source` in, if one does.
    fn read_file(&mut self, source: &Arc<Source>, length: usize, outer: Option<Context>) {
        let mut conditions = Conditions::default();
        let mut from = 0;
        for statement in statements(&blank_comments(&source.text()[..length])) {
            let end = end_of(&statement);
            // What a later trip of a repeat block sets holds in the lines above it too.
            if statement.repeat_depth == 0 {
                from = end;
            }
            let reach = conditions.reach();
            let mut context = Context {
                from,
                own_operands: Span::new(end - statement.operands().len(), end),
                is_included: false,
                is_uncertain: statement.repeat_depth > 0 || reach == Reach::Maybe,
                in_repeat: statement.repeat_depth > 0,
                in_macro: statement.macro_depth > 0,
            };
            if let Some(outer) = outer {
                context = context.within(outer);
            } else if context.in_macro {
                let line = Span::new(statement.offset, end + 1);
                self.symbols.macro_lines.push(line);
            }

            if reach != Reach::Never {
                self.macros.note(&statement);
                self.read_statement(source, &statement, context);
            } else if let Some((name, _)) = statement.assignment() {
                self.symbols.skipped.insert(name.to_owned());
            }
            if statement.macro_depth == 0 {
                conditions.follow(statement.word, || self.holds(&statement, context));
            }
        }
    }

    /// The outcome of a condition's test, if that is the same each time and the text tells it.
    fn holds(&self, test: &Statement<'_>, context: Context) -> Option<bool> {
        if context.in_macro || context.in_repeat {
            return None;
        }
        let operand = test.operands();
        match test.word {
            ".ifdef" => self.is_defined(operand, context),
            ".ifndef" | ".ifnotdef" => Some(!self.is_defined(operand, context)?),
            word => holds_for(word, self.symbols.evaluate(operand, context.from)?),
        }
    }

    fn is_defined(&self, name: &str, context: Context) -> Option<bool> {
        if self.symbols.value(name, context.from).is_some() {
            return Some(true);
        }
        // The assembler's own symbols start with a dot.
        let may_be_defined = name.starts_with('.')
            || !name.chars().all(is_symbol_char)
            || !self.symbols.definitions(name).is_empty()
            || self.symbols.is_unsteady(name)
            || self.symbols.is_incomplete()
            || self.labels.contains(name)
            || self.has_built_label;
        if may_be_defined { None } else { Some(false) }
    }

    fn read_statement(
        &mut self,
        source: &Arc<Source>,
        statement: &Statement<'_>,
        context: Context,
    ) {
        for label in statement.labels() {
            self.has_built_label |= !label.chars().all(is_symbol_char);
            self.labels.insert(label.to_owned());
        }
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
        } else if let Some(directive) = DECLARATIONS.iter().find(|&&one| one == statement.word) {
            self.declare(directive, statement.operands(), context);
        } else if self.macros.may_set_any_name(statement) {
            self.note_clobber(context);
        }
    }

    fn declare(&mut self, directive: &'static str, operands: &str, context: Context) {
        // A macro's body gets the values that hold where it is called.
        let value = if context.in_macro {
            expression::evaluate(operands, &|_| None)
        } else {
            self.symbols.evaluate(operands, context.from)
        };
        self.declarations.push(Declaration {
            directive,
            operands: operands.to_owned(),
            value,
            span: context.own_operands,
            is_included: context.is_included,
            is_certain: !context.is_uncertain && !context.in_macro,
        });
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
            is_final: is_certain && statement.word == ".equiv",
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
            self.read_file(included, included.text().len(), Some(context));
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
