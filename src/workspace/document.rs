use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::driver::Loaded;
use crate::driver::Summary;
use crate::highlight::{ASSEMBLY, Token, YAML};
use crate::tensile::{Setting, Table};
use crate::text::{Buffer, Source, Span};

/// More YAML than this is shown without colour. Real blocks have 10 KiB.
const MAX_HIGHLIGHTED_YAML: usize = 512 << 10;

/// An open kernel. All whole-file work is done when it is made, so that showing it costs only the window.
#[derive(Debug)]
pub struct Document {
    pub(super) loaded: Arc<Loaded>,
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

impl Document {
    /// `text` is that of `loaded`, if it is at hand.
    pub(super) fn new(loaded: Arc<Loaded>, text: Option<Buffer>) -> Self {
        let source = &loaded.kernel.source;
        let mut regions = loaded.kernel.config_regions();
        regions.retain(|region| region.len() > 0);
        let yaml_tokens = (regions
            .iter()
            .filter(|region| region.len() <= MAX_HIGHLIGHTED_YAML))
        .flat_map(|region| shifted(YAML.tokens(source.slice(*region)), 0, region.start))
        .collect();
        let config_lines = regions
            .iter()
            .map(|region| source.line_of(region.start)..source.line_of(region.end - 1) + 1)
            .collect();
        let kernel = &loaded.kernel;
        let config_line = kernel
            .config_entry()
            .map(|entry| source.line_of(entry.key.span.start));
        let entry_line = kernel
            .label(&kernel.name)
            .map(|label| source.line_of(label.start));
        let text = text.unwrap_or_else(|| Buffer::new(source.text()));
        Self {
            text,
            summary: Summary::of(&loaded),
            config_lines,
            config_line,
            entry_line,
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

    /// Whether edits of it can be saved without losing a byte.
    pub fn is_editable(&self) -> bool {
        self.file_hash() == self.loaded.hash
    }

    pub fn has_settings_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.loaded.settings, &other.loaded.settings)
    }

    pub fn is_missing(&self) -> bool {
        self.loaded.file_hash.is_none()
    }

    /// Of the file's bytes, even if they are no text.
    pub fn file_hash(&self) -> crate::store::Key {
        self.loaded.file_hash.unwrap_or(self.loaded.hash)
    }

    pub fn table(&self) -> Option<&Table> {
        self.loaded.settings.dialect.table.as_deref()
    }

    pub fn effective_config(&self) -> Option<Vec<Setting>> {
        self.loaded.effective_config()
    }

    /// The tokens of `text`, which stands where `line` does here and may have been edited since.
    pub fn tokens(&self, line: usize, text: &str) -> Vec<Token> {
        let whole = self.source().line_span(line);
        if !self.config_lines.iter().any(|lines| lines.contains(&line)) {
            let is_inside_comment = self
                .loaded
                .kernel
                .scan
                .block_comment_at(whole.start)
                .is_some_and(|c| c.start < whole.start);
            let opener = if is_inside_comment { "/* " } else { "" };
            return shifted(ASSEMBLY.tokens(&format!("{opener}{text}")), opener.len(), 0);
        }
        if self.source().slice(whole) != text {
            return YAML.tokens(text);
        }
        let first = self
            .yaml_tokens
            .partition_point(|token| token.span.end <= whole.start);
        let touching = self.yaml_tokens[first..]
            .iter()
            .take_while(|token| token.span.start < whole.end);
        shifted(touching.copied().collect(), whole.start, 0)
    }
}

/// Moves tokens so that offset `from` lands on `to`.
fn shifted(mut tokens: Vec<Token>, from: usize, to: usize) -> Vec<Token> {
    for token in &mut tokens {
        token.span = Span::new(
            token.span.start.saturating_sub(from) + to,
            token.span.end.saturating_sub(from) + to,
        );
    }
    tokens
}
