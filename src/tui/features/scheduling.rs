//! What moving and the comparison of dataflow have to show in the code and in the header.

use std::ops::RangeInclusive;

use crate::dataflow::{Dataflow, Verdict};
use crate::diagnostic::Severity;
use crate::workspace::{Document, Version};

/// How far the lines that are being moved can go, in the lines of the present text.
pub struct ShownReach {
    pub lines: RangeInclusive<usize>,
    /// These are the two lines that end it, each with the reason.
    pub obstacles: [(usize, String); 2],
}

#[derive(Default)]
pub struct Scheduling {
    pub reach: Option<ShownReach>,
    /// The newest verdict on the shown document, with the text that it is about.
    pub dataflow: Option<(Version, Dataflow)>,
    /// This names what the dataflow is compared with, unless that is the saved text.
    pub baseline: Option<String>,
}

/// Something to say of a line that is no finding.
pub struct Remark<'a> {
    pub symbol: &'static str,
    pub severity: Severity,
    pub text: &'a str,
}

impl Scheduling {
    /// The verdict, if it is about the present text.
    pub fn dataflow_of(&self, document: &Document) -> Option<&Dataflow> {
        let (version, dataflow) = self.dataflow.as_ref()?;
        (*version == document.version()).then_some(dataflow)
    }

    pub fn remark_on(&self, line: usize, document: &Document) -> Option<Remark<'_>> {
        let mut obstacles = self.reach.iter().flat_map(|reach| &reach.obstacles);
        if let Some((_, reason)) = obstacles.find(|(own, _)| *own == line) {
            return Some(Remark {
                symbol: "⊘",
                severity: Severity::Warning,
                text: reason,
            });
        }
        let dataflow = self.dataflow_of(document)?;
        let position = dataflow.lines.iter().position(|&own| own == line)?;
        let (symbol, severity) = match dataflow.verdict {
            Verdict::Differs => ("≠", Severity::Warning),
            Verdict::Unknown | Verdict::Same => ("?", Severity::Note),
        };
        let text = if position == 0 {
            dataflow.reason.as_deref()?
        } else {
            ""
        };
        Some(Remark {
            symbol,
            severity,
            text,
        })
    }
}
