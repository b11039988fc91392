//! What the background has found out about a document. Each result is about one version.

use std::sync::Arc;

use super::{Document, Parsed, Version};
use crate::analysis::{Analysis, Figures};
use crate::diagnostic::Diagnostic;
use crate::driver::{Assembly, Checked, Shortcut};
use crate::gemm::Verdict;
use crate::ide::{Index, MachineCode};
use crate::store::Key;

/// The results for one version arrive in this order, but the assembly and the analysis come after
/// the check where there is no shortcut.
#[derive(Debug)]
pub enum DraftResult {
    Parsed(Arc<Parsed>),
    /// What the assembler says of the edited lines alone.
    LinesChecked(Vec<Diagnostic>),
    Assembled(Assembly),
    /// What the rules about machine code say, before the whole text has been assembled.
    CodeChecked(Vec<Diagnostic>),
    Analyzed(Arc<Analysis>),
    Indexed(Arc<Index>),
    /// This leaves out the findings that the parsed text has already.
    Checked(Checked),
    /// The way from this text to the code of the next ones.
    Shortcut(Option<Arc<Shortcut>>),
    /// The checks are done. There is code only if the text assembles.
    Finished(Option<Arc<MachineCode>>),
    /// This follows only if there is code, and may take a second.
    Tested(Arc<Verdict>),
}

/// The newest result of one kind, if any has come.
#[derive(Debug)]
pub(super) struct Newest<T>(Option<(Version, T)>);

impl<T> Newest<T> {
    const NONE: Self = Self(None);

    fn offer(&mut self, version: Version, value: T) {
        if self.version() <= Some(version) {
            self.0 = Some((version, value));
        }
    }

    pub fn get(&self) -> Option<(Version, &T)> {
        self.0.as_ref().map(|(version, value)| (*version, value))
    }

    pub fn version(&self) -> Option<Version> {
        Some(self.get()?.0)
    }

    /// The result, if it is about this version.
    pub fn of(&self, wanted: Version) -> Option<&T> {
        let (version, value) = self.get()?;
        (version == wanted).then_some(value)
    }
}

#[derive(Debug)]
pub(super) struct Indexed {
    pub index: Arc<Index>,
    /// The text that the index's offsets count in.
    pub parsed: Arc<Parsed>,
}

#[derive(Debug)]
pub(super) struct Results {
    /// The lines of results about earlier versions can no longer be placed.
    pub oldest: Version,
    pub parsed: Arc<Parsed>,
    pub parsed_version: Version,
    pub line_check: Newest<Vec<Diagnostic>>,
    pub assembly: Newest<Assembly>,
    pub code_check: Newest<Vec<Diagnostic>>,
    pub shortcut: Option<Arc<Shortcut>>,
    pub index: Newest<Indexed>,
    pub checked: Newest<Checked>,
    pub analysis: Newest<Arc<Analysis>>,
    pub code: Newest<Arc<MachineCode>>,
    pub verdict: Newest<Arc<Verdict>>,
    /// The last version for which everything has come in.
    pub finished: Option<Version>,
    pub saved_code_bytes: Option<u64>,
    pub saved_figures: Option<Figures>,
    pub saved_findings: Vec<Diagnostic>,
}

impl Results {
    pub fn new(version: Version, parsed: Arc<Parsed>) -> Self {
        Self {
            oldest: version,
            parsed,
            parsed_version: version,
            line_check: Newest::NONE,
            assembly: Newest::NONE,
            code_check: Newest::NONE,
            shortcut: None,
            index: Newest::NONE,
            checked: Newest::NONE,
            analysis: Newest::NONE,
            code: Newest::NONE,
            verdict: Newest::NONE,
            finished: None,
            saved_code_bytes: None,
            saved_figures: None,
            saved_findings: Vec::new(),
        }
    }

    /// Keeps the figures of the saved text, so that later ones can be shown as changes.
    pub fn note_saved(&mut self, saved: Version) {
        if let Some(checked) = self.checked.of(saved) {
            self.saved_code_bytes = checked.code_bytes;
            self.saved_findings.clone_from(&checked.diagnostics);
        }
        if let Some(analysis) = self.analysis.of(saved) {
            self.saved_figures = Some(analysis.figures());
        }
    }

    pub fn drop_large(&mut self) {
        self.assembly = Newest::NONE;
        self.shortcut = None;
        self.index = Newest::NONE;
        self.analysis = Newest::NONE;
        self.code = Newest::NONE;
        self.finished = None;
    }

    fn are_all_about(&self, version: Version) -> bool {
        self.parsed_version == version
            && self.index.of(version).is_some()
            && self.checked.of(version).is_some()
            && self.code.of(version).is_some()
    }
}

impl Document {
    pub fn add_result(&mut self, version: Version, result: DraftResult) {
        let results = &mut self.results;
        if version < results.oldest {
            return;
        }
        match result {
            DraftResult::Parsed(parsed) => self.set_parsed(version, parsed),
            DraftResult::LinesChecked(found) => results.line_check.offer(version, found),
            DraftResult::Indexed(index) => {
                if version == results.parsed_version {
                    let parsed = results.parsed.clone();
                    results.index.offer(version, Indexed { index, parsed });
                }
            }
            DraftResult::Assembled(assembly) => results.assembly.offer(version, assembly),
            DraftResult::CodeChecked(found) => results.code_check.offer(version, found),
            DraftResult::Shortcut(shortcut) => results.shortcut = shortcut,
            DraftResult::Checked(checked) => results.checked.offer(version, checked),
            DraftResult::Analyzed(analysis) => results.analysis.offer(version, analysis),
            DraftResult::Tested(verdict) => results.verdict.offer(version, verdict),
            DraftResult::Finished(code) => self.finish_check(version, code),
        }
        if self.file.saved_version == Some(version) {
            self.results.note_saved(version);
        }
        if !self.is_shown {
            self.results.drop_large();
        }
    }

    fn set_parsed(&mut self, version: Version, parsed: Arc<Parsed>) {
        if version < self.results.parsed_version {
            return;
        }
        // Edits can lead back to the saved text, which only its hash can show.
        if parsed.summary.revision == self.file.base {
            self.file.saved_version = Some(version);
        }
        self.results.parsed = parsed;
        self.results.parsed_version = version;
    }

    fn finish_check(&mut self, version: Version, code: Option<Arc<MachineCode>>) {
        let results = &mut self.results;
        results.finished = Some(version);
        if let Some(code) = code {
            results.code.offer(version, code);
        }
        // Once no result is about an earlier text, the way back to earlier lines can be forgotten.
        if results.are_all_about(self.history.version) {
            if results.analysis.of(version).is_none() {
                results.analysis = Newest::NONE;
            }
            results.oldest = version;
            self.history.trail.clear();
        }
    }

    /// Takes in a check of the file with the hash `revision`, which also knows the other kernels.
    pub fn add_check_of_file(&mut self, revision: Key, checked: Checked) {
        if revision != self.file.base {
            return;
        }
        self.results.saved_code_bytes = checked.code_bytes;
        self.results.saved_findings.clone_from(&checked.diagnostics);
        if let Some(version) = self.file.saved_version {
            self.add_result(version, DraftResult::Checked(checked));
        }
    }
}
