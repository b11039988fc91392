//! Reads large YAML, such as a master library, straight from the parser's events and within a
//! budget. Scalars are typed as in YAML 1.2, and no positions are kept.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput};
use rmpv::Value;

use super::compose::NO_ANCHOR;
use super::scalar::standard_name;
use crate::text::Budget;

/// Real master libraries nest about 20 deep.
const MAX_DEPTH: usize = 128;
/// Aliases may copy this many bytes for each byte of the text. That is three values, where the
/// densest text without aliases has one.
const COPIES_PER_BYTE: usize = 3 * size_of::<Value>();
/// They may copy as much as a kernel's YAML can take, however small the text is.
const MIN_COPIES: usize = super::allowance::MAX_BYTES;

pub fn read(text: &str, budget: &mut Budget) -> Result<Value> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut reader = Reader {
        events: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        budget,
        copies: Budget::new(MIN_COPIES.max(COPIES_PER_BYTE * text.len())),
        deepest: 0,
    };
    let mut root = None;
    loop {
        match reader.next()? {
            Event::StreamEnd { .. } => return Ok(root.unwrap_or(Value::Nil)),
            Event::DocumentStart { .. } if root.is_some() => bail!("it has more than one document"),
            Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. } => {
            }
            event => root = Some(reader.value(event, 0)?),
        }
    }
}

/// A value that aliases can copy, with what each copy costs.
struct Anchored {
    value: Value,
    bytes: usize,
    height: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    budget: &'a mut Budget,
    /// A second limit on what aliases copy, so that a small file is refused before it has taken
    /// much.
    copies: Budget,
    /// The greatest depth within the value that is being read.
    deepest: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Event<'a>> {
        let (event, _) = self.events.next_event().context("it ends early")??;
        Ok(event)
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        ensure!(
            depth <= MAX_DEPTH,
            "it nests deeper than the limit of {MAX_DEPTH} levels"
        );
        self.deepest = self.deepest.max(depth);
        Ok(())
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value> {
        let used_before = self.budget.used();
        let deepest_before = std::mem::take(&mut self.deepest);
        self.reach(depth)?;
        let (value, anchor) = match event {
            Event::Alias { anchor_id, .. } => (self.alias(anchor_id, depth)?, NO_ANCHOR),
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let is_typed = match tag.as_deref().and_then(standard_name) {
                    Some(name) => ["bool", "int", "float", "null"].contains(&name),
                    None => is_plain,
                };
                (self.scalar(&value, is_typed)?, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.list(depth)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.map(depth)?, anchor_id),
            _ => bail!("a value is missing"),
        };
        if anchor != NO_ANCHOR {
            let bytes = self.budget.used() - used_before;
            // The table can be half empty, and is held twice while it grows.
            self.budget.take(bytes + 3 * size_of::<Anchored>())?;
            self.anchors.insert(
                anchor,
                Anchored {
                    value: value.clone(),
                    bytes,
                    height: self.deepest - depth,
                },
            );
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value> {
        let &Anchored { bytes, height, .. } = self
            .anchors
            .get(&anchor)
            .context("an alias refers to the value that holds it")?;
        self.reach(depth + height)?;
        self.copies.take(bytes)?;
        self.budget.take(bytes)?;
        Ok(self.anchors[&anchor].value.clone())
    }

    fn scalar(&mut self, text: &str, is_typed: bool) -> Result<Value> {
        if is_typed && let Some(value) = typed(text) {
            return Ok(value);
        }
        self.budget.take_block::<u8>(text.len())?;
        Ok(text.into())
    }

    fn list(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            let item = match self.next()? {
                Event::SequenceEnd { .. } => return Ok(Value::Array(items)),
                event => self.value(event, depth + 1)?,
            };
            self.push(&mut items, item)?;
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value> {
        let mut entries = Vec::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => return Ok(Value::Map(entries)),
                event => self.value(event, depth + 1)?,
            };
            let event = self.next()?;
            let value = self.value(event, depth + 1)?;
            self.push(&mut entries, (key, value))?;
        }
    }

    /// Grows by an eighth, since doubling would spend up to half of the budget on empty room.
    fn push<Item>(&mut self, items: &mut Vec<Item>, item: Item) -> Result<()> {
        if items.len() == items.capacity() {
            let more = items.len() / 8 + 2;
            self.budget.take_block::<Item>(more)?;
            items.reserve_exact(more);
        }
        items.push(item);
        Ok(())
    }
}

/// The value of a plain scalar, unless it is a string.
fn typed(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::Nil),
        "true" | "True" | "TRUE" => Some(true.into()),
        "false" | "False" | "FALSE" => Some(false.into()),
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN.into()),
        _ => number(text),
    }
}

fn number(text: &str) -> Option<Value> {
    let is_negative = text.starts_with('-');
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        let infinity = if is_negative {
            f64::NEG_INFINITY
        } else {
            f64::INFINITY
        };
        return Some(infinity.into());
    }
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        _ => (unsigned, 10),
    };
    if !digits.chars().all(|c| c.is_digit(radix)) {
        let float: f64 = text.parse().ok()?;
        return float.is_finite().then(|| float.into());
    }
    // YAML 1.1 reads a leading zero as octal and YAML 1.2 as decimal, so it is shown as it was
    // written.
    if radix == 10 && digits.len() > 1 && digits.starts_with('0') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    if is_negative {
        0_i64.checked_sub_unsigned(magnitude).map(Value::from)
    } else {
        Some(magnitude.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unlimited(text: &str) -> Result<Value> {
        read(text, &mut Budget::new(usize::MAX))
    }

    #[test]
    fn values_are_those_that_serde_yaml_reads() {
        let scalars = "~ null True false yes 0 -0 7 +7 -7 007 -01 0x1F -0x1f 0o17 0b11 0x 1_0 1.5 \
            -1.0e+30 1e3 .5 5. 01.5 1e999 .inf -.inf inf nan . 1.2.3 9223372036854775808 \
            -9223372036854775808 '1' \"true\" é 1é Cijk_Ailk";
        let mut documents: Vec<String> = scalars
            .split_whitespace()
            .map(|scalar| format!("key: {scalar}"))
            .collect();
        let structures = [
            "---\nsolutions:\n- &a {name: k, size: [1, 2,\n    3]}\n- *a\nempty:\nlibrary: {}\n\
             ...\n",
            "a: &x 1\nb: *x\nc: &x [2]\nd: *x\n<<: {e: 1}\n? [1]\n: |\n  text\n",
            "a: !!str 1\nb: !!int '1'\r\n# comment\n",
            "table:\n  - key: [1, 2,\n  3]\n",
            "{\"solutions\": [{\"name\":\"k\"}]}",
        ];
        documents.extend(structures.map(String::from));
        for text in documents {
            assert_eq!(
                unlimited(&text).unwrap(),
                serde_yaml::from_str::<Value>(&text).unwrap(),
                "{text}"
            );
        }
    }

    #[test]
    fn depth_counts_what_aliases_bring_in() {
        let chain = |length: usize| {
            let links: String = (1..length)
                .map(|level| format!("- &a{level} [*a{}]\n", level - 1))
                .collect();
            format!("- &a0 1\n{links}")
        };
        assert!(unlimited(&chain(MAX_DEPTH)).is_ok());
        assert!(
            unlimited(&chain(MAX_DEPTH + 1))
                .unwrap_err()
                .to_string()
                .contains("128 levels")
        );
        assert!(unlimited("&a [*a]").is_err());
    }
}
