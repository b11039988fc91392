//! The tree as it is shown: the parts, below a kernel its views, and below a master library its
//! data.

use std::cmp::Reverse;

use rmpv::Value;

use super::arguments::add_layout;
use super::{BuiltKernel, Content, Part};
use crate::codeobj::{KernelMetadata, PackedValue};
use crate::text::{Page, Tone, bar, byte_size, count, elide};
use crate::yaml::data::{self, plain_text};

/// A page lists no more children than this, and shows data in full up to this many values.
const MAX_LISTED: usize = 2000;
/// A label spells out a list of up to this many values, the list itself included.
const MAX_LABEL_VALUES: usize = 9;
const MAX_LABEL_CHARS: usize = 300;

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
        match self {
            Self::Descriptor => "descriptor",
            Self::Arguments => "arguments",
            Self::Metadata => "metadata",
            Self::Config => "custom.config",
        }
    }

    pub fn add_to(self, page: &mut Page, kernel: &BuiltKernel) {
        match self {
            Self::Descriptor => add_descriptor(page, kernel),
            Self::Arguments if let Some(metadata) = kernel.metadata() => add_layout(page, metadata),
            Self::Metadata if let Some(metadata) = kernel.metadata() => {
                add_metadata(page, metadata)
            }
            Self::Config if let Some(config) = kernel.config() => {
                page.add_all(Tone::Yaml, &data::write(&config));
            }
            _ => page.add(Tone::Faint, "It has none."),
        }
    }
}

fn add_descriptor(page: &mut Page, kernel: &BuiltKernel) {
    for (name, value) in kernel.directives() {
        let tone = if value == 0 { Tone::Faint } else { Tone::Plain };
        page.add(tone, format!("{name:44} {value:>6}"));
    }
}

/// The arguments are left out, because they have a view of their own.
fn add_metadata(page: &mut Page, metadata: &KernelMetadata) {
    let entries = metadata.own().as_map().into_iter().flatten();
    let shown = entries.filter(|(key, _)| key.as_str() != Some(".args"));
    page.add_all(
        Tone::Yaml,
        &data::write(&Value::Map(shown.cloned().collect())),
    );
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Part(&'a Part),
    View(&'a BuiltKernel, View),
    /// A value in a master library.
    Data(Slot<'a>, PackedValue<'a>),
}

/// Where a value stands in the map or the list that holds it.
#[derive(Clone, Copy)]
pub enum Slot<'a> {
    Key(PackedValue<'a>),
    Index(usize),
}

fn member(value: PackedValue<'_>, index: usize) -> Option<Node<'_>> {
    let (key, value) = value.member(index)?;
    Some(Node::Data(key.map_or(Slot::Index(index), Slot::Key), value))
}

fn summary(value: PackedValue<'_>) -> String {
    // A map with more keys is a table, and no record with a name.
    if value.member_count() <= MAX_LISTED {
        for key in ["kernelName", "name", "type"] {
            if let Some(text) = value.get(key).and_then(PackedValue::as_str) {
                return text.to_owned();
            }
        }
    }
    if value.is_map() {
        count(value.member_count(), "key")
    } else if value.has_at_most(MAX_LABEL_VALUES) {
        plain_text(&value.unpacked())
    } else {
        count(value.member_count(), "item")
    }
}

impl Node<'_> {
    pub fn child_count(self) -> usize {
        match self {
            Self::Part(part) => match &part.content {
                Content::Kernel(_) => View::ALL.len(),
                Content::Master(master) => master.tree.root().member_count(),
                _ => part.children.len(),
            },
            Self::View(..) => 0,
            Self::Data(_, value) => value.member_count(),
        }
    }

    pub fn child(self, index: usize) -> Option<Self> {
        match self {
            Self::Part(part) => match &part.content {
                Content::Kernel(kernel) => Some(Self::View(kernel, *View::ALL.get(index)?)),
                Content::Master(master) => member(master.tree.root(), index),
                _ => part.children.get(index).map(Self::Part),
            },
            Self::View(..) => None,
            Self::Data(_, value) => member(value, index),
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Part(part) => part.name.clone(),
            Self::View(_, view) => view.name().to_owned(),
            Self::Data(slot, value) => {
                let name = match slot {
                    Slot::Key(key) => summary(key),
                    Slot::Index(index) => index.to_string(),
                };
                format!("{name}: {}", elide(&summary(value), MAX_LABEL_CHARS))
            }
        }
    }

    pub fn page(self) -> Page {
        let mut page = Page::new(self.label());
        match self {
            Self::Part(part) => add_overview(&mut page, part),
            Self::View(kernel, view) => view.add_to(&mut page, kernel),
            Self::Data(_, value) if value.has_at_most(MAX_LISTED) => {
                page.add_all(Tone::Yaml, &data::write(&value.unpacked()));
            }
            Self::Data(..) => {
                for child in (0..MAX_LISTED).map_while(|index| self.child(index)) {
                    page.add(Tone::Plain, child.label());
                }
            }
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
    if let Some(item) = &part.item
        && item.name == part.name
    {
        page.add(Tone::Plain, format!("type  {}", item.class));
        match &item.key {
            Some(key) => page.add(Tone::Plain, format!("key   {key:?}")),
            None => page.add(Tone::Plain, "no key"),
        }
    }
    if let Content::Master(master) = &part.content
        && let Some(missing) = &master.missing
        && !missing.is_empty()
    {
        page.add_heading("In no code object");
        for name in missing.iter().take(MAX_LISTED) {
            page.add(Tone::Removed, name);
        }
    }

    let others: Vec<&Part> = part
        .children
        .iter()
        .filter(|child| child.kernel().is_none())
        .collect();
    add_sizes(page, "Parts", &others);
    let below = part.children.iter().flat_map(Part::all);
    let mut kernels: Vec<&Part> = below.filter(|inner| inner.kernel().is_some()).collect();
    kernels.sort_by_key(|kernel| Reverse(kernel.size()));
    add_sizes(page, "Kernels", &kernels);
}

/// Adds a bar chart of the parts' sizes, unless there are none.
fn add_sizes(page: &mut Page, heading: &str, parts: &[&Part]) {
    let Some(largest) = parts.iter().map(|part| part.size()).max() else {
        return;
    };
    let total: u64 = parts.iter().map(|part| part.size()).sum();
    page.add_heading(heading);
    for part in parts.iter().take(MAX_LISTED) {
        let bar = bar(part.size(), largest, 10);
        let size = byte_size(part.size());
        let share = 100.0 * part.size() as f64 / total.max(1) as f64;
        page.add(
            Tone::Plain,
            format!("{bar} {size:>9} {share:>5.1}%  {}", part.name),
        );
    }
}
