//! Raw words to text, with labels in place of every distance.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};

use super::distances::branch_target;
use super::lines::{Line, Lines};
use crate::asm::Symbols;
use crate::codeobj::{Descriptor, SectionOffset};
use crate::isa::Class;
use crate::kernel::Kernel;
use crate::kernel::suppression::start_above_suppression;
use crate::program::{Address, Decoded, Flow, Program, UnknownAddress};
use crate::text::{Edit, Source, Span, apply_edits, count};

/// A compiler adds the two halves of a symbol's distance to an `s_getpc_b64` within this many
/// instructions.
const RELOCATION_REACH: usize = 4;

#[derive(Default)]
pub struct Lifted {
    pub text: String,
    pub edits: Vec<Edit>,
    pub instructions: usize,
    pub labels: usize,
    /// Why it may still not be safe to insert a line.
    pub warnings: Vec<String>,
}

struct Lifter<'a> {
    lines: &'a Lines<'a>,
    section: usize,
    program: &'a Program,
    flows: Vec<Flow<'a>>,
    labelled: Option<&'a BTreeSet<SectionOffset>>,
    symbols: OnceCell<Symbols>,
    /// The new text of instructions that hold a distance.
    rewritten: HashMap<usize, String>,
    targets: BTreeMap<usize, String>,
    /// A label on an `s_getpc_b64` shares its line, so that nothing can come between them.
    origins: BTreeMap<usize, String>,
    warnings: Vec<String>,
}

/// The instructions of `stubborn` stay words: LLVM does not assemble their text to the same.
/// `labelled` holds those whose distance follows a label already, if that is known.
pub fn lift(
    kernel: &Kernel,
    decoded: &Decoded,
    stubborn: &HashSet<String>,
    labelled: Option<&BTreeSet<SectionOffset>>,
) -> Result<Lifted> {
    if decoded.lines.is_none() {
        bail!("it cannot be told which line makes which instruction");
    }
    let lines = Lines::new(kernel, decoded);
    let mut edits = Vec::new();
    let mut lifted = Lifted::default();
    if labelled.is_none() {
        lifted.warnings.push(
            "the code does not assemble alike when it is moved apart, so only plain .long words \
             were searched for numeric branches; a new line may break another"
                .to_owned(),
        );
    }
    for (&section, program) in &decoded.programs {
        let entries = decoded
            .object
            .entries
            .iter()
            .filter(|entry| entry.start.is_some_and(|start| start.section == section));
        let flows = entries.filter_map(|entry| decoded.flow(entry)).collect();
        let mut lifter = Lifter {
            lines: &lines,
            section,
            program,
            flows,
            labelled,
            symbols: OnceCell::new(),
            rewritten: HashMap::new(),
            targets: BTreeMap::new(),
            origins: BTreeMap::new(),
            warnings: Vec::new(),
        };
        lifter.name_distances()?;
        lifted.instructions += lifter.add_edits(stubborn, &mut edits)?;
        lifted.labels += lifter.targets.len() + lifter.origins.len();
        lifted.warnings.append(&mut lifter.warnings);
    }
    edits.sort_by_key(|edit| edit.span);
    Ok(Lifted {
        text: apply_edits(kernel.text(), &edits),
        edits,
        ..lifted
    })
}

impl Lifter<'_> {
    fn line_of(&self, index: usize) -> usize {
        let offset = self.program.offset(index);
        self.lines.number_at(self.program, offset).unwrap_or(0)
    }

    fn is_reached(&self, index: usize) -> bool {
        self.flows.iter().any(|flow| flow.is_reached(index))
    }

    fn is_raw(&self, index: usize) -> bool {
        (self.program.offset(index)..self.program.offset(index + 1))
            .step_by(4)
            .all(|offset| self.lines.is_raw(self.program, offset))
    }

    fn place(&self, index: usize) -> SectionOffset {
        SectionOffset {
            section: self.section,
            offset: self.program.offset(index),
        }
    }

    /// Whether its distance would stay as it is if a line were added.
    fn is_numeric(&self, index: usize) -> bool {
        if self.program.is_unresolved(index) {
            return false;
        }
        self.is_raw(index)
            || self
                .labelled
                .is_some_and(|labelled| !labelled.contains(&self.place(index)))
    }

    fn starts_line(&self, index: usize) -> bool {
        let Some(before) = self.program.offset(index).checked_sub(1) else {
            return true;
        };
        self.lines
            .number_at(self.program, before)
            .is_some_and(|line| line != self.line_of(index))
    }

    /// The line that makes this instruction and nothing else, outside any macro, repeat block or
    /// include.
    fn own_line(&self, index: usize) -> Option<Line> {
        let program = self.program;
        let line = self.lines.at(program, program.offset(index))?;
        let last_line = self
            .lines
            .number_at(program, program.offset(index + 1) - 1)?;
        let ends_line = index + 1 == program.len() || self.starts_line(index + 1);
        (self.starts_line(index) && ends_line && last_line == line.number).then_some(line)
    }

    fn can_rewrite(&self, index: usize) -> bool {
        self.is_raw(index) || self.own_line(index).is_some()
    }

    fn can_label(&self, index: usize) -> bool {
        let starts_statement =
            self.starts_line(index) && self.lines.is_assembled_once(self.line_of(index));
        self.is_raw(index) || starts_statement || self.existing_label(index).is_some()
    }

    /// A symbol that is set to a sum, such as `start+8`, does not count.
    fn existing_label(&self, index: usize) -> Option<&str> {
        let is_set = |name: &str| {
            let symbols = self
                .symbols
                .get_or_init(|| Symbols::new(&self.lines.kernel.source, &[]));
            symbols.is_set_somewhere(name)
        };
        let mut here = self
            .lines
            .decoded
            .object
            .symbols
            .iter()
            .filter(|symbol| symbol.place == Some(self.place(index)));
        let label = here
            .find(|symbol| !symbol.is_global && !symbol.name.is_empty() && !is_set(&symbol.name))?;
        Some(&label.name)
    }

    fn new_name(&self, prefix: &str, index: usize) -> String {
        let stem = format!("{prefix}_{:04X}", self.program.offset(index));
        let mut name = stem.clone();
        let mut number = 1;
        while self.lines.decoded.object.symbol(&name).is_some() {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }

    fn label(&mut self, index: usize) -> String {
        if let Some(name) = self.existing_label(index) {
            return name.to_owned();
        }
        let name = self.new_name("L", index);
        self.targets.entry(index).or_insert(name).clone()
    }

    fn name_distances(&mut self) -> Result<()> {
        for index in 0..self.program.len() {
            if branch_target(self.program, index).is_some() && self.is_numeric(index) {
                self.name_branch(index)?;
            }
        }
        for address in Address::all(self.program) {
            match address {
                Ok(address) if self.is_numeric(address.holder) => self.name_address(address)?,
                Ok(_) => {}
                Err(UnknownAddress { origin }) => self.warn_of_unknown_address(origin),
            }
        }
        // A repeat block gives the same warning on each trip.
        self.warnings.dedup();
        Ok(())
    }

    fn name_branch(&mut self, index: usize) -> Result<()> {
        let program = self.program;
        let Some(target) = program.direct_target(index) else {
            if self.is_reached(index) {
                bail!(
                    "the branch on line {} lands on no instruction",
                    self.line_of(index)
                );
            }
            return Ok(());
        };
        // The distance is the last operand.
        if let Some((start, _)) = program[index].text.rsplit_once(' ')
            && self.can_rewrite(index)
            && self.can_label(target)
        {
            let text = format!("{start} {}", self.label(target));
            self.rewritten.insert(index, text);
        } else {
            self.warn_of_number("branch", index, target);
        }
        Ok(())
    }

    fn name_address(&mut self, address: Address) -> Result<()> {
        let program = self.program;
        let Some(target) = address.target_index(program) else {
            if self.is_reached(address.origin) {
                bail!(
                    "the s_getpc_b64 at offset {:#x} leads to a function or to data outside the \
                     kernel's code",
                    program.offset(address.origin)
                );
            }
            return Ok(());
        };
        if !self.can_rewrite(address.origin)
            || !self.can_rewrite(address.holder)
            || !self.can_label(target)
        {
            self.warn_of_number("address", address.holder, target);
            return Ok(());
        }
        let origin = self.new_name("PC", address.origin);
        let distance = address.expression(&origin, &self.label(target));
        self.rewritten
            .insert(address.holder, address.text_with(program, &distance));
        self.origins.insert(address.origin, origin);
        Ok(())
    }

    fn warn_of_number(&mut self, what: &str, holder: usize, target: usize) {
        self.warnings.push(format!(
            "the {what} on line {} keeps a number for its distance to line {}, so a new line \
             between them breaks it: one of them is made by a macro, a repeat block, an include or \
             a line of several words",
            self.line_of(holder),
            self.line_of(target)
        ));
    }

    fn warn_of_unknown_address(&mut self, origin: usize) {
        let mut next = (origin + 1..self.program.len()).take(RELOCATION_REACH);
        let is_left_to_linker = next.any(|index| self.program.is_unresolved(index));
        if self.is_reached(origin) && !is_left_to_linker {
            let line = self.line_of(origin);
            self.warnings.push(format!(
                "the use of the s_getpc_b64 on line {line} is not understood, so a new line may \
                 break it"
            ));
        }
    }

    /// The nops that fill a preloading kernel's prologue up to its second entry.
    fn padding(&self) -> Vec<std::ops::Range<usize>> {
        let mut runs = Vec::new();
        for flow in &self.flows {
            let Some(&entry) = flow.entries.get(1) else {
                continue;
            };
            if !self
                .program
                .offset(entry)
                .is_multiple_of(Descriptor::PRELOAD_SKIP)
            {
                continue;
            }
            let mut start = entry;
            while start > 0 && self.is_filler(start - 1) {
                start -= 1;
            }
            runs.push(start..entry);
        }
        runs
    }

    fn is_filler(&self, index: usize) -> bool {
        self.program[index].text == "s_nop 0"
            && self.is_raw(index)
            && !self.is_reached(index)
            && !self.targets.contains_key(&index)
    }

    /// Returns how many instructions became text.
    fn add_edits(&mut self, stubborn: &HashSet<String>, edits: &mut Vec<Edit>) -> Result<usize> {
        let program = self.program;
        let padding = self.padding();
        // The second word of an instruction may have a line of its own, which is then left with no
        // parts.
        let mut replacements: BTreeMap<usize, Replacement> = BTreeMap::new();
        let mut lifted = 0;
        let mut left = 0;
        for index in 0..program.len() {
            let line = self.lines.at(program, program.offset(index));
            let Some(line) = line.filter(|line| line.is_raw) else {
                self.edit_text(index, edits);
                continue;
            };
            let number = line.number;
            if !self.is_raw(index) || program.encoding(index).len() < 4 {
                bail!("the instruction on line {number} is only in part a .long of plain numbers");
            }
            let text = self.text_of_words(index, stubborn);
            if text.is_some() {
                lifted += 1;
            } else {
                left += 1;
            }
            let text = text.unwrap_or_else(|| format!(".long {}", program.words(index).join(", ")));

            let parts = &mut replacements
                .entry(number)
                .or_insert_with(|| Replacement::of(line))
                .parts;
            if let Some(label) = self.targets.get(&index) {
                match self.start_of_suppression(number) {
                    Some(start) if self.starts_line(index) => {
                        edits.push(self.label_line(start, label))
                    }
                    _ => parts.push(format!("{label}:")),
                }
            }
            if let Some(run) = padding.iter().find(|run| run.contains(&index)) {
                if run.start == index {
                    parts.push("  .p2align 8 // preloading firmware enters here".to_owned());
                }
            } else if let Some(origin) = self.origins.get(&index) {
                parts.push(format!("{origin}: {text}"));
            } else {
                parts.push(format!("  {text}"));
            }
            for offset in (program.offset(index) + 4..program.offset(index + 1)).step_by(4) {
                if let Some(line) = self.lines.at(program, offset) {
                    replacements
                        .entry(line.number)
                        .or_insert_with(|| Replacement::of(line));
                }
            }
        }
        for (number, replacement) in replacements {
            edits.push(replacement.edit(&self.lines.kernel.source, number));
        }
        if left > 0 {
            let kept = count(left, "instruction");
            self.warnings.push(format!(
                "{kept} kept as .long: data, or words that LLVM cannot write as text"
            ));
        }
        Ok(lifted)
    }

    /// Returns `None` for an instruction that has to stay words.
    fn text_of_words(&self, index: usize, stubborn: &HashSet<String>) -> Option<String> {
        if let Some(text) = self.rewritten.get(&index) {
            return Some(text.clone());
        }
        let instruction = &self.program[index];
        let stays = instruction.class == Class::Invalid
            || stubborn.contains(&instruction.text)
            || branch_target(self.program, index).is_some();
        (!stays).then(|| instruction.text.clone())
    }

    /// Gives an instruction that is not in plain words its label and its new distance.
    fn edit_text(&self, index: usize, edits: &mut Vec<Edit>) {
        if let Some(label) = self.targets.get(&index) {
            let number = self.line_of(index);
            let own_start = self.lines.kernel.source.line_span(number).start;
            edits.push(self.label_line(
                self.start_of_suppression(number).unwrap_or(own_start),
                label,
            ));
        }
        if let Some(origin) = self.origins.get(&index)
            && let Some(line) = self.own_line(index)
        {
            edits.push(Edit::insert(line.code.start, format!("{origin}: ")));
        }
        if let Some(text) = self.rewritten.get(&index)
            && let Some(line) = self.own_line(index)
        {
            edits.push(Edit::replace(line.code, text));
        }
    }

    /// Where the comment starts that allows a finding on this line. A label must not come between
    /// them.
    fn start_of_suppression(&self, number: usize) -> Option<usize> {
        let kernel = self.lines.kernel;
        start_above_suppression(kernel, number)
            .filter(|&start| start < kernel.source.line_span(number).start)
    }

    fn label_line(&self, at: usize, label: &str) -> Edit {
        Edit::insert(
            at,
            format!("{label}:{}", self.lines.kernel.source.line_ending()),
        )
    }
}

/// The lines that take the place of one line's words.
struct Replacement {
    code: Span,
    parts: Vec<String>,
}

impl Replacement {
    fn of(line: Line) -> Self {
        Self {
            code: line.code,
            parts: Vec::new(),
        }
    }

    fn edit(self, source: &Source, number: usize) -> Edit {
        let whole = source.line_span(number);
        let ending = source.line_ending();
        let text = self.parts.join(ending);
        let is_blank =
            |start: usize, end: usize| source.slice(Span::new(start, end)).trim().is_empty();
        if !is_blank(whole.start, self.code.start) {
            return Edit::replace(self.code, text.trim_start());
        }
        if self.parts.is_empty() && is_blank(self.code.end, whole.end) {
            return Edit::delete(Span::new(
                whole.start,
                (whole.end + ending.len()).min(source.text().len()),
            ));
        }
        Edit::replace(Span::new(whole.start, self.code.end), text)
    }
}
