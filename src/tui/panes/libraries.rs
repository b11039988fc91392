use std::collections::BTreeMap;

use crate::driver::{LibraryId, LibraryReport, Outcome, Stage};
use crate::workspace::live::Scope;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LibraryState {
    /// It was built before, and this build has not come to it.
    Waiting,
    Running(Stage),
    Finished(Outcome),
    Cancelled,
}

/// The code objects that were built or are being built.
#[derive(Default)]
pub struct Libraries {
    /// With whether it holds one kernel alone.
    pub rows: BTreeMap<LibraryId, (LibraryState, bool)>,
    /// While a build runs, whether it is of one kernel alone.
    building: Option<bool>,
}

impl Libraries {
    pub fn is_building(&self) -> bool {
        self.building.is_some()
    }

    pub fn start(&mut self, scope: &Scope) {
        self.end();
        let alone = *scope != Scope::All;
        self.rows.retain(|_, (_, is_alone)| !*is_alone);
        if !alone {
            self.rows
                .values_mut()
                .for_each(|(state, _)| *state = LibraryState::Waiting);
        }
        self.building = Some(alone);
    }

    pub fn enter(&mut self, id: LibraryId, stage: Stage) {
        self.rows.insert(
            id,
            (LibraryState::Running(stage), self.building == Some(true)),
        );
    }

    pub fn finish(&mut self, library: LibraryReport) {
        self.rows.insert(
            library.id,
            (
                LibraryState::Finished(library.outcome),
                self.building == Some(true),
            ),
        );
    }

    pub fn end(&mut self) {
        self.building = None;
        self.rows
            .retain(|_, (state, _)| *state != LibraryState::Waiting);
        for (state, _) in self
            .rows
            .values_mut()
            .filter(|(state, _)| matches!(state, LibraryState::Running(_)))
        {
            *state = LibraryState::Cancelled;
        }
    }
}
