//! Raw words to text, with labels in place of every distance.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Lines;
use crate::codeobj::Descriptor;
use crate::isa::{Class, Control, Operand};
use crate::kernel::Kernel;
use crate::program::{Address, Decoded, Flow, Program};
use crate::text::{Edit, Span, apply_edits, count};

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
    /// The new text of instructions that hold a distance.
    rewritten: HashMap<usize, String>,
    targets: BTreeMap<usize, String>,
    /// A label on an `s_getpc_b64` shares its line, so that nothing can come between them.
    origins: BTreeMap<usize, String>,
    warnings: Vec<String>,
}

/// The instructions of `stubborn` stay words: LLVM does not assemble their text to the same.
pub fn lift(kernel: &Kernel, decoded: &Decoded, stubborn: &HashSet<String>) -> Result<Lifted, String> {
    if decoded.lines.is_none() {
        return Err("it cannot be told which line makes which instruction".into());
    }
    let (lines, mut edits, mut lifted) = (Lines::new(kernel, decoded), Vec::new(), Lifted::default());
    for (&section, program) in &decoded.programs {
        let entries =
            decoded.object.entries.iter().filter(|entry| entry.start.is_some_and(|start| start.section == section));
        let flows = entries.filter_map(|entry| decoded.flow(entry)).collect();
        let (rewritten, targets, origins, warnings) = Default::default();
        let mut lifter = Lifter { lines: &lines, section, program, flows, rewritten, targets, origins, warnings };
        lifter.name_distances()?;
        lifted.instructions += lifter.add_edits(stubborn, &mut edits)?;
        lifted.labels += lifter.targets.len() + lifter.origins.len();
        lifted.warnings.append(&mut lifter.warnings);
    }
    edits.sort_by_key(|edit| edit.span);
    Ok(Lifted { text: apply_edits(kernel.text(), &edits), edits, ..lifted })
}

impl Lifter<'_> {
    fn line_of(&self, index: usize) -> usize {
        self.lines.at(self.program, self.program.offset(index)).map_or(0, |(line, _)| line)
    }

    fn is_reached(&self, index: usize) -> bool {
        self.flows.iter().any(|flow| flow.is_reached(index))
    }

    fn is_raw(&self, index: usize) -> bool {
        (self.program.offset(index)..self.program.offset(index + 1))
            .step_by(4)
            .all(|offset| self.lines.is_raw(self.program, offset))
    }

    /// Whether its distance is written as a number, in words or in text that has no label in it.
    fn is_numeric(&self, index: usize) -> bool {
        let Some(origin) = self
            .lines
            .decoded
            .lines
            .as_ref()
            .and_then(|map| map.origin(&self.program.section.name, self.program.offset(index)))
        else {
            return false;
        };
        let code = crate::asm::blank_comments(origin.source.line(origin.line));
        let operands =
            code.rsplit(": ").next().unwrap_or_default().trim().split_once([' ', '\t']).unwrap_or_default().1;
        operands
            .split(',')
            .all(|operand| operand.contains('[') || !matches!(Operand::parse(operand.trim()), Operand::Named(_)))
    }

    fn new_name(&self, prefix: &str, index: usize) -> String {
        let first = format!("{prefix}_{:04X}", self.program.offset(index));
        let is_free = |name: &String| self.lines.decoded.object.symbol(name).is_none();
        std::iter::once(first.clone())
            .chain((2..).map(|number| format!("{first}_{number}")))
            .find(is_free)
            .unwrap_or(first)
    }

    fn label(&mut self, index: usize) -> String {
        let place = Some(crate::codeobj::Place { section: self.section, offset: self.program.offset(index) });
        let symbols = &self.lines.decoded.object.symbols;
        match symbols.iter().find(|symbol| symbol.place == place && !symbol.is_global && !symbol.name.is_empty()) {
            Some(symbol) => symbol.name.clone(),
            None => {
                let name = self.new_name("L", index);
                self.targets.entry(index).or_insert(name).clone()
            }
        }
    }

    fn name_distances(&mut self) -> Result<(), String> {
        let program = self.program;
        let is_branch =
            |&index: &usize| matches!(program[index].control, Control::Branch { .. } | Control::Call { .. });
        for index in (0..program.len()).filter(is_branch).filter(|&index| self.is_numeric(index)).collect::<Vec<_>>() {
            match (program.direct_target(index), program[index].text.rsplit_once(' ')) {
                (Some(target), Some((start, _))) => {
                    let text = format!("{start} {}", self.label(target));
                    self.rewritten.insert(index, text);
                }
                _ if self.is_reached(index) => {
                    return Err(format!("the branch on line {} lands on no instruction", self.line_of(index)));
                }
                _ => {}
            }
        }
        for address in Address::all(program) {
            match address.map(|address| (address, address.target_index(program))) {
                Ok((address, _)) if !self.is_numeric(address.holder) => {}
                Ok((address, Some(target))) => {
                    let (origin, target) = (self.new_name("PC", address.origin), self.label(target));
                    self.rewritten
                        .insert(address.holder, address.text_with(program, &address.expression(&origin, &target)));
                    self.origins.insert(address.origin, origin);
                }
                Ok((address, None)) if self.is_reached(address.origin) => {
                    return Err(format!(
                        "the s_getpc_b64 at offset {:#x} leads to a function or to data outside the kernel's code",
                        program.offset(address.origin)
                    ));
                }
                Err(origin) if self.is_raw(origin) && self.is_reached(origin) => {
                    let line = self.line_of(origin);
                    self.warnings.push(format!(
                        "the use of the s_getpc_b64 on line {line} is not understood, so a new line may break it"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The nops that fill a preloading kernel's prologue up to its second entry.
    fn padding(&self) -> Vec<std::ops::Range<usize>> {
        let is_filler = |&index: &usize| {
            self.program[index].text == "s_nop 0"
                && self.is_raw(index)
                && !self.is_reached(index)
                && !self.targets.contains_key(&index)
        };
        let second_entries = self.flows.iter().filter_map(|flow| flow.entries.get(1).copied());
        let aligned =
            second_entries.filter(|&entry| self.program.offset(entry).is_multiple_of(Descriptor::PRELOAD_SKIP));
        aligned.map(|entry| (0..entry).rev().take_while(is_filler).last().unwrap_or(entry)..entry).collect()
    }

    /// Returns how many instructions became text.
    fn add_edits(&mut self, stubborn: &HashSet<String>, edits: &mut Vec<Edit>) -> Result<usize, String> {
        let (program, source, padding) = (self.program, &self.lines.kernel.source, self.padding());
        // What takes the place of each raw line's code. The second word of an instruction may have a line of its own.
        let mut replacements: BTreeMap<usize, (Span, Vec<String>)> = BTreeMap::new();
        let (mut lifted, mut left, ending) = (0, 0, source.line_ending());
        for index in 0..program.len() {
            let (label, origin, rewritten) =
                (self.targets.get(&index), self.origins.get(&index), self.rewritten.get(&index));
            let starts_line = || {
                index == 0
                    || self
                        .lines
                        .at(program, program.offset(index) - 1)
                        .is_some_and(|(line, _)| line != self.line_of(index))
            };
            match self.lines.at(program, program.offset(index)) {
                Some((number, Some(line))) if line.is_raw => {
                    let is_numeric_branch =
                        matches!(program[index].control, Control::Branch { .. } | Control::Call { .. });
                    let stays = program[index].class == Class::Invalid
                        || stubborn.contains(&program[index].text)
                        || is_numeric_branch;
                    if !self.is_raw(index) || program.encoding(index).len() < 4 {
                        return Err(format!(
                            "the instruction on line {number} is only in part a .long of plain numbers"
                        ));
                    }
                    let text = match (rewritten, padding.iter().find(|range| range.contains(&index))) {
                        (_, Some(range)) => {
                            (range.start == index).then(|| ".p2align 8 // preloading firmware enters here".to_owned())
                        }
                        (Some(text), _) => Some(text.clone()),
                        _ if stays => Some(format!(".long {}", program.words(index).join(", "))),
                        _ => Some(program[index].text.clone()),
                    };
                    *(if stays && rewritten.is_none() { &mut left } else { &mut lifted }) += 1;
                    let parts = &mut replacements.entry(number).or_insert((line.code, Vec::new())).1;
                    parts.extend(label.map(|label| format!("{label}:")));
                    parts.extend(
                        text.map(|text| origin.map_or(format!("  {text}"), |origin| format!("{origin}: {text}"))),
                    );
                    for (number, line) in (program.offset(index) + 4..program.offset(index + 1))
                        .step_by(4)
                        .filter_map(|offset| self.lines.at(program, offset))
                    {
                        line.into_iter()
                            .for_each(|line| _ = replacements.entry(number).or_insert((line.code, Vec::new())));
                    }
                }
                _ if label.is_none() && origin.is_none() && rewritten.is_none() => {}
                Some((number, line)) if starts_line() && (line.is_some() || origin.or(rewritten).is_none()) => {
                    edits.extend(
                        label.map(|label| Edit::insert(source.line_span(number).start, format!("{label}:{ending}"))),
                    );
                    edits.extend(
                        origin.zip(line).map(|(origin, line)| Edit::insert(line.code.start, format!("{origin}: "))),
                    );
                    edits.extend(rewritten.zip(line).map(|(text, line)| Edit::replace(line.code, text)));
                }
                _ => {
                    return Err(format!(
                        "a branch or its target lies inside the macro, repeat block or include of line {}",
                        self.line_of(index)
                    ));
                }
            }
        }
        for (number, (code, parts)) in replacements {
            let (whole, text) = (source.line_span(number), parts.join(ending));
            let indent =
                Some(Span::new(whole.start, code.start)).filter(|before| source.slice(*before).trim().is_empty());
            edits.push(match indent {
                Some(_) if parts.is_empty() && source.slice(Span::new(code.end, whole.end)).trim().is_empty() => {
                    Edit::delete(Span::new(whole.start, (whole.end + ending.len()).min(source.text().len())))
                }
                Some(indent) => Edit::replace(Span::new(indent.start, code.end), text),
                None => Edit::replace(code, text.trim_start()),
            });
        }
        self.warnings.extend((left > 0).then(|| {
            format!("{} kept as .long: data, or words that LLVM cannot write as text", count(left, "instruction"))
        }));
        Ok(lifted)
    }
}
