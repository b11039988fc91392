//! The names that the source gives to registers. One register may have several over a kernel, so
//! the one that counts at a line is the one used nearest to it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::listing::Listing;
use crate::asm::{RegisterOperand, blank_comments, first_word, register_operands};
use crate::ide::Index;
use crate::isa::Registers;
use crate::program::Code;
use crate::text::Source;

struct Symbol {
    name: String,
    value: i64,
}

struct Mention {
    line: usize,
    /// There is none where the register is written as a plain number.
    symbol: Option<Arc<Symbol>>,
    /// A wide scalar load names only the first of the many values that it fills.
    is_bulk: bool,
}

pub struct Names {
    source: Arc<Source>,
    index: Index,
    mentions: HashMap<Registers, Vec<Mention>>,
}

impl Names {
    /// Only the lines that ran count, since others may serve a path with other names.
    pub fn new(code: &Code<'_>, listing: &Listing, executed: &[u64]) -> Self {
        let mut names = Self {
            source: listing.source.clone(),
            index: Index::new(&listing.source, code.includes),
            mentions: HashMap::new(),
        };
        let mut lines = BTreeSet::new();
        for (index, &count) in executed.iter().enumerate() {
            if count > 0 {
                lines.insert(
                    listing
                        .written_line_of(index)
                        .unwrap_or(listing.line_of(index)),
                );
            }
        }
        for line in lines {
            names.add_line(line);
        }
        names
    }

    fn offset_of(&self, line: usize) -> usize {
        self.source.line_span(line).start
    }

    fn add_line(&mut self, line: usize) {
        let text = blank_comments(self.source.line(line));
        let offset = self.offset_of(line);
        for operand in register_operands(&text, &self.index.symbols, offset) {
            let Some(registers) = operand.registers else {
                continue;
            };
            let inside = text[operand.span.range()]
                .split_once('[')
                .unwrap_or_default()
                .1;
            let name = first_word(inside.trim_start());
            let symbol = self.index.symbols.value(name, offset).map(|value| {
                let name = name.to_owned();
                Arc::new(Symbol { name, value })
            });
            for register in registers.each() {
                self.mentions.entry(register).or_default().push(Mention {
                    line,
                    symbol: symbol.clone(),
                    is_bulk: !registers.is_per_lane() && registers.count > 2,
                });
            }
        }
    }

    /// Gives a name such as `vgprValuA+4`.
    pub fn of(&self, register: Registers, line: usize) -> Option<String> {
        let offset = self.offset_of(line);
        let mut mentions = Vec::from_iter(self.mentions.get(&register)?);
        mentions.sort_by_key(|mention| (mention.is_bulk, mention.line.abs_diff(line)));
        for mention in mentions {
            let Symbol { name, value } = &**mention.symbol.as_ref()?;
            if self.index.symbols.value(name, offset) != Some(*value) {
                continue;
            }
            return Some(match i64::from(register.index()) - value {
                0 => name.clone(),
                distance => format!("{name}{distance:+}"),
            });
        }
        None
    }

    /// Finds the operands in `text`, as they would be read on a line.
    pub fn operands(&self, text: &str, line: usize) -> Vec<RegisterOperand> {
        register_operands(text, &self.index.symbols, self.offset_of(line))
    }

    pub fn value(&self, name: &str, line: usize) -> Option<i64> {
        self.index.symbols.value(name, self.offset_of(line))
    }

    /// Finds `scc`, or the register that a symbol numbers.
    pub fn register_named(&self, name: &str, line: usize) -> Option<Registers> {
        Registers::parse(name).or_else(|| self.index.register_named(name, self.offset_of(line)))
    }

    /// Reads `v4`, `s[sgprSrdA:sgprSrdA+3]`, `vgprTmp` or `vgprTmp+1`.
    pub fn parse(&self, text: &str, line: usize) -> Result<Registers> {
        if let [operand] = self.operands(text, line).as_slice()
            && operand.span.len() == text.len()
            && let Some(registers) = operand.registers
        {
            return Ok(registers);
        }
        let (name, distance) = text.split_once('+').unwrap_or((text, "0"));
        let named = self.register_named(name, line).zip(distance.parse().ok());
        named
            .and_then(|(register, distance)| register.moved_by(distance))
            .with_context(|| format!("{text} is no register here"))
    }
}
