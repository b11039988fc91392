//! Symbols that get their values from outside the kernel, as with the assembler's `--defsym`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Include, expression, is_symbol_char};
use crate::text::Source;

/// Among a kernel's includes, the defsyms have this name. They are read before its first line.
pub const FILE_NAME: &str = "<defsyms>";

pub type Defsyms = BTreeMap<String, i64>;

pub fn check_name(name: &str) -> Result<()> {
    let starts_well = name.starts_with(|c: char| !c.is_ascii_digit()) && name != ".";
    ensure!(
        starts_well && name.chars().all(is_symbol_char),
        "`{name}` is no name of a symbol"
    );
    Ok(())
}

/// Reads `NAME=VALUE`.
pub fn parse(text: &str) -> Result<(String, i64)> {
    let Some((name, written)) = text.split_once('=') else {
        bail!("it has no value; write NAME=VALUE, such as {text}=1");
    };
    check_name(name)?;
    let value = expression::evaluate(written, &|_| None)
        .with_context(|| format!("the value of {name} must be an integer, not `{written}`"))?;
    Ok((name.to_owned(), value))
}

/// The statements that do the same. Like a defsym, an `.equiv` cannot be set again.
pub fn statements(defsyms: &Defsyms, line_ending: char) -> String {
    let mut text = String::new();
    for (name, value) in defsyms {
        text += &format!(".equiv {name}, {value}{line_ending}");
    }
    text
}

pub fn as_include(defsyms: &Defsyms) -> Option<Include> {
    if defsyms.is_empty() {
        return None;
    }
    let source = Source::new(FILE_NAME, statements(defsyms, '\n'));
    Some((FILE_NAME.to_owned(), Arc::new(source)))
}
