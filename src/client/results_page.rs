//! Lays a run's results out as a table, beside those of the run before.

use super::Record;
use super::results::Measurement;
use crate::text::{Page, Tone};

impl Record {
    pub fn page(&self, previous: Option<&Self>) -> Page {
        let mut page = Page::new(format!("Results of {}", self.kernel));
        let size_widths = self.results.iter().map(|result| result.size.len());
        let width = size_widths.fold("SIZE".len(), usize::max);
        let mut heading = format!("{:width$}    TIME µs     GFLOPS", "SIZE");
        if previous.is_some() {
            heading += "    PREVIOUS   CHANGE";
        }
        page.add(Tone::Heading, heading + "  VALIDATION");

        let has_several_solutions = self
            .results
            .iter()
            .any(|result| result.solution != self.results[0].solution);
        for result in &self.results {
            let time = figure(result.time_us);
            let speed = figure(result.gflops);
            let mut row = format!("{:width$}{time:>11}{speed:>11}", result.size);
            if let Some(previous) = previous {
                row += &comparison(result, previous);
            }
            row += &format!("  {}", result.validation.as_deref().unwrap_or("not failed"));
            if has_several_solutions {
                row += &format!("  {}", result.solution);
            }
            let tone = if result.has_failed() {
                Tone::Removed
            } else {
                Tone::Plain
            };
            page.add(tone, row.trim_end());
        }
        if let Some(cause) = &self.failure {
            page.add(Tone::Removed, cause);
        }

        let mut times = Vec::new();
        if !self.time.is_empty() {
            times.push(format!("run at {}", self.time));
        }
        if let Some(previous) = previous
            && !previous.time.is_empty()
        {
            times.push(format!("previous {}", previous.time));
        }
        page.add_all(Tone::Faint, &times.join(", "));
        page
    }
}

/// The columns PREVIOUS and CHANGE of a row.
fn comparison(result: &Measurement, previous: &Record) -> String {
    let columns = |speed: &str, change: &str| format!("{speed:>12}{change:>9}");
    let Some(earlier) = previous
        .results
        .iter()
        .find(|other| other.size == result.size)
    else {
        return columns("-", "-");
    };
    if earlier.has_failed() {
        return columns("failed", "-");
    }
    let change = match (result.gflops, earlier.gflops) {
        (Some(now), Some(then)) if !result.has_failed() => {
            format!("{:+.1}%", 100.0 * (now / then - 1.0))
        }
        _ => "-".to_owned(),
    };
    columns(&figure(earlier.gflops), &change)
}

fn figure(number: Option<f64>) -> String {
    match number {
        Some(number) => format!("{number:.1}"),
        None => "-".to_owned(),
    }
}
