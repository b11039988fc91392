//! One text of a kernel, with all whole-file work done, so that showing it costs only the window.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::driver::{Loaded, Summary};
use crate::highlight::{ASSEMBLY, Token, YAML};
use crate::store::Key;
use crate::text::{Buffer, Source, Span};

/// More YAML than this is shown without colour. Real blocks have 10 KiB.
const MAX_HIGHLIGHTED_YAML: usize = 512 << 10;

#[derive(Debug)]
pub struct Parsed {
    pub loaded: Arc<Loaded>,
    pub text: Buffer,
    pub summary: Summary,
    /// The lines of each YAML block.
    pub config_lines: Vec<Range<usize>>,
    /// The line of `custom.config`, at which the config pane opens.
    pub config_line: Option<usize>,
    /// The line of the kernel's label, at which the assembly pane opens.
    pub entry_line: Option<usize>,
    yaml_tokens: Vec<Token>,
}

impl Parsed {
    pub fn new(loaded: Arc<Loaded>) -> Self {
        let text = Buffer::new(loaded.kernel.text());
        Self::with_buffer(loaded, text)
    }

    /// `text` must be that of `loaded`.
    pub(super) fn with_buffer(loaded: Arc<Loaded>, text: Buffer) -> Self {
        let kernel = &loaded.kernel;
        let source = &kernel.source;
        let mut config_lines = Vec::new();
        let mut yaml_tokens = Vec::new();
        for region in kernel.config_regions() {
            if region.len() == 0 {
                continue;
            }
            config_lines.push(source.line_of(region.start)..source.line_of(region.end - 1) + 1);
            if region.len() <= MAX_HIGHLIGHTED_YAML {
                yaml_tokens.extend(shifted(YAML.tokens(source.slice(region)), 0, region.start));
            }
        }
        Self {
            text,
            summary: Summary::of(&loaded),
            config_lines,
            config_line: kernel
                .config_entry()
                .map(|entry| source.line_of(entry.key.span.start)),
            entry_line: kernel
                .label(&kernel.name)
                .map(|label| source.line_of(label.start)),
            yaml_tokens,
            loaded,
        }
    }

    pub fn source(&self) -> &Source {
        &self.loaded.kernel.source
    }

    pub fn path(&self) -> &Path {
        self.loaded.path()
    }

    /// Whether the text has every byte of the file.
    pub(super) fn is_whole_file(&self) -> bool {
        self.file_hash() == self.loaded.hash
    }

    pub(super) fn has_settings_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.loaded.settings, &other.loaded.settings)
    }

    pub fn is_missing(&self) -> bool {
        self.loaded.file_hash.is_none()
    }

    /// The hash of the file's bytes, even if they are no text.
    pub(super) fn file_hash(&self) -> Key {
        self.loaded.file_hash.unwrap_or(self.loaded.hash)
    }

    /// The tokens of `text`, which stands where `line` does here and may have been edited since.
    pub fn tokens(&self, line: usize, text: &str) -> Vec<Token> {
        let span = self.source().line_span(line);
        if self.config_lines.iter().any(|lines| lines.contains(&line)) {
            return self.config_tokens(span, text);
        }
        let comment = self.loaded.kernel.scan.block_comment_at(span.start);
        let starts_in_comment = comment.is_some_and(|comment| comment.start < span.start);
        let opener = if starts_in_comment { "/* " } else { "" };
        shifted(ASSEMBLY.tokens(&format!("{opener}{text}")), opener.len(), 0)
    }

    fn config_tokens(&self, line: Span, text: &str) -> Vec<Token> {
        if self.source().slice(line) != text {
            return YAML.tokens(text);
        }
        let first = self
            .yaml_tokens
            .partition_point(|token| token.span.end <= line.start);
        let on_line = self.yaml_tokens[first..]
            .iter()
            .take_while(|token| token.span.start < line.end);
        shifted(on_line.copied().collect(), line.start, 0)
    }
}

/// Moves tokens so that offset `from` lands on `to`.
fn shifted(mut tokens: Vec<Token>, from: usize, to: usize) -> Vec<Token> {
    let moved = |offset: usize| offset.saturating_sub(from) + to;
    for token in &mut tokens {
        token.span = Span::new(moved(token.span.start), moved(token.span.end));
    }
    tokens
}
