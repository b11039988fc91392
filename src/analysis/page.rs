//! An analysis in words and figures.

use super::resources::{Amount, Step};
use super::{Analysis, Loop};
use crate::isa::occupancy::Limit;
use crate::text::{Page, Tone, bar, byte_size, count};

/// What is compared from one edit to the next.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// VGPRs, accumulators, SGPRs and LDS.
    amounts: [Option<Amount>; 4],
    waves: Option<u32>,
    cycles: Option<u32>,
}

const NAMES: [&str; 4] = ["VGPR", "AGPR", "SGPR", "LDS"];

fn change(now: Option<u32>, before: Option<u32>) -> String {
    now.zip(before)
        .filter(|(now, before)| now != before)
        .map(|(now, before)| format!(" ({:+})", i64::from(now) - i64::from(before)))
        .unwrap_or_default()
}

fn quantity(number: u32, is_bytes: bool) -> String {
    if is_bytes {
        byte_size(number.into())
    } else {
        number.to_string()
    }
}

impl Step {
    fn amount(&self, number: u32) -> String {
        match self.resource {
            Limit::Lds => format!("{number} B of LDS"),
            resource => count(number as usize, resource.name().trim_end_matches('s')),
        }
    }
}

impl Loop {
    fn place(&self) -> String {
        format!("{}-{}", self.first, self.last)
    }
}

impl Analysis {
    pub fn figures(&self) -> Figures {
        let resources = &self.resources;
        Figures {
            amounts: [
                Some(resources.vgprs),
                resources.agprs,
                Some(resources.sgprs),
                Some(resources.lds_bytes),
            ],
            waves: self.occupancy.waves_per_simd,
            cycles: self
                .main_loop()
                .and_then(|main| Some(main.estimate.as_ref()?.cycles)),
        }
    }

    /// Each with its name, its used and declared amounts with their changes, and the amount itself.
    fn amounts(
        &self,
        before: Option<&Figures>,
    ) -> impl Iterator<Item = (&'static str, String, String, Amount)> {
        let amounts = self.figures().amounts.into_iter().zip(NAMES).enumerate();
        amounts.filter_map(move |(index, (amount, name))| {
            let (amount, earlier) = (amount?, before.and_then(|before| before.amounts[index]));
            let used = amount.used.map(|used| {
                format!(
                    "{used}{}",
                    change(Some(used), earlier.and_then(|earlier| earlier.used))
                )
            });
            let declared = quantity(amount.declared, name == "LDS")
                + &change(
                    Some(amount.declared),
                    earlier.map(|earlier| earlier.declared),
                );
            Some((name, used.unwrap_or_default(), declared, amount))
        })
    }

    fn waves_text(&self, before: Option<&Figures>) -> String {
        let Some(waves) = self.occupancy.waves_per_simd else {
            return format!("occupancy is not known for {}", self.target);
        };
        let limits: Vec<&str> = self
            .occupancy
            .limited_by
            .iter()
            .map(|limit| limit.name())
            .collect();
        format!(
            "{}/SIMD{}, by {}",
            count(waves as usize, "wave"),
            change(Some(waves), before.and_then(|before| before.waves)),
            limits.join(", ")
        )
    }

    fn next_step(&self) -> Option<String> {
        let savings = self
            .occupancy
            .steps
            .iter()
            .filter_map(|step| Some(step.amount(step.to_gain?)))
            .collect::<Vec<_>>();
        (!savings.is_empty() && savings.len() == self.occupancy.limited_by.len())
            .then(|| format!("for more, save {}", savings.join(", ")))
    }

    /// For the Resources pane, the most telling first.
    pub fn summary(&self, before: Option<&Figures>, line: usize) -> Page {
        let mut page = Page::default();
        page.add(Tone::Heading, self.waves_text(before));
        for (name, used, declared, amount) in self
            .amounts(before)
            .filter(|(name, .., amount)| *name != "AGPR" || amount.declared > 0)
        {
            let share = bar(
                amount.declared.into(),
                amount.available.unwrap_or(0).into(),
                6,
            );
            page.add(
                Tone::Plain,
                format!(
                    "{name:4} {share} {used}{}{declared}",
                    if used.is_empty() { "" } else { "/" }
                ),
            );
        }
        if let Some(estimate) = self.main_loop().and_then(|main| main.estimate.as_ref()) {
            let change = change(
                Some(estimate.cycles),
                before.and_then(|before| before.cycles),
            );
            let busy = if estimate.matrix_cycles > 0 {
                format!(", matrix {}%", estimate.matrix_percent())
            } else {
                String::new()
            };
            page.add(
                Tone::Plain,
                format!("loop ≈{} cycles{change}{busy}", estimate.cycles),
            );
        }
        page.lines
            .extend(self.next_step().map(|text| (Tone::Faint, text)));
        if let Some([scalars, vectors, _]) = self
            .pressure
            .as_ref()
            .and_then(|pressure| pressure.free_at(line))
        {
            for runs in [vectors, scalars] {
                let names: Vec<String> = runs.iter().take(12).map(ToString::to_string).collect();
                page.lines.extend(
                    (!names.is_empty())
                        .then(|| (Tone::Assembly, format!("/* free */ {}", names.join(" ")))),
                );
            }
        }
        page
    }

    fn add_resources(&self, page: &mut Page, before: Option<&Figures>) {
        page.add_heading(format!(
            "{:10}{:>9}{:>18}{:>11}",
            "Resources", "used", "declared", "available"
        ));
        for (name, used, declared, amount) in self.amounts(before) {
            let available = amount
                .available
                .map(|number| quantity(number, name == "LDS"))
                .unwrap_or_default();
            let share = bar(
                amount.declared.into(),
                amount.available.unwrap_or(0).into(),
                16,
            );
            page.add(
                Tone::Plain,
                format!("{name:10}{used:>9}{declared:>18}{available:>11}  {share}"),
            );
        }
        let (resources, occupancy) = (&self.resources, &self.occupancy);
        let [code, scratch] = [resources.code_bytes, resources.scratch_bytes.into()].map(byte_size);
        page.add(
            Tone::Faint,
            format!(
                "{code} of code, {scratch} of scratch, {} threads in waves of {}",
                resources.threads, resources.wave_size
            ),
        );
        page.add_heading(format!("Occupancy: {}", self.waves_text(before)));
        if let Some(fewer) = occupancy.waves_with_lds_blocks {
            let block = self.target.lds_block();
            page.add(
                Tone::Plain,
                format!("that is LLVM's figure; with LDS in blocks of {block} B, only {fewer} fit"),
            );
        }
        for step in occupancy
            .steps
            .iter()
            .filter(|step| step.to_gain.is_some() || step.to_spare.is_some())
        {
            let gain = step
                .to_gain
                .map(|less| format!("; saving {} would allow more", step.amount(less)));
            let spare = step
                .to_spare
                .map(|more| format!("; {} to spare", step.amount(more)));
            page.add(
                Tone::Plain,
                format!(
                    "{:6}allow {}{}{}",
                    step.resource.name(),
                    step.allows,
                    gain.unwrap_or_default(),
                    spare.unwrap_or_default()
                ),
            );
        }
        let others = occupancy
            .elsewhere
            .iter()
            .map(|(target, waves)| format!("; {target} would give {waves}"))
            .collect::<String>();
        page.lines.extend(occupancy.max_waves_per_simd.map(|most| {
            (
                Tone::Faint,
                format!("at most {most} on {}{others}", self.target.processor()),
            )
        }));
    }

    fn add_loops(&self, page: &mut Page) {
        if self.loops.is_empty() {
            return page.add_heading("There is no loop.");
        }
        let width = self
            .loops
            .iter()
            .map(|one| one.place().len() + one.depth + 2)
            .max()
            .unwrap_or(0)
            .max(7);
        page.add_heading(format!(
            "{:width$}   all matrix  VALU  SALU   LDS global waits  ≈cycles",
            "Loops"
        ));
        for one in &self.loops {
            let (place, mix) = (
                format!(
                    "{} {}{}",
                    if one.is_main { '*' } else { ' ' },
                    " ".repeat(one.depth),
                    one.place()
                ),
                one.mix,
            );
            let cycles = one
                .estimate
                .as_ref()
                .map_or("-".into(), |estimate| estimate.cycles.to_string());
            let counts = format!(
                "{:>6}{:>7}{:>6}{:>6}{:>6}{:>7}{:>6}",
                one.instructions, mix.matrix, mix.valu, mix.salu, mix.lds, mix.global, mix.waits
            );
            page.add_linked(
                Tone::Plain,
                format!("{place:width$}{counts}{cycles:>9}"),
                one.first.line,
            );
        }
    }

    /// `chosen` is the loop to go into, and `line` where the free registers are wanted.
    pub fn page(
        &self,
        before: Option<&Figures>,
        chosen: Option<&Loop>,
        line: Option<usize>,
        lists_slots: bool,
    ) -> Page {
        let mut page = Page::new(&self.name);
        self.add_resources(&mut page, before);
        self.add_loops(&mut page);
        if let Some(one) = chosen {
            page.add_heading(format!(
                "{} {}",
                if one.is_main { "* Main loop" } else { "Loop" },
                one.place()
            ));
            let [global, lds] = [one.global_bytes, one.lds_bytes].map(byte_size);
            page.add(
                Tone::Plain,
                format!(
                    "a wave's trip: {} FLOPs, {global} of memory, {lds} of LDS",
                    one.flops
                ),
            );
            if let Some(estimate) = &one.estimate {
                let change = change(
                    Some(estimate.cycles),
                    before
                        .filter(|_| one.is_main)
                        .and_then(|before| before.cycles),
                );
                let (cycles, bound, busy) = (
                    estimate.cycles,
                    estimate.matrix_cycles,
                    estimate.matrix_percent(),
                );
                page.add(
                    Tone::Plain,
                    format!("estimate: {cycles} cycles{change}; the matrix unit is busy for {bound} ({busy}%)"),
                );
                page.add(
                    Tone::Faint,
                    "A model of one wave on its SIMD, never compared with a GPU.",
                );
                estimate.add_summary(&mut page);
            }
        }
        page.add_heading("Register pressure");
        match &self.pressure {
            Some(pressure) => pressure.add_plots(&mut page),
            None => page.add(
                Tone::Faint,
                "Not known: a jump, a register index or the target cannot be followed.",
            ),
        }
        if let Some((pressure, line)) = self.pressure.as_ref().zip(line) {
            page.add_heading(format!("Free at line {line}"));
            pressure.add_free(&mut page, line);
        }
        if !self.hints.is_empty() {
            page.add_heading("Hints");
        }
        for hint in &self.hints {
            let line = Some(hint.location.line).filter(|_| !hint.location.excerpt.is_empty());
            page.add_linked(
                Tone::Plain,
                format!(
                    "{}{} [{}]",
                    line.map(|line| format!("{line:>6}  ")).unwrap_or_default(),
                    hint.message,
                    hint.rule
                ),
                line,
            );
        }
        chosen
            .and_then(|one| one.estimate.as_ref())
            .filter(|_| lists_slots)
            .into_iter()
            .for_each(|estimate| estimate.add_slots(&mut page));
        page
    }
}
