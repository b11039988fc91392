//! What is known about a document, on the lines that it has now. A result may be some keys behind
//! the text, so its lines are followed through the edits since.

use std::ops::Range;
use std::sync::Arc;

use super::{Document, Parsed, Version};
use crate::analysis::{Analysis, Figures};
use crate::asm::is_raw;
use crate::diagnostic::Diagnostic;
use crate::driver::{Assembly, Checked};
use crate::gemm::Verdict;
use crate::highlight::Token;
use crate::ide::{self, Completion, Index};
use crate::isa::Registers;
use crate::rules;
use crate::text::Span;

pub struct NewestAnalysis<'a> {
    pub analysis: &'a Analysis,
    /// The version that it is about.
    pub version: Version,
    /// The figures of the saved text, while there are unsaved edits.
    pub saved: Option<&'a Figures>,
}

pub struct CodeSize {
    pub bytes: u64,
    /// The change since the last save, while there are unsaved edits.
    pub growth: Option<i64>,
}

impl Document {
    pub fn parsed(&self) -> &Arc<Parsed> {
        &self.results.parsed
    }

    /// Whether the findings for the present text have come.
    pub fn is_checked(&self) -> bool {
        self.results.checked.of(self.version()).is_some()
    }

    /// Whether the rules about machine code have seen the present text, or it has none.
    pub fn has_code_findings(&self) -> bool {
        self.is_checked() || self.results.code_check.of(self.version()).is_some()
    }

    /// Whether all results for the present text have come, its code and analysis too.
    pub fn has_all_results(&self) -> bool {
        self.results.finished == Some(self.version())
    }

    /// Whether the present text has given machine code.
    pub fn has_code(&self) -> bool {
        self.results.code.of(self.version()).is_some()
    }

    /// The verdict of the last test, with the version that it is about.
    pub fn newest_verdict(&self) -> Option<(Version, &Verdict)> {
        let (version, verdict) = self.results.verdict.get()?;
        Some((version, verdict))
    }

    /// The verdict of the present text's test.
    pub fn verdict(&self) -> Option<&Verdict> {
        Some(self.results.verdict.of(self.version())?)
    }

    /// Where a line of an earlier version is now.
    pub fn line_now(&self, then: Version, line: usize) -> usize {
        self.history.trail.line_now(then, line).line
    }

    /// Where a line was in an earlier version.
    pub fn line_then(&self, then: Version, line: usize) -> usize {
        self.history.trail.line_then(then, line).line
    }

    pub fn config_lines(&self) -> Vec<Range<usize>> {
        let version = self.results.parsed_version;
        let mut blocks = Vec::new();
        for lines in &self.parsed().config_lines {
            // The lines around a block are followed, so that what is typed at its edges joins it.
            let start = self.line_now(version, lines.start - 1) + 1;
            let end = self.line_now(version, lines.end);
            blocks.push(start..end.max(start));
        }
        blocks
    }

    /// Moves a finding about `version` to its present line. Returns whether that line was edited.
    fn follow(&self, version: Version, finding: &mut Diagnostic) -> bool {
        let now = self.history.trail.line_now(version, finding.location.line);
        finding.location.line = now.line;
        for related in &mut finding.related {
            if related.location.file == finding.location.file {
                related.location.line = self.line_now(version, related.location.line);
            }
        }
        // The edits of a fix for an earlier text would land elsewhere.
        if version != self.version() {
            finding.fix = None;
        }
        if now.is_edited {
            finding.location.marked = Span::default();
        }
        now.is_edited
    }

    pub fn findings(&self) -> Vec<Diagnostic> {
        let results = &self.results;
        // A quick finding stays on an edited line until the next replaces it, so it cannot flicker.
        let mut findings = self.parsed().summary.diagnostics.clone();
        for finding in &mut findings {
            self.follow(results.parsed_version, finding);
        }
        let has_newer_line_check = results.line_check.version() > results.checked.version();
        if has_newer_line_check && let Some((version, found)) = results.line_check.get() {
            for mut finding in found.iter().cloned() {
                self.follow(version, &mut finding);
                findings.push(finding);
            }
        }

        let Some((version, checked)) = results.checked.get() else {
            return findings;
        };
        let mut whole_file: Vec<(Version, &Diagnostic)> = Vec::new();
        whole_file.extend(checked.diagnostics.iter().map(|finding| (version, finding)));
        if let Some((newer, found)) = results.code_check.get()
            && newer > version
        {
            // That text assembled, so what the assembler said of the earlier one is mended too.
            whole_file.retain(|(_, old)| {
                !rules::code::has_rule(&old.rule) && old.rule != rules::assembler::RULE.name
            });
            whole_file.extend(found.iter().map(|finding| (newer, finding)));
        }
        for (version, finding) in whole_file {
            let mut finding = finding.clone();
            let is_edited = self.follow(version, &mut finding);
            let is_same = |other: &Diagnostic| {
                other.location.line == finding.location.line && other.message == finding.message
            };
            let is_repeat = has_newer_line_check && findings.iter().any(is_same);
            if !is_edited && !is_repeat {
                findings.push(finding);
            }
        }
        // The test's warnings stay in its tab, and an error that the check has found stands once.
        for finding in self
            .verdict()
            .iter()
            .flat_map(|verdict| &verdict.diagnostics)
        {
            if finding.is_error()
                && !checked
                    .diagnostics
                    .iter()
                    .any(|known| known.rule == finding.rule)
            {
                findings.push(finding.clone());
            }
        }
        findings
    }

    /// Whether the saved text lacks this finding. Lines move, so it is known by its rule and text.
    pub fn is_new(&self, finding: &Diagnostic) -> bool {
        let is_same = |old: &Diagnostic| {
            old.rule == finding.rule
                && old.severity >= finding.severity
                && old.location.excerpt == finding.location.excerpt
        };
        let of_config = &self.on_disk().summary.diagnostics;
        self.is_modified()
            && !self
                .results
                .saved_findings
                .iter()
                .chain(of_config)
                .any(is_same)
    }

    /// The present text with its code.
    pub fn assembly(&self) -> Option<&Assembly> {
        self.results.assembly.of(self.version())
    }

    /// Whether a line has been changed or added since an earlier version.
    pub fn is_edited_since(&self, then: Version, line: usize) -> bool {
        self.history.trail.line_then(then, line).is_edited
    }

    /// There are hints only while they are about the present text.
    pub fn hints(&self) -> &[Diagnostic] {
        match self.results.analysis.of(self.version()) {
            Some(analysis) => &analysis.hints,
            None => &[],
        }
    }

    pub fn analysis(&self) -> Option<NewestAnalysis<'_>> {
        let (version, analysis) = self.results.analysis.get()?;
        let saved = if self.is_modified() {
            self.results.saved_figures.as_ref()
        } else {
            None
        };
        Some(NewestAnalysis {
            analysis,
            version,
            saved,
        })
    }

    pub fn checked(&self) -> Option<&Checked> {
        Some(self.results.checked.get()?.1)
    }

    pub fn code_size(&self) -> Option<CodeSize> {
        let bytes = self.checked()?.code_bytes?;
        let growth = match self.results.saved_code_bytes {
            Some(saved) if self.is_modified() => Some(bytes as i64 - saved as i64),
            _ => None,
        };
        Some(CodeSize { bytes, growth })
    }

    /// `text` is the start of `line`.
    pub fn tokens(&self, line: usize, text: &str) -> Vec<Token> {
        let line = self.line_then(self.results.parsed_version, line);
        self.parsed().tokens(line, text)
    }

    /// What a line of raw words decodes to.
    pub fn decoded(&self, line: usize, text: &str) -> Option<String> {
        let (version, code) = self.results.code.get()?;
        if !is_raw(text) {
            return None;
        }
        let then = self.history.trail.line_then(version, line);
        if then.is_edited {
            return None;
        }
        let decoded = code.text_of_line(then.line);
        (!decoded.is_empty()).then_some(decoded)
    }

    /// The index, and the offset in it at which a line starts.
    fn index_at(&self, line: usize) -> Option<(&Index, usize)> {
        let (version, indexed) = self.results.index.get()?;
        let span = indexed
            .parsed
            .source()
            .line_span(self.line_then(version, line));
        Some((&indexed.index, span.start))
    }

    /// The registers that the line's expressions stand for, by the offset at which each ends.
    pub fn computed_registers(&self, line: usize, text: &str) -> Vec<(usize, Registers)> {
        match self.index_at(line) {
            Some((index, offset)) => index.computed_registers(text, offset),
            None => Vec::new(),
        }
    }

    pub fn value_of(&self, name: &str, line: usize) -> Option<i64> {
        let (index, offset) = self.index_at(line)?;
        index.symbols.value(name, offset)
    }

    pub fn completion(&self, cursor: usize, mnemonics: &[String]) -> Completion {
        let text = self.text();
        let line = text.line_of(cursor);
        let before = text.slice(Span::new(text.line_start(line), cursor));
        let blocks = self.config_lines();
        let Some(block) = blocks.iter().find(|lines| lines.contains(&line)) else {
            let (index, offset) = self.index_at(line).unzip();
            return ide::complete_assembly(index, mnemonics, &before, offset.unwrap_or(0));
        };
        let lines_upwards = (block.start..=line).rev().map(|line| text.line(line));
        match (self.parsed().loaded.table(), ide::parent_key(lines_upwards)) {
            (Some(table), Some(parent)) => ide::complete_config(table, &parent, &before),
            _ => Completion::default(),
        }
    }
}
