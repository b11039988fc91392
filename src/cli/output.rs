//! Writing to stdout and stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use crossterm::cursor::MoveTo;
use crossterm::execute;
use crossterm::terminal::{Clear, ClearType};

use crate::report::without_log_commands;
use crate::text::{printable, printable_json};

/// Writes a result.
pub fn print(text: &str) -> Result<()> {
    write_result(anstream::stdout(), text)
}

/// Writes a file's text. Into a pipe or a file it goes byte for byte.
pub fn print_verbatim(text: &str) -> Result<()> {
    if io::stdout().is_terminal() {
        write_result(io::stdout(), &printable(&text.replace("\r\n", "\n")))
    } else {
        write_result(io::stdout(), text)
    }
}

/// Output that goes to a pipe or a file is left as it is.
pub fn clear_screen() -> Result<()> {
    if !io::stdout().is_terminal() {
        return Ok(());
    }
    Ok(execute!(io::stdout(), Clear(ClearType::All), MoveTo(0, 0))?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let json = printable_json(&serde_json::to_string_pretty(value)?);
    // CI runners obey `##[` anywhere in a line. JSON has a `#` only inside a string, where an
    // escape keeps its value.
    print(&(json.replace("##", "#\\u0023") + "\n"))
}

/// A reader that has had enough, such as `head`, changes nothing about the exit status.
fn write_result(mut stdout: impl Write, text: &str) -> Result<()> {
    if let Err(error) = stdout.write_all(text.as_bytes())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        bail!("cannot write the result: {error}");
    }
    Ok(())
}

/// Writes a line to stderr.
pub fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{}", without_log_commands(&printable(line)));
}

/// Writes an error to stderr, with the chain of its causes.
pub fn tell_error(error: impl Display) {
    tell(&format!("error: {error:#}"));
}
