//! What a parameter, a symbol, a register or an instruction means.

use std::path::PathBuf;

use super::{Answer, Cursor, MachineCode, NO_MACHINE_CODE, parent_key};
use crate::asm::{blank_comments, statements};
use crate::isa::{Class, Instruction, Opcode, Registers};
use crate::program::Solution;
use crate::schedule::Pending;

#[derive(Clone, Debug)]
pub enum Hover {
    Parameter(ParameterInfo),
    Line(Box<LineInfo>),
}

#[derive(Clone, Debug)]
pub struct ParameterInfo {
    pub name: String,
    /// Each fact is a label and its text. The summary has an empty label.
    pub facts: Vec<(String, String)>,
}

/// What is known of a line of assembly, and of the word at the cursor.
#[derive(Clone, Debug)]
pub struct LineInfo {
    pub line: usize,
    pub symbol: Option<SymbolInfo>,
    pub register: Option<RegisterInfo>,
    pub instruction_count: usize,
    /// An instruction is described only if the line makes no other.
    pub instruction: Option<InstructionInfo>,
    /// Where the line has no single instruction, this says what its mnemonic does.
    pub description: Option<String>,
}

#[derive(Clone, Debug)]
pub struct SymbolInfo {
    pub name: String,
    pub value: SymbolValue,
    pub assignment: Option<Assignment>,
}

#[derive(Clone, Copy, Debug)]
pub enum SymbolValue {
    Known(i64),
    /// The `.set` that holds here cannot be evaluated.
    NotEvaluated,
    SetByMacro,
    /// No `.set` is known to hold here.
    NotSet,
}

/// The `.set` that gives a symbol its value.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The file is given only if it is not the kernel's own.
    pub include: Option<PathBuf>,
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct RegisterInfo {
    pub register: Registers,
    pub other_names: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct InstructionInfo {
    pub text: String,
    /// This says in a sentence what it does.
    pub description: Option<String>,
    /// The encoding is given as words in hexadecimal.
    pub words: Vec<String>,
    pub size: usize,
    pub offset: u64,
    pub class: Class,
    pub matrix_passes: Option<u32>,
    /// These counters are raised by the instruction.
    pub counters: Vec<&'static str>,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Registers {
        reads: Vec<Registers>,
        writes: Vec<Registers>,
    },
    Wait {
        retired: Vec<AwaitedLoad>,
        pending: Vec<AwaitedLoad>,
    },
    /// No known path reaches this wait, so its loads were not followed.
    UnreachedWait,
}

/// A load that may be pending when a wait is reached.
#[derive(Clone, Debug)]
pub struct AwaitedLoad {
    pub line: usize,
    pub text: String,
    pub counter: &'static str,
    /// A wait for this count is enough to retire the load.
    pub count: u32,
}

impl Cursor<'_> {
    pub(super) fn hover(&self) -> Answer {
        let regions = self.kernel.config_regions();
        if regions.iter().any(|region| region.contains(self.offset)) {
            return match self.parameter() {
                Some(parameter) => Answer::Hover(Hover::Parameter(parameter)),
                None => Answer::Nothing("there is no parameter on this line".into()),
            };
        }

        let mut info = LineInfo {
            line: self.line(),
            symbol: self.symbol(),
            register: self.register(),
            instruction_count: 0,
            instruction: None,
            description: None,
        };
        if let Some(code) = self.code {
            let indices: Vec<usize> = code.at_line(info.line).collect();
            info.instruction_count = indices.len();
            if let [index] = indices[..] {
                info.instruction = Some(describe_instruction(code, index));
            }
        }
        if info.instruction.is_none() {
            info.description = self.description_of_mnemonic();
        }
        let has_word = info.symbol.is_some() || info.register.is_some();
        if has_word || info.instruction_count > 0 || info.description.is_some() {
            Answer::Hover(Hover::Line(Box::new(info)))
        } else if self.code.is_none() {
            Answer::Nothing(NO_MACHINE_CODE.into())
        } else {
            Answer::Nothing("there is no symbol or instruction here".into())
        }
    }

    /// This needs no machine code, so it works in a macro and while the text has an error.
    fn description_of_mnemonic(&self) -> Option<String> {
        let line = blank_comments(self.line_text());
        let word = statements(&line).next()?.word.to_ascii_lowercase();
        Opcode::named(Instruction::mnemonic_of(&word)).description()
    }

    fn parameter(&self) -> Option<ParameterInfo> {
        let source = &self.kernel.source;
        let table = self.table?;
        let upwards = (1..=self.line()).rev();
        let parent = parent_key(upwards.map(|line| source.line(line).to_owned()))?;
        // The section that the line stands in is searched first.
        let mut sections = table.sections();
        sections.sort_by_key(|(section, _)| *section != parent);
        let find = |name: &str| {
            sections
                .iter()
                .find_map(|(_, parameters)| parameters.get_key_value(name))
        };
        let key = self.line_text().split(':').next()?.trim();
        let (name, parameter) = find(self.word()).or_else(|| find(key))?;
        let mut facts = Vec::new();
        for (label, text) in table.facts_of(parameter) {
            facts.push((label.trim_end().to_owned(), text));
        }
        Some(ParameterInfo {
            name: name.clone(),
            facts,
        })
    }

    fn symbol(&self) -> Option<SymbolInfo> {
        let name = self.word();
        if !self.index.is_symbol(name) {
            return None;
        }
        // On the name in its own `.set`, the answer is the value that it is given there.
        let symbols = &self.index.symbols;
        let line = self.line_span();
        let is_set_here = symbols
            .definition(name, line.end)
            .is_some_and(|set| line.contains(set.span.start) && self.offset < set.span.start);
        let offset = if is_set_here { line.end } else { line.start };

        let mut assignment = None;
        if let Some(set) = symbols.definition(name, offset) {
            let line = set.source.line_of(set.span.start);
            let is_included = set.source.path() != self.kernel.source.path();
            assignment = Some(Assignment {
                include: is_included.then(|| set.source.path().to_owned()),
                line,
                text: set.source.line(line).trim().to_owned(),
            });
        }
        let value = match symbols.value(name, offset) {
            Some(value) => SymbolValue::Known(value),
            None if assignment.is_some() => SymbolValue::NotEvaluated,
            None if symbols.is_unsteady(name) => SymbolValue::SetByMacro,
            None => SymbolValue::NotSet,
        };
        Some(SymbolInfo {
            name: name.to_owned(),
            value,
            assignment,
        })
    }

    fn register(&self) -> Option<RegisterInfo> {
        let word = self.word();
        let registers = self
            .registers()
            .or_else(|| self.index.register_named(word, self.offset))?;
        let mut other_names = self.index.names_of(registers, self.offset);
        other_names.retain(|name| name != word);
        Some(RegisterInfo {
            register: registers.nth(0),
            other_names,
        })
    }
}

fn describe_instruction(code: &MachineCode, index: usize) -> InstructionInfo {
    let program = code.program();
    let instruction = &program[index];
    let effect = if instruction.waits.is_empty() {
        Effect::Registers {
            reads: instruction.reads.runs(),
            writes: instruction.writes.runs(),
        }
    } else {
        effect_of_wait(code, index)
    };
    let counters = instruction
        .counts
        .iter()
        .map(|(counter, _)| counter.name(program.family));
    InstructionInfo {
        text: code.text(index),
        description: instruction.opcode.description(),
        words: program.words(index),
        size: program.encoding(index).len(),
        offset: program.offset(index),
        class: instruction.class,
        matrix_passes: instruction
            .matrix
            .as_ref()
            .map(|matrix| matrix.passes.into()),
        counters: counters.collect(),
        effect,
    }
}

fn effect_of_wait(code: &MachineCode, wait: usize) -> Effect {
    let program = code.program();
    let flows = code.flows();
    let Some(flow) = flows.iter().find(|flow| flow.is_reached(wait)) else {
        return Effect::UnreachedWait;
    };
    let mut retired = Vec::new();
    let mut pending = Vec::new();
    Solution::of(flow, &Pending::default()).visit(|before, index| {
        if index != wait {
            return;
        }
        for load in &before.loads {
            let awaited = AwaitedLoad {
                line: code.line_of(load.index),
                text: program[load.index].text.clone(),
                counter: load.counter.name(program.family),
                count: load.count.into(),
            };
            if load.is_ended_by(&program[wait]) {
                retired.push(awaited);
            } else {
                pending.push(awaited);
            }
        }
    });
    Effect::Wait { retired, pending }
}
