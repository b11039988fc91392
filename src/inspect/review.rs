//! What a change does to a kernel beyond its text: its figures, its findings and its test.

use std::path::PathBuf;

use serde::Serialize;

use crate::analysis::Analysis;
use crate::analysis::profile::Profile;
use crate::diagnostic::{Diagnostic, Tally};
use crate::gemm::Status;
use crate::text::{Page, Tone};

/// A figure is absent where it is not known.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Measures {
    pub vgprs: Option<u64>,
    pub agprs: Option<u64>,
    pub sgprs: Option<u64>,
    pub lds_bytes: Option<u64>,
    pub waves_per_simd: Option<u64>,
    /// This is the estimate for one trip of the main loop.
    pub loop_cycles: Option<u64>,
    /// These are the LDS cycles beyond the fewest possible in `launch`.
    pub bank_conflicts: Option<u64>,
    pub launch: Option<String>,
    pub test: Option<Status>,
}

impl Measures {
    pub fn of(analysis: &Analysis) -> Self {
        let resources = &analysis.resources;
        let estimate = analysis.main_loop().and_then(|main| main.estimate.as_ref());
        Self {
            vgprs: Some(resources.vgprs.declared.into()),
            agprs: resources.agprs.map(|agprs| agprs.declared.into()),
            sgprs: Some(resources.sgprs.declared.into()),
            lds_bytes: Some(resources.lds_bytes.declared.into()),
            waves_per_simd: analysis.occupancy.waves_per_simd.map(u64::from),
            loop_cycles: estimate.map(|estimate| estimate.cycles.into()),
            ..Self::default()
        }
    }

    pub fn add_profile(&mut self, profile: &Profile) {
        self.bank_conflicts = Some(profile.total.costs.lds_cycles.excess());
        self.launch = Some(profile.flags.clone());
    }
}

#[derive(Clone, Debug, Default)]
pub struct Review {
    pub old_file: Option<PathBuf>,
    pub file: Option<PathBuf>,
    pub old: Measures,
    pub new: Measures,
    pub new_findings: Vec<Diagnostic>,
    pub mended_findings: Vec<Diagnostic>,
}

impl Review {
    /// Writes `old → new`, or the value alone if it is the same or only one side has the kernel.
    pub fn change<T: ToString>(&self, value_of: impl Fn(&Measures) -> Option<T>) -> String {
        let [old, new] = [&self.old, &self.new].map(|measures| match value_of(measures) {
            Some(value) => value.to_string(),
            None => "–".to_owned(),
        });
        if old == new || self.old_file.is_none() {
            return new;
        }
        format!("{old} → {new}")
    }

    pub fn is_renamed(&self) -> bool {
        let names = [&self.old_file, &self.file].map(|file| file.as_ref()?.file_name());
        names[0].is_some() && names[1].is_some() && names[0] != names[1]
    }

    pub fn add_to(&self, page: &mut Page) {
        let mut add =
            |label: &str, text: String| page.add(Tone::Plain, format!("{label:12}  {text}"));
        if let Some(old_file) = &self.old_file
            && self.is_renamed()
        {
            add("was", old_file.display().to_string());
        }
        if self.old.vgprs.or(self.new.vgprs).is_some() {
            let registers = format!(
                "{} VGPRs, {} AGPRs, {} SGPRs, {} bytes of LDS",
                self.change(|side| side.vgprs),
                self.change(|side| side.agprs),
                self.change(|side| side.sgprs),
                self.change(|side| side.lds_bytes)
            );
            add("declares", registers);
            let waves = self.change(|side| side.waves_per_simd);
            add("waves", format!("{waves} on each SIMD"));
        }
        if self.old.loop_cycles.or(self.new.loop_cycles).is_some() {
            let cycles = self.change(|side| side.loop_cycles);
            add("main loop", format!("{cycles} cycles a trip, estimated"));
        }
        if self.old.launch.is_some() || self.new.launch.is_some() {
            let cycles = self.change(|side| side.bank_conflicts);
            let launch = match (&self.old.launch, &self.new.launch) {
                (Some(only), None) | (None, Some(only)) => only.clone(),
                _ => self.change(|side| side.launch.clone()),
            };
            add(
                "conflicts",
                format!("{cycles} LDS cycles lost to banks, with {launch}"),
            );
        }
        if self.old.test.or(self.new.test).is_some() {
            add("test", self.change(|side| side.test));
        }
        add_findings(page, "new", Tone::Removed, &self.new_findings);
        add_findings(page, "mended", Tone::Added, &self.mended_findings);
    }
}

fn add_findings(page: &mut Page, label: &str, tone: Tone, findings: &[Diagnostic]) {
    if findings.is_empty() {
        return;
    }
    page.add(tone, format!("{label:12}  {}", Tally::of(findings)));
    for finding in findings {
        let text = format!(
            "  line {}: {}: {} [{}]",
            finding.location.line,
            finding.severity,
            finding.message_with_real_line(),
            finding.rule
        );
        page.add(Tone::Plain, text);
    }
}
