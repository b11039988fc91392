//! A copy of a kernel whose line table tells which line made each byte, through macros and
//! includes.
//!
//! The table has its rows section by section, and a macro may change the section. So each row has
//! as its discriminator the number of times that a macro has been entered or left before it.

mod left_out;
mod marker;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Include;
use crate::diagnostic::Link;
use crate::text::{Edit, Source, apply_edits};
pub use left_out::LeftOut;
use marker::{Extent, Marker};

/// What a row of the line table says of its site. The row's column is this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Statement = 0,
    /// The macro that the site calls starts here.
    Enter = 1,
    /// That macro has ended.
    Leave = 2,
}

impl Mark {
    pub fn of_column(column: u64) -> Self {
        match column {
            1 => Self::Enter,
            2 => Self::Leave,
            _ => Self::Statement,
        }
    }
}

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
    /// The site of the nearest repeat block or `.include` around it. In a macro's body, only
    /// those within that body count.
    pub within: Option<(usize, Link)>,
    /// Only a thin copy leaves statements out.
    pub left_out: Option<LeftOut>,
    /// The offset in the marked text at which its statement or its run ends.
    end: usize,
}

impl Site {
    /// Stands for all lines of a kernel's own file, where none was marked.
    pub fn whole_file(source: &Arc<Source>) -> Self {
        Self {
            source: source.clone(),
            line: 1,
            outer_line: Some(1),
            starts_run: false,
            is_included: false,
            within: None,
            left_out: None,
            end: 0,
        }
    }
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
        Marker::mark(source, includes, Extent::Whole)
    }

    /// Makes a copy without the plain instructions, which are most of the assembler's work.
    pub fn thin(source: &Arc<Source>, includes: &[Include]) -> Self {
        Marker::mark(source, includes, Extent::Thin)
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
