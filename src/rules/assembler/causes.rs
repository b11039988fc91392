//! Adds the cause where the assembler's own message is vague.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::{RULE, far_branch, metadata};
use crate::asm::{Include, Symbols, blank_comments, is_symbol_char};
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::{Counter, Target};
use crate::kernel::Kernel;
use crate::text::{Edit, count, did_you_mean, nearest_name};

static REGISTERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(v|s|a|acc)\[([^\]:]+)(?::([^\]]+))?\]").expect("it is valid"));

pub struct Causes<'a> {
    kernel: &'a Kernel,
    includes: &'a [Include],
    target: &'a Target,
    symbols: OnceCell<Symbols>,
    labels: OnceCell<Vec<String>>,
    /// For each cause, the finding that has it and how many more lines do.
    seen: HashMap<String, (usize, usize)>,
}

impl<'a> Causes<'a> {
    pub fn new(kernel: &'a Kernel, includes: &'a [Include], target: &'a Target) -> Self {
        Self {
            kernel,
            includes,
            target,
            symbols: OnceCell::new(),
            labels: OnceCell::new(),
            seen: HashMap::new(),
        }
    }

    fn symbols(&self) -> &Symbols {
        self.symbols
            .get_or_init(|| Symbols::new(&self.kernel.source, self.includes))
    }

    /// Adds `diagnostic` to `found`, unless it repeats a cause. `text` is LLVM's message and `line` the code that it shows.
    pub fn add(
        &mut self,
        mut diagnostic: Diagnostic,
        text: &str,
        line: &str,
        found: &mut Vec<Diagnostic>,
    ) {
        if text == "invalid HSA metadata" {
            let causes = metadata::causes(self.kernel);
            found.extend(causes.is_empty().then_some(diagnostic));
            let located = |(span, cause)| {
                Diagnostic::new(
                    &RULE,
                    Location::new(&self.kernel.source, span),
                    format!("{text}: {cause}"),
                )
            };
            return found.extend(causes.into_iter().map(located));
        }
        let Some(cause) = self.explain(&mut diagnostic, text, &blank_comments(line)) else {
            return found.push(diagnostic);
        };
        match self
            .seen
            .get_mut(&cause)
            .filter(|_| !text.starts_with(far_branch::LLVM_SAYS))
        {
            Some((first, more)) => {
                *more += 1;
                found[*first].help(format!(
                    "the same fault is on {}",
                    count(*more, "more line")
                ));
            }
            None => {
                diagnostic.message += &cause;
                self.seen.insert(cause, (found.len(), 0));
                found.push(diagnostic);
            }
        }
    }

    /// The tail for the message.
    fn explain(&self, diagnostic: &mut Diagnostic, text: &str, line: &str) -> Option<String> {
        let quoted = text.split('\'').nth(1);
        if text.starts_with("undefined label") {
            let nearest = self.nearest_label(quoted?)?;
            let edits = self
                .kernel
                .words(quoted?)
                .map(|span| Edit::replace(span, nearest))
                .collect();
            diagnostic.fix_changing_meaning(format!("Write {nearest}"), edits);
            Some(did_you_mean(Some(nearest)))
        } else if text.ends_with("is already defined") {
            let first = Location::new(&self.kernel.source, self.kernel.label(quoted?)?);
            let (line, here) = (first.line, diagnostic.location.line);
            (line != here).then(|| diagnostic.related(first, "the first definition"))?;
            Some(format!(
                ": it stands on line {line} and again on line {here}"
            ))
        } else if text == far_branch::LLVM_SAYS {
            diagnostic.help("jump with s_getpc_b64, an add and s_setpc_b64");
            Some(format!(": {}", far_branch::LIMIT))
        } else if let Some(name) = text.strip_prefix("too large value for ") {
            let limit = Counter::named(name, self.target.family())?.limit(self.target.family());
            Some(format!(
                ": the largest {name} on {} is {limit}",
                self.target.processor()
            ))
        } else if text.contains("absolute expression") {
            self.without_value(diagnostic, line)
        } else if text.contains("operand") || text.contains("register") {
            self.misplaced_registers(line, diagnostic.location.span.start)
                .or_else(|| self.without_value(diagnostic, line))
        } else {
            None
        }
    }

    fn nearest_label(&self, name: &str) -> Option<&str> {
        let labels = self.labels.get_or_init(|| {
            let label = |line: &str| {
                Some(line.trim_start().split_once(':')?.0.to_owned())
                    .filter(|word| word.chars().all(is_symbol_char))
            };
            let in_code = |line: &&str| {
                !self.kernel.metadata.iter().any(|block| {
                    block
                        .body
                        .contains(line.as_ptr().addr() - self.kernel.text().as_ptr().addr())
                })
            };
            self.kernel
                .text()
                .lines()
                .filter(in_code)
                .filter_map(label)
                .collect()
        });
        // `L_1094` is no slip for `L_2494`: its line has been deleted.
        let series = |label: &str| {
            let stem = label.trim_end_matches(|c: char| c.is_ascii_hexdigit());
            (stem.ends_with('_') || label[stem.len()..].contains(|c: char| c.is_ascii_digit()))
                .then(|| stem.to_owned())
        };
        let own = series(name);
        let others = labels
            .iter()
            .map(String::as_str)
            .filter(|label| own.is_none() || series(label) != own);
        nearest_name(name, others).filter(|nearest| *nearest != name)
    }

    /// A name in a register's index that has been retired, or is never set.
    fn without_value(&self, diagnostic: &mut Diagnostic, line: &str) -> Option<String> {
        let (symbols, at) = (self.symbols(), diagnostic.location.span.start);
        let indices = REGISTERS
            .captures_iter(line)
            .flat_map(|found| [found.get(2), found.get(3)])
            .flatten();
        let mut names: Vec<(&str, usize)> = indices
            .flat_map(|index| names_in(index.as_str()))
            .map(|name| (name, at))
            .collect();
        // A definition lies before its use, so this ends.
        let mut next = 0;
        while let Some(&(name, at)) = names.get(next).filter(|_| next < 256) {
            next += 1;
            let Some(definition) = symbols.definition(name, at) else {
                let is_set = symbols.names().any(|known| known == name);
                if !is_set && !symbols.is_incomplete() && self.kernel.label(name).is_none() {
                    return Some(format!(
                        ": {name} is never set{}",
                        did_you_mean(nearest_name(name, symbols.names()))
                    ));
                }
                if let Some(later) = symbols.definitions(name).first().filter(|first| {
                    next == 1
                        && first.from > at
                        && !symbols.is_unsteady(name)
                        && !symbols.is_incomplete()
                }) {
                    return Some(format!(
                        ": {name} is not set until line {}",
                        self.kernel.source.line_of(later.from)
                    ));
                }
                continue;
            };
            let expression = definition.source.slice(definition.span);
            if expression == "UNDEF" {
                let place = Location::new(&definition.source, definition.span);
                let cause = format!(": {name} was set to UNDEF on line {}", place.line);
                diagnostic.related(place, "retired here");
                return Some(cause);
            }
            names.extend(
                names_in(expression)
                    .filter(|_| definition.value.is_none())
                    .map(|name| (name, definition.from.saturating_sub(1))),
            );
        }
        None
    }

    fn misplaced_registers(&self, line: &str, at: usize) -> Option<String> {
        REGISTERS.captures_iter(line).find_map(|found| {
            let (file, first) = (&found[1], self.symbols().evaluate(&found[2], at)?);
            let last = found.get(3).map_or(Some(first), |last| {
                self.symbols().evaluate(last.as_str(), at)
            })?;
            let name = if first == last {
                format!("{file}{first}")
            } else {
                format!("{file}[{first}:{last}]")
            };
            let (end, step) = match (file, last.saturating_sub(first)) {
                ("s", more) => (
                    self.target.addressable_sgprs(),
                    if more > 1 { 4 } else { more.max(0) + 1 },
                ),
                (_, 1..) if self.target.aligns_vgpr_tuples() => (256, 2),
                _ => (256, 1),
            };
            let processor = self.target.processor();
            match first % step {
                _ if first < 0 || last >= end => Some(format!(
                    ": this is {name}, and {processor} has {file}0 to {file}{}",
                    end - 1
                )),
                0 => None,
                _ if step == 2 => Some(format!(
                    ": {name} must start on an even register on {processor}"
                )),
                _ => Some(format!(": {name} must start on a multiple of {step}")),
            }
        })
    }
}

fn names_in(expression: &str) -> impl Iterator<Item = &str> {
    expression
        .split(|c| !is_symbol_char(c))
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}
