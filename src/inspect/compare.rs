//! How two kernels or two libraries differ.

use std::collections::BTreeMap;

use rmpv::Value;
use serde::Serialize;

use super::code_difference::{self, Change, Row};
use super::{BuiltKernel, Disassembly};
use crate::isa::Target;
use crate::text::{Page, Tone, byte_size, count};

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub old: String,
    pub new: String,
    /// Of the two files, if both are built ones.
    pub file_bytes: Option<[u64; 2]>,
    pub unchanged: usize,
    /// In functions or data that belong to no kernel.
    pub differs_outside_kernels: bool,
    pub kernels: Vec<KernelChange>,
}

#[derive(Debug, Serialize)]
pub struct KernelChange {
    pub name: String,
    pub target: Option<Target>,
    /// `added`, `removed` or `changed`.
    status: &'static str,
    code_bytes: [u64; 2],
    changes: Vec<Setting>,
    removed: usize,
    added: usize,
    hunks: Vec<Vec<Row>>,
}

#[derive(Debug, Serialize)]
struct Setting {
    part: &'static str,
    key: String,
    old: Option<String>,
    new: Option<String>,
}

type Facts = BTreeMap<(&'static str, String), String>;

/// A key is repeated in the path of every value below it. Real paths have up to 60 bytes.
const MAX_PATH_BYTES: usize = 200;

/// A long path is cut, and gets a hash so that it still differs from every other.
fn shortened(path: &str) -> String {
    if path.len() <= MAX_PATH_BYTES {
        return path.to_owned();
    }
    let start = &path[..path.floor_char_boundary(MAX_PATH_BYTES / 2)];
    format!("{start}…{:.16}", blake3::hash(path.as_bytes()).to_hex())
}

fn add_leaves(facts: &mut Facts, part: &'static str, key: &str, value: &Value) {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let Some(entries) = value.as_map() else {
        facts.insert((part, key.trim_start_matches('.').to_owned()), text(value));
        return;
    };
    let path = shortened(key);
    for (inner, value) in entries {
        add_leaves(facts, part, &format!("{path}.{}", text(inner)), value);
    }
}

fn facts_of(kernel: &BuiltKernel) -> Facts {
    let mut facts: Facts = kernel
        .directives()
        .into_iter()
        .map(|(name, value)| (("resources", name.to_owned()), value.to_string()))
        .collect();
    facts.extend(
        kernel
            .target()
            .map(|target| (("resources", "target".to_owned()), target.to_string())),
    );
    kernel
        .config()
        .iter()
        .for_each(|config| add_leaves(&mut facts, "config", "", config));
    if let Some(metadata) = kernel.metadata() {
        add_leaves(&mut facts, "metadata", "", metadata.own());
        facts.retain(|(part, key), _| {
            *part != "metadata" || !["name", "symbol", "args"].contains(&key.as_str())
        });
        for argument in &metadata.arguments {
            let text = format!(
                "{} bytes at {}, {}",
                argument.size, argument.offset, argument.kind
            );
            // Padding often has one name many times.
            facts
                .entry(("arguments", argument.label()))
                .and_modify(|earlier| *earlier += &format!("; {text}"))
                .or_insert(text);
        }
    }
    facts
}

/// Two lone kernels are compared whatever their names. Others are paired by name, and then by target.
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
            let fitting = namesakes
                .iter()
                .position(|other| !needs_same_target || old.target() == other.target());
            *partner = fitting.map(|index| namesakes.remove(index));
        }
    }
    pairs.extend(
        unpaired
            .into_values()
            .flatten()
            .map(|kernel| [None, Some(kernel)]),
    );
    pairs.sort_by_cached_key(|pair| {
        pair.iter()
            .flatten()
            .next()
            .map(|kernel| kernel.name().to_owned())
    });
    pairs
}

impl KernelChange {
    /// Absent if there is none. `code` may be left out if the bytes are the same.
    pub fn new(
        [old, new]: &[Option<BuiltKernel>; 2],
        code: Option<[Disassembly; 2]>,
    ) -> Option<Self> {
        let (status, mut changes) = (
            if old.is_none() {
                "added"
            } else if new.is_none() {
                "removed"
            } else {
                "changed"
            },
            Vec::new(),
        );
        if let Some((before, mut after)) =
            old.as_ref().map(facts_of).zip(new.as_ref().map(facts_of))
        {
            for (key, old) in before {
                let new = after.remove(&key);
                changes.extend((new.as_ref() != Some(&old)).then_some(Setting {
                    part: key.0,
                    key: key.1,
                    old: Some(old),
                    new,
                }));
            }
            changes.extend(after.into_iter().map(|((part, key), new)| Setting {
                part,
                key,
                old: None,
                new: Some(new),
            }));
            // One argument more moves dozens, which would hide the rest.
            changes.sort_by_key(|setting| (setting.part == "arguments", setting.part));
        }
        let hunks = code
            .map(|[old, new]| code_difference::hunks(&old, &new))
            .unwrap_or_default();
        let number = |change: Change| {
            hunks
                .iter()
                .flatten()
                .filter(|row| row.change == change)
                .count()
        };
        let (kernel, code_bytes) = (
            new.as_ref().or(old.as_ref())?,
            [old, new].map(|side| side.as_ref().map_or(0, |one| one.entry().size)),
        );
        let (name, target, removed, added) = (
            kernel.name().to_owned(),
            kernel.target().cloned(),
            number(Change::Removed),
            number(Change::Added),
        );
        (status != "changed" || !changes.is_empty() || !hunks.is_empty()).then_some(Self {
            name,
            target,
            status,
            code_bytes,
            changes,
            removed,
            added,
            hunks,
        })
    }

    fn add_to(&self, page: &mut Page, links_lines: bool) {
        let is_unnamed = |target: &&Target| !self.name.contains(target.processor());
        let target = self
            .target
            .as_ref()
            .filter(is_unnamed)
            .map(|target| format!(" ({target})"))
            .unwrap_or_default();
        page.add_heading(format!("{} {}{target}", self.status, self.name));
        page.add(
            Tone::Plain,
            format!("{:12}  {}", "code", size_change(self.code_bytes)),
        );
        for Setting {
            part,
            key,
            old,
            new,
        } in &self.changes
        {
            let [old, new] = [old, new].map(|value| value.as_deref().unwrap_or("absent"));
            page.add(Tone::Plain, format!("{part:12}  {key}: {old} → {new}"));
        }
        if !self.hunks.is_empty() {
            page.add(
                Tone::Plain,
                format!(
                    "instructions  {} removed, {} added",
                    self.removed, self.added
                ),
            );
        }
        for hunk in &self.hunks {
            let place = |row: &Row| {
                row.line.map_or_else(
                    || format!("offset {:#x}", row.offset),
                    |line| format!("line {line}"),
                )
            };
            let first = hunk
                .iter()
                .find(|row| row.change != Change::Removed)
                .unwrap_or(&hunk[0]);
            let mut line = first.line.filter(|_| links_lines);
            page.add_linked(Tone::Heading, format!("@ {}", place(first)), line);
            for row in hunk {
                let (tone, mark) = [(Tone::Faint, ' '), (Tone::Removed, '-'), (Tone::Added, '+')]
                    [row.change as usize];
                line = row
                    .line
                    .filter(|_| links_lines && row.change != Change::Removed)
                    .or(line);
                page.add_linked(tone, format!("{mark} {}", row.text), line);
            }
        }
    }
}

fn size_change([old, new]: [u64; 2]) -> String {
    match old == new {
        true => format!("{}, as before", byte_size(old)),
        false => format!(
            "{} → {} ({:+} B)",
            byte_size(old),
            byte_size(new),
            new as i64 - old as i64
        ),
    }
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.kernels.is_empty() && !self.differs_outside_kernels
    }

    /// With `links_lines`, the new side is the kernel that the page is shown beside.
    pub fn page(&self, links_lines: bool) -> Page {
        let mut page = Page::new("Diff");
        page.add(Tone::Path, format!("old  {}", self.old));
        page.add(Tone::Path, format!("new  {}", self.new));
        page.lines.extend(
            self.file_bytes
                .map(|sizes| (Tone::Plain, format!("file {}", size_change(sizes)))),
        );
        if self.differs_outside_kernels {
            page.add_heading("Functions or data outside the kernels differ.");
        }
        if self.is_same() {
            page.add_heading("No difference in config, resources or instructions.");
        } else if self.kernels.len() + self.unchanged > 1 {
            page.add(
                Tone::Plain,
                format!(
                    "{} different, {} the same",
                    count(self.kernels.len(), "kernel"),
                    self.unchanged
                ),
            );
        }
        self.kernels
            .iter()
            .for_each(|kernel| kernel.add_to(&mut page, links_lines));
        page
    }
}
