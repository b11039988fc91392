//! From an offset in the code to the line that made it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::asm::{Marked, Site, blank_comments, plain_words};
use crate::codeobj::LineRow;
use crate::text::Source;

/// The code from `offset` up to the next row comes from one line.
#[derive(Clone, Copy, Debug)]
struct Row {
    offset: u64,
    outer_line: usize,
    /// This is an index into the map's `sites`.
    site: usize,
    line: usize,
}

#[derive(Debug, Default)]
pub struct SourceMap {
    sites: Vec<Site>,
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
    pub fn new(marked: Marked, table: Vec<LineRow>) -> Self {
        let mut sections: HashMap<String, Vec<Row>> = HashMap::new();
        let mut blanked_texts: HashMap<*const Source, String> = HashMap::new();
        for LineRow {
            section,
            offset,
            line,
        } in table
        {
            let index = (line as usize).wrapping_sub(1);
            let Some(site) = marked.sites.get(index) else {
                continue;
            };
            let rows = sections.entry(section).or_default();
            // A line of a macro belongs to the call that came before it.
            let previous_line = rows.last().map_or(1, |row| row.outer_line);
            let outer_line = site.outer_line.unwrap_or(previous_line);
            let row = Row {
                offset,
                outer_line,
                site: index,
                line: site.line,
            };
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
            rows: sections,
        }
    }

    pub fn origin(&self, section: &str, offset: u64) -> Option<Origin<'_>> {
        let rows = self.rows.get(section)?;
        let started = rows.partition_point(|row| row.offset <= offset);
        let row = rows[..started].last()?;
        Some(Origin {
            outer_line: row.outer_line,
            source: &self.sites[row.site].source,
            line: row.line,
        })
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
            site: first.site,
            line,
        });
        offset += 4 * words as u64;
    }
}
