//! Builds the tree from parser events: anchors, merge keys, tags and repeated keys.

use std::collections::HashMap;

use granit_parser::{Event, ScalarStyle, Tag};

use super::events::{Events, Step};
use super::scalar::{self, Unreadable};
use super::{Allowance, Document, Entry, Node, Problem, Value, refusals};
use crate::text::Span;

/// The parser gives this id to a node that has no anchor.
pub(super) const NO_ANCHOR: usize = 0;
const MERGE_KEY: &str = "<<";

/// Reads `text`. `to_file_offset` turns an offset in it into one in the file that it came from.
pub fn parse(text: &str, to_file_offset: &dyn Fn(usize) -> usize) -> Document {
    parse_within(text, to_file_offset, &mut Allowance::default())
}

/// Reads one of several blocks, which share `allowance`. See [`parse`].
pub fn parse_within(
    text: &str,
    to_file_offset: &dyn Fn(usize) -> usize,
    allowance: &mut Allowance,
) -> Document {
    let in_file = |problem: Problem| Problem {
        span: Span::at(to_file_offset(problem.span.start), problem.span.len()),
        ..problem
    };
    let text = match refusals::without_tight_comments(text, &mut allowance.rereading) {
        Ok(text) => text,
        Err(problem) => {
            return Document {
                problems: vec![in_file(problem)],
                ..Document::default()
            };
        }
    };
    let mut composer = Composer {
        events: Events::new(&text, to_file_offset),
        document: Document::default(),
        anchors: HashMap::new(),
        allowance,
    };
    let outcome = composer.root();
    let refused = composer.events.refused_characters();
    let mut document = composer.document;
    match outcome {
        Ok(root) => document.root = Some(root),
        Err(problem) if refused.is_empty() => document.problems.push(problem),
        // What follows from a tab or a control character would only distract.
        Err(_) => {}
    }
    document.problems.extend(refused.into_iter().map(in_file));
    document
}

/// A node that aliases can copy, with what each copy costs.
struct Anchored {
    node: Node,
    nodes: usize,
    bytes: usize,
    height: usize,
}

struct Composer<'a> {
    events: Events<'a>,
    document: Document,
    anchors: HashMap<usize, Anchored>,
    allowance: &'a mut Allowance,
}

impl<'a> Composer<'a> {
    fn next(&mut self) -> Result<Step<'a>, Problem> {
        self.events.next(&mut self.document)
    }

    /// Notes a problem that reading can go on after.
    fn refuse(&mut self, span: Span, message: impl Into<String>) {
        self.document.problems.push(Problem::new(span, message));
    }

    fn root(&mut self) -> Result<Node, Problem> {
        let mut root = None;
        loop {
            let step = self.next()?;
            match step.event {
                Event::StreamEnd { .. } => {
                    let empty = Node {
                        value: Value::Null,
                        span: step.span,
                    };
                    return Ok(root.unwrap_or(empty));
                }
                Event::DocumentStart { .. } if root.is_some() => {
                    let message = "a second YAML document starts here; PyYAML expects one";
                    return Err(Problem::new(step.span, message));
                }
                Event::StreamStart { .. }
                | Event::DocumentStart { .. }
                | Event::DocumentEnd { .. } => {}
                _ => root = Some(self.node(step, 0)?),
            }
        }
    }

    /// Reads the node that starts with `step`.
    fn node(&mut self, step: Step<'a>, depth: usize) -> Result<Node, Problem> {
        let mut span = step.span;
        let nodes_before = self.allowance.nodes_used();
        let bytes_before = self.allowance.bytes_used();
        self.allowance.take_nodes(1, depth, span)?;
        self.allowance.take_bytes(size_of::<Node>(), span)?;
        let (value, anchor) = match step.event {
            Event::Alias { anchor_id, .. } => (self.alias(anchor_id, depth, span)?, NO_ANCHOR),
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => (self.scalar(&value, style, tag.as_deref(), span)?, anchor_id),
            Event::SequenceStart { anchor_id, tag, .. } => {
                self.check_collection_tag(tag.as_deref(), &["seq", "omap", "pairs"], span);
                (self.list(&mut span, depth)?, anchor_id)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                self.check_collection_tag(tag.as_deref(), &["map", "set"], span);
                (self.map(&mut span, depth)?, anchor_id)
            }
            _ => return Err(Problem::new(span, "a value is expected here")),
        };
        let node = Node { value, span };
        if anchor != NO_ANCHOR {
            let nodes = self.allowance.nodes_used() - nodes_before;
            let bytes = self.allowance.bytes_used() - bytes_before;
            self.allowance.take_bytes(bytes, span)?;
            let anchored = Anchored {
                node: node.clone(),
                nodes,
                bytes,
                height: height(&node),
            };
            self.anchors.insert(anchor, anchored);
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, depth: usize, span: Span) -> Result<Value, Problem> {
        let Some(anchored) = self.anchors.get(&anchor) else {
            return Err(Problem::new(
                span,
                "this alias refers to the value that holds it",
            ));
        };
        self.allowance
            .take_nodes(anchored.nodes, depth + anchored.height, span)?;
        self.allowance.take_bytes(anchored.bytes, span)?;
        Ok(anchored.node.value.clone())
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Span,
    ) -> Result<Value, Problem> {
        // The parser spells a missing value `~`.
        let text = if span.len() == 0 { "" } else { text };
        self.allowance.take_bytes(text.len(), span)?;
        let typed = match tag {
            Some(tag) => scalar::resolve_tagged(text, tag),
            None if matches!(style, ScalarStyle::Plain { .. }) => scalar::resolve(text),
            None => Ok(Value::Str(text.to_owned())),
        };
        match typed {
            Ok(value) => Ok(value),
            Err(unreadable) => {
                self.refuse(span, unreadable.to_string());
                Ok(Value::Str(text.to_owned()))
            }
        }
    }

    fn check_collection_tag(&mut self, tag: Option<&Tag>, readable: &[&str], span: Span) {
        let Some(tag) = tag else {
            return;
        };
        let is_readable = scalar::standard_name(tag).is_some_and(|name| readable.contains(&name));
        if !is_readable && tag.original() != "!" {
            self.refuse(
                span,
                Unreadable::Tag(tag.original().to_string()).to_string(),
            );
        }
    }

    /// Gives the next member of a collection, or `None` at its end. A closing bracket is added to
    /// the span `collection`.
    fn member(&mut self, collection: &mut Span) -> Result<Option<Step<'a>>, Problem> {
        let step = self.next()?;
        if !matches!(
            step.event,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. }
        ) {
            return Ok(Some(step));
        }
        if step.span.len() > 0 {
            collection.end = step.span.start + 1;
        }
        Ok(None)
    }

    /// Reads the items of a list, and extends `span` over them.
    fn list(&mut self, span: &mut Span, depth: usize) -> Result<Value, Problem> {
        let mut items = Vec::new();
        while let Some(step) = self.member(span)? {
            let item = self.node(step, depth + 1)?;
            span.end = span.end.max(item.span.end);
            items.push(item);
        }
        Ok(Value::List(items))
    }

    /// Reads the entries of a mapping, and extends `span` over them.
    fn map(&mut self, span: &mut Span, depth: usize) -> Result<Value, Problem> {
        let mut own = Vec::new();
        let mut merged = Vec::new();
        while let Some(step) = self.member(span)? {
            let is_merge = bare_text(&step.event) == Some(MERGE_KEY);
            let key = self.key(step, depth + 1)?;
            let step = self.next()?;
            let mut value = self.node(step, depth + 1)?;
            if value.span.len() == 0 {
                value.span = key.span;
            }
            span.end = span.end.max(value.span.end);
            if is_merge {
                self.merge(&value, &mut merged);
            } else if key.is_map() || key.as_list().is_some() {
                self.refuse(key.span, "a list or a mapping cannot be a key");
            } else {
                own.push(Entry { key, value });
            }
        }
        Ok(Value::Map(self.last_value_wins(merged, own)))
    }

    fn key(&mut self, step: Step<'a>, depth: usize) -> Result<Node, Problem> {
        if step.event.scalar().is_some()
            && let Some(flaw) = self.events.key_flaw()
        {
            self.refuse(step.span, flaw);
        }
        // PyYAML refuses these two as values, but takes them as keys.
        if let Some(text @ (MERGE_KEY | "=")) = bare_text(&step.event) {
            return Ok(Node {
                value: Value::Str(text.into()),
                span: step.span,
            });
        }
        self.node(step, depth)
    }

    /// Adds the entries that the value of a `<<` key brings in.
    fn merge(&mut self, value: &Node, merged: &mut Vec<Entry>) {
        let maps = value.as_list().unwrap_or(std::slice::from_ref(value));
        // Of several mappings the first wins, so it is merged last.
        for map in maps.iter().rev() {
            if !map.is_map() {
                self.refuse(map.span, "`<<` merges a mapping or a list of mappings");
            }
            merged.extend_from_slice(map.entries());
        }
    }

    /// Keeps one entry for each key. A key is a repeat only if the mapping itself has it twice.
    fn last_value_wins(&mut self, merged: Vec<Entry>, own: Vec<Entry>) -> Vec<Entry> {
        struct Slot {
            index: usize,
            is_own: bool,
        }
        let merged_count = merged.len();
        let mut entries: Vec<Entry> = Vec::new();
        let mut slots: HashMap<String, Slot> = HashMap::new();
        for (position, entry) in merged.into_iter().chain(own).enumerate() {
            let is_own = position >= merged_count;
            let unused = Slot {
                index: entries.len(),
                is_own,
            };
            let slot = slots.entry(identity(&entry.key)).or_insert(unused);
            let Some(earlier) = entries.get_mut(slot.index) else {
                entries.push(entry);
                continue;
            };
            if slot.is_own {
                self.document
                    .repeated_keys
                    .push((earlier.key.span, entry.key.span));
            }
            slot.is_own = is_own;
            *earlier = entry;
        }
        entries
    }
}

/// The text of a scalar that has neither quotes nor a tag.
fn bare_text<'a>(event: &'a Event<'_>) -> Option<&'a str> {
    match event {
        Event::Scalar {
            value,
            style: ScalarStyle::Plain { .. },
            tag: None,
            ..
        } => Some(value),
        _ => None,
    }
}

/// Two keys have the same identity if Python's `dict` takes them for one, as it does `1` and `1.0`.
fn identity(key: &Node) -> String {
    if let Some(text) = key.as_str() {
        return format!("'{text}");
    }
    match key.as_number() {
        Some(number) => number.to_string(),
        None => key.to_string(),
    }
}

fn height(node: &Node) -> usize {
    let tallest_child = match &node.value {
        Value::List(items) => items.iter().map(height).max(),
        Value::Map(entries) => entries.iter().map(|entry| height(&entry.value)).max(),
        _ => None,
    };
    tallest_child.map_or(0, |height| height + 1)
}
