//! The parts of a page about loops.

use super::figures::{Figures, change};
use super::timeline;
use crate::analysis::Loop;
use crate::analysis::estimate::Estimate;
use crate::text::{Page, Tone, byte_size};

const MIN_PLACE_WIDTH: usize = 7;

fn place(of: &Loop) -> String {
    format!("{}-{}", of.first, of.last)
}

/// Marks the main loop, and indents a loop by its depth.
fn indented_place(of: &Loop) -> String {
    let mark = if of.is_main { '*' } else { ' ' };
    format!("{mark} {}{}", " ".repeat(of.depth), place(of))
}

fn matrix_percent(estimate: &Estimate) -> u64 {
    100 * u64::from(estimate.matrix_cycles) / u64::from(estimate.cycles)
}

pub fn add_table(page: &mut Page, loops: &[Loop]) {
    let Some(widest) = loops.iter().map(|one| indented_place(one).len()).max() else {
        return page.add_heading("There is no loop.");
    };
    let width = widest.max(MIN_PLACE_WIDTH);
    page.add_heading(format!(
        "{:width$}   all matrix  VALU  SALU   LDS global waits  ≈cycles",
        "Loops"
    ));
    for one in loops {
        let mix = one.mix;
        let counts = format!(
            "{:>6}{:>7}{:>6}{:>6}{:>6}{:>7}{:>6}",
            one.instructions, mix.matrix, mix.valu, mix.salu, mix.lds, mix.global, mix.waits
        );
        let cycles = match &one.estimate {
            Some(estimate) => estimate.cycles.to_string(),
            None => "-".to_owned(),
        };
        let text = format!("{:width$}{counts}{cycles:>9}", indented_place(one));
        page.add_linked(Tone::Plain, text, one.first.line);
    }
}

pub fn add_details(page: &mut Page, chosen: &Loop, before: Option<&Figures>, width: usize) {
    let title = if chosen.is_main {
        "* Main loop"
    } else {
        "Loop"
    };
    page.add_heading(format!("{title} {}", place(chosen)));
    let work = format!(
        "a wave's trip: {} FLOPs, {} of memory, {} of LDS",
        chosen.flops,
        byte_size(chosen.global_bytes),
        byte_size(chosen.lds_bytes)
    );
    page.add(Tone::Plain, work);
    let Some(estimate) = &chosen.estimate else {
        return;
    };
    let cycles = format!(
        "estimate: {} cycles{}; the matrix unit is busy for {} ({}%)",
        estimate.cycles,
        chosen.change_of_cycles(before),
        estimate.matrix_cycles,
        matrix_percent(estimate)
    );
    page.add(Tone::Plain, cycles);
    page.add(
        Tone::Faint,
        "A model of one wave on its SIMD, never compared with a GPU.",
    );
    timeline::add_strips(page, estimate, width);
    timeline::add_worst_stalls(page, estimate);
}

pub fn add_cycles(page: &mut Page, main: &Loop, before: Option<&Figures>) {
    let Some(estimate) = &main.estimate else {
        return;
    };
    let change = main.change_of_cycles(before);
    let mut text = format!("loop ≈{} cycles{change}", estimate.cycles);
    if estimate.matrix_cycles > 0 {
        text += &format!(", matrix {}%", matrix_percent(estimate));
    }
    page.add(Tone::Plain, text);
}

impl Loop {
    /// Writes ` (+3)`, or nothing if its estimate is as it was.
    pub fn change_of_cycles(&self, before: Option<&Figures>) -> String {
        match (&self.estimate, before) {
            (Some(estimate), Some(before)) => change(estimate.cycles, before.cycles_of(self)),
            _ => String::new(),
        }
    }
}
