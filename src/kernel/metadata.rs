//! The assembler's reading: what stands between the metadata directives, less assembly comments.

use crate::asm::{Scan, blank_comments};
use crate::text::Span;
use crate::yaml::{self, Document};

#[derive(Debug)]
pub struct Metadata {
    pub opener: Span,
    /// Whole lines. Without a closer it runs to the end of the file.
    pub body: Span,
    pub closer: Option<Span>,
    pub document: Document,
}

impl Metadata {
    /// From the opening directive to just past the closing one.
    pub fn lines(&self) -> Span {
        Span::new(
            self.opener.start,
            self.closer.map_or(self.body.end, |closer| closer.end) + 1,
        )
    }

    pub fn find_all(text: &str, scan: &Scan) -> Vec<Self> {
        let mut blocks: Vec<Self> = Vec::new();
        let mut allowance = yaml::Allowance::default();
        let mut closers = scan
            .directives(text, ".end_amdgpu_metadata")
            .map(|directive| directive.name);
        for opener in scan
            .directives(text, ".amdgpu_metadata")
            .map(|directive| directive.name)
        {
            if blocks
                .last()
                .is_some_and(|block| block.body.end > opener.start)
            {
                continue;
            }
            let start = text[opener.end..]
                .find('\n')
                .map_or(text.len(), |length| opener.end + length + 1);
            let closer = closers.find(|closer| closer.start >= start);
            let end = closer.map_or(text.len(), |closer| {
                text[..closer.start].rfind('\n').map_or(0, |at| at + 1)
            });
            let body = Span::new(start, end.max(start));
            let document = yaml::parse_within(
                &blank_comments(&text[body.range()]),
                &|offset| start + offset,
                &mut allowance,
            );
            blocks.push(Self {
                opener,
                body,
                closer,
                document,
            });
        }
        blocks
    }
}
