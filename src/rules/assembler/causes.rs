//! Adds the cause where the assembler's own message is vague.

use std::cell::OnceCell;

use super::groups::Cause;
use super::{RULE, far_branch, metadata, operands};
use crate::asm::messages::{Message, Position};
use crate::asm::{Include, Symbols, blank_comments, is_symbol_char};
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::{Counter, Target};
use crate::kernel::Kernel;
use crate::text::{Edit, did_you_mean, nearest_name};

pub struct Causes<'a> {
    kernel: &'a Kernel,
    includes: &'a [Include],
    target: &'a Target,
    symbols: OnceCell<Symbols>,
    labels: OnceCell<Vec<&'a str>>,
}

fn is_about_a_value(text: &str) -> bool {
    ["expression", "operand", "register"]
        .iter()
        .any(|word| text.contains(word))
}

impl<'a> Causes<'a> {
    pub fn new(kernel: &'a Kernel, includes: &'a [Include], target: &'a Target) -> Self {
        Self {
            kernel,
            includes,
            target,
            symbols: OnceCell::new(),
            labels: OnceCell::new(),
        }
    }

    fn symbols(&self) -> &Symbols {
        self.symbols
            .get_or_init(|| Symbols::new(&self.kernel.source, self.includes))
    }

    pub fn metadata_faults(&self, vague: Diagnostic) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (span, fault) in metadata::faults(self.kernel) {
            let location = Location::new(&self.kernel.source, span);
            let message = format!("{}: {fault}", metadata::LLVM_SAYS);
            found.push(Diagnostic::new(&RULE, location, message));
        }
        if found.is_empty() {
            found.push(vague);
        }
        found
    }

    /// The name that the message is probably about, because no line gives it a value.
    pub fn unset_name(&self, message: &Message, at: usize) -> Option<Cause> {
        if !is_about_a_value(&message.text) {
            return None;
        }
        let name = operands::unset_name(self.symbols(), message.place.as_ref()?, at)?;
        Some(Cause::Name(name))
    }

    /// Returns the words to add to LLVM's message.
    pub fn explain(&self, diagnostic: &mut Diagnostic, message: &Message) -> Option<String> {
        let text = message.text.as_str();
        let quoted = text.split('\'').nth(1);
        if text.starts_with("undefined label") {
            self.misspelled_label(diagnostic, quoted?)
        } else if text.ends_with("is already defined") {
            self.first_definition(diagnostic, quoted?)
        } else if text == far_branch::LLVM_SAYS {
            diagnostic.help("jump with s_getpc_b64, an add and s_setpc_b64");
            Some(format!(": {}", far_branch::LIMIT))
        } else if let Some(name) = text.strip_prefix("too large value for ") {
            let family = self.target.family();
            let limit = Counter::named(name, family)?.limit(family);
            let processor = self.target.processor();
            Some(format!(": the largest {name} on {processor} is {limit}"))
        } else if text.contains("absolute expression") {
            self.missing_value(diagnostic, message.place.as_ref()?)
        } else if text.contains("operand") || text.contains("register") {
            let code = blank_comments(&message.place.as_ref()?.text);
            let at = diagnostic.location.span.start;
            operands::misplaced_registers(self.target, self.symbols(), &code, at).or_else(|| {
                operands::name_without_value(self.kernel, self.symbols(), diagnostic, &code)
            })
        } else {
            None
        }
    }

    fn missing_value(&self, diagnostic: &mut Diagnostic, place: &Position) -> Option<String> {
        let symbols = self.symbols();
        let code = blank_comments(&place.text);
        let in_register = operands::name_without_value(self.kernel, symbols, diagnostic, &code);
        let unset = operands::unset_name(symbols, place, diagnostic.location.span.start);
        let Some(name) = unset.filter(|name| self.kernel.label(name).is_none()) else {
            return in_register;
        };
        diagnostic.help(format!(
            "if {name} is to come from outside, pass -D {name}=VALUE"
        ));
        in_register.or_else(|| operands::never_set(self.kernel, symbols, &name))
    }

    fn misspelled_label(&self, diagnostic: &mut Diagnostic, name: &str) -> Option<String> {
        let labels = self.labels.get_or_init(|| labels_of(self.kernel));
        // `L_1094` is no misspelling of `L_2494`: its line has been deleted.
        let series = series_of(name);
        let candidates = labels
            .iter()
            .copied()
            .filter(|label| series.is_none() || series_of(label) != series);
        let nearest = nearest_name(name, candidates)?;
        if nearest == name {
            return None;
        }
        let edits = self
            .kernel
            .words(name)
            .map(|span| Edit::replace(span, nearest));
        diagnostic.fix_changing_meaning(format!("Write {nearest}"), edits.collect());
        Some(did_you_mean(Some(nearest)))
    }

    fn first_definition(&self, diagnostic: &mut Diagnostic, label: &str) -> Option<String> {
        let first = Location::new(&self.kernel.source, self.kernel.label(label)?);
        let here = diagnostic.location.line;
        if first.line == here {
            return None;
        }
        let cause = format!(
            ": it stands on line {} and again on line {here}",
            first.line
        );
        diagnostic.related(first, "the first definition");
        Some(cause)
    }
}

/// The labels that start a line. The keys of the metadata look alike, and are left out.
fn labels_of(kernel: &Kernel) -> Vec<&str> {
    let mut labels = Vec::new();
    let mut offset = 0;
    for line in kernel.text().split_inclusive('\n') {
        let in_metadata = kernel
            .metadata
            .iter()
            .any(|block| block.body.contains(offset));
        if !in_metadata
            && let Some((word, _)) = line.trim_start().split_once(':')
            && word.chars().all(is_symbol_char)
        {
            labels.push(word);
        }
        offset += line.len();
    }
    labels
}

/// What precedes the number of a numbered label, such as `L_` of `L_1094`.
fn series_of(label: &str) -> Option<&str> {
    let stem = label.trim_end_matches(|c: char| c.is_ascii_hexdigit());
    let has_digit = label[stem.len()..].contains(|c: char| c.is_ascii_digit());
    (stem.ends_with('_') || has_digit).then_some(stem)
}
