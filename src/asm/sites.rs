//! A copy of a kernel whose line table tells which line made each byte, through macros and
//! includes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::statements::{Statement, statements};
use super::{Include, blank_comments};
use crate::text::{Edit, Source, apply_edits};

/// Includes that guard against themselves would otherwise never end.
const MAX_INCLUDE_DEPTH: usize = 16;
const MAX_SIZE: usize = 512 << 20;

/// A statement that can emit bytes, and so has a `.loc` before it in the marked text.
#[derive(Clone, Debug)]
pub struct Site {
    pub source: Arc<Source>,
    pub line: usize,
    /// The line of the kernel's own file that is or includes this one. A macro's body has none.
    pub outer_line: Option<usize>,
    /// Whether this is the first of a run of `.long` lines that share one mark. A mark for each
    /// would double the assembler's work.
    pub starts_run: bool,
    pub is_included: bool,
    /// The offset in the marked text at which its statement or its run ends.
    end: usize,
}

pub struct Marked {
    pub text: String,
    /// Line 1 of the line table stands for the first of these.
    pub sites: Vec<Site>,
}

/// Counts the words of a `.long` line. Returns `None` unless all of them are plain numbers.
pub fn plain_words(code: &str) -> Option<usize> {
    let (directive, numbers) = code.trim().split_at_checked(".long".len())?;
    if !directive.eq_ignore_ascii_case(".long") || !numbers.starts_with([' ', '\t']) {
        return None;
    }
    let mut count = 0;
    for word in numbers.split(',') {
        if !is_plain_number(word.trim()) {
            return None;
        }
        count += 1;
    }
    Some(count)
}

fn is_plain_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Marked {
    pub fn new(source: &Arc<Source>, includes: &[Include]) -> Self {
        let mut marker = Marker {
            text: ".file 1 \"sites\"\n".to_owned(),
            sites: Vec::new(),
            includes,
            open_includes: Vec::new(),
        };
        marker.add_file(source, None, false);
        Self {
            text: marker.text,
            sites: marker.sites,
        }
    }

    /// Returns the text with one more word after each of `sites`.
    pub fn padded_after(&self, sites: &BTreeSet<usize>) -> String {
        let padded = sites.iter().filter_map(|&site| self.sites.get(site));
        let edits: Vec<Edit> = padded
            .map(|site| Edit::insert(site.end, ".long 0\n"))
            .collect();
        apply_edits(&self.text, &edits)
    }
}

/// Writes the marked text, with the included files copied into it.
struct Marker<'a> {
    text: String,
    sites: Vec<Site>,
    includes: &'a [Include],
    /// The names of the files that are being copied, outermost first.
    open_includes: Vec<&'a str>,
}

impl<'a> Marker<'a> {
    /// `included_at` is the line of the kernel's own file that brings `source` in.
    fn add_file(&mut self, source: &Arc<Source>, included_at: Option<usize>, in_macro: bool) {
        let mut in_run = false;
        for statement in statements(&blank_comments(source.text())) {
            if statement.whole.trim().is_empty() {
                continue;
            }
            let in_macro = in_macro || statement.macro_depth > 0;
            let outer_line = included_at.unwrap_or(statement.line);
            let is_plain =
                !in_macro && statement.repeat_depth == 0 && plain_words(statement.whole).is_some();
            let continues_run = is_plain && in_run;
            if statement.may_emit && !continues_run {
                self.sites.push(Site {
                    source: source.clone(),
                    line: statement.line,
                    outer_line: (!in_macro).then_some(outer_line),
                    starts_run: is_plain,
                    is_included: included_at.is_some(),
                    end: self.text.len(),
                });
                self.text += &format!(".loc 1 {}\n", self.sites.len());
            }
            in_run = is_plain;
            if let Some((name, included)) = self.include_to_copy(&statement) {
                self.text.extend([statement.label_text(), "\n"]);
                self.open_includes.push(name);
                self.add_file(included, Some(outer_line), in_macro);
                self.open_includes.pop();
            } else {
                self.add_statement(&statement);
            }
        }
    }

    fn include_to_copy(&self, statement: &Statement<'_>) -> Option<&'a Include> {
        let name = statement.included()?;
        if self.open_includes.contains(&name)
            || self.open_includes.len() >= MAX_INCLUDE_DEPTH
            || self.text.len() >= MAX_SIZE
        {
            return None;
        }
        self.includes.iter().find(|(known, _)| known == name)
    }

    fn add_statement(&mut self, statement: &Statement<'_>) {
        // A compiler's own line table gives way to ours.
        if matches!(statement.word, ".loc" | ".file") {
            return;
        }
        self.text.extend([statement.whole, "\n"]);
        if statement.may_emit
            && let Some(site) = self.sites.last_mut()
        {
            site.end = self.text.len();
        }
    }
}
