//! Folds the assembler's messages that have one cause into one finding.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::asm::keyword;
use crate::diagnostic::{Diagnostic, Location};
use crate::text::count;

/// A finding shows this many of its other places.
const MAX_SHOWN: usize = 3;
/// More findings than this with the same words are taken to have a cause that was not found, such
/// as a wrong target. Nobody makes that many slips of one kind.
const MAX_ALIKE: usize = 8;

/// Two messages that share one of these have one cause.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    /// One line of a macro, a repeat block or an include gives the same words again.
    Line {
        file: PathBuf,
        line: usize,
        text: String,
    },
    /// The same words about the same part of the same statement, such as a macro that is missing.
    Use {
        text: String,
        statement: String,
        token: String,
    },
    /// Words that name their own subject, or that we have added.
    Words(String),
    /// A name that has no value.
    Name(String),
}

struct Group {
    first: Diagnostic,
    /// LLVM's words without the names in them. A finding that must stay apart has none.
    kind: Option<String>,
    more_places: usize,
    shown: Vec<Location>,
}

impl Group {
    fn add(&mut self, location: Location, places: usize) {
        self.more_places += places;
        let is_new = location != self.first.location && !self.shown.contains(&location);
        if is_new && self.shown.len() < MAX_SHOWN {
            self.shown.push(location);
        }
    }

    fn finish(mut self) -> Diagnostic {
        if self.more_places > 0 {
            self.first.message += &format!(" (and in {})", count(self.more_places, "more place"));
        }
        for location in self.shown {
            self.first.related(location, "also here");
        }
        self.first
    }
}

#[derive(Default)]
pub struct Groups {
    all: Vec<Group>,
    by_cause: HashMap<Cause, usize>,
}

impl Groups {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn last_finding(&mut self) -> Option<&mut Diagnostic> {
        Some(&mut self.all.last_mut()?.first)
    }

    /// The index of the group that has one of `causes`.
    pub fn find(&self, causes: &[Cause]) -> Option<usize> {
        causes
            .iter()
            .find_map(|cause| self.by_cause.get(cause).copied())
    }

    pub fn join(&mut self, group: usize, repeat: &Diagnostic, causes: Vec<Cause>) {
        self.all[group].add(place_of(repeat), 1);
        self.note_causes(group, causes);
    }

    pub fn start(&mut self, first: Diagnostic, causes: Vec<Cause>, kind: Option<String>) {
        self.note_causes(self.all.len(), causes);
        self.all.push(Group {
            first,
            kind,
            more_places: 0,
            shown: Vec::new(),
        });
    }

    fn note_causes(&mut self, group: usize, causes: Vec<Cause>) {
        for cause in causes {
            self.by_cause.entry(cause).or_insert(group);
        }
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        let mut counts: HashMap<String, usize> = HashMap::new();
        for kind in self.all.iter().filter_map(|group| group.kind.clone()) {
            *counts.entry(kind).or_default() += 1;
        }
        let mut kept: Vec<Group> = Vec::new();
        let mut first_of_kind = HashMap::new();
        for group in self.all {
            let common = group.kind.clone().filter(|kind| counts[kind] > MAX_ALIKE);
            let index = match common {
                Some(kind) => *first_of_kind.entry(kind).or_insert(kept.len()),
                None => kept.len(),
            };
            match kept.get_mut(index) {
                Some(first) => first.add(place_of(&group.first), group.more_places + 1),
                None => kept.push(group),
            }
        }
        kept.into_iter().map(Group::finish).collect()
    }
}

/// A macro's line is told apart by its call, and an included line by itself.
fn place_of(diagnostic: &Diagnostic) -> Location {
    let is_include = keyword(&diagnostic.location.excerpt) == ".include";
    match diagnostic.real_line() {
        Some(real) if is_include => real.clone(),
        _ => diagnostic.location.clone(),
    }
}
