//! Reads the items back from an embedded source, whether Tensile wrote it or we did.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::{HEADER, SYMBOL};

const ITEM_START: &str = "EmbedData<";
const BYTE_LENGTH: usize = "0x00".len();

#[derive(Debug, Default)]
pub struct Item {
    /// The name comes from the comment above the item.
    pub name: String,
    pub class: String,
    pub key: Option<String>,
    pub bytes: Arc<Vec<u8>>,
    /// Where its declaration starts in the text.
    pub start: usize,
    rows: Vec<Row>,
}

/// One line of an item's bytes.
#[derive(Debug)]
struct Row {
    /// The index of its first byte in the item.
    first_byte: u32,
    /// Where that byte stands in the text.
    offset: u32,
}

/// Where a byte of an item stands in the text.
#[derive(Clone, Copy, Debug)]
pub struct BytePosition {
    /// The offset in the text of the first byte of its row.
    pub row_offset: usize,
    /// How many bytes stand before it in that row.
    pub column: usize,
}

impl Item {
    pub fn position_of(&self, byte: usize) -> Option<BytePosition> {
        let started = self
            .rows
            .partition_point(|row| row.first_byte as usize <= byte);
        let row = self.rows[..started].last()?;
        Some(BytePosition {
            row_offset: row.offset as usize,
            column: byte - row.first_byte as usize,
        })
    }
}

pub fn read(text: &str) -> Result<Vec<Item>> {
    let mut reader = Reader { text, rest: text };
    let mut items = Vec::new();
    let mut last_comment = "";
    let mut has_namespace = false;
    let mut open_namespaces: i64 = 0;
    loop {
        let code = reader.rest.trim_start();
        if code.is_empty() {
            break;
        }
        if code.starts_with(ITEM_START) {
            let mut item = reader.item().map_err(|expected| reader.error(expected))?;
            item.name = last_comment.to_owned();
            items.push(item);
            last_comment = "";
            continue;
        }
        let line = reader.line();
        if let Some(comment) = line.strip_prefix("//") {
            last_comment = comment.trim();
        } else if line.starts_with("namespace") {
            has_namespace = true;
            open_namespaces += 1;
            last_comment = "";
        } else if has_namespace && line.starts_with('}') {
            open_namespaces -= 1;
        }
    }
    ensure!(
        !items.is_empty() || text.contains(HEADER),
        "it is no embedded source: it does not include {HEADER}"
    );
    ensure!(
        has_namespace && open_namespaces <= 0,
        "it ends before its namespace does; is it cut off?"
    );
    Ok(items)
}

/// What should have come next in an item.
struct Expected(&'static str);

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn error(&self, Expected(what): Expected) -> anyhow::Error {
        if self.rest.trim().is_empty() {
            return anyhow!("it ends inside an item; is it cut off?");
        }
        let line = self.text[..self.offset()].split('\n').count();
        anyhow!("{what} is expected on line {line}")
    }

    /// Takes the next line that is not blank. It loses its indent, unless the text ends within it,
    /// so that an inner `}` at the end of a cut-off text closes nothing.
    fn line(&mut self) -> &'a str {
        let Some((line, rest)) = self.rest.trim_start().split_once('\n') else {
            return std::mem::take(&mut self.rest);
        };
        self.rest = rest;
        line
    }

    fn expect(&mut self, token: &'static str) -> Result<(), Expected> {
        self.rest = self.rest.trim_start();
        self.rest = self.rest.strip_prefix(token).ok_or(Expected(token))?;
        Ok(())
    }

    /// Reads `EmbedData<Class> SYMBOL("key", {0x00, 0x01});`. The key and the parentheses may be
    /// missing.
    fn item(&mut self) -> Result<Item, Expected> {
        self.rest = self.rest.trim_start();
        let mut item = Item {
            start: self.offset(),
            ..Item::default()
        };
        let declaration = &self.rest[ITEM_START.len()..];
        let (class, rest) = declaration.split_once(SYMBOL).ok_or(Expected(SYMBOL))?;
        item.class = class
            .trim()
            .strip_suffix('>')
            .ok_or(Expected(">"))?
            .to_owned();
        self.rest = rest;
        let has_parenthesis = self.expect("(").is_ok();
        if self.expect("\"").is_ok() {
            item.key = Some(self.string().ok_or(Expected("a key"))?);
            self.expect(",")?;
        }
        self.expect("{")?;
        self.bytes(&mut item)?;
        if has_parenthesis {
            self.expect(")")?;
        }
        self.expect(";")?;
        Ok(item)
    }

    /// Reads a string literal whose opening quote has been taken.
    fn string(&mut self) -> Option<String> {
        let mut string = String::new();
        let mut chars = self.rest.chars();
        loop {
            match chars.next()? {
                '"' => break,
                '\\' => string.push(unescape(&mut chars)?),
                other => string.push(other),
            }
        }
        self.rest = chars.as_str();
        Some(string)
    }

    /// Reads the bytes of an item and the brace that closes them.
    fn bytes(&mut self, item: &mut Item) -> Result<(), Expected> {
        let mut bytes = Vec::new();
        let mut at = self.offset();
        let mut starts_row = true;
        loop {
            match self.text.as_bytes()[at..] {
                [b'0', b'x', high, low, after, ..]
                    if matches!(after, b',' | b'}' | b' ' | b'\r' | b'\n')
                        && let Some(byte) = hex_byte(high, low) =>
                {
                    if starts_row {
                        item.rows.push(Row {
                            first_byte: bytes.len() as u32,
                            offset: at as u32,
                        });
                        starts_row = false;
                    }
                    bytes.push(byte);
                    at += BYTE_LENGTH;
                }
                [b',' | b' ' | b'\t' | b'\r', ..] => at += 1,
                [b'\n', ..] => {
                    starts_row = true;
                    at += 1;
                }
                _ => break,
            }
        }
        item.bytes = bytes.into();
        self.rest = &self.text[at..];
        // A text that ends within a byte is cut off, and not malformed.
        if self.rest.len() <= BYTE_LENGTH {
            self.rest = "";
        }
        self.expect("}").or(Err(Expected("a byte such as 0x1f")))
    }
}

fn hex_byte(high: u8, low: u8) -> Option<u8> {
    let high = char::from(high).to_digit(16)?;
    let low = char::from(low).to_digit(16)?;
    Some((high << 4 | low) as u8)
}

/// Reads what follows a backslash: three octal digits, or a character that stands for itself.
fn unescape(chars: &mut std::str::Chars<'_>) -> Option<char> {
    if let Some((digits, rest)) = chars.as_str().split_at_checked(3)
        && let Ok(byte) = u8::from_str_radix(digits, 8)
    {
        *chars = rest.chars();
        return Some(char::from(byte));
    }
    chars.next()
}
