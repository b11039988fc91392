//! The names that a kernel and its includes define.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::asm::{
    Include, Statement, Symbols, blank_comments, first_word, register_operands, statements,
};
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
pub(super) struct Name {
    pub kind: Kind,
    /// A label or a macro is first defined here. A symbol has its places in [`Index::symbols`].
    pub location: Option<Location>,
}

#[derive(Debug)]
pub struct Index {
    pub symbols: Symbols,
    pub(super) names: BTreeMap<String, Name>,
    /// For a symbol that is used as a register's number, this holds the register file.
    files: HashMap<String, File>,
}

fn file_of(prefix: &str) -> Option<File> {
    Some(Registers::parse(&format!("{prefix}0"))?.file()).filter(|&file| file != File::Special)
}

impl Index {
    pub fn new(source: &Arc<Source>, includes: &[Include]) -> Self {
        let symbols = Symbols::new(source, includes);
        let mut names = BTreeMap::new();
        for name in symbols.names() {
            if first_word(name) == name {
                let symbol = Name {
                    kind: Kind::Symbol,
                    location: None,
                };
                names.insert(name.to_owned(), symbol);
            }
        }
        let mut index = Self {
            symbols,
            names,
            files: HashMap::new(),
        };
        index.add(source);
        for (_, included) in includes {
            index.add(included);
        }
        index
    }

    fn add(&mut self, source: &Source) {
        let mut in_metadata = false;
        for statement in statements(&blank_comments(source.text())) {
            if statement.word == ".amdgpu_metadata" {
                in_metadata = true;
            } else if statement.word == ".end_amdgpu_metadata" {
                in_metadata = false;
            }
            // The keys of the YAML look like labels.
            if !in_metadata {
                self.add_labels(source, &statement);
            }
            if statement.word == ".macro" {
                let name = first_word(statement.operands());
                let column = statement.whole.rfind(name).unwrap_or(0);
                self.define(name, Kind::Macro, source, statement.offset + column);
            }
            self.note_register_files(statement.code);
        }
    }

    fn add_labels(&mut self, source: &Source, statement: &Statement<'_>) {
        for label in statement.labels() {
            if first_word(label) == label {
                let column = statement.whole.find(label).unwrap_or(0);
                self.define(label, Kind::Label, source, statement.offset + column);
            }
        }
    }

    fn define(&mut self, name: &str, kind: Kind, source: &Source, offset: usize) {
        if !self.names.contains_key(name) {
            let location = Some(Location::new(source, Span::at(offset, name.len())));
            self.names.insert(name.to_owned(), Name { kind, location });
        }
    }

    /// Learns from an operand such as `v[name+1]` that `name` counts VGPRs.
    fn note_register_files(&mut self, code: &str) {
        for (at, _) in code.match_indices('[') {
            let name = first_word(&code[at + 1..]);
            if self.files.contains_key(name) || !self.is_symbol(name) {
                continue;
            }
            let prefix = code[..at].rsplit(|c: char| !c.is_ascii_lowercase()).next();
            if let Some(file) = prefix.and_then(file_of) {
                self.files.insert(name.to_owned(), file);
            }
        }
    }

    /// Where a label or a macro is first defined.
    pub(super) fn location_of(&self, name: &str) -> Option<&Location> {
        self.names.get(name)?.location.as_ref()
    }

    pub(super) fn is_symbol(&self, name: &str) -> bool {
        self.names
            .get(name)
            .is_some_and(|name| name.kind == Kind::Symbol)
    }

    /// The register that a symbol stands for at `offset`, going by its uses or else by Tensile's
    /// way of naming.
    pub fn register_named(&self, name: &str, offset: usize) -> Option<Registers> {
        let by_name = || file_of(name.split_once("gpr")?.0);
        let prefix = match self.files.get(name).copied().or_else(by_name)? {
            File::Vector => 'v',
            File::Accumulator => 'a',
            _ => 's',
        };
        Registers::parse(&format!("{prefix}{}", self.symbols.value(name, offset)?))
    }

    /// The names that a register has at `offset`. Without any, it is counted from the nearest
    /// named register below it, as in `vgprValuA+4`.
    pub(super) fn names_of(&self, register: Registers, offset: usize) -> Vec<String> {
        let mut least = u16::MAX;
        let mut names = Vec::new();
        for name in self.names.keys() {
            let Some(named) = self.register_named(name, offset) else {
                continue;
            };
            if named.file() != register.file() || named.index() > register.index() {
                continue;
            }
            let distance = register.index() - named.index();
            if distance > least {
                continue;
            }
            if distance < least {
                least = distance;
                names.clear();
            }
            if distance == 0 {
                names.push(name.clone());
            } else {
                names.push(format!("{name}+{distance}"));
            }
        }
        names
    }

    /// The registers that a line gives by expressions, each with the byte of the line that it ends
    /// at.
    pub fn computed_registers(&self, line: &str, offset: usize) -> Vec<(usize, Registers)> {
        let operands = register_operands(&blank_comments(line), &self.symbols, offset);
        operands
            .iter()
            .filter(|operand| operand.is_computed)
            .filter_map(|operand| Some((operand.span.end, operand.registers?)))
            .collect()
    }
}
