//! Reads the text that LLVM's assembler and linker print.

use crate::diagnostic::Severity;

/// The name that toolchains give the kernel's own text in their output.
pub const MAIN_FILE: &str = "<kernel>";

/// Which text a line number counts in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    File(String),
    /// The expansion of a macro or a repeat block.
    Expansion,
    /// The metadata block, counted from its directive.
    Metadata,
}

/// The file, line and column that a message of the assembler points at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub origin: Origin,
    pub line: usize,
    /// Columns count bytes, and start at 1.
    pub column: usize,
    /// The line as LLVM printed it.
    pub text: String,
    /// The offset in `text` that is meant. LLVM prints a tab as spaces, so it is not the column.
    caret: usize,
    /// The `.include` lines that led to its file, outermost first.
    pub included_from: Vec<Position>,
}

impl Position {
    /// The line from the place that is meant.
    pub fn rest(&self) -> &str {
        self.text.get(self.caret..).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub severity: Severity,
    pub text: String,
    pub place: Option<Position>,
    /// The macro calls and repeat blocks that led here, innermost first.
    pub expansions: Vec<Position>,
}

fn origin(name: &str) -> Origin {
    match name {
        "<instantiation>" => Origin::Expansion,
        "YAML" => Origin::Metadata,
        file => Origin::File(file.to_owned()),
    }
}

/// Reads `file:line:column`.
fn parse_position(prefix: &str) -> Option<Position> {
    let (rest, column) = prefix.rsplit_once(':')?;
    let (name, line) = rest.rsplit_once(':')?;
    Some(Position {
        origin: origin(name),
        line: line.parse().ok()?,
        column: column.parse().ok()?,
        text: String::new(),
        caret: 0,
        included_from: Vec::new(),
    })
}

/// The first line of a message, which has the form `prefix: error: text`.
struct Heading<'a> {
    prefix: &'a str,
    severity: Severity,
    text: &'a str,
}

impl<'a> Heading<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        if let Some(text) = line.strip_prefix("LLVM ERROR: ") {
            return Some(Self {
                prefix: "",
                severity: Severity::Error,
                text,
            });
        }
        let readings = [
            Self::split(line, "error: ", Severity::Error),
            Self::split(line, "warning: ", Severity::Warning),
            Self::split(line, "note: ", Severity::Note),
        ];
        // The text may hold one of these words too, so the first in the line counts.
        readings
            .into_iter()
            .flatten()
            .min_by_key(|heading| heading.prefix.len())
    }

    fn split(line: &'a str, word: &str, severity: Severity) -> Option<Self> {
        let (before, text) = line.split_once(word)?;
        let mut prefix = before.strip_suffix("fatal ").unwrap_or(before);
        if !prefix.is_empty() {
            prefix = prefix.strip_suffix(": ")?;
        }
        Some(Self {
            prefix,
            severity,
            text,
        })
    }
}

/// Whether this is the line with which LLVM points into the source line above it.
fn is_caret_line(line: &str) -> bool {
    line.contains('^') && line.chars().all(|c| " ~^".contains(c))
}

pub fn from_assembler(output: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    let mut included_from = Vec::new();
    let lines: Vec<&str> = output.lines().collect();
    let mut rest = lines.as_slice();
    while let Some(line) = rest.split_off_first() {
        if let Some(file_and_line) = line.strip_prefix("Included from ") {
            // The line ends with a colon, and lacks only the column.
            if let Some(position) = parse_position(&format!("{file_and_line}1")) {
                included_from.push(position);
            }
            continue;
        }
        let Some(heading) = Heading::parse(line) else {
            continue;
        };
        let mut position = parse_position(heading.prefix).filter(|position| position.line > 0);
        if let Some(position) = &mut position
            && let [source_line, caret, following @ ..] = rest
            && is_caret_line(caret)
        {
            position.text = (*source_line).to_owned();
            position.caret = caret.find('^').unwrap_or_default();
            rest = following;
        }
        let included_from = std::mem::take(&mut included_from);
        if let Some(position) = &mut position {
            position.included_from = included_from;
        }
        if heading.text == "while in macro instantiation"
            && let Some(last) = messages.last_mut()
        {
            last.expansions.extend(position);
            continue;
        }
        messages.push(Message {
            severity: heading.severity,
            text: heading.text.into(),
            place: position,
            expansions: Vec::new(),
        });
    }
    messages
}

/// Whether the assembler has said what it says of a lane mask of the wrong width.
pub fn may_be_about_wave_size(output: &str) -> bool {
    output.contains("operand") || output.contains("wavesize")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkMessage {
    pub severity: Severity,
    pub text: String,
    /// The `>>>` lines, which name the objects.
    pub details: Vec<String>,
}

impl LinkMessage {
    pub fn symbol(&self) -> Option<&str> {
        if let Some((_, name)) = self.text.split_once("symbol: ") {
            return Some(name.trim());
        }
        let (_, quoted) = self.text.split_once("symbol '")?;
        quoted.split('\'').next()
    }

    pub fn mentions(&self, object: &str) -> bool {
        self.text.contains(object) || self.details.iter().any(|detail| detail.contains(object))
    }
}

pub fn from_linker(output: &str) -> Vec<LinkMessage> {
    let mut messages: Vec<LinkMessage> = Vec::new();
    for line in output.lines() {
        if let Some(detail) = line.strip_prefix(">>> ")
            && let Some(last) = messages.last_mut()
        {
            last.details.push(detail.trim().to_owned());
            continue;
        }
        let Some(heading) = Heading::parse(line) else {
            continue;
        };
        // The driver's own line adds nothing to the linker's.
        if !messages.is_empty() && heading.text.contains("command failed with exit code") {
            continue;
        }
        messages.push(LinkMessage {
            severity: heading.severity,
            text: heading.text.to_owned(),
            details: Vec::new(),
        });
    }
    messages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expansions_and_includes_belong_to_their_message() {
        let output = "Included from m.s:5:\n\
            a:b.inc:2:2: error: invalid instruction\n x // warning: no\n ^\n\
            <instantiation>:2:3: warning: odd\n  bad\n  ^\n\
            m.s:6:2: note: while in macro instantiation\n m 1\n ^\n<unknown>:0: error: no place\n";
        let messages = from_assembler(output);
        assert_eq!(
            messages.iter().map(|m| &m.text).collect::<Vec<_>>(),
            ["invalid instruction", "odd", "no place"]
        );
        assert_eq!(
            messages[0].place.as_ref().unwrap().origin,
            Origin::File("a:b.inc".into())
        );
        assert_eq!(messages[0].place.as_ref().unwrap().included_from[0].line, 5);
        assert_eq!(messages[1].expansions[0].line, 6);
        assert_eq!(messages[1].expansions[0].text.as_str(), " m 1");
        assert_eq!(messages[2].place, None);
    }

    #[test]
    fn linker_messages_name_their_symbol_and_object() {
        let output = "ld.lld: error: undefined hidden symbol: helper\n\
            >>> referenced by /t/0-k.o:(.text+0x4)\n\
            clang: error: ld.lld command failed with exit code 1 (use -v to see invocation)\n";
        let messages = from_linker(output);
        assert_eq!(messages.len(), 1);
        assert_eq!(messages[0].symbol(), Some("helper"));
        assert!(messages[0].mentions("/t/0-k.o"));
    }
}
