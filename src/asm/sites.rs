//! A copy of a kernel from whose line table we can tell which line made each byte, through macros and includes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::blank_comments;
use super::statements::statements;
use crate::text::{Edit, Source, apply_edits};

/// Includes that guard against themselves would otherwise never end.
const MAX_INCLUDE_DEPTH: usize = 16;
const MAX_SIZE: usize = 512 << 20;

#[derive(Clone, Debug)]
pub struct Site {
    pub source: Arc<Source>,
    pub line: usize,
    /// The line of the kernel's own file that is or includes this one. Absent in a macro's body.
    pub outer_line: Option<usize>,
    /// The first of a run of `.long` lines that share this mark. A mark each would double the assembler's work.
    pub starts_run: bool,
    pub is_included: bool,
    /// Where its statement or its run ends in the marked text.
    end: usize,
}

pub struct Marked {
    pub text: String,
    /// Line 1 of the line table stands for the first of these.
    pub sites: Vec<Site>,
}

/// How many words a `.long` line of plain numbers gives.
pub fn plain_words(code: &str) -> Option<usize> {
    let (directive, numbers) = code.trim().split_at_checked(".long".len())?;
    if !directive.eq_ignore_ascii_case(".long") || !numbers.starts_with([' ', '\t']) {
        return None;
    }
    let is_number = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    numbers
        .split(',')
        .try_fold(0, |count, word| is_number(word.trim()).then_some(count + 1))
}

impl Marked {
    pub fn new(source: &Arc<Source>, includes: &[(String, Arc<Source>)]) -> Self {
        let mut marked = Self {
            text: ".file 1 \"sites\"\n".to_owned(),
            sites: Vec::new(),
        };
        marked.add(source, includes, &mut Vec::new(), None, false);
        marked
    }

    /// The text with one more word after each of `sites`.
    pub fn padded_after(&self, sites: &BTreeSet<usize>) -> String {
        let padded = sites.iter().filter_map(|&site| self.sites.get(site));
        let edits: Vec<Edit> = padded
            .map(|site| Edit::insert(site.end, ".long 0\n"))
            .collect();
        apply_edits(&self.text, &edits)
    }

    fn add<'a>(
        &mut self,
        source: &Arc<Source>,
        includes: &'a [(String, Arc<Source>)],
        open: &mut Vec<&'a str>,
        included_at: Option<usize>,
        in_macro: bool,
    ) {
        let mut in_run = false;
        for statement in statements(&blank_comments(source.text()))
            .filter(|statement| !statement.whole.trim().is_empty())
        {
            let in_macro = in_macro || statement.macro_depth > 0;
            let outer_line = included_at.unwrap_or(statement.line);
            let is_plain =
                !in_macro && statement.repeat_depth == 0 && plain_words(statement.whole).is_some();
            if statement.may_emit && !(is_plain && in_run) {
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
            let named = statement.included();
            let may_open = |name: &str| {
                !open.contains(&name)
                    && open.len() < MAX_INCLUDE_DEPTH
                    && self.text.len() < MAX_SIZE
            };
            match includes
                .iter()
                .find(|(name, _)| Some(name.as_str()) == named && may_open(name))
            {
                Some((name, included)) => {
                    self.text.extend([statement.label_text(), "\n"]);
                    open.push(name);
                    self.add(included, includes, open, Some(outer_line), in_macro);
                    open.pop();
                }
                // A compiler's own line table gives way to ours.
                None if matches!(statement.word, ".loc" | ".file") => {}
                None => {
                    self.text.extend([statement.whole, "\n"]);
                    if let (true, Some(site)) = (statement.may_emit, self.sites.last_mut()) {
                        site.end = self.text.len();
                    }
                }
            }
        }
    }
}
