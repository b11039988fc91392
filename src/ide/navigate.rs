//! Definitions, uses and the outline.

use super::index::Kind;
use super::{Answer, Cursor, MachineCode, NO_MACHINE_CODE};
use crate::asm::{Definition, blank_comments, defsyms, keyword};
use crate::diagnostic::Location;
use crate::isa::Registers;
use crate::text::Span;

#[derive(Clone, Debug)]
pub struct Place {
    pub location: Location,
    /// The code at the place, in which raw words are decoded.
    pub text: String,
    /// Only a use of a register has this.
    pub access: Option<Access>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// What the places of a list have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlaceList {
    /// Any of them may give this symbol its value at the cursor.
    Assignments(String),
    BranchTargets,
    Uses(String),
    Outline,
}

impl Place {
    fn new(location: Location, text: String) -> Self {
        Self {
            location,
            text,
            access: None,
        }
    }

    fn as_written(location: Location) -> Self {
        let words: Vec<&str> = location.excerpt.split_whitespace().collect();
        let text = words.join(" ");
        Self::new(location, text)
    }
}

fn go_to_one_of(list: PlaceList, mut places: Vec<Place>) -> Answer {
    if places.len() == 1 {
        return Answer::GoTo(places.remove(0).location);
    }
    Answer::Places { list, places }
}

fn list_of_uses(name: &str, places: Vec<Place>) -> Answer {
    if places.is_empty() {
        return Answer::Nothing(format!("nothing uses {name}"));
    }
    let list = PlaceList::Uses(name.to_owned());
    Answer::Places { list, places }
}

impl Cursor<'_> {
    fn place_of(&self, code: &MachineCode, index: usize) -> Place {
        let location = Location::line(&self.kernel.source, code.line_of(index));
        Place::new(location, code.text(index))
    }

    pub(super) fn definition(&self) -> Answer {
        let name = self.word();
        if let Some(set) = self.index.symbols.definition(name, self.offset)
            && set.source.path() == defsyms::FILE_NAME
        {
            return Answer::Nothing(format!("{name} is set by -D or in the settings"));
        }
        let definitions = self.definitions_of(name);
        if !definitions.is_empty() {
            return go_to_one_of(PlaceList::Assignments(name.to_owned()), definitions);
        }
        let targets = self.branch_targets();
        if !targets.is_empty() {
            return go_to_one_of(PlaceList::BranchTargets, targets);
        }
        if self.index.symbols.is_unsteady(name) {
            return self.uses_at_cursor();
        }
        // A branch names its label last, wherever on the line the cursor is.
        let line = blank_comments(self.line_text());
        let last_word = line.split_whitespace().last();
        match last_word.and_then(|word| self.index.location_of(word)) {
            Some(location) => Answer::GoTo(location.clone()),
            None => Answer::Nothing("there is no symbol, label, macro or branch here".into()),
        }
    }

    fn definitions_of(&self, name: &str) -> Vec<Place> {
        let symbols = &self.index.symbols;
        let assignments = match symbols.definition(name, self.offset) {
            Some(governing) => std::slice::from_ref(governing),
            None => symbols.definitions(name),
        };
        let mut places = Vec::new();
        for set in assignments {
            places.push(Place::as_written(assigned_name(set, name)));
        }
        if let Some(location) = self.index.location_of(name) {
            places.push(Place::as_written(location.clone()));
        }
        places
    }

    fn branch_targets(&self) -> Vec<Place> {
        let mut places = Vec::new();
        if let Some(code) = self.code
            && let Some(index) = code.at_line(self.line()).next()
        {
            for &target in code.labels.targets(index).iter() {
                places.push(self.place_of(code, target));
            }
        }
        places
    }

    pub(super) fn uses_of(&self, name: &str) -> Answer {
        if self.index.names.contains_key(name) {
            return self.mentions_of(name);
        }
        if let Some(registers) = Registers::parse(name) {
            return self.uses_of_registers(registers);
        }
        if let Some(code) = self.code
            && let Some((&target, _)) = code.labels.names.iter().find(|(_, label)| *label == name)
        {
            return self.branches_to(code, target);
        }
        Answer::Nothing(format!("{name} is not defined"))
    }

    pub(super) fn uses_at_cursor(&self) -> Answer {
        if self.index.names.contains_key(self.word()) {
            return self.mentions_of(self.word());
        }
        if let Some(registers) = self.registers() {
            return self.uses_of_registers(registers);
        }
        if let Some(code) = self.code {
            let is_target = |&index: &usize| code.labels.sources(index).next().is_some();
            if let Some(target) = code.at_line(self.line()).find(is_target) {
                return self.branches_to(code, target);
            }
            if let Some(index) = code.at_line(self.line()).next()
                && let Some(registers) = code.program()[index].named_registers().next()
            {
                return self.uses_of_registers(registers);
            }
        }
        Answer::Nothing("there is no name or register here".into())
    }

    fn mentions_of(&self, name: &str) -> Answer {
        let source = &self.kernel.source;
        let mut spans: Vec<Span> = self.kernel.words(name).collect();
        spans.dedup_by_key(|span| source.line_of(span.start));
        let locations = spans.into_iter().map(|span| Location::new(source, span));
        list_of_uses(name, locations.map(Place::as_written).collect())
    }

    fn branches_to(&self, code: &MachineCode, target: usize) -> Answer {
        let branches = code.labels.sources(target);
        let places = branches.map(|index| self.place_of(code, index)).collect();
        list_of_uses(&code.labels.names[&target], places)
    }

    /// This searches the machine code, so it finds uses under any name, and implicit ones too.
    fn uses_of_registers(&self, registers: Registers) -> Answer {
        let Some(code) = self.code else {
            return Answer::Nothing(NO_MACHINE_CODE.into());
        };
        let program = code.program();
        let mut places = Vec::new();
        for index in 0..program.len() {
            let reads = program[index].reads.overlaps(registers);
            let writes = program[index].writes.overlaps(registers);
            let access = match (reads, writes) {
                (true, true) => Access::ReadWrite,
                (true, false) => Access::Read,
                (false, true) => Access::Write,
                (false, false) => continue,
            };
            places.push(Place {
                access: Some(access),
                ..self.place_of(code, index)
            });
        }
        list_of_uses(&registers.to_string(), places)
    }

    pub(super) fn outline(&self) -> Answer {
        let mut places = Vec::new();
        for (name, defined) in &self.index.names {
            let Some(location) = &defined.location else {
                continue;
            };
            if location.file != self.kernel.source.path() {
                continue;
            }
            let text = if defined.kind == Kind::Macro {
                format!(".macro {name}")
            } else {
                format!("{name}:")
            };
            places.push(Place::new(location.clone(), text));
        }
        // Branches in raw words have targets that the text does not name.
        if let Some(code) = self.code {
            for (&index, name) in &code.labels.names {
                if self.index.names.contains_key(name) {
                    continue;
                }
                let place = self.place_of(code, index);
                if keyword(&place.location.excerpt) == ".long" {
                    places.push(place);
                }
            }
        }
        if places.is_empty() {
            return Answer::Nothing("there is no label".into());
        }
        places.sort_by_key(|place| place.location.line);
        let list = PlaceList::Outline;
        Answer::Places { list, places }
    }
}

/// Locates the name in an assignment, so that an editor's next command is about it.
fn assigned_name(set: &Definition, name: &str) -> Location {
    let line = set.source.line_of(set.span.start);
    let start = set.source.line_span(line).start;
    match set.source.text()[start..set.span.start].rfind(name) {
        Some(column) => Location::new(&set.source, Span::at(start + column, name.len())),
        None => Location::line(&set.source, line),
    }
}
