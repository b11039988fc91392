//! The text that the debugger shows, and which instructions its lines make.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::asm::mentions_long;
use crate::program::{Code, Labels};
use crate::text::{Source, elide};

#[derive(Debug)]
pub struct Listing {
    pub source: Arc<Source>,
    /// The kernel has no source, so each line is one decoded instruction.
    pub is_disassembly: bool,
    /// Each instruction has its line here. In a macro that is the line of the call.
    lines: Vec<u32>,
    /// An instruction of a macro in this file also belongs to the line that it is written on.
    written_lines: Vec<u32>,
    /// A line starts to run at these instructions. It has several if it is repeated.
    starts: BTreeMap<usize, Vec<usize>>,
    /// What each line of raw words means.
    decoded: HashMap<usize, String>,
    /// Each line of a disassembly has its offset in the code here.
    offsets: BTreeMap<usize, u64>,
}

fn labels_of(code: &Code<'_>) -> Labels {
    let section = code.section_offset(0).section;
    Labels::new(
        code.object,
        section,
        code.program,
        std::slice::from_ref(&code.flow),
    )
}

impl Listing {
    /// `executed` says how often each instruction ran.
    pub fn new(code: &Code<'_>, executed: &[u64]) -> Self {
        let length = code.program.len();
        let mut listing = Self {
            source: code.kernel.source.clone(),
            is_disassembly: false,
            lines: vec![0; length],
            written_lines: vec![0; length],
            starts: BTreeMap::new(),
            decoded: HashMap::new(),
            offsets: BTreeMap::new(),
        };
        if code
            .flow
            .reached()
            .any(|index| code.origin(index).is_some())
        {
            listing.add_source(code);
        } else {
            listing.disassemble(code, executed);
        }
        listing
    }

    fn add_source(&mut self, code: &Code<'_>) {
        let labels = labels_of(code);
        let mut line = 1;
        for index in 0..self.lines.len() {
            let origin = code.origin(index);
            line = origin.as_ref().map_or(line, |origin| origin.outer_line);
            self.lines[index] = line as u32;
            let Some(origin) = origin else { continue };
            let is_raw = code.is_own_line(&origin) && mentions_long(self.source.line(line));
            let follows_own_line = index > 0 && self.line_of(index - 1) == line;
            if !follows_own_line || (code.is_own_line(&origin) && !is_raw) {
                self.starts.entry(line).or_default().push(index);
            }
            if origin.line != line && origin.source.path() == self.source.path() {
                self.written_lines[index] = origin.line as u32;
                self.starts.entry(origin.line).or_default().push(index);
            }
            if is_raw {
                let text = self.decoded.entry(line).or_default();
                if let Some(label) = labels.names.get(&index) {
                    *text += &format!("{}:", elide(label, 24));
                }
                *text += &format!("  {}", labels.text(code.program, index));
            }
        }
    }

    fn disassemble(&mut self, code: &Code<'_>, executed: &[u64]) {
        let labels = labels_of(code);
        let mut text = String::new();
        let mut line = 0;
        for (index, &count) in executed.iter().enumerate() {
            if !code.flow.is_reached(index) && count == 0 {
                continue;
            }
            if let Some(label) = labels.names.get(&index) {
                text += &format!("{}:\n", label.replace(['\n', '\r'], " "));
                line += 1;
            }
            text += &format!(
                "  {}\n",
                labels.text(code.program, index).replace(['\n', '\r'], " ")
            );
            line += 1;
            self.lines[index] = line as u32;
            self.starts.insert(line, vec![index]);
            self.offsets.insert(line, code.program.offset(index));
        }
        self.source = Arc::new(Source::new(self.source.path(), text));
        self.is_disassembly = true;
    }

    pub(super) fn line_of(&self, index: usize) -> usize {
        self.lines
            .get(index)
            .map_or(1, |&line| line.max(1) as usize)
    }

    /// For an instruction of a macro, this is the line in the macro's body.
    pub(super) fn written_line_of(&self, index: usize) -> Option<usize> {
        let line = *self.written_lines.get(index)?;
        (line > 0).then_some(line as usize)
    }

    pub(super) fn is_on(&self, line: usize, index: usize) -> bool {
        self.line_of(index) == line || self.written_line_of(index) == Some(line)
    }

    pub(super) fn starts_of(&self, line: usize) -> &[usize] {
        self.starts.get(&line).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_start_of(&self, line: usize, index: usize) -> bool {
        self.starts_of(line).binary_search(&index).is_ok()
    }

    pub(super) fn starts_line(&self, index: usize) -> bool {
        self.is_start_of(self.line_of(index), index)
    }

    /// Finds the first line from this one on that makes an instruction.
    pub(super) fn line_with_code(&self, line: usize) -> Result<usize> {
        let found = self.starts.range(line..).next();
        let (&line, _) = found.with_context(|| format!("there is no code from line {line} on"))?;
        Ok(line)
    }

    /// Reads a line's number, or in a disassembly an offset such as `0x40`.
    pub(super) fn parse_line(&self, text: &str) -> Result<usize> {
        if !self.is_disassembly {
            return text
                .parse()
                .ok()
                .with_context(|| format!("{text} is no line's number"));
        }
        let digits = text.strip_prefix("0x");
        let offset = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        ensure!(
            offset.is_some(),
            "this code has no lines, so give an offset such as 0x40"
        );
        let found = self.offsets.iter().find(|&(_, &at)| Some(at) == offset);
        let (&line, _) = found.with_context(|| format!("no instruction starts at {text}"))?;
        Ok(line)
    }

    /// What a line is called in the gutter: its number, or in a disassembly its offset.
    pub fn label(&self, line: usize) -> String {
        match self.offsets.get(&line) {
            Some(offset) => format!("{offset:#x}"),
            None if self.is_disassembly => String::new(),
            None => line.to_string(),
        }
    }

    pub(super) fn place(&self, line: usize) -> String {
        let noun = if self.is_disassembly {
            "offset"
        } else {
            "line"
        };
        format!("{noun} {}", self.label(line))
    }

    /// Raw words are shown as the instructions that they are.
    pub fn text(&self, line: usize) -> &str {
        match self.decoded.get(&line) {
            Some(decoded) => decoded,
            None => self.source.line(line),
        }
    }
}
