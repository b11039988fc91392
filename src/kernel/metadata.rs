//! The assembler's reading: what stands between the metadata directives, less assembly comments.

use crate::asm::{Scan, blank_comments};
use crate::text::Span;
use crate::yaml::{self, Document};

#[derive(Debug)]
pub struct Metadata {
    pub opener: Span,
    /// The body is whole lines. Without a closer it runs to the end of the file.
    pub body: Span,
    pub closer: Option<Span>,
    pub document: Document,
    /// Whether it stands in a branch of `.if` that the assembler does not take.
    pub is_skipped: bool,
}

impl Metadata {
    /// The span from the opening directive to just past the closing one.
    pub fn lines(&self) -> Span {
        let end = self.closer.map_or(self.body.end, |closer| closer.end);
        Span::new(self.opener.start, end + 1)
    }

    pub fn find_all(text: &str, scan: &Scan) -> Vec<Self> {
        let mut blocks = Vec::new();
        let mut allowance = yaml::Allowance::default();
        let mut closers = scan
            .directives(text, ".end_amdgpu_metadata")
            .map(|closer| closer.name);
        let mut last_end = 0;
        for directive in scan.directives(text, ".amdgpu_metadata") {
            let opener = directive.name;
            // An opener within the last block is part of its YAML.
            if opener.start < last_end {
                continue;
            }
            let start = next_line_start(text, opener.end);
            let closer = closers.find(|closer| closer.start >= start);
            let end = closer.map_or(text.len(), |closer| line_start(text, closer.start));
            let body = Span::new(start, end.max(start));
            let yaml = blank_comments(&text[body.range()]);
            let document = yaml::parse_within(&yaml, &|offset| start + offset, &mut allowance);
            blocks.push(Self {
                opener,
                body,
                closer,
                document,
                is_skipped: false,
            });
            last_end = body.end;
        }
        blocks
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

fn next_line_start(text: &str, offset: usize) -> usize {
    text[offset..]
        .find('\n')
        .map_or(text.len(), |length| offset + length + 1)
}
