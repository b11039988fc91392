//! The symbols by which an instruction's text names its registers, as in `v[vgprSum+1]`.

use std::sync::LazyLock;

use regex::Regex;

use super::Code;
use crate::asm::is_symbol_char;
use crate::isa::Registers;

static SYMBOL_IN_BRACKETS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[vsac]\[[0-9 +*(]*[A-Za-z_]").expect("it is valid"));

#[derive(Clone, Copy)]
pub struct NamedOperand<'a> {
    pub name: &'a str,
    pub registers: Registers,
    pub is_written: bool,
}

impl<'a> Code<'a> {
    /// Whether any register may be named by a symbol. If none is, the code's lines are not needed,
    /// which can cost a run of the assembler.
    pub fn has_symbols_in_brackets(&self) -> bool {
        let included = self.includes.iter().map(|(_, source)| source.text());
        included
            .chain([self.kernel.text()])
            .any(|text| SYMBOL_IN_BRACKETS.is_match(text))
    }

    /// Adds the operands that are written with a symbol to `found`. This runs for every
    /// instruction after each key, so it goes by their order and evaluates nothing.
    pub fn add_named_operands(&self, index: usize, found: &mut Vec<NamedOperand<'a>>) {
        let Some(origin) = self.origin(index) else {
            return;
        };
        let instruction = &self.program[index];
        let line = origin.source.line(origin.line);
        let end = memchr::memchr2(b'/', b';', line.as_bytes()).unwrap_or(line.len());
        let code = &line[..end];
        // The text may leave out an operand that the decoder prints, such as vcc.
        let operand_count = memchr::memchr_iter(b',', code.as_bytes()).count() + 1;
        if operand_count != instruction.operands.len() || instruction.halves.is_some() {
            return;
        }
        for (position, written) in code.split(',').enumerate() {
            if let Some(registers) = instruction.register_operand(position)
                && let Some(name) = first_symbol_in_brackets(written)
            {
                found.push(NamedOperand {
                    name,
                    registers,
                    is_written: position < instruction.destinations,
                });
            }
        }
    }
}

fn first_symbol_in_brackets(operand: &str) -> Option<&str> {
    let (_, rest) = operand.split_once('[')?;
    let (inside, _) = rest.split_once(']')?;
    // A macro's parameter stands for another name in each call.
    if inside.contains('\\') {
        return None;
    }
    let mut words = inside.split(|c| !is_symbol_char(c));
    words.find(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}
