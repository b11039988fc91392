use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Scroll;
use crate::diagnostic::{Diagnostic, Severity, Tally};
use crate::driver::{Checked, RunResults as Results, Summary};
use crate::isa::Target;
use crate::store::Key as Revision;
use crate::tui::palette::fuzzy;
use crate::workspace::ShortName;

pub struct Entry {
    pub path: PathBuf,
    pub name: String,
    pub short_name: ShortName,
    pub summary: Option<Summary>,
    pub checked: Option<Checked>,
    pub is_checking: bool,
    pub results: Option<Results>,
    /// The last build found an error in it.
    failed_build: bool,
}

impl Entry {
    pub fn revision(&self) -> Option<Revision> {
        self.summary.as_ref().map(|summary| summary.revision)
    }

    pub fn target(&self) -> Option<&Target> {
        self.summary.as_ref()?.target.as_ref()
    }

    pub fn size(&self) -> Option<u64> {
        self.checked.as_ref()?.size
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        let of_config = || self.summary.as_ref().map(|summary| &summary.diagnostics);
        self.checked
            .as_ref()
            .map(|checked| &checked.diagnostics)
            .or_else(of_config)
            .map_or(&[], Vec::as_slice)
    }

    pub fn tally(&self) -> Tally {
        let tally = Tally::of(self.diagnostics());
        Tally {
            errors: tally.errors.max(self.failed_build.into()),
            ..tally
        }
    }

    /// The last run's headline, in brackets if another text was run, and whether it failed.
    pub fn last_run(&self) -> Option<(String, bool)> {
        let record = &self.results.as_ref()?.record;
        let is_current = self
            .revision()
            .is_some_and(|revision| revision.hex() == record.source_hash);
        Some((
            if is_current {
                record.headline()
            } else {
                format!("({})", record.headline())
            },
            record.has_failed(),
        ))
    }

    pub fn status(&self) -> Option<Severity> {
        self.tally().status()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Name,
    Status,
    Target,
    Size,
}

#[derive(Default)]
pub struct KernelList {
    /// In name order. Absent until the folder has been read.
    entries: Option<Vec<Entry>>,
    index_of: HashMap<PathBuf, usize>,
    /// Indices of the entries that pass the filter, as they are shown.
    shown: Vec<usize>,
    is_arranged: bool,
    /// The selection stays with its kernel when rows move.
    selected: Option<PathBuf>,
    pub scroll: Scroll,
    filter: String,
    pub order: Order,
    pub is_reversed: bool,
}

impl KernelList {
    pub fn is_loaded(&self) -> bool {
        self.entries.is_some()
    }

    pub fn entries(&self) -> &[Entry] {
        self.entries.as_deref().unwrap_or_default()
    }

    pub fn shown(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.shown.iter().map(|&index| &self.entries()[index])
    }

    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.entries().get(*self.index_of.get(path)?)
    }

    pub fn selected(&self) -> Option<&Entry> {
        self.get(self.selected.as_ref()?)
    }

    /// How many kernels have been checked, while some have not.
    pub fn progress(&self) -> Option<usize> {
        Some(
            self.entries()
                .iter()
                .filter(|entry| entry.checked.is_some())
                .count(),
        )
        .filter(|&done| done < self.entries().len())
    }

    pub fn set(&mut self, kernels: Vec<(PathBuf, ShortName)>) {
        let mut known: HashMap<PathBuf, Entry> = self
            .entries
            .take()
            .into_iter()
            .flatten()
            .map(|entry| (entry.path.clone(), entry))
            .collect();
        self.index_of = kernels
            .iter()
            .enumerate()
            .map(|(index, (path, _))| (path.clone(), index))
            .collect();
        let entry = |(path, short_name): (PathBuf, ShortName)| match known.remove(&path) {
            Some(known) => Entry {
                short_name,
                ..known
            },
            None => {
                let name = crate::kernel::name_of(&path);
                Entry {
                    path,
                    name,
                    short_name,
                    summary: None,
                    checked: None,
                    is_checking: false,
                    results: None,
                    failed_build: false,
                }
            }
        };
        self.entries = Some(kernels.into_iter().map(entry).collect());
        self.is_arranged = false;
        self.arrange();
    }

    pub fn select(&mut self, path: &Path) {
        if !self.shown().any(|entry| entry.path == path) {
            self.filter.clear();
        }
        (self.selected, self.is_arranged) = (Some(path.to_owned()), false);
    }

    pub fn follow_rename(&mut self, from: &Path, to: PathBuf) {
        // The row is there under its new name at once, so that the selection has something to stay on.
        if let (Some(entries), Some(index)) = (&mut self.entries, self.index_of.remove(from)) {
            (entries[index].path, entries[index].name) = (to.clone(), crate::kernel::name_of(&to));
            self.index_of.insert(to.clone(), index);
        }
        if self.selected.as_deref() == Some(from) {
            self.selected = Some(to);
        }
    }

    fn change(&mut self, path: &Path, change: impl FnOnce(&mut Entry)) {
        if let (Some(entries), Some(&index)) = (&mut self.entries, self.index_of.get(path)) {
            change(&mut entries[index]);
            self.is_arranged = false;
        }
    }

    pub fn summarized(&mut self, summary: Summary) {
        self.change(&summary.file.clone(), |entry| {
            entry.failed_build &= entry.revision() == Some(summary.revision);
            (entry.summary, entry.checked, entry.is_checking) = (Some(summary), None, false);
        });
    }

    pub fn checking(&mut self, path: &Path) {
        self.change(path, |entry| entry.is_checking = true);
    }

    pub fn checked(&mut self, path: &Path, checked: Checked) {
        self.change(path, |entry| {
            (entry.checked, entry.is_checking) = (Some(checked), false)
        });
    }

    pub fn measured(&mut self, path: &Path, results: Results) {
        self.change(path, |entry| entry.results = Some(results));
    }

    pub fn mark_failed(&mut self, errors: &[Diagnostic]) {
        self.entries
            .iter_mut()
            .flatten()
            .for_each(|entry| entry.failed_build = false);
        errors
            .iter()
            .for_each(|error| self.change(&error.location.file, |entry| entry.failed_build = true));
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn set_filter(&mut self, filter: &str) {
        if !filter.is_empty() {
            (self.selected, self.scroll.cursor) = (None, 0);
        }
        (self.filter, self.is_arranged) = (filter.to_owned(), false);
    }

    pub fn next_order(&mut self) {
        let orders = [Order::Name, Order::Status, Order::Target, Order::Size];
        (self.order, self.is_reversed, self.is_arranged) = (
            orders[(self.order as usize + 1) % orders.len()],
            false,
            false,
        );
    }

    pub fn reverse(&mut self) {
        (self.is_reversed, self.is_arranged) = (!self.is_reversed, false);
    }

    /// Filters and sorts, if anything has changed. Under the order by name, the best matches come first.
    pub fn arrange(&mut self) {
        if std::mem::replace(&mut self.is_arranged, true) {
            return;
        }
        let entries = self.entries();
        let mut score = fuzzy(&self.filter);
        let mut rows: Vec<(u32, usize)> = (entries.iter().enumerate())
            .filter(|(_, entry)| {
                !entry
                    .summary
                    .as_ref()
                    .is_some_and(|summary| summary.is_deselected)
            })
            .filter_map(|(index, entry)| match entry.target() {
                _ if self.filter.is_empty() => Some((0, index)),
                Some(target) if !entry.name.contains(target.processor()) => Some((
                    score(&format!("{} {target}", entry.name)).or_else(|| score(&entry.name))?,
                    index,
                )),
                _ => Some((score(&entry.name)?, index)),
            })
            .collect();
        match self.order {
            Order::Name => rows.sort_by_key(|&(score, _)| Reverse(score)),
            Order::Status => rows.sort_by_cached_key(|&(_, index)| Reverse(entries[index].tally())),
            Order::Target => rows.sort_by_key(|&(_, index)| entries[index].target()),
            Order::Size => rows.sort_by_key(|&(_, index)| Reverse(entries[index].size())),
        }
        if self.is_reversed {
            rows.reverse();
        }
        self.shown = rows.into_iter().map(|(_, index)| index).collect();
        let row = self
            .shown()
            .position(|entry| Some(&entry.path) == self.selected.as_ref());
        self.select_row(row.unwrap_or(self.scroll.cursor));
    }

    pub fn fit(&mut self, height: u16) {
        self.scroll.fit(self.shown.len(), height);
    }

    pub fn select_row(&mut self, row: usize) {
        self.scroll.cursor = row.min(self.shown.len().saturating_sub(1));
        self.selected = self
            .shown
            .get(self.scroll.cursor)
            .map(|&index| self.entries()[index].path.clone());
    }

    pub fn move_by(&mut self, rows: isize) {
        self.select_row(self.scroll.cursor.saturating_add_signed(rows));
    }

    /// Goes round at the ends. Returns whether there is such a kernel.
    pub fn select_next_with(&mut self, least: Severity, forwards: bool) -> bool {
        let (rows, cursor) = (self.shown.len(), self.scroll.cursor);
        let mut others =
            (1..rows).map(|step| (cursor + if forwards { step } else { rows - step }) % rows);
        let found = others.find(|&row| self.entries()[self.shown[row]].status() >= Some(least));
        found.map(|row| self.select_row(row)).is_some()
    }
}
