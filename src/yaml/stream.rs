//! Reads large YAML, such as a master library, straight from the parser's events into
//! msgpack. Scalars are typed as in YAML 1.2, and no positions are kept.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput};
use rmpv::Value;
use rmpv::encode::write_value_ref;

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
/// These markers are followed by a length of 32 bits, which can be filled in afterwards.
const LONG_LIST: u8 = 0xdd;
const LONG_MAP: u8 = 0xdf;
const NIL: u8 = 0xc0;

/// Returns msgpack of the same values.
pub fn read(text: &str, budget: &mut Budget) -> Result<Vec<u8>> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut reader = Reader {
        events: Parser::new_from_str_with_options(text, options),
        anchors: HashMap::new(),
        packed: Vec::new(),
        values: 0,
        budget,
        copies: Budget::new(MIN_COPIES.max(COPIES_PER_BYTE * text.len())),
        deepest: 0,
    };
    loop {
        let is_first = reader.packed.is_empty();
        match reader.next()? {
            Event::StreamEnd { .. } if is_first => return Ok(vec![NIL]),
            Event::StreamEnd { .. } => return Ok(reader.packed),
            Event::DocumentStart { .. } if !is_first => bail!("it has more than one document"),
            Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. } => {
            }
            event => reader.value(event, 0)?,
        }
    }
}

/// A value that aliases can copy, with what each copy costs.
#[derive(Clone)]
struct Anchored {
    bytes: Range<usize>,
    values: usize,
    height: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    packed: Vec<u8>,
    values: usize,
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

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<()> {
        let start = self.packed.len();
        let values_before = self.values;
        let deepest_before = std::mem::take(&mut self.deepest);
        self.reach(depth)?;
        self.values += 1;
        let anchor = match event {
            Event::Alias { anchor_id, .. } => {
                self.alias(anchor_id, depth)?;
                NO_ANCHOR
            }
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
                self.scalar(&value, is_typed)?;
                anchor_id
            }
            Event::SequenceStart { anchor_id, .. } => {
                self.collection(LONG_LIST, depth)?;
                anchor_id
            }
            Event::MappingStart { anchor_id, .. } => {
                self.collection(LONG_MAP, depth)?;
                anchor_id
            }
            _ => bail!("a value is missing"),
        };
        if anchor != NO_ANCHOR {
            // The table can be half empty, and is held twice while it grows.
            self.budget.take(3 * size_of::<Anchored>())?;
            let anchored = Anchored {
                bytes: start..self.packed.len(),
                values: self.values - values_before,
                height: self.deepest - depth,
            };
            self.anchors.insert(anchor, anchored);
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(())
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<()> {
        let anchored = self.anchors.get(&anchor).cloned();
        let anchored = anchored.context("an alias refers to the value that holds it")?;
        self.reach(depth + anchored.height)?;
        self.copies
            .take(anchored.bytes.len() + anchored.values * size_of::<Value>())?;
        self.budget.take(anchored.bytes.len())?;
        self.values += anchored.values;
        self.packed.extend_from_within(anchored.bytes);
        Ok(())
    }

    fn scalar(&mut self, text: &str, is_typed: bool) -> Result<()> {
        if is_typed && let Some(value) = typed(text) {
            return Ok(write_value_ref(&mut self.packed, &value.as_ref())?);
        }
        Ok(write_value_ref(&mut self.packed, &text.into())?)
    }

    fn collection(&mut self, marker: u8, depth: usize) -> Result<()> {
        self.packed.push(marker);
        let length_at = self.packed.len();
        self.packed.extend([0; 4]);
        let mut values: u32 = 0;
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                event => self.value(event, depth + 1)?,
            }
            values += 1;
        }
        let members = if marker == LONG_MAP {
            values / 2
        } else {
            values
        };
        self.packed[length_at..][..4].copy_from_slice(&members.to_be_bytes());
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
        let packed = read(text, &mut Budget::new(usize::MAX))?;
        Ok(rmpv::decode::read_value(&mut &packed[..])?)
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
