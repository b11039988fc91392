//! From an offset in the code to the line that made it.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Program, thin_lines};
use crate::asm::{Mark, Marked, Site, blank_comments, first_word, plain_words};
use crate::codeobj::{LineRow, Section};
use crate::diagnostic::Link;
use crate::text::Source;

/// The code from `offset` up to the next row comes from one line.
#[derive(Clone, Copy, Debug)]
struct Row {
    offset: u64,
    outer_line: usize,
    /// This is an index into the map's `sites`.
    site: usize,
    line: usize,
    /// The expansion of a macro that it lies in, as an index into the map's `calls`.
    call: Option<usize>,
}

/// One expansion of a macro.
#[derive(Clone, Copy, Debug)]
struct Call {
    site: usize,
    /// The expansion that the call itself lies in.
    caller: Option<usize>,
}

/// Follows the assembler into macros and out of them.
#[derive(Default)]
struct Calls {
    all: Vec<Call>,
    current: Option<usize>,
    /// A step may have two rows, and only the first counts.
    last_step: u64,
}

impl Calls {
    /// Call this with each row, in the order of assembly. Returns the expansion that it lies in.
    fn follow(&mut self, mark: Mark, site: usize, step: u64) -> Option<usize> {
        let is_new = step != self.last_step;
        match mark {
            Mark::Statement => return self.current,
            Mark::Enter if is_new => {
                let caller = self.current.replace(self.all.len());
                self.all.push(Call { site, caller });
            }
            Mark::Leave if is_new => self.current = self.caller(),
            Mark::Enter | Mark::Leave => {}
        }
        self.last_step = step;
        if mark == Mark::Enter {
            self.caller()
        } else {
            self.current
        }
    }

    fn caller(&self) -> Option<usize> {
        self.all[self.current?].caller
    }
}

#[derive(Debug, Default)]
pub struct SourceMap {
    sites: Vec<Site>,
    calls: Vec<Call>,
    /// The key is the name of a section, and its rows are sorted by offset.
    rows: HashMap<String, Vec<Row>>,
}

pub struct Origin<'a> {
    /// This line of the kernel's own file holds the instruction, or the macro call or `.include`
    /// that it came from.
    pub outer_line: usize,
    /// The instruction is written in this file, on `line`.
    pub source: &'a Arc<Source>,
    pub line: usize,
}

impl SourceMap {
    /// `table` is the line table of what was assembled from `marked`. Its line numbers count the
    /// sites, from 1.
    pub fn new(marked: Marked, mut table: Vec<LineRow>) -> Self {
        // A step comes before the statements that follow it, even if they lie in another section.
        table.sort_by_key(|row| (row.discriminator, row.column == Mark::Statement as u64));
        let mut calls = Calls::default();
        let mut sections: HashMap<String, Vec<Row>> = HashMap::default();
        let mut blanked_texts: HashMap<*const Source, String> = HashMap::default();
        let mut outer_line = 1;
        for marked_row in table {
            let index = (marked_row.line as usize).wrapping_sub(1);
            let Some(site) = marked.sites.get(index) else {
                continue;
            };
            let mark = Mark::of_column(marked_row.column);
            // A line of a macro belongs to the call that came before it.
            outer_line = site.outer_line.unwrap_or(outer_line);
            let row = Row {
                offset: marked_row.offset,
                outer_line,
                site: index,
                line: site.line,
                call: calls.follow(mark, index, marked_row.discriminator),
            };
            let rows = sections.entry(marked_row.section).or_default();
            if site.starts_run {
                let text = blanked_texts
                    .entry(Arc::as_ptr(&site.source))
                    .or_insert_with(|| blank_comments(site.source.text()));
                add_run_of_words(rows, row, site, text);
            } else {
                rows.push(row);
            }
        }
        for rows in sections.values_mut() {
            rows.sort_by_key(|row| row.offset);
        }
        Self {
            sites: marked.sites,
            calls: calls.all,
            rows: sections,
        }
    }

    /// Does the same for a thin copy, whose code has `size` bytes, if it lines up with `program`.
    pub fn of_thin_copy(
        marked: Marked,
        table: Vec<LineRow>,
        size: u64,
        program: &Program,
    ) -> Option<Self> {
        let table = thin_lines::whole_table(&marked.sites, table, size, program)?;
        let mut map = Self::new(marked, table);
        // In the other sections, the copy's offsets are not the kernel's.
        map.rows.retain(|name, _| *name == program.section.name);
        Some(map)
    }

    /// Reads the lines off a file whose `.long` words, in their order, are exactly the section.
    /// Most real kernels are like that, and are spared a run of the assembler.
    pub fn of_raw_words(source: &Arc<Source>, section: &Section) -> Option<Self> {
        let hex_numbers = memchr::memmem::find_iter(source.text().as_bytes(), "0x").count();
        if hex_numbers < section.bytes.len() / 4 {
            return None;
        }
        let mut rows = Vec::new();
        let mut words = section.bytes.chunks(4);
        let mut offset = 0;
        for (line, code) in (1..).zip(blank_comments(source.text()).lines()) {
            // Blanked comments leave long runs of spaces, which the ASCII trim skips faster.
            let code = code.trim_ascii();
            let directive = first_word(code);
            if directive.eq_ignore_ascii_case(".macro") {
                return None;
            }
            if !directive.eq_ignore_ascii_case(".long") {
                continue;
            }
            rows.push(Row {
                offset,
                outer_line: line,
                site: 0,
                line,
                call: None,
            });
            for number in code.strip_prefix(directive)?.split(',') {
                let digits = number.trim_ascii().strip_prefix("0x")?;
                let word = u32::from_str_radix(digits, 16).ok()?;
                if words.next()? != word.to_le_bytes() {
                    return None;
                }
                offset += 4;
            }
        }
        words.next().is_none().then(|| Self {
            sites: vec![Site::whole_file(source)],
            calls: Vec::new(),
            rows: HashMap::from_iter([(section.name.clone(), rows)]),
        })
    }

    /// Takes the lines of `copy` for those of `original`, which has the same numbers.
    pub fn replace_source(&mut self, copy: &Arc<Source>, original: &Arc<Source>) {
        for site in &mut self.sites {
            if Arc::ptr_eq(&site.source, copy) {
                site.source = original.clone();
            }
        }
    }

    fn row_at(&self, section: &str, offset: u64) -> Option<&Row> {
        let rows = self.rows.get(section)?;
        let started = rows.partition_point(|row| row.offset <= offset);
        rows[..started].last()
    }

    pub fn origin(&self, section: &str, offset: u64) -> Option<Origin<'_>> {
        let row = self.row_at(section, offset)?;
        Some(Origin {
            outer_line: row.outer_line,
            source: &self.sites[row.site].source,
            line: row.line,
        })
    }

    /// The calls, includes and repeat blocks that led to a byte, innermost first.
    pub fn chain(&self, section: &str, offset: u64) -> Vec<(&Site, Link)> {
        let mut chain = Vec::new();
        let Some(row) = self.row_at(section, offset) else {
            return chain;
        };
        let mut site = &self.sites[row.site];
        let mut call = row.call;
        loop {
            let (outer, link) = match (site.within, call) {
                (Some(within), _) => within,
                (None, Some(index)) if site.outer_line.is_none() => {
                    call = self.calls[index].caller;
                    (self.calls[index].site, Link::Call)
                }
                (None, _) => return chain,
            };
            site = &self.sites[outer];
            chain.push((site, link));
        }
    }
}

/// A run of `.long` lines is marked only at its start, so the rest are counted here. `text` is the
/// site's file without its comments.
fn add_run_of_words(rows: &mut Vec<Row>, first: Row, site: &Site, text: &str) {
    let start = site.source.line_span(site.line).start;
    let mut offset = first.offset;
    for (line, code) in (site.line..).zip(text[start..].lines()) {
        if code.trim().is_empty() {
            continue;
        }
        let Some(words) = plain_words(code) else {
            return;
        };
        let outer_line = if site.is_included {
            first.outer_line
        } else {
            line
        };
        rows.push(Row {
            offset,
            outer_line,
            line,
            ..first
        });
        offset += 4 * words as u64;
    }
}
