//! Conditions on a wave's state, written as the assembler's expressions.

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::names::Names;
use crate::asm::evaluate;
use crate::emulator::{Wave, lanes_of};
use crate::isa::Registers;

#[derive(Clone, Copy)]
enum Variable {
    Constant(i64),
    /// One register, or two that make 64 bits.
    Registers(Registers),
    Lane,
    Wave,
    Group(usize),
    /// The wave comes to the line for this time, counted from 1.
    Count,
}

const BUILT_IN: [(&str, Variable); 6] = [
    ("lane", Variable::Lane),
    ("wave", Variable::Wave),
    ("group_x", Variable::Group(0)),
    ("group_y", Variable::Group(1)),
    ("group_z", Variable::Group(2)),
    ("count", Variable::Count),
];

#[derive(Clone)]
pub struct Condition {
    /// Each register operand has given way to the name of a variable.
    expression: String,
    variables: HashMap<String, Variable>,
}

fn variable_named(name: &str, names: &Names, line: usize) -> Option<Variable> {
    if let Some((_, variable)) = BUILT_IN.into_iter().find(|&(own, _)| own == name) {
        return Some(variable);
    }
    let register = names.register_named(name, line).map(Variable::Registers);
    register.or_else(|| names.value(name, line).map(Variable::Constant))
}

impl Condition {
    /// Symbols have the values that they have at `line`. One that numbers a register stands for it.
    pub fn parse(text: &str, names: &Names, line: usize) -> Result<Self> {
        let mut expression = text.to_owned();
        let mut variables = HashMap::new();
        for (number, operand) in names.operands(text, line).iter().enumerate().rev() {
            let written = &text[operand.span.range()];
            let Some(registers) = operand.registers else {
                bail!("{written} is no register here");
            };
            ensure!(registers.count <= 2, "{written} has more than 64 bits");
            let name = format!("operand.{number}");
            expression.replace_range(operand.span.range(), &name);
            variables.insert(name, Variable::Registers(registers));
        }

        // One trial tells which names there are, and whether the rest can be read.
        let used = RefCell::new(Vec::new());
        let trial = evaluate(&expression, &|name| {
            used.borrow_mut().push(name.to_owned());
            (!name.is_empty()).then(|| used.borrow().len() as i64)
        });
        for name in used.into_inner() {
            if name.is_empty() || variables.contains_key(&name) {
                continue;
            }
            let Some(variable) = variable_named(&name, names, line) else {
                bail!(
                    "{name} is no register, no symbol, and none of lane, wave, group_x and count"
                );
            };
            variables.insert(name, variable);
        }
        ensure!(
            trial.is_some(),
            "`{text}` is no expression of whole numbers, like s4 == 0 && wave == 1"
        );
        Ok(Self {
            expression,
            variables,
        })
    }

    pub fn is_per_lane(&self) -> bool {
        self.variables.values().any(|variable| match variable {
            Variable::Registers(registers) => registers.is_per_lane(),
            other => matches!(other, Variable::Lane),
        })
    }

    fn holds(&self, wave: &Wave, lane: usize, count: u64) -> bool {
        let value_of = |name: &str| {
            Some(match *self.variables.get(name)? {
                Variable::Constant(value) => value,
                Variable::Lane => lane as i64,
                Variable::Wave => wave.number as i64,
                Variable::Group(axis) => wave.group[axis].into(),
                Variable::Count => count as i64,
                Variable::Registers(registers) => {
                    let mut value = 0;
                    for (word, register) in registers.each().enumerate() {
                        value |= i64::from(wave.file.word(register, lane)) << (32 * word);
                    }
                    value
                }
            })
        };
        evaluate(&self.expression, &value_of).is_some_and(|value| value != 0)
    }

    /// Returns a bit for each active lane in which it holds. One that is not per lane holds in all
    /// lanes or in none.
    pub fn lanes(&self, wave: &Wave, count: u64) -> u64 {
        if !self.is_per_lane() {
            return if self.holds(wave, 0, count) {
                u64::MAX
            } else {
                0
            };
        }
        let mut lanes = 0;
        for lane in lanes_of(wave.file.exec()) {
            lanes |= u64::from(self.holds(wave, lane, count)) << lane;
        }
        lanes
    }
}
