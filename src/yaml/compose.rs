//! Builds the tree from parser events: anchors, merge keys, tags and repeated keys.

use std::collections::{HashMap, HashSet};

use granit_parser::{
    ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StructureStyle, Tag,
};

use super::{Document, Entry, Node, Problem, Value, refusals, scalar};
use crate::text::{Budget, Span, byte_size};

/// Real blocks nest 5 deep and hold about 600 nodes.
const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 500_000;
/// That many nodes take a quarter of this. The rest is for their text and for the copies that anchors keep.
pub(super) const MAX_BYTES: usize = 128 << 20;

/// How much of the limits is used. The blocks of one file share them.
pub struct Allowance {
    nodes: usize,
    memory: Budget,
    rereading: Budget,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            nodes: 0,
            memory: Budget::new(MAX_BYTES),
            rereading: Budget::new(refusals::MAX_REREAD_BYTES),
        }
    }
}

fn too_deep() -> String {
    format!("the YAML nests deeper than the limit of {MAX_DEPTH} levels")
}

/// Reads `text`. `place` turns an offset in it into an offset in the file that it was taken from.
pub fn parse(text: &str, place: &dyn Fn(usize) -> usize) -> Document {
    parse_within(text, place, &mut Allowance::default())
}

/// As [`parse`], for one of several blocks.
pub fn parse_within(
    text: &str,
    place: &dyn Fn(usize) -> usize,
    allowance: &mut Allowance,
) -> Document {
    let text = match refusals::without_tight_comments(text, &mut allowance.rereading) {
        Ok(text) => text,
        Err(problem) => {
            return Document {
                problems: vec![problem.placed(place)],
                ..Document::default()
            };
        }
    };
    let mut options = Options::default();
    options.set_emit_comments(false);
    options.emit_anchor_events = true;
    let mut composer = Composer {
        text: &text,
        events: Parser::new_from_str_with_options(&text, options),
        place,
        document: Document::default(),
        anchors: HashMap::new(),
        anchor_names: HashSet::new(),
        verbatim: Vec::new(),
        allowance,
        last: 0..0,
        flow_depth: 0,
    };
    let outcome = composer.stream();
    let Composer {
        mut document,
        verbatim,
        ..
    } = composer;
    let refused = refusals::characters(&text, &verbatim);
    let has_refused_character = !refused.is_empty();
    document
        .problems
        .extend(refused.into_iter().map(|problem| problem.placed(place)));
    match outcome {
        Ok(root) => document.root = Some(root),
        // What follows from a tab or a control character would only distract.
        Err(_) if has_refused_character => {}
        Err(problem) => document.problems.push(problem),
    }
    document
}

impl Problem {
    fn placed(self, place: &dyn Fn(usize) -> usize) -> Self {
        Self {
            span: Span::at(place(self.span.start), self.span.len()),
            ..self
        }
    }
}

/// A node that aliases can copy, with what each copy costs.
struct Anchored {
    node: Node,
    nodes: usize,
    bytes: usize,
    height: usize,
}

struct Composer<'a> {
    text: &'a str,
    events: Parser<'a, granit_parser::StrInput<'a>>,
    place: &'a dyn Fn(usize) -> usize,
    document: Document,
    anchors: HashMap<usize, Anchored>,
    anchor_names: HashSet<String>,
    /// Quoted and block scalars, as offsets in `text`.
    verbatim: Vec<Span>,
    allowance: &'a mut Allowance,
    /// The latest event, as offsets in `text`.
    last: std::ops::Range<usize>,
    /// Brackets that are open.
    flow_depth: usize,
}

type Step<'a> = (Event<'a>, Span);

impl<'a> Composer<'a> {
    fn stream(&mut self) -> Result<Node, Problem> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, span) => {
                    return Ok(root.unwrap_or(Node {
                        value: Value::Null,
                        span,
                    }));
                }
                (Event::DocumentStart { .. }, span) if root.is_some() => {
                    return Err(problem(
                        span,
                        "a second YAML document starts here; PyYAML expects one",
                    ));
                }
                (
                    Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. },
                    _,
                ) => {}
                step => root = Some(self.node(step, 0)?),
            }
        }
    }

    fn next(&mut self) -> Result<Step<'a>, Problem> {
        loop {
            let (event, span) = match self.events.next_event() {
                Some(step) => step.map_err(|error| self.syntax_problem(&error))?,
                None => {
                    return Err(problem(
                        self.placed(self.text.len()..self.text.len()),
                        "the YAML ends early",
                    ));
                }
            };
            let range = span.byte_range().unwrap_or_default();
            let span = self.placed(range.clone());
            match &event {
                Event::Anchor { name, .. } => {
                    if !self.anchor_names.insert(name.to_string()) {
                        self.refuse(span, format!("the anchor &{name} is defined twice"));
                    }
                    continue;
                }
                Event::SequenceStart {
                    style: StructureStyle::Flow,
                    ..
                }
                | Event::MappingStart {
                    style: StructureStyle::Flow,
                    ..
                } => self.flow_depth += 1,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    self.flow_depth = self.flow_depth.saturating_sub(1)
                }
                Event::Scalar {
                    style: ScalarStyle::Plain { .. },
                    value,
                    ..
                } => {
                    if self.flow_depth > 0 && (value.contains('?') || value.starts_with(':')) {
                        self.refuse(
                            span,
                            "inside brackets PyYAML takes `?` and a leading `:` for syntax; quote this".into(),
                        );
                    }
                    self.document.plain_scalars.push(span);
                }
                Event::Scalar { .. } => self.verbatim.push(Span::new(range.start, range.end)),
                _ => {}
            }
            self.last = range;
            return Ok((event, span));
        }
    }

    fn placed(&self, range: std::ops::Range<usize>) -> Span {
        let start = (self.place)(range.start);
        Span::new(start, (self.place)(range.end).max(start))
    }

    fn refuse(&mut self, span: Span, message: String) {
        self.document.problems.push(Problem { span, message });
    }

    fn syntax_problem(&self, error: &ScanError) -> Problem {
        let marker = error.marker();
        let by_characters = || {
            self.text
                .char_indices()
                .nth(marker.index())
                .map(|(at, _)| at)
        };
        let at = marker
            .byte_offset()
            .or_else(by_characters)
            .unwrap_or(self.text.len());
        let unclosed = refusals::unclosed_bracket(self.text, &self.verbatim);
        let (at, message) = match (unclosed, error.kind()) {
            (_, ErrorKind::RecursionLimitExceeded) => (at, too_deep()),
            (Some((open, '[')), _) if open <= at => {
                (open, "this list is not closed: `]` is missing".into())
            }
            (Some((open, _)), _) if open <= at => {
                (open, "this mapping is not closed: `}` is missing".into())
            }
            (_, ErrorKind::MappingValueNotAllowed) => (
                at,
                "`:` is not allowed here; check the indentation of this line and the one above"
                    .into(),
            ),
            (_, ErrorKind::ExpectedBlockMappingKey | ErrorKind::InvalidIndentation) => (
                at,
                "this line does not line up with the keys above it".into(),
            ),
            (_, ErrorKind::SimpleKeyExpected) => (at, "`key: value` is expected here".into()),
            _ => (at, error.info()),
        };
        Problem {
            span: Span::at((self.place)(at), 1),
            message,
        }
    }

    fn node(&mut self, (event, mut span): Step<'a>, depth: usize) -> Result<Node, Problem> {
        let nodes_before = self.allowance.nodes;
        let bytes_before = self.allowance.memory.used();
        self.count(1, depth, span)?;
        self.count_bytes(size_of::<Node>(), span)?;
        let (value, anchor) = match event {
            Event::Alias { anchor_id, .. } => {
                let Some(&Anchored {
                    nodes,
                    bytes,
                    height,
                    ..
                }) = self.anchors.get(&anchor_id)
                else {
                    return Err(problem(
                        span,
                        "this alias refers to the value that holds it",
                    ));
                };
                self.count(nodes, depth + height, span)?;
                self.count_bytes(bytes, span)?;
                (self.anchors[&anchor_id].node.value.clone(), 0)
            }
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                // The parser spells a missing value `~`.
                let text = if span.len() == 0 { "" } else { &value };
                self.count_bytes(text.len(), span)?;
                (self.scalar(text, style, tag.as_deref(), span), anchor_id)
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                self.collection_tag(tag.as_deref(), &["seq", "omap", "pairs"], span);
                let mut items: Vec<Node> = Vec::new();
                while let Some(step) = self.member(&mut span)? {
                    span.end = span
                        .end
                        .max(items.push_mut(self.node(step, depth + 1)?).span.end);
                }
                (Value::List(items), anchor_id)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                self.collection_tag(tag.as_deref(), &["map", "set"], span);
                (Value::Map(self.entries(&mut span, depth)?), anchor_id)
            }
            _ => return Err(problem(span, "a value is expected here")),
        };
        let node = Node { value, span };
        if anchor != 0 {
            let nodes = self.allowance.nodes - nodes_before;
            let bytes = self.allowance.memory.used() - bytes_before;
            self.count_bytes(bytes, span)?;
            self.anchors.insert(
                anchor,
                Anchored {
                    node: node.clone(),
                    nodes,
                    bytes,
                    height: height(&node),
                },
            );
        }
        Ok(node)
    }

    fn count(&mut self, nodes: usize, depth: usize, span: Span) -> Result<(), Problem> {
        self.allowance.nodes += nodes;
        if depth > MAX_DEPTH {
            Err(problem(span, &too_deep()))
        } else if self.allowance.nodes > MAX_NODES {
            Err(problem(
                span,
                &format!("the YAML expands to more than the limit of {MAX_NODES} values"),
            ))
        } else {
            Ok(())
        }
    }

    fn count_bytes(&mut self, bytes: usize, span: Span) -> Result<(), Problem> {
        if self.allowance.memory.take(bytes).is_ok() {
            return Ok(());
        }
        let limit = byte_size(MAX_BYTES as u64);
        Err(problem(
            span,
            &format!("the YAML expands to more than the limit of {limit} of memory"),
        ))
    }

    /// The next member of a collection, or its end, which a closing bracket adds to `collection`.
    fn member(&mut self, collection: &mut Span) -> Result<Option<Step<'a>>, Problem> {
        match self.next()? {
            (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, span) => {
                if span.len() > 0 {
                    collection.end = span.start + 1;
                }
                Ok(None)
            }
            step => Ok(Some(step)),
        }
    }

    fn entries(&mut self, span: &mut Span, depth: usize) -> Result<Vec<Entry>, Problem> {
        let (mut own, mut merged) = (Vec::new(), Vec::new());
        while let Some(step) = self.member(span)? {
            let special = match &step.0 {
                Event::Scalar {
                    value,
                    style: ScalarStyle::Plain { .. },
                    tag: None,
                    ..
                } => ["<<", "="].into_iter().find(|special| special == value),
                _ => None,
            };
            if let Some(flaw) = refusals::key_flaw(self.text, self.last.clone())
                .filter(|_| step.0.scalar().is_some())
            {
                self.refuse(step.1, flaw.into());
            }
            let key = match special {
                Some(text) => Node {
                    value: Value::Str(text.into()),
                    span: step.1,
                },
                None => self.node(step, depth + 1)?,
            };
            let step = self.next()?;
            let mut value = self.node(step, depth + 1)?;
            if value.span.len() == 0 {
                value.span = key.span;
            }
            span.end = span.end.max(value.span.end);
            if special == Some("<<") {
                // Of several mappings the first wins, so it is merged last.
                for map in value
                    .as_list()
                    .unwrap_or(std::slice::from_ref(&value))
                    .iter()
                    .rev()
                {
                    if !map.is_map() {
                        self.refuse(
                            map.span,
                            "`<<` merges a mapping or a list of mappings".into(),
                        );
                    }
                    merged.extend_from_slice(map.entries());
                }
            } else if key.is_map() || key.as_list().is_some() {
                self.refuse(key.span, "a list or a mapping cannot be a key".into());
            } else {
                own.push(Entry { key, value });
            }
        }
        Ok(self.last_value_wins(merged, own))
    }

    fn last_value_wins(&mut self, merged: Vec<Entry>, own: Vec<Entry>) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut places: HashMap<String, (usize, bool)> = HashMap::new();
        let marked = merged
            .into_iter()
            .map(|e| (e, false))
            .chain(own.into_iter().map(|e| (e, true)));
        for (entry, is_own) in marked {
            let identity = match (entry.key.as_str(), entry.key.as_number()) {
                (Some(text), _) => format!("'{text}"),
                (_, Some(number)) => number.to_string(),
                _ => entry.key.to_string(),
            };
            let (index, was_own) = places.entry(identity).or_insert((entries.len(), false));
            if *was_own {
                self.document
                    .repeated_keys
                    .push((entries[*index].key.span, entry.key.span));
            }
            *was_own = is_own;
            match entries.get_mut(*index) {
                Some(earlier) => *earlier = entry,
                None => entries.push(entry),
            }
        }
        entries
    }

    fn scalar(&mut self, text: &str, style: ScalarStyle, tag: Option<&Tag>, span: Span) -> Value {
        let as_text = || Value::Str(text.to_owned());
        let typed = match tag {
            None if !matches!(style, ScalarStyle::Plain { .. }) => Ok(as_text()),
            None => scalar::resolve(text),
            Some(tag) if tag.original() == "!" => scalar::resolve(text),
            Some(tag) => match (standard_name(tag), scalar::resolve(text)) {
                (Some("str"), _) => Ok(as_text()),
                (Some("null"), _) => Ok(Value::Null),
                (Some("binary"), _) => Ok(Value::Other {
                    python_type: "bytes",
                    text: text.to_owned(),
                }),
                (Some("float"), Ok(Value::Int(number))) => Ok(Value::Float(number as f64)),
                (Some("bool"), Ok(value @ Value::Bool(_)))
                | (Some("int"), Ok(value @ Value::Int(_)))
                | (Some("float"), Ok(value @ Value::Float(_)))
                | (Some("timestamp"), Ok(value @ Value::Other { .. })) => Ok(value),
                (Some("float"), _) if let Ok(number) = text.parse() => Ok(Value::Float(number)),
                _ => Err(format!(
                    "PyYAML cannot read this value with the tag {}",
                    tag.original()
                )),
            },
        };
        typed.unwrap_or_else(|message| {
            self.refuse(span, message);
            as_text()
        })
    }

    fn collection_tag(&mut self, tag: Option<&Tag>, readable: &[&str], span: Span) {
        if let Some(tag) = tag.filter(|tag| tag.original() != "!")
            && !standard_name(tag).is_some_and(|name| readable.contains(&name))
        {
            self.refuse(
                span,
                format!(
                    "PyYAML cannot read this value with the tag {}",
                    tag.original()
                ),
            );
        }
    }
}

pub(super) fn standard_name(tag: &Tag) -> Option<&str> {
    (tag.handle() == "tag:yaml.org,2002:").then(|| tag.suffix())
}

fn height(node: &Node) -> usize {
    let values = node.entries().iter().map(|entry| &entry.value);
    node.as_list()
        .unwrap_or_default()
        .iter()
        .chain(values)
        .map(|child| height(child) + 1)
        .max()
        .unwrap_or(0)
}

fn problem(span: Span, message: &str) -> Problem {
    Problem {
        span,
        message: message.to_owned(),
    }
}
