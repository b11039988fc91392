//! The tree as it is shown: the parts, below a kernel its views, and below a master library its data.

use rmpv::Value;

use super::arguments::add_layout;
use super::{BuiltKernel, Content, Part};
use crate::text::{Page, Tone, bar, byte_size, count, elide};
use crate::yaml::data;

/// A page lists no more children than this, and shows data in full up to so many values.
const MAX_LISTED: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Descriptor,
    Arguments,
    Metadata,
    Config,
}

impl View {
    pub const ALL: [Self; 4] = [
        Self::Descriptor,
        Self::Arguments,
        Self::Metadata,
        Self::Config,
    ];

    pub fn name(self) -> &'static str {
        ["descriptor", "arguments", "metadata", "custom.config"][self as usize]
    }

    pub fn add_to(self, page: &mut Page, kernel: &BuiltKernel) {
        match (self, kernel.metadata(), kernel.config()) {
            (Self::Descriptor, ..) => {
                for (name, value) in kernel.directives() {
                    page.add(
                        if value == 0 { Tone::Faint } else { Tone::Plain },
                        format!("{name:44} {value:>6}"),
                    );
                }
            }
            (Self::Arguments, Some(metadata), _) => add_layout(page, metadata),
            (Self::Metadata, Some(metadata), _) => {
                let others = metadata
                    .own()
                    .as_map()
                    .into_iter()
                    .flatten()
                    .filter(|(key, _)| key.as_str() != Some(".args"));
                page.add_all(
                    Tone::Yaml,
                    &data::write(&Value::Map(others.cloned().collect())),
                );
            }
            (Self::Config, _, Some(config)) => page.add_all(Tone::Yaml, &data::write(&config)),
            _ => page.add(Tone::Faint, "It has none."),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Part(&'a Part),
    View(&'a BuiltKernel, View),
    /// Under its key or, in a list, its index.
    Data(Result<&'a Value, usize>, &'a Value),
}

fn members(value: &Value) -> usize {
    value
        .as_array()
        .map(Vec::len)
        .or(value.as_map().map(Vec::len))
        .unwrap_or(0)
}

fn member(value: &Value, index: usize) -> Option<Node<'_>> {
    match value {
        Value::Map(entries) => entries
            .get(index)
            .map(|(key, value)| Node::Data(Ok(key), value)),
        _ => Some(Node::Data(Err(index), value.as_array()?.get(index)?)),
    }
}

fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Takes its values from `budget`, and says whether that was enough.
fn fits(value: &Value, budget: &mut usize) -> bool {
    let inner_fits = |index: usize, budget: &mut usize| matches!(member(value, index), Some(Node::Data(_, inner)) if fits(inner, budget));
    budget
        .checked_sub(1)
        .inspect(|&left| *budget = left)
        .is_some()
        && (0..members(value)).all(|index| inner_fits(index, budget))
}

impl Node<'_> {
    pub fn child_count(self) -> usize {
        match self {
            Self::Part(Part {
                content: Content::Kernel(_),
                ..
            }) => View::ALL.len(),
            Self::Part(Part {
                content: Content::Master(master),
                ..
            }) => members(&master.tree),
            Self::Part(part) => part.children.len(),
            Self::View(..) => 0,
            Self::Data(_, value) => members(value),
        }
    }

    pub fn child(self, index: usize) -> Option<Self> {
        match self {
            Self::Part(Part {
                content: Content::Kernel(kernel),
                ..
            }) => Some(Self::View(kernel, *View::ALL.get(index)?)),
            Self::Part(Part {
                content: Content::Master(master),
                ..
            }) => member(&master.tree, index),
            Self::Part(part) => part.children.get(index).map(Self::Part),
            Self::View(..) => None,
            Self::Data(_, value) => member(value, index),
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Part(part) => part.name.clone(),
            Self::View(_, view) => view.name().to_owned(),
            Self::Data(key, value) => {
                let telling = ["kernelName", "name", "type"]
                    .into_iter()
                    .find_map(|key| value[key].as_str());
                let summary = match (telling, value.is_map(), members(value)) {
                    (Some(text), ..) => text.to_owned(),
                    (_, true, keys) => count(keys, "key"),
                    _ if fits(value, &mut 9) => plain(value),
                    (_, _, items) => count(items, "item"),
                };
                format!(
                    "{}: {}",
                    key.map_or_else(|index| index.to_string(), plain),
                    elide(&summary, 300)
                )
            }
        }
    }

    pub fn page(self) -> Page {
        let mut page = Page::new(self.label());
        match self {
            Self::Part(part) => add_overview(&mut page, part),
            Self::View(kernel, view) => view.add_to(&mut page, kernel),
            Self::Data(_, value) if fits(value, &mut { MAX_LISTED }) => {
                page.add_all(Tone::Yaml, &data::write(value))
            }
            Self::Data(..) => page.lines.extend(
                (0..MAX_LISTED).map_while(|index| Some((Tone::Plain, self.child(index)?.label()))),
            ),
        }
        page
    }
}

fn add_overview(page: &mut Page, part: &Part) {
    page.add(
        Tone::Heading,
        format!("{}, {}", part.kind(), byte_size(part.size())),
    );
    page.add_all(Tone::Plain, &part.remark());
    if let Some(item) = part.item.as_ref().filter(|item| item.name == part.name) {
        page.add(Tone::Plain, format!("type  {}", item.class));
        page.add(
            Tone::Plain,
            item.key
                .as_ref()
                .map_or("no key".into(), |key| format!("key   {key:?}")),
        );
    }
    if let Content::Master(master) = &part.content
        && let Some(missing) = master
            .missing
            .as_ref()
            .filter(|missing| !missing.is_empty())
    {
        page.add_heading("In no code object");
        page.lines.extend(
            missing
                .iter()
                .take(MAX_LISTED)
                .map(|name| (Tone::Removed, name.clone())),
        );
    }
    let mut kernels: Vec<&Part> = part
        .all()
        .into_iter()
        .skip(1)
        .filter(|inner| inner.kernel().is_some())
        .collect();
    kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.size()));
    let others: Vec<&Part> = part
        .children
        .iter()
        .filter(|child| child.kernel().is_none())
        .collect();
    for (heading, parts) in [("Parts", others), ("Kernels", kernels)]
        .into_iter()
        .filter(|(_, parts)| !parts.is_empty())
    {
        page.add_heading(heading);
        let (total, largest) = parts.iter().fold((0, 0), |(total, largest), one| {
            (total + one.size(), one.size().max(largest))
        });
        for one in parts.iter().take(MAX_LISTED) {
            let share = 100.0 * one.size() as f64 / total.max(1) as f64;
            page.add(
                Tone::Plain,
                format!(
                    "{} {:>9} {share:>5.1}%  {}",
                    bar(one.size(), largest, 10),
                    byte_size(one.size()),
                    one.name
                ),
            );
        }
    }
}
