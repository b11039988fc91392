//! Definitions, uses and the outline.

use super::index::Kind;
use super::{Answer, Cursor, MachineCode, Place};
use crate::asm::{blank_comments, keyword};
use crate::diagnostic::Location;
use crate::isa::Registers;
use crate::text::{Span, count};

fn as_written(location: Location) -> Place {
    Place {
        text: location
            .excerpt
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        location,
    }
}

fn choice(title: String, mut places: Vec<Place>) -> Answer {
    if places.len() == 1 {
        Answer::GoTo(places.remove(0).location)
    } else {
        Answer::Places { title, places }
    }
}

impl Cursor<'_> {
    fn place_of(&self, code: &MachineCode, index: usize, text: String) -> Place {
        Place {
            location: Location::line(&self.kernel.source, code.line_of(index)),
            text,
        }
    }

    fn instruction(&self) -> Option<(&MachineCode, usize)> {
        Some((self.code?, self.code?.at_line(self.line()).next()?))
    }

    pub(super) fn definition(&self) -> Result<Answer, String> {
        let (name, symbols) = (self.word(), &self.index.symbols);
        let governing = symbols
            .definition(name, self.offset)
            .map(std::slice::from_ref);
        let sets = governing
            .unwrap_or(symbols.definitions(name))
            .iter()
            .map(|set| Location::line(&set.source, set.source.line_of(set.span.start)));
        let defined: Vec<Place> = sets.chain(self.named(name)).map(as_written).collect();
        if !defined.is_empty() {
            return Ok(choice(
                format!("Which .set of {name} holds here is not known"),
                defined,
            ));
        }
        let targets = |(code, index): (&MachineCode, usize)| {
            code.labels
                .targets(index)
                .iter()
                .map(|&target| self.place_of(code, target, code.text(target)))
                .collect::<Vec<_>>()
        };
        match self
            .instruction()
            .map(targets)
            .filter(|targets| !targets.is_empty())
        {
            Some(targets) => Ok(choice("Targets".into(), targets)),
            None if symbols.is_unsteady(name) => self.uses(None),
            None => {
                let named = blank_comments(self.kernel.source.line(self.line()));
                let last = named
                    .split_whitespace()
                    .last()
                    .and_then(|name| self.named(name));
                last.map(Answer::GoTo)
                    .ok_or_else(|| "there is no symbol, label, macro or branch here".to_owned())
            }
        }
    }

    fn named(&self, name: &str) -> Option<Location> {
        self.index.names.get(name)?.1.clone()
    }

    pub(super) fn uses(&self, name: Option<&str>) -> Result<Answer, String> {
        let word = name.unwrap_or(self.word());
        let labelled = |code: &MachineCode| match name {
            Some(name) => code
                .labels
                .names
                .iter()
                .find(|(_, known)| *known == name)
                .map(|(&index, _)| index),
            None => code
                .at_line(self.line())
                .find(|&index| code.labels.sources(index).next().is_some()),
        };
        let (what, places): (String, Vec<Place>) = if self.index.names.contains_key(word) {
            let mut spans: Vec<Span> = self.kernel.words(word).collect();
            spans.dedup_by_key(|span| self.kernel.source.line_of(span.start));
            (
                word.to_owned(),
                spans
                    .into_iter()
                    .map(|span| as_written(Location::new(&self.kernel.source, span)))
                    .collect(),
            )
        } else if let Some(registers) = name.map_or_else(|| self.registers(), Registers::parse) {
            (registers.to_string(), self.uses_of_registers(registers)?)
        } else if let Some((code, target)) =
            self.code.and_then(|code| Some((code, labelled(code)?)))
        {
            let sources = code
                .labels
                .sources(target)
                .map(|index| self.place_of(code, index, code.text(index)));
            (code.labels.names[&target].clone(), sources.collect())
        } else {
            let first = self
                .instruction()
                .filter(|_| name.is_none())
                .and_then(|(code, index)| code.program()[index].named_registers().next());
            let registers = first.ok_or_else(|| {
                name.map_or("there is no name or register here".into(), |name| {
                    format!("{name} is not defined")
                })
            })?;
            (registers.to_string(), self.uses_of_registers(registers)?)
        };
        if places.is_empty() {
            return Err(format!("nothing uses {what}"));
        }
        Ok(Answer::Places {
            title: format!("{} of {what}", count(places.len(), "use")),
            places,
        })
    }

    /// By the machine code, so under any name, and implicit ones too.
    fn uses_of_registers(&self, registers: Registers) -> Result<Vec<Place>, String> {
        let code = self.code()?;
        let used = |index: usize| {
            let instruction = &code.program()[index];
            let how = match (
                instruction.reads.overlaps(registers),
                instruction.writes.overlaps(registers),
            ) {
                (true, true) => "both ",
                (true, false) => "read ",
                (false, true) => "write",
                (false, false) => return None,
            };
            Some(self.place_of(code, index, format!("/* {how} */ {}", code.text(index))))
        };
        Ok((0..code.program().len()).filter_map(used).collect())
    }

    pub(super) fn outline(&self) -> Result<Answer, String> {
        let defined = self
            .index
            .names
            .iter()
            .filter_map(|(name, (kind, location))| {
                let text = if *kind == Kind::Macro {
                    format!(".macro {name}")
                } else {
                    format!("{name}:")
                };
                Some(Place {
                    location: location
                        .clone()
                        .filter(|at| at.file == self.kernel.source.path())?,
                    text,
                })
            });
        let mut places: Vec<Place> = defined.collect();
        if let Some(code) = self.code {
            let unnamed = code
                .labels
                .names
                .iter()
                .filter(|(_, name)| !self.index.names.contains_key(*name));
            let in_words = unnamed.map(|(&index, _)| self.place_of(code, index, code.text(index)));
            places.extend(in_words.filter(|place| keyword(&place.location.excerpt) == ".long"));
        }
        places.sort_by_key(|place| place.location.line);
        if places.is_empty() {
            Err("there is no label".into())
        } else {
            Ok(Answer::Places {
                title: "Outline".into(),
                places,
            })
        }
    }
}
