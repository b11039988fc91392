//! What a parameter, a symbol, a register or an instruction means.

use super::{Answer, Cursor, MachineCode, parent_key};
use crate::isa::{Class, RegisterSet, Registers};
use crate::schedule::{Load, Pending};
use crate::tensile::{Origin, Setting};
use crate::text::{Page, Tone, count};
use crate::yaml::flow_text;

fn listed(registers: &RegisterSet) -> String {
    let runs: Vec<String> = registers.runs().iter().map(Registers::to_string).collect();
    if runs.is_empty() {
        "nothing".into()
    } else {
        runs.join(", ")
    }
}

pub fn effective_config_page(settings: &[Setting]) -> Page {
    let mut page = Page::new("Effective config");
    let width = settings
        .iter()
        .map(|setting| setting.name.len())
        .max()
        .unwrap_or(0);
    let groups = [
        (Origin::File, "In the file"),
        (Origin::Derived, "Derived"),
        (Origin::Default, "Defaults"),
    ];
    for (origin, heading) in groups {
        page.add(Tone::Heading, heading);
        for setting in settings.iter().filter(|setting| setting.origin == origin) {
            page.add(
                Tone::Plain,
                format!("{:width$}  {}", setting.name, flow_text(&setting.value)),
            );
        }
    }
    page
}

impl Cursor<'_> {
    pub(super) fn explain(&self) -> Result<Answer, String> {
        if self
            .kernel
            .config_regions()
            .iter()
            .any(|region| region.contains(self.offset))
        {
            return self
                .parameter()
                .map(Answer::Page)
                .ok_or_else(|| "there is no parameter on this line".into());
        }
        let mut page = Page::new(format!("Line {}", self.line()));
        self.add_symbol(&mut page);
        if let Some(registers) = self
            .registers()
            .or_else(|| self.index.register_named(self.word(), self.offset))
        {
            let mut names = self.index.names_of(registers, self.offset);
            names.retain(|name| name != self.word());
            let names = if names.is_empty() {
                "has no other name here".into()
            } else {
                format!("is also {}", names.join(", "))
            };
            page.add(Tone::Prose, format!("{} {names}", registers.nth(0)));
        }
        if let Some(code) = self.code {
            match code.at_line(self.line()).collect::<Vec<_>>().as_slice() {
                [] => {}
                [index] => add_instruction(&mut page, code, *index),
                all => page.add(
                    Tone::Prose,
                    format!("This line makes {}.", count(all.len(), "instruction")),
                ),
            }
        }
        if page.lines.is_empty() {
            self.code()?;
            return Err("there is no symbol or instruction here".into());
        }
        Ok(Answer::Page(page))
    }

    fn parameter(&self) -> Option<Page> {
        let (source, table) = (&self.kernel.source, self.table?);
        let parent = parent_key(
            (1..=self.line())
                .rev()
                .map(|line| source.line(line).to_owned()),
        )?;
        let mut sections = table.sections();
        sections.sort_by_key(|(section, _)| *section != parent);
        let key = source.line(self.line()).split(':').next()?.trim();
        let find = |name: &str| {
            sections
                .iter()
                .find_map(|(_, parameters)| parameters.get_key_value(name))
        };
        let (name, parameter) = find(self.word()).or_else(|| find(key))?;
        let lines = table
            .facts_of(parameter)
            .into_iter()
            .map(|(label, text)| (Tone::Prose, format!("{label}{text}")));
        Some(Page {
            title: name.clone(),
            lines: lines.collect(),
            ..Page::default()
        })
    }

    fn add_symbol(&self, page: &mut Page) {
        let (name, symbols) = (self.word(), &self.index.symbols);
        if !self.index.is_symbol(name) {
            return;
        }
        // On the name in its own `.set`, the value that it is given there.
        let line = self.line_span();
        let is_set_here = symbols
            .definition(name, line.end)
            .is_some_and(|set| line.contains(set.span.start) && self.offset < set.span.start);
        let offset = if is_set_here { line.end } else { line.start };
        let set = symbols.definition(name, offset);
        page.add(
            Tone::Heading,
            match (symbols.value(name, offset), set) {
                (Some(value), _) => format!("{name} = {value} ({value:#x})"),
                (None, Some(_)) => format!("{name} has no known value here"),
                (None, None) if symbols.is_unsteady(name) => {
                    format!("{name} is set by a macro, so its value is not known")
                }
                (None, None) => format!("no .set of {name} is known to hold here"),
            },
        );
        if let Some(set) = set {
            let (line, path) = (set.source.line_of(set.span.start), set.source.path());
            let file = if path == self.kernel.source.path() {
                "line ".into()
            } else {
                format!("{}:", path.display())
            };
            page.add(
                Tone::Assembly,
                format!("/* {file}{line} */ {}", set.source.line(line).trim()),
            );
        }
    }

    /// What the assembler made of this line.
    pub(super) fn expansion(&self) -> Result<Answer, String> {
        let code = self.code()?;
        let lines: Vec<_> = code
            .at_line(self.line())
            .map(|index| (Tone::Assembly, code.text(index)))
            .collect();
        if lines.is_empty() {
            return Err("this line makes no instruction".into());
        }
        Ok(Answer::Page(Page {
            title: format!(
                "Line {} makes {}",
                self.line(),
                count(lines.len(), "instruction")
            ),
            lines,
            ..Page::default()
        }))
    }
}

fn add_instruction(page: &mut Page, code: &MachineCode, index: usize) {
    let (program, instruction) = (code.program(), &code.program()[index]);
    let (encoding, offset) = (program.encoding(index), program.offset(index));
    let words = program.words(index);
    page.add(Tone::Assembly, code.text(index));
    page.add(
        Tone::Plain,
        format!(
            "encoding {}: {} bytes at offset {offset:#x}",
            words.join(" "),
            encoding.len()
        ),
    );
    if instruction.class == Class::Invalid {
        return;
    }
    let passes = instruction
        .matrix
        .as_ref()
        .map(|matrix| format!(", {} passes", matrix.passes))
        .unwrap_or_default();
    let counters: String = instruction
        .counts
        .iter()
        .map(|(counter, _)| format!(", counts in {}", counter.name(program.family)))
        .collect();
    page.add(
        Tone::Plain,
        format!("class    {}{passes}{counters}", instruction.class.name()),
    );
    if instruction.waits.is_empty() {
        page.add(
            Tone::Prose,
            format!("reads    {}", listed(&instruction.reads)),
        );
        page.add(
            Tone::Prose,
            format!("writes   {}", listed(&instruction.writes)),
        );
    } else {
        add_waited_loads(page, code, index);
    }
}

fn add_waited_loads(page: &mut Page, code: &MachineCode, wait: usize) {
    let (program, flows) = (code.program(), code.flows());
    let Some(flow) = flows.iter().find(|flow| flow.is_reached(wait)) else {
        return page.add(
            Tone::Prose,
            "No known path reaches it, so its loads were not followed.",
        );
    };
    let mut loads: Vec<Load> = Vec::new();
    Pending::follow(flow, |pending, index| {
        loads.extend(pending.loads.iter().filter(|_| index == wait))
    });
    let (retired, pending): (Vec<Load>, Vec<Load>) = loads
        .iter()
        .partition(|load| load.is_ended_by(&program[wait]));
    for (heading, loads) in [("Retires", retired), ("May leave pending", pending)] {
        page.add(
            Tone::Heading,
            format!("{heading} {}", count(loads.len(), "load")),
        );
        for load in loads {
            let enough = format!("{}({})", load.counter.name(program.family), load.count);
            page.add(
                Tone::Assembly,
                format!(
                    "/* line {}, {enough} */ {}",
                    code.line_of(load.index),
                    program[load.index].text
                ),
            );
        }
    }
}
