//! The names that a kernel and its includes define.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::asm::{Include, Symbols, blank_comments, first_word, register_operands, statements};
use crate::diagnostic::Location;
use crate::isa::{File, Registers};
use crate::text::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Label,
    Macro,
    Symbol,
}

#[derive(Debug)]
pub struct Index {
    pub symbols: Symbols,
    /// With the place that first defines a label or a macro.
    pub(super) names: BTreeMap<String, (Kind, Option<Location>)>,
    /// The file of registers that a symbol is used to count in.
    files: HashMap<String, File>,
}

fn file_of(prefix: &str) -> Option<File> {
    Some(Registers::parse(&format!("{prefix}0"))?.file()).filter(|&file| file != File::Special)
}

impl Index {
    pub fn new(source: &Arc<Source>, includes: &[Include]) -> Self {
        let mut index = Self {
            symbols: Symbols::new(source, includes),
            names: BTreeMap::new(),
            files: HashMap::new(),
        };
        index.names.extend(
            index
                .symbols
                .names()
                .filter(|name| first_word(name) == *name)
                .map(|name| (name.to_owned(), (Kind::Symbol, None))),
        );
        std::iter::once(source)
            .chain(includes.iter().map(|(_, included)| included))
            .for_each(|file| index.add(file));
        index
    }

    fn add(&mut self, source: &Source) {
        let mut in_metadata = false;
        for statement in statements(&blank_comments(source.text())) {
            in_metadata = (in_metadata || statement.word == ".amdgpu_metadata")
                && statement.word != ".end_amdgpu_metadata";
            let defined = (statement.word == ".macro")
                .then(|| (Kind::Macro, first_word(statement.operands())));
            let labels = statement
                .labels()
                .filter(|label| !in_metadata && first_word(label) == *label);
            for (kind, name) in labels.map(|label| (Kind::Label, label)).chain(defined) {
                let span = Span::at(
                    statement.offset
                        + statement
                            .whole
                            .rfind(name)
                            .filter(|_| kind == Kind::Macro)
                            .or(statement.whole.find(name))
                            .unwrap_or(0),
                    name.len(),
                );
                self.names
                    .entry(name.to_owned())
                    .or_insert_with(|| (kind, Some(Location::new(source, span))));
            }
            for (at, _) in statement.code.match_indices('[') {
                let name = first_word(&statement.code[at + 1..]);
                if !self.files.contains_key(name) && self.is_symbol(name) {
                    let prefix = statement.code[..at]
                        .rsplit(|c: char| !c.is_ascii_lowercase())
                        .next();
                    self.files
                        .extend(prefix.and_then(file_of).map(|file| (name.to_owned(), file)));
                }
            }
        }
    }

    pub(super) fn is_symbol(&self, name: &str) -> bool {
        matches!(self.names.get(name), Some((Kind::Symbol, _)))
    }

    /// The register that a symbol stands for at `offset`, going by its uses or else by Tensile's way of naming.
    pub(super) fn register_named(&self, name: &str, offset: usize) -> Option<Registers> {
        let by_name = || file_of(name.split_once("gpr")?.0);
        let prefix = match self.files.get(name).copied().or_else(by_name)? {
            File::Vector => 'v',
            File::Accumulator => 'a',
            _ => 's',
        };
        Registers::parse(&format!("{prefix}{}", self.symbols.value(name, offset)?))
    }

    /// The names that a register has at `offset`, and else the nearest one below it, as `vgprValuA+4`.
    pub(super) fn names_of(&self, register: Registers, offset: usize) -> Vec<String> {
        let distance = |name: &String| {
            let named = self
                .register_named(name, offset)
                .filter(|named| named.file() == register.file())?;
            Some((register.index().checked_sub(named.index())?, name.clone()))
        };
        let mut below: Vec<(u16, String)> = self.names.keys().filter_map(distance).collect();
        let least = below.iter().map(|(distance, _)| *distance).min();
        below.retain(|(distance, _)| Some(*distance) == least);
        below
            .into_iter()
            .map(|(distance, name)| {
                if distance == 0 {
                    name
                } else {
                    format!("{name}+{distance}")
                }
            })
            .collect()
    }

    /// The registers that a line gives by expressions, each with the byte of the line that it ends at.
    pub fn computed_registers(&self, line: &str, offset: usize) -> Vec<(usize, Registers)> {
        let operands = register_operands(&blank_comments(line), &self.symbols, offset);
        operands
            .iter()
            .filter(|operand| operand.is_computed)
            .filter_map(|operand| Some((operand.span.end, operand.registers?)))
            .collect()
    }
}
