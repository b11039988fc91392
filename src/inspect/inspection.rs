//! A built file that has been opened, with what is wrong with its wrapping.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Content, Part};
use crate::diagnostic::{Diagnostic, Location, Severity};
use crate::embed::Item;
use crate::rules::built;
use crate::text::{Source, Span, count};

#[derive(Debug)]
pub struct Inspection {
    pub path: PathBuf,
    pub root: Part,
    /// These are about the wrapping only. The code has not been looked at.
    pub findings: Vec<Diagnostic>,
    /// The text of an embedded source.
    pub source: Option<Source>,
}

/// Points at the declaration of an embedded item, or else at the file as a whole.
pub(super) fn location(path: &Path, source: Option<&Source>, item: Option<&Item>) -> Location {
    match (source, item) {
        (Some(source), Some(item)) => {
            Location::new(source, Span::at(item.start, "EmbedData".len()))
        }
        _ => Location::file(path),
    }
}

impl Inspection {
    pub fn kernel_names(&self) -> HashSet<String> {
        let kernels = self.root.kernels();
        kernels
            .iter()
            .map(|kernel| kernel.name().to_owned())
            .collect()
    }

    /// Reports each master library in the file that names a kernel which is not in `held`.
    pub fn look_for_kernels_in(&mut self, held: &HashSet<String>) {
        let parts = if self.source.is_some() {
            self.root.children.as_mut_slice()
        } else {
            std::slice::from_mut(&mut self.root)
        };
        for part in parts {
            let Content::Master(master) = &mut part.content else {
                continue;
            };
            master.compare_with(held);
            let Some([first, others @ ..]) = master.missing.as_deref() else {
                continue;
            };
            let mut message = format!(
                "{} names a kernel that no code object holds: {first}",
                part.name
            );
            if !others.is_empty() {
                message += &format!(", and {}", count(others.len(), "other"));
            }
            let at = location(&self.path, self.source.as_ref(), part.item.as_deref());
            self.findings
                .push(Diagnostic::new(&built::MISSING_KERNEL, at, message));
        }
    }

    pub fn location_of(&self, part: &Part) -> Location {
        location(&self.path, self.source.as_ref(), part.item.as_deref())
    }

    pub fn has_errors(&self) -> bool {
        self.findings
            .iter()
            .any(|found| found.severity == Severity::Error)
    }

    /// Finds the line of C++ that holds a byte of a part. Returns the line's number, its text, and
    /// the byte's span in that text. A compressed part gives its item's first line, and no span.
    pub fn row_of(&self, part: &Part, offset: usize) -> Option<(usize, &str, Option<Span>)> {
        let source = self.source.as_ref()?;
        let item = part.item.as_ref()?;
        let Some(position) = part.in_item(offset).and_then(|byte| item.position_of(byte)) else {
            let line = source.line_of(item.start);
            return Some((line, source.line(line).trim_start(), None));
        };
        let line = source.line_of(position.row_offset);
        let text = source.line(line).trim_start();
        let cell = text.match_indices("0x").nth(position.column);
        Some((line, text, cell.map(|(at, _)| Span::at(at, "0x00".len()))))
    }
}
