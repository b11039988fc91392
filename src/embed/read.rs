use std::sync::Arc;

use super::{HEADER, SYMBOL};

#[derive(Debug, Default)]
pub struct Item {
    /// From the comment above it.
    pub name: String,
    pub class: String,
    pub key: Option<String>,
    pub bytes: Arc<Vec<u8>>,
    /// Where its declaration starts in the text.
    pub start: usize,
    /// For the first byte of each row, its index and its place in the text.
    rows: Vec<(u32, u32)>,
}

impl Item {
    /// The text's offset of the row that holds a byte, and how many bytes stand before it there.
    pub fn place_of(&self, byte: usize) -> Option<(usize, usize)> {
        let &(first, offset) =
            self.rows[..self.rows.partition_point(|row| row.0 as usize <= byte)].last()?;
        Some((offset as usize, byte - first as usize))
    }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

pub fn read(text: &str) -> Result<Vec<Item>, String> {
    let (mut reader, mut items, mut name, mut open_namespaces) =
        (Reader { text, rest: text }, Vec::new(), "", None);
    while !reader.rest.trim_start().is_empty() {
        if reader.rest.trim_start().starts_with("EmbedData<") {
            let item = reader.item().map_err(|wanted| match reader.rest.trim() {
                "" => "it ends inside an item; is it cut off?".to_owned(),
                _ => format!(
                    "{wanted} is expected on line {}",
                    text[..reader.offset()].split('\n').count()
                ),
            })?;
            items.push(Item {
                name: std::mem::take(&mut name).to_owned(),
                ..item
            });
            continue;
        }
        let line;
        (line, reader.rest) = reader
            .rest
            .trim_start()
            .split_once('\n')
            .unwrap_or((reader.rest, ""));
        match line.strip_prefix("//") {
            Some(comment) => name = comment.trim(),
            None if line.starts_with("namespace") => {
                (open_namespaces, name) = (Some(open_namespaces.unwrap_or(0) + 1), "")
            }
            None if line.starts_with('}') => {
                open_namespaces = open_namespaces.map(|open: i64| open - 1)
            }
            None => {}
        }
    }
    match open_namespaces {
        _ if items.is_empty() && !text.contains(HEADER) => Err(format!(
            "it is no embedded source: it does not include {HEADER}"
        )),
        Some(..=0) => Ok(items),
        _ => Err("it ends before its namespace does; is it cut off?".into()),
    }
}

impl Reader<'_> {
    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn take(&mut self, token: &'static str) -> Result<(), &'static str> {
        self.rest = self.rest.trim_start();
        self.rest = self.rest.strip_prefix(token).ok_or(token)?;
        Ok(())
    }

    /// The error is what was expected.
    fn item(&mut self) -> Result<Item, &'static str> {
        self.rest = self.rest.trim_start();
        let mut item = Item {
            start: self.offset(),
            ..Item::default()
        };
        let (class, rest) = self.rest["EmbedData<".len()..]
            .split_once(SYMBOL)
            .ok_or(SYMBOL)?;
        (item.class, self.rest) = (class.trim().strip_suffix('>').ok_or(">")?.to_owned(), rest);
        let has_parenthesis = self.take("(").is_ok();
        if self.take("\"").is_ok() {
            item.key = Some(self.string().ok_or("a key")?);
            self.take(",")?;
        }
        self.take("{")?;
        self.bytes(&mut item)?;
        if has_parenthesis {
            self.take(")")?;
        }
        self.take(";").map(|()| item)
    }

    fn string(&mut self) -> Option<String> {
        let (mut key, mut chars) = (String::new(), self.rest.chars());
        loop {
            match chars.next()? {
                '"' => break,
                '\\' => match chars
                    .as_str()
                    .get(..3)
                    .and_then(|digits| u8::from_str_radix(digits, 8).ok())
                {
                    Some(byte) => key.extend(chars.nth(2).map(|_| char::from(byte))),
                    None => key.push(chars.next()?),
                },
                other => key.push(other),
            }
        }
        self.rest = chars.as_str();
        Some(key)
    }

    fn bytes(&mut self, item: &mut Item) -> Result<(), &'static str> {
        let (mut bytes, mut at, mut starts_row) = (Vec::new(), self.offset(), true);
        let digit = |digit: u8| char::from(digit).to_digit(16);
        loop {
            at += match self.text.as_bytes()[at..] {
                [
                    b'0',
                    b'x',
                    high,
                    low,
                    b',' | b'}' | b' ' | b'\r' | b'\n',
                    ..,
                ] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                    if std::mem::take(&mut starts_row) {
                        item.rows.push((bytes.len() as u32, at as u32));
                    }
                    bytes.push((high << 4 | low) as u8);
                    4
                }
                [b',' | b' ' | b'\t' | b'\r', ..] => 1,
                [b'\n', ..] => {
                    starts_row = true;
                    1
                }
                _ => break,
            };
        }
        (self.rest, item.bytes) = (&self.text[at..], bytes.into());
        if self.rest.len() <= "0x00".len() {
            self.rest = "";
        }
        self.take("}").or(Err("a byte such as 0x1f"))
    }
}
