//! A config in the making, and how it gets into the file.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::isa::{Feature, Target};
use crate::kernel::{CONFIG_KEY, Kernel};
use crate::tensile::{PROBLEM_TYPE, Parameters, SUPPORT_PARAMS, Table};
use crate::text::{Edit, Span, apply_edits};
use crate::yaml::{self, Node, flow_text};

/// Each comment of ours starts with this, so that a search finds them all.
const MARK: &str = "# adopt:";
const OPEN_POINT: &str = "# adopt: could not tell";
/// These are written even where they have their default, since readers look for them.
const ALWAYS_WRITTEN: [&str; 7] = [
    "OperationType",
    "TransposeA",
    "TransposeB",
    "KernArgsVersion",
    "GlobalSplitU",
    "WorkGroup",
    "ThreadTile",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Problem,
    Top,
    Support,
}

#[derive(Clone)]
struct Item {
    section: Section,
    key: String,
    value: Value,
    /// This says why the value is not certain.
    doubt: Option<String>,
}

#[derive(Clone)]
pub struct Draft<'a> {
    pub table: &'a Table,
    pub target: &'a Target,
    /// What the file says already is never changed.
    existing: Option<&'a Node>,
    items: Vec<Item>,
    open_points: Vec<String>,
}

impl<'a> Draft<'a> {
    pub fn new(table: &'a Table, target: &'a Target, existing: Option<&'a Node>) -> Self {
        Self {
            table,
            target,
            existing,
            items: Vec::new(),
            open_points: Vec::new(),
        }
    }

    pub fn parameters(&self, section: Section) -> &'a Parameters {
        match section {
            Section::Problem => &self.table.problem_type,
            Section::Top => &self.table.parameters,
            Section::Support => &self.table.support_params,
        }
    }

    fn existing(&self, section: Section) -> Option<&'a Node> {
        match section {
            Section::Problem => self.existing?.get(PROBLEM_TYPE),
            Section::Top => self.existing,
            Section::Support => self.existing?.get(SUPPORT_PARAMS),
        }
    }

    pub fn get(&self, section: Section, key: &str) -> Option<Value> {
        if let Some(node) = self.existing(section).and_then(|map| map.get(key)) {
            return Some(node.to_json());
        }
        let item = self
            .items
            .iter()
            .find(|item| item.section == section && item.key == key);
        Some(item?.value.clone())
    }

    pub fn offer(&mut self, section: Section, key: &str, value: impl Into<Value>) {
        self.add(section, key, value.into(), None);
    }

    pub fn assume(&mut self, section: Section, key: &str, value: impl Into<Value>, doubt: &str) {
        self.add(section, key, value.into(), Some(doubt.to_owned()));
    }

    pub fn is_assumed(&self, key: &str) -> bool {
        let mut items = self.items.iter();
        items.any(|item| item.key == key && item.doubt.is_some())
    }

    pub fn assume_instead(&mut self, key: &str, value: impl Into<Value>, doubt: &str) {
        if let Some(item) = self.items.iter_mut().find(|item| item.key == key) {
            item.value = value.into();
            item.doubt = Some(doubt.to_owned());
        }
    }

    /// A key that this Tensile does not know would have it refuse the kernel.
    fn add(&mut self, section: Section, key: &str, value: Value, doubt: Option<String>) {
        let is_known = section != Section::Top || self.table.parameters.contains_key(key);
        if is_known && self.get(section, key).is_none() {
            self.items.push(Item {
                section,
                key: key.to_owned(),
                value,
                doubt,
            });
        }
    }

    /// Spells Tensile's letters for a type. An 8-bit float is the one that the target has.
    pub fn spelling_of(&self, letters: &str) -> Option<String> {
        let plain = letters.trim_end_matches('N');
        let mut data_type = None;
        if self.target.as_checked().family().has(Feature::FnuzFloats) {
            data_type = self.table.data_type_named(&format!("{plain}N"));
        }
        Some(
            data_type
                .or(self.table.data_type_named(plain))?
                .char
                .to_lowercase(),
        )
    }

    pub fn leave_open(&mut self, what: &str) {
        self.open_points.push(what.to_owned());
    }

    /// Gives a sentence for each thing that it could not tell.
    pub fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        for point in &self.open_points {
            doubts.push(format!("could not tell {point}"));
        }
        for item in &self.items {
            if let Some(doubt) = &item.doubt {
                doubts.push(format!("{} is assumed: {doubt}", item.text()));
            }
        }
        doubts
    }

    /// The config as it stands so far, without what the file has.
    pub fn as_node(&self) -> Option<Node> {
        let mut lines = self.section_lines(Section::Problem, PROBLEM_TYPE);
        lines.extend(self.lines(Section::Top));
        yaml::parse(&lines.join("\n"), &|offset| offset).root
    }

    fn lines(&self, section: Section) -> Vec<String> {
        let mut lines = Vec::new();
        for item in self.items.iter().filter(|item| item.section == section) {
            let parameter = self.parameters(section).get(&item.key);
            let is_default = parameter.is_some_and(|one| one.default.as_ref() == Some(&item.value));
            // Tensile reads the list of a bias's types only if the key for the bias is there.
            let is_needed = ALWAYS_WRITTEN.contains(&&*item.key)
                || (item.key == "UseBias" && self.get(section, "BiasDataTypeList").is_some());
            match &item.doubt {
                Some(doubt) => lines.push(format!("{}  {MARK} {doubt}", item.text())),
                None if is_default && !is_needed => {}
                None => lines.push(item.text()),
            }
        }
        lines
    }

    fn section_lines(&self, section: Section, key: &str) -> Vec<String> {
        under(key, self.lines(section))
    }

    pub fn text_of(&self, kernel: &Kernel) -> Result<String> {
        let mut edits = Vec::new();
        let mut top = Vec::new();
        for point in &self.open_points {
            top.push(format!("{OPEN_POINT} {point}"));
        }
        // An earlier run's points are settled by now, or are written again.
        for (offset, _) in kernel.text().match_indices(OPEN_POINT) {
            let source = &kernel.source;
            let line = source.line_of(offset);
            if source.line(line).trim_start().starts_with(OPEN_POINT) {
                let [start, end] = [line, line + 1].map(|line| source.line_span(line).start);
                edits.push(Edit::delete(Span::new(start, end)));
            }
        }
        for (section, key) in [
            (Section::Problem, PROBLEM_TYPE),
            (Section::Support, SUPPORT_PARAMS),
        ] {
            match self.existing(section) {
                Some(map) => edits.push(insertion(kernel, map, &self.lines(section))?),
                None => top.extend(self.section_lines(section, key)),
            }
        }
        top.extend(self.lines(Section::Top));
        edits.push(match self.existing {
            Some(config) => insertion(kernel, config, &top)?,
            None => {
                let root = kernel
                    .tensile
                    .document
                    .root
                    .as_ref()
                    .filter(|root| root.is_map());
                let root = root.context(
                    "it has no metadata between a line that is exactly --- and one that is ...",
                )?;
                insertion(kernel, root, &under(CONFIG_KEY, top))?
            }
        });
        Ok(apply_edits(kernel.text(), &edits))
    }
}

impl Item {
    fn text(&self) -> String {
        // All strings here are the table's words, and need no quotes.
        let value = flow_text(&self.value);
        let plain = if value == "\"\"" {
            value
        } else {
            value.replace('"', "")
        };
        format!("{}: {plain}", self.key)
    }
}

fn under(key: &str, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return lines;
    }
    let indented = lines.iter().map(|line| format!("  {line}"));
    std::iter::once(format!("{key}:")).chain(indented).collect()
}

/// Puts lines before the first entry of a mapping, and indents them like it.
fn insertion(kernel: &Kernel, map: &Node, lines: &[String]) -> Result<Edit> {
    let source = &kernel.source;
    let first = map
        .entries()
        .first()
        .map_or(map.span, |entry| entry.key.span);
    let line = source.line_of(first.start);
    let start = source.line_span(line).start;
    let indent = &source.text()[start..first.start];
    ensure!(
        lines.is_empty() || (indent.trim().is_empty() && map.is_map()),
        "keys cannot be added to line {line}; write each of its keys on a line of its own"
    );
    let ending = source.line_ending();
    let text: String = lines
        .iter()
        .map(|line| format!("{indent}{line}{ending}"))
        .collect();
    Ok(Edit::insert(start, text))
}
