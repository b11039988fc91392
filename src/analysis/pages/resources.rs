//! The parts of a page about registers, LDS and occupancy.

use super::figures::{Figures, change};
use crate::analysis::Analysis;
use crate::analysis::occupancy::{Occupancy, Step};
use crate::analysis::resources::Amount;
use crate::isa::occupancy::Limit;
use crate::text::{Page, Tone, bar, byte_size, count};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Vgprs,
    Agprs,
    Sgprs,
    Lds,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Vgprs => "VGPR",
            Self::Agprs => "AGPR",
            Self::Sgprs => "SGPR",
            Self::Lds => "LDS",
        }
    }

    fn amount_in(self, figures: &Figures) -> Option<Amount> {
        match self {
            Self::Vgprs => Some(figures.vgprs),
            Self::Agprs => figures.agprs,
            Self::Sgprs => Some(figures.sgprs),
            Self::Lds => Some(figures.lds_bytes),
        }
    }

    fn quantity(self, number: u32) -> String {
        if self == Self::Lds {
            byte_size(number.into())
        } else {
            number.to_string()
        }
    }
}

struct Row {
    kind: Kind,
    amount: Amount,
    before: Option<Amount>,
}

impl Row {
    fn all(analysis: &Analysis, before: Option<&Figures>) -> Vec<Self> {
        let figures = analysis.figures();
        let mut rows = Vec::new();
        for kind in [Kind::Vgprs, Kind::Agprs, Kind::Sgprs, Kind::Lds] {
            if let Some(amount) = kind.amount_in(&figures) {
                let before = before.and_then(|before| kind.amount_in(before));
                rows.push(Self {
                    kind,
                    amount,
                    before,
                });
            }
        }
        rows
    }

    fn used(&self) -> Option<String> {
        let used = self.amount.used?;
        let before = self.before.and_then(|before| before.used);
        Some(format!("{used}{}", change(used, before)))
    }

    fn declared(&self) -> String {
        let declared = self.amount.declared;
        let before = self.before.map(|before| before.declared);
        self.kind.quantity(declared) + &change(declared, before)
    }

    fn bar(&self, width: usize) -> String {
        bar(
            self.amount.declared.into(),
            self.amount.available.unwrap_or(0).into(),
            width,
        )
    }
}

pub fn add_bars(page: &mut Page, analysis: &Analysis, before: Option<&Figures>) {
    for row in Row::all(analysis, before) {
        if row.kind == Kind::Agprs && row.amount.declared == 0 {
            continue;
        }
        // The bar draws the fraction beside it.
        let mut amounts = row.declared();
        if let Some(available) = row.amount.available {
            amounts += &format!("/{}", row.kind.quantity(available));
        }
        if let Some(used) = row.used() {
            amounts += &format!(", {used} used");
        }
        page.add(
            Tone::Plain,
            format!("{:4} {} {amounts}", row.kind.name(), row.bar(6)),
        );
    }
}

pub fn add_table(page: &mut Page, analysis: &Analysis, before: Option<&Figures>) {
    page.add_heading(format!(
        "{:10}{:>9}{:>18}{:>11}  declared/available",
        "Resources", "used", "declared", "available"
    ));
    for row in Row::all(analysis, before) {
        let name = row.kind.name();
        let used = row.used().unwrap_or_default();
        let declared = row.declared();
        let available = row.amount.available.map(|number| row.kind.quantity(number));
        let available = available.unwrap_or_default();
        let bar = row.bar(16);
        page.add(
            Tone::Plain,
            format!("{name:10}{used:>9}{declared:>18}{available:>11}  {bar}"),
        );
    }
    let resources = &analysis.resources;
    let sizes = format!(
        "{} of code, {} of scratch, {} threads in waves of {}",
        byte_size(resources.code_bytes),
        byte_size(resources.scratch_bytes.into()),
        resources.threads,
        resources.wave_size
    );
    page.add(Tone::Faint, sizes);
}

pub fn waves_text(analysis: &Analysis, before: Option<&Figures>) -> String {
    let occupancy = &analysis.occupancy;
    let Some(waves) = occupancy.waves_per_simd else {
        return format!("occupancy is not known for {}", analysis.target);
    };
    let limits: Vec<&str> = occupancy
        .limited_by
        .iter()
        .map(|limit| limit.name())
        .collect();
    let change = change(waves, before.and_then(|before| before.waves));
    format!(
        "{}/SIMD{change}, by {}",
        count(waves as usize, "wave"),
        limits.join(", ")
    )
}

pub fn add_occupancy(page: &mut Page, analysis: &Analysis, before: Option<&Figures>) {
    let occupancy = &analysis.occupancy;
    page.add_heading(format!("Occupancy: {}", waves_text(analysis, before)));
    if let Some(fewer) = occupancy.waves_with_lds_blocks {
        let block = analysis.target.lds_block();
        let text =
            format!("that is LLVM's figure; with LDS in blocks of {block} B, only {fewer} fit");
        page.add(Tone::Plain, text);
    }
    for step in &occupancy.steps {
        add_step(page, step);
    }
    if let Some(most) = occupancy.max_waves_per_simd {
        let mut text = format!("at most {most} on {}", analysis.target.processor());
        for (target, waves) in &occupancy.elsewhere {
            text += &format!("; {target} would give {waves}");
        }
        page.add(Tone::Faint, text);
    }
}

fn add_step(page: &mut Page, step: &Step) {
    if step.to_gain.is_none() && step.to_spare.is_none() {
        return;
    }
    let mut text = format!("{:6}allow {}", step.resource.name(), step.allows);
    if let Some(less) = step.to_gain {
        text += &format!(
            "; saving {} would allow more",
            amount_of(step.resource, less)
        );
    }
    if let Some(more) = step.to_spare {
        text += &format!("; {} to spare", amount_of(step.resource, more));
    }
    page.add(Tone::Plain, text);
}

/// Says what to save for another wave, if every limit can be eased.
pub fn add_next_step(page: &mut Page, occupancy: &Occupancy) {
    let mut savings = Vec::new();
    for step in &occupancy.steps {
        if let Some(less) = step.to_gain {
            savings.push(amount_of(step.resource, less));
        }
    }
    if !savings.is_empty() && savings.len() == occupancy.limited_by.len() {
        page.add(
            Tone::Faint,
            format!("for more, save {}", savings.join(", ")),
        );
    }
}

fn amount_of(resource: Limit, number: u32) -> String {
    match resource {
        Limit::Lds => format!("{number} B of LDS"),
        registers => count(number as usize, registers.name().trim_end_matches('s')),
    }
}
