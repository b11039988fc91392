//! Why the assembler refuses a register operand such as `v[name:name+1]`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::locate::token_length;
use crate::asm::messages::Position;
use crate::asm::{Symbols, blank_comments, first_word, is_symbol_char};
use crate::diagnostic::{Diagnostic, Location};
use crate::isa::{Registers, Target};
use crate::kernel::Kernel;
use crate::text::{did_you_mean, nearest_name};

/// Its groups are the register file, the first index and the last.
static REGISTERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(v|s|a|acc)\[([^\]:]+)(?::([^\]]+))?\]").expect("it is valid"));

/// This bounds the work on definitions that each use several others.
const MAX_FOLLOWED: usize = 256;
const ADDRESSABLE_VGPRS: i64 = 256;

/// Finds a name in a register's index that has been retired, or is never set.
pub fn name_without_value(
    kernel: &Kernel,
    symbols: &Symbols,
    diagnostic: &mut Diagnostic,
    code: &str,
) -> Option<String> {
    // Each name comes with the offset at which it is used.
    let mut uses: Vec<(&str, usize)> = Vec::new();
    for operand in REGISTERS.captures_iter(code) {
        for index in operand.iter().skip(2).flatten() {
            uses.extend(
                names_in(index.as_str()).map(|name| (name, diagnostic.location.span.start)),
            );
        }
    }
    for next in 0..MAX_FOLLOWED {
        let &(name, at) = uses.get(next)?;
        let Some(definition) = symbols.definition(name, at) else {
            if let Some(cause) = never_set(kernel, symbols, name) {
                return Some(cause);
            }
            if next == 0
                && let Some(cause) = set_too_late(kernel, symbols, name, at)
            {
                return Some(cause);
            }
            continue;
        };
        let expression = definition.source.slice(definition.span);
        if expression == "UNDEF" {
            let place = Location::new(&definition.source, definition.span);
            let cause = format!(": {name} was set to UNDEF on line {}", place.line);
            diagnostic.related(place, "retired here");
            return Some(cause);
        }
        if definition.value.is_none() {
            let before = definition.from.saturating_sub(1);
            uses.extend(names_in(expression).map(|name| (name, before)));
        }
    }
    None
}

/// Finds a name that no line sets, in the operand that the assembler points at or in a register's
/// index, or in the definitions that those use. The statement stands at `at`.
pub fn unset_name(symbols: &Symbols, place: &Position, at: usize) -> Option<String> {
    let code = blank_comments(&place.text);
    let rest = blank_comments(place.rest());
    let mut names: Vec<&str> = Vec::new();
    // In a directive or an assignment, the assembler may point at any part of the expression.
    if first_word(&code).starts_with('.') || code.contains('=') {
        names.extend(names_in(&code));
    } else if rest.trim() != code.trim() {
        names.extend(names_in(&rest[..token_length(&rest)]));
    }
    for operand in REGISTERS.captures_iter(&code) {
        for index in operand.iter().skip(2).flatten() {
            names.extend(names_in(index.as_str()));
        }
    }
    for next in 0..MAX_FOLLOWED {
        let name = *names.get(next)?;
        if let Some(definition) = symbols.definition(name, at) {
            if definition.value.is_none() {
                names.extend(names_in(definition.source.slice(definition.span)));
            }
        } else if could_be_symbol(name, &code) && !symbols.is_set_somewhere(name) {
            return Some(name.to_owned());
        }
    }
    None
}

/// Registers, modifiers and functions look like names, and so do the assembler's own symbols.
fn could_be_symbol(name: &str, code: &str) -> bool {
    let takes_argument = ['[', '(', ':'].iter().any(|after| {
        let with_argument = format!("{name}{after}");
        let mut uses = code.match_indices(&with_argument);
        uses.any(|(at, _)| !code[..at].ends_with(|c| is_symbol_char(c) || c == '[' || c == '+'))
    });
    let is_retired = name == "UNDEF";
    !takes_argument && !is_retired && !name.starts_with('.') && Registers::parse(name).is_none()
}

pub fn never_set(kernel: &Kernel, symbols: &Symbols, name: &str) -> Option<String> {
    let is_set = symbols.names().any(|known| known == name);
    if is_set || symbols.is_incomplete() || kernel.label(name).is_some() {
        return None;
    }
    let advice = did_you_mean(nearest_name(name, symbols.names()));
    Some(format!(": {name} is never set{advice}"))
}

fn set_too_late(kernel: &Kernel, symbols: &Symbols, name: &str, used_at: usize) -> Option<String> {
    let first = symbols.definitions(name).first()?;
    if first.from <= used_at || symbols.is_unsteady(name) || symbols.is_incomplete() {
        return None;
    }
    let line = kernel.source.line_of(first.from);
    Some(format!(": {name} is not set until line {line}"))
}

fn names_in(expression: &str) -> impl Iterator<Item = &str> {
    let words = expression.split(|c| !is_symbol_char(c));
    words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

/// Finds registers that the target does not have, or that are not aligned. `code` stands at `at`.
pub fn misplaced_registers(
    target: &Target,
    symbols: &Symbols,
    code: &str,
    at: usize,
) -> Option<String> {
    let mut operands = REGISTERS.captures_iter(code);
    operands.find_map(|operand| why_misplaced(target, symbols, &operand, at))
}

fn why_misplaced(
    target: &Target,
    symbols: &Symbols,
    operand: &Captures<'_>,
    at: usize,
) -> Option<String> {
    let file = &operand[1];
    let first = symbols.evaluate(&operand[2], at)?;
    let last = match operand.get(3) {
        Some(last) => symbols.evaluate(last.as_str(), at)?,
        None => first,
    };
    let name = if first == last {
        format!("{file}{first}")
    } else {
        format!("{file}[{first}:{last}]")
    };
    let processor = target.processor();
    let available = if file == "s" {
        target.addressable_sgprs()
    } else {
        ADDRESSABLE_VGPRS
    };
    if first < 0 || last >= available {
        return Some(format!(
            ": this is {name}, and {processor} has {file}0 to {file}{}",
            available - 1
        ));
    }

    let length = last.saturating_sub(first) + 1;
    let alignment = match (file, length) {
        ("s", 2) => 2,
        ("s", 3..) => 4,
        (_, 2..) if target.aligns_vgpr_tuples() => 2,
        _ => 1,
    };
    if first % alignment == 0 {
        None
    } else if alignment == 2 {
        Some(format!(
            ": {name} must start on an even register on {processor}"
        ))
    } else {
        Some(format!(": {name} must start on a multiple of {alignment}"))
    }
}
