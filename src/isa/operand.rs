use super::Registers;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Registers {
        registers: Registers,
        negated: bool,
        absolute: bool,
        sign_extended: bool,
        /// For `v1.l` and `v1.h`, whether it is the high half.
        high_half: Option<bool>,
    },
    Integer(i64),
    Float(f64),
    /// `off` or `null`.
    Absent,
    /// Such as `hwreg(HW_REG_MODE)`, `vmcnt(0)` or `src_shared_base`.
    Named(String),
}

/// Such as `glc`, `offset:16` or `op_sel:[0,1]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Modifier {
    pub name: String,
    pub value: String,
}

pub fn integer(text: &str) -> Option<i64> {
    let (sign, digits) = text
        .strip_prefix('-')
        .map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    };
    Some((magnitude as i64).wrapping_mul(sign))
}

fn unwrap_call<'a>(text: &mut &'a str, name: &str) -> bool {
    let inside: Option<&'a str> = text
        .strip_prefix(name)
        .and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
    inside.inspect(|inside| *text = inside).is_some()
}

impl Operand {
    pub fn parse(written: &str) -> Self {
        let mut text = written;
        let _ = unwrap_call(&mut text, "lit") || unwrap_call(&mut text, "lit64");
        if let Some(number) = integer(text) {
            return Self::Integer(number);
        }
        let negated = unwrap_call(&mut text, "neg") || text.starts_with('-');
        text = text.trim_start_matches('-');
        let absolute = unwrap_call(&mut text, "abs") || text.starts_with('|');
        text = text.trim_matches('|');
        let sign_extended = unwrap_call(&mut text, "sext");
        let high_half = text
            .ends_with(".h")
            .then_some(true)
            .or(text.ends_with(".l").then_some(false));
        let name = &text[..text.len() - if high_half.is_some() { 2 } else { 0 }];
        match (
            Registers::parse(name.strip_prefix("src_").unwrap_or(name)),
            text.parse::<f64>(),
        ) {
            (Some(registers), _) => Self::Registers {
                registers,
                negated,
                absolute,
                sign_extended,
                high_half,
            },
            (_, Ok(number)) => Self::Float(
                if absolute { number.abs() } else { number } * if negated { -1.0 } else { 1.0 },
            ),
            _ if matches!(text, "off" | "null") => Self::Absent,
            _ => Self::Named(written.to_owned()),
        }
    }

    pub fn registers(&self) -> Option<Registers> {
        match self {
            Self::Registers { registers, .. } => Some(*registers),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(*number),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            _ => None,
        }
    }
}

/// Splits what follows a mnemonic. Commas part the operands, and spaces the modifiers after them.
pub fn split(text: &str) -> (Vec<Operand>, Vec<Modifier>) {
    let (mut operands, mut modifiers) = (Vec::new(), Vec::new());
    let (mut depth, mut expects_operand) = (0_i32, true);
    let ends_word = |c: char| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth == 0 && c == ' '
    };
    for word in text.split(ends_word).filter(|word| !word.is_empty()) {
        let bare = word.trim_end_matches(',');
        let (name, value) = bare
            .split_once(':')
            .filter(|(name, _)| !name.contains(['[', '(']))
            .unwrap_or((bare, ""));
        if let Some(list) = bare
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            // The addresses of an image instruction.
            operands.extend(list.split(", ").map(Operand::parse));
        } else if value.is_empty() && (expects_operand || bare.contains('(') || bare != word) {
            operands.push(Operand::parse(bare));
        } else {
            modifiers.push(Modifier {
                name: name.to_owned(),
                value: value.to_owned(),
            });
        }
        expects_operand = bare != word;
    }
    (operands, modifiers)
}
