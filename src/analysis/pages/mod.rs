//! An analysis in words and figures.

mod figures;
mod loops;
mod pressure;
mod register_map;
mod resources;
mod timeline;

pub use figures::Figures;

use super::{Analysis, Loop};
use crate::text::{Page, Tone};

#[derive(Clone, Copy, Default)]
pub struct PageOptions<'a> {
    /// Each figure is shown with its change from these.
    pub before: Option<&'a Figures>,
    /// This loop is shown in detail.
    pub chosen_loop: Option<&'a Loop>,
    /// The registers that are free at this line are listed.
    pub line: Option<usize>,
    /// Each instruction of the chosen loop is listed with its cycle.
    pub has_timeline: bool,
    /// The timeline grows to this many columns.
    pub width: usize,
}

impl Analysis {
    pub fn page(&self, options: PageOptions<'_>) -> Page {
        let mut page = Page::new(&self.name);
        resources::add_table(&mut page, self, options.before);
        resources::add_occupancy(&mut page, self, options.before);
        loops::add_table(&mut page, &self.loops);
        if let Some(chosen) = options.chosen_loop {
            loops::add_details(&mut page, chosen, options.before, options.width);
        }
        pressure::add_section(&mut page, self.pressure.as_ref(), options.line);
        self.add_hints(&mut page);
        if options.has_timeline
            && let Some(chosen) = options.chosen_loop
            && let Some(estimate) = &chosen.estimate
        {
            timeline::add_slots(&mut page, estimate);
        }
        page
    }

    /// Gives the main figures for a small pane, the most telling first.
    pub fn summary(&self, before: Option<&Figures>, line: usize) -> Page {
        let mut page = Page::default();
        page.add(Tone::Heading, resources::waves_text(self, before));
        resources::add_bars(&mut page, self, before);
        if let Some(main) = self.main_loop() {
            loops::add_cycles(&mut page, main, before);
        }
        resources::add_next_step(&mut page, &self.occupancy);
        if let Some(pressure) = &self.pressure {
            pressure::add_free_in_brief(&mut page, pressure, line);
        }
        page
    }

    fn add_hints(&self, page: &mut Page) {
        if self.hints.is_empty() {
            return;
        }
        page.add_heading("Hints");
        for hint in &self.hints {
            let text = format!("{} [{}]", hint.message, hint.rule);
            // A built file has no lines.
            if hint.location.excerpt.is_empty() {
                page.add(Tone::Plain, text);
            } else {
                let line = hint.location.line;
                page.add_linked(Tone::Plain, format!("{line:>6}  {text}"), Some(line));
            }
        }
    }
}
