//! Makes a parameter table by running the Python of the user's own Tensile.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use crate::jobs::{Exit, Invocation, find_program};
use crate::settings::{names_a_file, table_path};
use crate::store::output::check_text_path;
use crate::store::write_atomically;
use crate::tensile::{BUILT_IN_DIALECTS, Table};

pub struct Imported {
    pub path: PathBuf,
    pub table: Table,
    /// What could not be read from the checkout.
    pub gaps: Vec<String>,
}

/// `dialect` is a name to store it under, or a file to write.
pub async fn import_table(checkout: &Path, dialect: &str, python: &Path) -> Result<Imported> {
    if BUILT_IN_DIALECTS.contains(&dialect) {
        bail!("`{dialect}` is a built-in dialect; choose another with --name");
    }
    let path = if names_a_file(dialect) {
        PathBuf::from(dialect)
    } else {
        table_path(dialect).context("there is no home folder; use --output")?
    };
    check_text_path(&path).with_context(|| format!("cannot write {}", path.display()))?;
    let checkout = checkout
        .canonicalize()
        .with_context(|| format!("cannot open {}", checkout.display()))?;
    let Some(python) = find_program(python) else {
        bail!(
            "{} was not found; name a Python with --python",
            python.display()
        );
    };
    let python = std::path::absolute(python)?;

    let scratch = tempfile::tempdir()?;
    let script = scratch.path().join("import_table.py");
    let built_in = scratch.path().join("built-in.json");
    let written = scratch.path().join("table.json");
    std::fs::write(&script, include_str!("import_table.py"))?;
    std::fs::write(&built_in, Table::lendable_json()?)?;
    // -B leaves no bytecode in the checkout.
    let run = Invocation::new(python)
        .arg("-B")
        .args([&script, &checkout, &built_in, &written])
        .in_folder(scratch.path())
        .without_time_limit()
        .run()
        .await;
    match run.exit {
        Exit::Success => {}
        Exit::Refused => bail!("the import failed: {}", run.output.trim()),
        Exit::Broken(cause) => bail!("the import failed: {cause}"),
    }
    let text = std::fs::read_to_string(&written)?;
    let table = Table::from_json(&text)
        .map_err(|cause| anyhow!("the checkout's tables have a form that is not known: {cause}"))?;
    write_atomically(&path, text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))?;
    let gaps = run
        .output
        .lines()
        .filter_map(|line| line.strip_prefix("wavebench: "))
        .map(str::to_owned)
        .collect();
    Ok(Imported { path, table, gaps })
}
