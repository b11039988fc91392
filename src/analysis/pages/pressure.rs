//! The parts of a page about live and free registers.

use crate::analysis::pressure::{Bank, Free, Peak, Pressure};
use crate::isa::Registers;
use crate::text::{Page, Tone};

const LEVELS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const STEPS_PER_ROW: usize = LEVELS.len() - 1;
const TUPLE_SIZES: [u16; 4] = [2, 4, 8, 16];
/// A small pane lists at most this many runs of free registers.
const MAX_BRIEF_RUNS: usize = 12;

pub fn add_section(page: &mut Page, pressure: Option<&Pressure>, line: Option<usize>) {
    page.add_heading("Register pressure");
    let Some(pressure) = pressure else {
        let reason = "Not known: a jump, a register index or the target cannot be followed.";
        return page.add(Tone::Faint, reason);
    };
    add_plot(page, pressure, Bank::Vgprs, pressure.vgprs, 4);
    add_plot(page, pressure, Bank::Agprs, pressure.agprs, 1);
    add_plot(page, pressure, Bank::Sgprs, pressure.sgprs, 2);
    let rest = pressure.plot.len().saturating_sub(8);
    page.add(
        Tone::Faint,
        format!("       {:<8}{:>rest$}", pressure.first, pressure.last),
    );
    if let Some(line) = line {
        page.add_heading(format!("Free at line {line}"));
        pressure.add_free(page, line);
    }
}

fn name(bank: Bank) -> &'static str {
    match bank {
        Bank::Sgprs => "SGPRs",
        Bank::Vgprs => "VGPRs",
        Bank::Agprs => "AGPRs",
    }
}

fn add_plot(page: &mut Page, pressure: &Pressure, bank: Bank, peak: Peak, rows: usize) {
    let declared = pressure.declared(bank);
    let top = usize::from(declared.max(peak.live));
    if top == 0 {
        return;
    }
    let Peak { live, spot } = peak;
    let title = format!(
        "{}: at most {live} of {declared} are live, at {spot}",
        name(bank)
    );
    page.add_linked(Tone::Plain, title, spot.line);
    for row in (0..rows).rev() {
        let mut text = format!("{:>5} │", top * (row + 1) / rows);
        for counts in &pressure.plot {
            let steps = (usize::from(counts[bank as usize]) * rows * STEPS_PER_ROW).div_ceil(top);
            let in_this_row = steps.saturating_sub(row * STEPS_PER_ROW);
            text.push(LEVELS[in_this_row.min(STEPS_PER_ROW)]);
        }
        page.add(Tone::Plain, text);
    }
}

impl Pressure {
    pub fn add_free(&self, page: &mut Page, line: usize) {
        match self.free_at(line) {
            Some(free) => free.add_to(page),
            None => page.add(Tone::Faint, "No code follows this line."),
        }
    }
}

impl Free {
    pub fn add_to(&self, page: &mut Page) {
        let banks = [
            (Bank::Vgprs, &self.vgprs),
            (Bank::Agprs, &self.agprs),
            (Bank::Sgprs, &self.sgprs),
        ];
        for (bank, runs) in banks {
            if matches!(bank, Bank::Agprs) && !self.has_agprs {
                continue;
            }
            page.add(Tone::Prose, format!("{:11}{}", name(bank), listed(runs)));
            for size in TUPLE_SIZES {
                let aligned: Vec<Registers> = runs
                    .iter()
                    .filter_map(|run| run.aligned_part(size))
                    .collect();
                if !aligned.is_empty() {
                    let label = format!("{size} aligned");
                    page.add(Tone::Prose, format!("{label:11}{}", listed(&aligned)));
                }
            }
        }
    }
}

pub fn add_free_in_brief(page: &mut Page, pressure: &Pressure, line: usize) {
    let Some(free) = pressure.free_at(line) else {
        return;
    };
    for mut runs in [free.vgprs, free.sgprs] {
        runs.truncate(MAX_BRIEF_RUNS);
        if !runs.is_empty() {
            page.add(Tone::Assembly, format!("/* free */ {}", listed(&runs)));
        }
    }
}

fn listed(runs: &[Registers]) -> String {
    if runs.is_empty() {
        return "none".to_owned();
    }
    let names: Vec<String> = runs.iter().map(Registers::to_string).collect();
    names.join(" ")
}
