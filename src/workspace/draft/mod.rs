//! A kernel that is being edited, with the newest of what is known about it. Nothing here looks at the whole text.

mod history;
mod trail;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Document;
use crate::analysis::{Analysis, Figures};
use crate::asm::plain_words;
use crate::diagnostic::Diagnostic;
use crate::driver::Checked;
use crate::highlight::Token;
use crate::ide::{self, Completion, Index, MachineCode};
use crate::isa::Registers;
use crate::store::Key as Revision;
use crate::text::{Buffer, Edit, Span};
use history::History;

/// Numbers the states of all drafts, in the order in which they came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u64);

impl Version {
    fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What the background finds out about one version, the quickest first.
#[derive(Debug)]
pub enum Insight {
    Read(Arc<Document>),
    /// The assembler's, on the edited lines.
    Verdict(Vec<Diagnostic>),
    Indexed(Arc<Index>),
    /// Without what the document itself has.
    Checked(Checked),
    Analysed(Arc<Analysis>),
    Decoded(Option<Arc<MachineCode>>),
}

/// A draft as workers get it.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub path: PathBuf,
    pub version: Version,
    pub text: Buffer,
    /// Of the file that it was made from.
    pub base: Revision,
    pub is_modified: bool,
    /// Whether it assembles, if it has been checked.
    pub has_code: Option<bool>,
    /// The lines that no whole run has seen.
    pub edited: Vec<Range<usize>>,
    /// Each if it is about this very text.
    pub document: Option<Arc<Document>>,
    pub index: Option<Arc<Index>>,
    pub code: Option<Arc<MachineCode>>,
}

/// A result with the version that it is about.
type Known<T> = Option<(Version, T)>;

fn keep_newer<T>(known: &mut Known<T>, version: Version, value: T) {
    if known.as_ref().is_none_or(|(held, _)| *held <= version) {
        *known = Some((version, value));
    }
}

#[derive(Debug)]
pub struct Draft {
    pub path: PathBuf,
    history: History,
    /// Results about earlier versions are another draft's, or too old to place.
    oldest: Version,
    /// What the file holds, and the last version that was the same.
    base: Revision,
    saved: Option<Version>,
    document: (Version, Arc<Document>),
    verdict: Known<Vec<Diagnostic>>,
    /// With the text that its offsets count in.
    index: Known<(Arc<Index>, Arc<Document>)>,
    checked: Known<Checked>,
    code: Known<Arc<MachineCode>>,
    /// The last version for which all has come in.
    studied: Option<Version>,
    saved_code_bytes: Option<u64>,
    analysis: Known<Arc<Analysis>>,
    saved_figures: Option<Figures>,
}

impl Draft {
    pub fn new(document: Arc<Document>) -> Self {
        let history = History::new(document.text.clone());
        Self {
            path: document.path().to_owned(),
            oldest: history.version,
            base: document.summary.revision,
            saved: Some(history.version),
            document: (history.version, document),
            history,
            verdict: None,
            index: None,
            checked: None,
            code: None,
            studied: None,
            saved_code_bytes: None,
            analysis: None,
            saved_figures: None,
        }
    }

    pub fn text(&self) -> &Buffer {
        &self.history.text
    }

    pub fn version(&self) -> Version {
        self.history.version
    }

    pub fn base(&self) -> Revision {
        self.base
    }

    pub fn is_modified(&self) -> bool {
        self.saved != Some(self.version())
    }

    pub fn has_history(&self) -> bool {
        !self.history.is_empty()
    }

    /// The newest that was read, which may be a keystroke behind.
    pub fn document(&self) -> &Arc<Document> {
        &self.document.1
    }

    /// See [`History::apply`].
    pub fn apply(&mut self, edits: &[Edit], joins: bool) {
        self.history.apply(edits, joins);
    }

    /// Takes the file's text. If anything was ever edited, that is a step to undo.
    pub fn reload(&mut self, document: Arc<Document>) {
        let mut history = std::mem::replace(&mut self.history, History::new(document.text.clone()));
        let mut fresh = Self::new(document.clone());
        if !history.is_empty() {
            history.apply(
                &[Edit::replace(
                    Span::new(0, history.text.len()),
                    document.source().text(),
                )],
                false,
            );
            (fresh.oldest, fresh.saved, fresh.document.0) =
                (history.version, Some(history.version), history.version);
            fresh.history = history;
        }
        *self = fresh;
    }

    /// A new version of the same text, for when its settings or includes have changed.
    pub fn touch(&mut self) {
        let was_saved = !self.is_modified();
        self.history.version = Version::next();
        self.saved = was_saved.then_some(self.version()).or(self.saved);
    }

    pub fn travel(&mut self, backwards: bool) -> Option<Vec<Edit>> {
        self.history.travel(backwards)
    }

    /// The file now holds `base`, which is the text of `version` if that is given.
    pub fn set_base(&mut self, base: Revision, version: Option<Version>) {
        (self.base, self.saved) = (base, version);
        self.note_saved_figures();
    }

    fn note_saved_figures(&mut self) {
        if let Some((_, checked)) = self
            .checked
            .as_ref()
            .filter(|(version, _)| Some(*version) == self.saved)
        {
            self.saved_code_bytes = checked.code_bytes;
        }
        if let Some((_, analysis)) = self
            .analysis
            .as_ref()
            .filter(|(version, _)| Some(*version) == self.saved)
        {
            self.saved_figures = Some(analysis.figures());
        }
    }

    fn current<'a, T>(&self, known: &'a Known<T>) -> Option<&'a T> {
        known
            .as_ref()
            .filter(|(version, _)| *version == self.version())
            .map(|(_, value)| value)
    }

    pub fn is_read(&self) -> bool {
        self.document.0 == self.version()
    }

    pub fn is_checked(&self) -> bool {
        self.current(&self.checked).is_some()
    }

    pub fn is_studied(&self) -> bool {
        self.studied == Some(self.version())
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            path: self.path.clone(),
            version: self.version(),
            text: self.text().clone(),
            base: self.base,
            is_modified: self.is_modified(),
            has_code: self
                .current(&self.checked)
                .map(|checked| checked.code_bytes.is_some()),
            edited: self.history.trail.edited_since(
                self.checked
                    .as_ref()
                    .map_or(self.oldest, |(version, _)| *version),
            ),
            document: self.is_read().then(|| self.document().clone()),
            index: self.current(&self.index).map(|(index, _)| index.clone()),
            code: self.current(&self.code).cloned(),
        }
    }

    pub fn take_in(&mut self, version: Version, insight: Insight) {
        match insight {
            _ if version < self.oldest => {}
            Insight::Read(_) if version < self.document.0 => {}
            Insight::Read(document) => {
                if document.summary.revision == self.base {
                    self.saved = Some(version);
                }
                self.document = (version, document);
            }
            Insight::Verdict(found) => keep_newer(&mut self.verdict, version, found),
            Insight::Indexed(index) if version == self.document.0 => {
                self.index = Some((version, (index, self.document.1.clone())))
            }
            Insight::Indexed(_) => {}
            Insight::Checked(checked) => {
                keep_newer(&mut self.checked, version, checked);
                self.note_saved_figures();
            }
            Insight::Analysed(analysis) => {
                keep_newer(&mut self.analysis, version, analysis);
                self.note_saved_figures();
            }
            Insight::Decoded(code) => {
                self.studied = Some(version);
                code.into_iter()
                    .for_each(|code| keep_newer(&mut self.code, version, code));
                if self.current(&self.code).is_some()
                    && self.current(&self.index).is_some()
                    && self.is_checked()
                    && self.is_read()
                {
                    self.analysis.take_if(|(analysed, _)| *analysed != version);
                    self.oldest = version;
                    self.history.trail.0.clear();
                }
            }
        }
    }

    /// Takes in a check of the file on disk, which also knows of the other kernels.
    pub fn take_in_saved(&mut self, revision: Revision, checked: Checked) {
        if revision == self.base {
            self.saved_code_bytes = checked.code_bytes;
            self.saved
                .into_iter()
                .for_each(|version| self.take_in(version, Insight::Checked(checked.clone())));
        }
    }

    /// For a draft that is no longer shown.
    pub fn shed(&mut self) {
        (self.index, self.code, self.analysis, self.studied) = (None, None, None, None);
    }

    /// Where a line of an earlier version is now.
    pub fn line_now(&self, then: Version, line: usize) -> usize {
        self.history.trail.line_now(then, line).line
    }

    pub fn config_lines(&self) -> Vec<Range<usize>> {
        let now = |line: usize| self.line_now(self.document.0, line);
        let moved = |lines: &Range<usize>| {
            now(lines.start - 1) + 1..now(lines.end).max(now(lines.start - 1) + 1)
        };
        self.document().config_lines.iter().map(moved).collect()
    }

    /// On their present lines. One about an earlier text has no fix, since that would land elsewhere.
    pub fn findings(&self) -> Vec<Diagnostic> {
        let checked = self
            .checked
            .as_ref()
            .map(|(version, checked)| (*version, &checked.diagnostics, true));
        let verdict = self
            .verdict
            .as_ref()
            .filter(|(version, _)| checked.is_none_or(|whole| whole.0 < *version));
        let quick = [
            Some((self.document.0, &self.document().summary.diagnostics, false)),
            verdict.map(|(version, found)| (*version, found, false)),
        ];
        let mut all: Vec<Diagnostic> = Vec::new();
        for (version, found, is_slow) in quick.into_iter().chain([checked]).flatten() {
            for mut one in found.iter().cloned() {
                let now = self.history.trail.line_now(version, one.location.line);
                one.location.line = now.line;
                one.fix.take_if(|_| version != self.version());
                if now.is_edited {
                    one.location.marked = Span::default();
                }
                let is_repeat = is_slow
                    && verdict.is_some()
                    && all.iter().any(|quick| {
                        quick.location.line == now.line && quick.message == one.message
                    });
                // A quick one stays on an edited line until the next replaces it, so that it does not flicker.
                all.extend((!(is_repeat || is_slow && now.is_edited)).then_some(one));
            }
        }
        all
    }

    /// The newest, with its version and, while there are unsaved edits, the figures of the saved text.
    pub fn analysis(&self) -> Option<(Version, &Analysis, Option<&Figures>)> {
        let (version, analysis) = self.analysis.as_ref()?;
        Some((
            *version,
            analysis,
            self.saved_figures.as_ref().filter(|_| self.is_modified()),
        ))
    }

    /// Only while they are about the present text.
    pub fn hints(&self) -> &[Diagnostic] {
        self.current(&self.analysis)
            .map_or(&[], |analysis| &analysis.hints)
    }

    /// Where a line was in an earlier version.
    pub fn line_then(&self, then: Version, line: usize) -> usize {
        self.history.trail.line_then(then, line).line
    }

    /// How many steps can be undone.
    pub fn depth(&self) -> usize {
        self.history.depth()
    }

    pub fn checked(&self) -> Option<&Checked> {
        self.checked.as_ref().map(|(_, checked)| checked)
    }

    /// The bytes of code, and by how many they have grown since the last save.
    pub fn code_bytes(&self) -> Option<(u64, Option<i64>)> {
        let now = self.checked()?.code_bytes?;
        Some((
            now,
            self.saved_code_bytes
                .filter(|_| self.is_modified())
                .map(|saved| now as i64 - saved as i64),
        ))
    }

    /// `text` is the start of `line`.
    pub fn tokens(&self, line: usize, text: &str) -> Vec<Token> {
        self.document().tokens(
            self.history.trail.line_then(self.document.0, line).line,
            text,
        )
    }

    /// What a line of raw words decodes to.
    pub fn decoded(&self, line: usize, text: &str) -> Option<String> {
        let (version, code) = self.code.as_ref().filter(|_| is_raw(text))?;
        let then =
            Some(self.history.trail.line_then(*version, line)).filter(|then| !then.is_edited)?;
        Some(code.text_of_line(then.line)).filter(|text| !text.is_empty())
    }

    /// The index, and where in it a line starts.
    fn index_at(&self, line: usize) -> Option<(&Index, usize)> {
        let (version, (index, document)) = self.index.as_ref()?;
        Some((
            index,
            document
                .source()
                .line_span(self.history.trail.line_then(*version, line).line)
                .start,
        ))
    }

    pub fn computed_registers(&self, line: usize, text: &str) -> Vec<(usize, Registers)> {
        self.index_at(line)
            .map(|(index, offset)| index.computed_registers(text, offset))
            .unwrap_or_default()
    }

    pub fn value_of(&self, name: &str, line: usize) -> Option<i64> {
        self.index_at(line)
            .and_then(|(index, offset)| index.symbols.value(name, offset))
    }

    pub fn completion(&self, cursor: usize, mnemonics: &[String]) -> Completion {
        let (text, line) = (self.text(), self.text().line_of(cursor));
        let before = text.slice(Span::new(text.line_start(line), cursor));
        let Some(block) = self
            .config_lines()
            .into_iter()
            .find(|lines| lines.contains(&line))
        else {
            let (index, offset) = self.index_at(line).unzip();
            return ide::complete_assembly(index, mnemonics, &before, offset.unwrap_or(0));
        };
        let parent = ide::parent_key((block.start..=line).rev().map(|line| text.line(line)));
        self.document()
            .table()
            .zip(parent)
            .map(|(table, parent)| ide::complete_config(table, &parent, &before))
            .unwrap_or_default()
    }

    pub fn is_of(&self, path: &Path) -> bool {
        self.path == path
    }
}

/// Whether a line is a `.long` of plain numbers, perhaps with a label and a comment.
pub fn is_raw(line: &str) -> bool {
    crate::asm::mentions_long(line)
        && crate::asm::statements(&crate::asm::blank_comments(line))
            .any(|statement| plain_words(statement.code).is_some())
}
