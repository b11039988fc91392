//! From an offset in the code to the line that made it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::asm::{Marked, Site, blank_comments, plain_words};
use crate::text::Source;

#[derive(Clone, Copy, Debug)]
struct Row {
    offset: u64,
    outer_line: usize,
    site: usize,
    line: usize,
}

#[derive(Debug, Default)]
pub struct SourceMap {
    sites: Vec<Site>,
    /// By the name of the section, in order.
    rows: HashMap<String, Vec<Row>>,
}

pub struct Origin<'a> {
    /// In the kernel's own file: the instruction, or the macro call or `.include` that it came from.
    pub outer_line: usize,
    /// Where the instruction is written.
    pub source: &'a Arc<Source>,
    pub line: usize,
}

impl SourceMap {
    /// `table` is the line table of what was assembled from `marked`.
    pub fn new(marked: Marked, table: Vec<(String, u64, u64)>) -> Self {
        let mut rows: HashMap<String, Vec<Row>> = HashMap::new();
        let mut blanked: HashMap<*const Source, String> = HashMap::new();
        for (section, mut offset, number) in table {
            let Some((index, site)) = (number as usize)
                .checked_sub(1)
                .and_then(|index| Some((index, marked.sites.get(index)?)))
            else {
                continue;
            };
            let rows = rows.entry(section).or_default();
            let outer_line = site
                .outer_line
                .or(rows.last().map(|row| row.outer_line))
                .unwrap_or(1);
            if !site.starts_run {
                rows.push(Row {
                    offset,
                    outer_line,
                    site: index,
                    line: site.line,
                });
                continue;
            }
            let text = blanked
                .entry(Arc::as_ptr(&site.source))
                .or_insert_with(|| blank_comments(site.source.text()));
            let lines = text[site.source.line_span(site.line).start..]
                .lines()
                .zip(site.line..)
                .filter(|(code, _)| !code.trim().is_empty());
            for (words, line) in lines.map_while(|(code, line)| Some((plain_words(code)?, line))) {
                rows.push(Row {
                    offset,
                    outer_line: if site.is_included { outer_line } else { line },
                    site: index,
                    line,
                });
                offset += 4 * words as u64;
            }
        }
        rows.values_mut()
            .for_each(|rows| rows.sort_by_key(|row| row.offset));
        Self {
            sites: marked.sites,
            rows,
        }
    }

    pub fn origin(&self, section: &str, offset: u64) -> Option<Origin<'_>> {
        let rows = self.rows.get(section)?;
        let row = rows[..rows.partition_point(|row| row.offset <= offset)].last()?;
        Some(Origin {
            outer_line: row.outer_line,
            source: &self.sites[row.site].source,
            line: row.line,
        })
    }
}
