//! Hands a file to the user's own editor.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

/// Waits until the editor ends. The terminal must be as a shell would leave it.
pub fn open_in_editor(path: &Path, line: usize) -> Result<()> {
    let words = shlex::split(&editor_command()).unwrap_or_default();
    let (program, options) = words
        .split_first()
        .context("$EDITOR has an unclosed quote")?;
    let editor = crate::kernel::name_of(Path::new(program));
    let arguments = at_line(&editor, std::path::absolute(path)?.into(), line);
    let status = Command::new(program)
        .args(options)
        .args(arguments)
        .status()
        .with_context(|| format!("cannot run {program}; set $EDITOR"))?;
    if !status.success() {
        bail!("{program} ended with {status}");
    }
    Ok(())
}

fn editor_command() -> String {
    for name in ["VISUAL", "EDITOR"] {
        if let Ok(value) = std::env::var(name)
            && !value.trim().is_empty()
        {
            return value;
        }
    }
    "vi".to_owned()
}

/// The arguments that make `editor` open the file at a line.
fn at_line(editor: &str, file: OsString, line: usize) -> Vec<OsString> {
    let mut with_line = file.clone();
    with_line.push(format!(":{line}"));
    match editor {
        "code" | "codium" | "cursor" => vec!["--goto".into(), with_line],
        "hx" | "helix" | "subl" | "zed" => vec![with_line],
        _ => vec![format!("+{line}").into(), file],
    }
}
