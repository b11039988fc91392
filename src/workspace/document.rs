use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::Summary;
use crate::build::Loaded;
use crate::highlight::{ASSEMBLY, Token, YAML};
use crate::text::{Source, Span};

/// More YAML than this is shown without colour. Real blocks have 10 KiB.
const MAX_HIGHLIGHTED_YAML: usize = 512 << 10;

/// An open kernel. All whole-file work is done when it is made, so that showing it costs only the window.
#[derive(Debug)]
pub struct Document {
    loaded: Arc<Loaded>,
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
    pub(super) fn new(loaded: Arc<Loaded>) -> Self {
        let source = &loaded.kernel.source;
        let mut regions = loaded.kernel.config_regions();
        regions.retain(|region| region.len() > 0);
        let yaml_tokens = (regions.iter().filter(|region| region.len() <= MAX_HIGHLIGHTED_YAML))
            .flat_map(|region| shifted(YAML.tokens(source.slice(*region)), 0, region.start))
            .collect();
        let config_lines =
            regions.iter().map(|region| source.line_of(region.start)..source.line_of(region.end - 1) + 1).collect();
        let kernel = &loaded.kernel;
        let config_line = kernel.config_entry().map(|entry| source.line_of(entry.key.span.start));
        let entry_line = kernel.label(&kernel.name).map(|label| source.line_of(label.start));
        Self { summary: Summary::of(&loaded), config_lines, config_line, entry_line, yaml_tokens, loaded }
    }

    pub fn source(&self) -> &Source {
        &self.loaded.kernel.source
    }

    pub fn path(&self) -> &Path {
        self.loaded.path()
    }

    /// The tokens that touch `visible`, which is a part of one line from its start.
    pub fn tokens(&self, visible: Span) -> Vec<Token> {
        let line = self.source().line_of(visible.start);
        if self.config_lines.iter().any(|lines| lines.contains(&line)) {
            let first = self.yaml_tokens.partition_point(|token| token.span.end <= visible.start);
            return self.yaml_tokens[first..]
                .iter()
                .take_while(|token| token.span.start < visible.end)
                .copied()
                .collect();
        }
        let is_inside_comment =
            self.loaded.kernel.scan.block_comment_at(visible.start).is_some_and(|c| c.start < visible.start);
        let opener = if is_inside_comment { "/* " } else { "" };
        shifted(ASSEMBLY.tokens(&format!("{opener}{}", self.source().slice(visible))), opener.len(), visible.start)
    }
}

/// Moves tokens so that offset `from` lands on `to`.
fn shifted(mut tokens: Vec<Token>, from: usize, to: usize) -> Vec<Token> {
    for token in &mut tokens {
        token.span = Span::new(token.span.start.saturating_sub(from) + to, token.span.end.saturating_sub(from) + to);
    }
    tokens
}
