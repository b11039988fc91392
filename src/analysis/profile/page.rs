//! A profile in words and figures.

use std::cmp::Reverse;

use super::{LineCosts, Profile, Stage, Totals};
use crate::asm::first_word;
use crate::emulator::Against;
use crate::text::{Page, Tone, count};

const WORST_LINES: usize = 10;
const CONFLICTED_LINES: usize = 6;
const SHOWN_CONFLICTS: usize = 2;

#[derive(Clone, Copy, Default)]
pub struct ProfileOptions<'a> {
    /// Each total is shown with its change from this profile's.
    pub before: Option<&'a Profile>,
    /// The conflicts of this line are shown in full.
    pub line: Option<&'a LineCosts>,
    /// Every line that ran is listed, and not only the worst.
    pub lists_all: bool,
}

struct Column {
    heading: &'static str,
    value: fn(&Totals) -> u64,
}

const COLUMNS: [Column; 6] = [
    Column {
        heading: "instructions",
        value: |totals| totals.instructions,
    },
    Column {
        heading: "conflicts",
        value: |totals| totals.costs.lds_cycles.excess(),
    },
    Column {
        heading: "extra segments",
        value: |totals| totals.costs.segments.excess(),
    },
    Column {
        heading: "cycles",
        value: |totals| totals.cycles,
    },
    Column {
        heading: "stalled",
        value: |totals| totals.stalls,
    },
    Column {
        heading: "matrix",
        value: |totals| totals.matrix_cycles,
    },
];

fn with_change(now: u64, before: Option<u64>) -> String {
    match before {
        Some(before) if before != now => format!("{now} ({:+})", now as i64 - before as i64),
        _ => now.to_string(),
    }
}

/// Writes `actual/ideal`, or nothing for an instruction that makes no such access.
fn against(amount: Against) -> String {
    if amount.actual == 0 {
        return String::new();
    }
    format!("{}/{}", amount.actual, amount.ideal)
}

/// The first column is aligned to the left, and the others to the right.
fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let mut texts = vec![String::new(); rows.len()];
    for column in 0..rows[0].len() {
        let width = rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        for (text, row) in texts.iter_mut().zip(rows) {
            let cell = &row[column];
            if column == 0 {
                *text += &format!("{cell:width$}");
            } else {
                *text += &format!("  {cell:>width$}");
            }
        }
    }
    texts
}

fn totals_row(name: &str, totals: &Totals, before: Option<&Totals>) -> Vec<String> {
    let mut row = vec![name.to_owned()];
    for column in &COLUMNS {
        row.push(with_change(
            (column.value)(totals),
            before.map(column.value),
        ));
    }
    row
}

impl LineCosts {
    pub const HEADINGS: [&str; 5] = ["ran", "lanes", "LDS", "segments", "stall"];

    /// The figures that stand under [`Self::HEADINGS`].
    pub fn figures(&self) -> [String; 5] {
        let lanes = self.average_lanes().map(|lanes| format!("{lanes:.0}"));
        let stalls = (self.stalls > 0).then(|| self.stalls.to_string());
        [
            self.executed.to_string(),
            lanes.unwrap_or_default(),
            against(self.costs.lds_cycles),
            against(self.costs.segments),
            stalls.unwrap_or_default(),
        ]
    }

    /// Says in a few words how the line loses cycles.
    pub fn losses(&self) -> String {
        let mut losses = Vec::new();
        if let Some(cause) = self.stalls_for {
            losses.push(format!("waits {} cycles for {cause}", self.stalls));
        }
        for (amount, unit) in [
            (self.costs.lds_cycles, "LDS cycles"),
            (self.costs.segments, "segments"),
        ] {
            if amount.excess() > 0 {
                losses.push(format!(
                    "{} {unit} where {} would do",
                    amount.actual, amount.ideal
                ));
            }
        }
        losses.join(", ")
    }
}

fn add_lines(page: &mut Page, lines: &[&LineCosts]) {
    let mut rows = vec![vec!["at".to_owned()]];
    rows[0].extend(LineCosts::HEADINGS.map(str::to_owned));
    for line in lines {
        let mut row = vec![line.spot.to_string()];
        row.extend(line.figures());
        rows.push(row);
    }
    let texts = aligned(&rows);
    page.add(Tone::Faint, &texts[0]);
    for (figures, line) in texts[1..].iter().zip(lines) {
        let mut text = format!("{figures}  {}", line.text);
        if let Some(cause) = line.stalls_for {
            text += &format!("  // waits for {cause}");
        }
        page.add_linked(Tone::Plain, text, line.spot.line);
    }
}

impl Profile {
    pub fn page(&self, options: ProfileOptions<'_>) -> Page {
        let mut page = Page::new(&self.name);
        page.add(
            Tone::Heading,
            format!(
                "{} of {} on the CPU, with {}",
                count(self.work_groups as usize, "work-group"),
                count(self.waves_per_group, "wave"),
                self.flags
            ),
        );
        self.add_totals(&mut page, options.before);
        if options.lists_all {
            page.add_heading("Lines, with LDS cycles and segments as actual/ideal");
            add_lines(&mut page, &Vec::from_iter(&self.lines));
        } else if !self.worst.is_empty() {
            page.add_heading("The worst lines, with LDS cycles and segments as actual/ideal");
            add_lines(
                &mut page,
                &Vec::from_iter(self.worst_lines().take(WORST_LINES)),
            );
        }
        self.add_conflicts(&mut page, options.line);
        page
    }

    fn add_totals(&self, page: &mut Page, before: Option<&Self>) {
        let mut rows = vec![vec![String::new()]];
        rows[0].extend(COLUMNS.iter().map(|column| column.heading.to_owned()));
        for (stage, totals) in Stage::ALL.into_iter().zip(&self.stages) {
            let earlier = before.and_then(|before| before.stages.get(stage as usize));
            rows.push(totals_row(stage.name(), totals, earlier));
        }
        rows.push(totals_row(
            "total",
            &self.total,
            before.map(|before| &before.total),
        ));
        for (index, text) in aligned(&rows).into_iter().enumerate() {
            page.add(if index == 0 { Tone::Faint } else { Tone::Plain }, text);
        }
        if let Some(cycles) = self.cycles_per_trip() {
            let cycles = with_change(cycles, before.and_then(Self::cycles_per_trip));
            let trips = count(self.trips as usize, "trip");
            page.add(
                Tone::Prose,
                format!("The main loop makes {trips} of {cycles} cycles."),
            );
        }
        page.add(
            Tone::Prose,
            "The counts are of the whole launch. The cycles come from a model of its first \
             work-group, and not from a GPU.",
        );
    }

    /// A conflict is paid for at a later wait, so the lines that have them get their own list.
    fn add_conflicts(&self, page: &mut Page, chosen: Option<&LineCosts>) {
        if let Some(chosen) = chosen.filter(|chosen| chosen.worst_conflict.is_some()) {
            return chosen.add_conflict(page, self.family, false);
        }
        let mut lines = Vec::from_iter(&self.lines);
        lines.retain(|line| line.costs.lds_cycles.excess() > 0);
        if lines.is_empty() {
            return;
        }
        lines.sort_by_key(|line| Reverse(line.costs.lds_cycles.excess()));
        let shown = &lines[..lines.len().min(CONFLICTED_LINES)];
        let all = count(lines.len(), "line");
        page.add_heading(format!("The most bank conflicts, of {all} with any"));
        add_lines(page, shown);

        // Lines with one opcode mostly have one pattern too.
        let mut opcodes = Vec::new();
        for line in lines {
            let opcode = first_word(&line.text);
            if opcodes.len() < SHOWN_CONFLICTS && !opcodes.contains(&opcode) {
                opcodes.push(opcode);
                line.add_conflict(page, self.family, true);
            }
        }
    }
}
