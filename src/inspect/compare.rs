//! How two kernels or two libraries differ.

use std::collections::BTreeMap;

use serde::Serialize;

use super::code_difference::{self, Change, Row};
use super::facts::{self, FactChange};
use super::{BuiltKernel, Disassembly, Review};
use crate::dataflow::Dataflow;
use crate::isa::Target;
use crate::text::{Page, Tone, byte_size, count};

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub old: String,
    pub new: String,
    /// The sizes of the two files, if both are built ones.
    pub file_bytes: Option<[u64; 2]>,
    pub unchanged: usize,
    /// Whether functions or data that belong to no kernel differ.
    pub differs_outside_kernels: bool,
    pub kernels: Vec<KernelChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeStatus {
    Added,
    Removed,
    Changed,
}

impl std::fmt::Display for ChangeStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        })
    }
}

#[derive(Debug, Serialize)]
pub struct KernelChange {
    pub name: String,
    pub target: Option<Target>,
    pub status: ChangeStatus,
    code_bytes: [u64; 2],
    changes: Vec<FactChange>,
    removed: usize,
    added: usize,
    hunks: Vec<Vec<Row>>,
    #[serde(flatten)]
    pub dataflow: Dataflow,
    /// Only a comparison of two sources has one.
    #[serde(skip)]
    pub review: Option<Review>,
}

/// Two lone kernels are compared whatever their names. Others are paired by name, and among
/// namesakes by target.
pub fn pair_up(
    mut old: Vec<BuiltKernel>,
    mut new: Vec<BuiltKernel>,
) -> Vec<[Option<BuiltKernel>; 2]> {
    if old.len() == 1 && new.len() == 1 {
        return vec![[old.pop(), new.pop()]];
    }
    let mut unpaired: BTreeMap<String, Vec<BuiltKernel>> = BTreeMap::new();
    for kernel in new {
        unpaired
            .entry(kernel.name().to_owned())
            .or_default()
            .push(kernel);
    }
    let mut pairs: Vec<[Option<BuiltKernel>; 2]> =
        old.into_iter().map(|kernel| [Some(kernel), None]).collect();
    for needs_same_target in [true, false] {
        for pair in &mut pairs {
            let [Some(old), partner @ None] = pair else {
                continue;
            };
            let Some(namesakes) = unpaired.get_mut(old.name()) else {
                continue;
            };
            let fits = |other: &BuiltKernel| !needs_same_target || old.target() == other.target();
            if let Some(index) = namesakes.iter().position(fits) {
                *partner = Some(namesakes.remove(index));
            }
        }
    }
    for kernel in unpaired.into_values().flatten() {
        pairs.push([None, Some(kernel)]);
    }
    pairs.sort_by_cached_key(|[old, new]| {
        let kernel = old.as_ref().or(new.as_ref());
        kernel.map(|kernel| kernel.name().to_owned())
    });
    pairs
}

fn code_size(kernel: Option<&BuiltKernel>) -> u64 {
    kernel.map_or(0, |kernel| kernel.entry().size)
}

fn count_rows(hunks: &[Vec<Row>], change: Change) -> usize {
    hunks
        .iter()
        .flatten()
        .filter(|row| row.change == change)
        .count()
}

impl KernelChange {
    /// Returns the new text's lines that have an added instruction, or follow a removed one.
    pub fn changed_lines(&self) -> Vec<usize> {
        let mut lines = Vec::new();
        for hunk in &self.hunks {
            let mut follows_removal = false;
            for row in hunk {
                if row.change == Change::Added || (row.change == Change::Same && follows_removal) {
                    lines.extend(row.line);
                }
                follows_removal = row.change == Change::Removed;
            }
        }
        lines
    }

    /// Returns `None` if nothing differs. `code` may be left out if the bytes are the same.
    pub fn new(
        [old, new]: &[Option<BuiltKernel>; 2],
        code: Option<[Disassembly; 2]>,
        dataflow: Dataflow,
    ) -> Option<Self> {
        let kernel = new.as_ref().or(old.as_ref())?;
        let (status, changes) = match (old, new) {
            (Some(old), Some(new)) => (ChangeStatus::Changed, facts::changes(old, new)),
            (Some(_), None) => (ChangeStatus::Removed, Vec::new()),
            (None, _) => (ChangeStatus::Added, Vec::new()),
        };
        let hunks = match code {
            Some([old, new]) => code_difference::hunks(&old, &new),
            None => Vec::new(),
        };
        if status == ChangeStatus::Changed && changes.is_empty() && hunks.is_empty() {
            return None;
        }
        Some(Self {
            name: kernel.name().to_owned(),
            target: kernel.target().cloned(),
            status,
            code_bytes: [code_size(old.as_ref()), code_size(new.as_ref())],
            changes,
            removed: count_rows(&hunks, Change::Removed),
            added: count_rows(&hunks, Change::Added),
            hunks,
            dataflow,
            review: None,
        })
    }

    /// This stands for a kernel whose code is the same, or cannot be compared.
    pub fn without_code(name: &str, status: ChangeStatus, dataflow: Dataflow) -> Self {
        Self {
            name: name.to_owned(),
            target: None,
            status,
            code_bytes: [0, 0],
            changes: Vec::new(),
            removed: 0,
            added: 0,
            hunks: Vec::new(),
            dataflow,
            review: None,
        }
    }

    fn heading(&self) -> String {
        let mut heading = format!("{} {}", self.status, self.name);
        if let Some(target) = &self.target
            && !self.name.contains(target.processor())
        {
            heading += &format!(" ({target})");
        }
        heading
    }

    fn add_to(&self, page: &mut Page, links_lines: bool) {
        page.add_heading(self.heading());
        self.add_facts(page, links_lines);
        self.add_hunks(page, links_lines);
    }

    pub fn add_facts(&self, page: &mut Page, links_lines: bool) {
        if self.code_bytes != [0, 0] {
            let size = size_change(self.code_bytes);
            page.add(Tone::Plain, format!("{:12}  {size}", "code"));
        }
        for change in &self.changes {
            let old = change.old.as_deref().unwrap_or("absent");
            let new = change.new.as_deref().unwrap_or("absent");
            page.add(
                Tone::Plain,
                format!("{:12}  {}: {old} → {new}", change.part, change.key),
            );
        }
        if !self.hunks.is_empty() {
            let text = format!(
                "instructions  {} removed, {} added",
                self.removed, self.added
            );
            page.add(Tone::Plain, text);
        }
        if self.status == ChangeStatus::Changed {
            let link = if links_lines {
                self.dataflow.lines.first().copied()
            } else {
                None
            };
            page.add_linked(
                Tone::Prose,
                format!("{:12}  {}", "dataflow", self.dataflow),
                link,
            );
        }
        if let Some(review) = &self.review {
            review.add_to(page);
        }
    }

    pub fn add_hunks(&self, page: &mut Page, links_lines: bool) {
        for hunk in &self.hunks {
            add_hunk(page, hunk, links_lines);
        }
    }
}

fn add_hunk(page: &mut Page, hunk: &[Row], links_lines: bool) {
    let first_new = hunk.iter().find(|row| row.change != Change::Removed);
    let first = first_new.unwrap_or(&hunk[0]);
    let heading = match first.line {
        Some(line) => format!("@ line {line}"),
        None => format!("@ offset {:#x}", first.offset),
    };
    let mut link = if links_lines { first.line } else { None };
    page.add_linked(Tone::Heading, heading, link);
    for row in hunk {
        // A removed row has no line in the new text, so it keeps the link of the row above.
        if links_lines && row.change != Change::Removed && row.line.is_some() {
            link = row.line;
        }
        let (tone, mark) = match row.change {
            Change::Same => (Tone::Faint, ' '),
            Change::Removed => (Tone::Removed, '-'),
            Change::Added => (Tone::Added, '+'),
        };
        page.add_linked(tone, format!("{mark} {}", row.text), link);
    }
}

fn size_change([old, new]: [u64; 2]) -> String {
    if old == new {
        return format!("{}, as before", byte_size(old));
    }
    let growth = new as i64 - old as i64;
    format!("{} → {} ({growth:+} B)", byte_size(old), byte_size(new))
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.kernels.is_empty() && !self.differs_outside_kernels
    }

    /// Set `links_lines` if the new side is the kernel that the page is shown beside.
    pub fn page(&self, links_lines: bool) -> Page {
        let mut page = Page::new("Diff");
        page.add(Tone::Path, format!("old  {}", self.old));
        page.add(Tone::Path, format!("new  {}", self.new));
        if let Some(sizes) = self.file_bytes {
            page.add(Tone::Plain, format!("file {}", size_change(sizes)));
        }
        if self.differs_outside_kernels {
            page.add_heading("Functions or data outside the kernels differ.");
        }
        if self.is_same() {
            page.add_heading("No difference in config, resources or instructions.");
        } else if self.kernels.len() + self.unchanged > 1 {
            let different = count(self.kernels.len(), "kernel");
            page.add(
                Tone::Plain,
                format!("{different} different, {} the same", self.unchanged),
            );
        }
        for kernel in &self.kernels {
            kernel.add_to(&mut page, links_lines);
        }
        page
    }
}
