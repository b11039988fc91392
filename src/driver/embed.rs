//! Writes built files as C++ source.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::embed::{self, Style};
use crate::settings::Embedding;
use crate::store::output::{ChosenBy, check_embedded_path};
use crate::store::{self, describe};

/// Writes the C++ source `output`, and returns how many bytes went into it.
pub fn embed_files(
    code_objects: &[PathBuf],
    embedding: &Embedding,
    output: &Path,
    chosen_by: ChosenBy,
) -> Result<u64> {
    let style = Style {
        key: embedding.key.clone(),
        class: embedding.class.clone(),
        namespace: embedding.namespace.clone(),
    };
    style.verify()?;
    for path in code_objects.iter().map(PathBuf::as_path).chain([output]) {
        ensure!(
            !store::is_source(path),
            "{} is a kernel's source; `embed` turns built files into a .cpp",
            path.display()
        );
    }
    let library = match &embedding.library {
        Some(path) => Some(read_input(path, output)?),
        None => None,
    };
    let mut inputs = Vec::new();
    for path in code_objects {
        inputs.push(read_input(path, output)?);
    }

    let write = |file: &mut File| {
        let mut writer = BufWriter::new(file);
        let library = library
            .as_ref()
            .map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
        embed::write(&mut writer, &style, library, &inputs)?;
        writer.flush()
    };
    let cannot_write = || format!("cannot write {}", output.display());
    check_embedded_path(output, chosen_by).with_context(cannot_write)?;
    store::replace_with(output, write).with_context(cannot_write)?;
    let everything = library.iter().chain(&inputs);
    Ok(everything.map(|(_, bytes)| bytes.len() as u64).sum())
}

/// Returns the file's name and its bytes.
fn read_input(path: &Path, output: &Path) -> Result<(String, Vec<u8>)> {
    let bytes = store::read(path)
        .map_err(|error| anyhow!("cannot read {}: {}", path.display(), describe(&error)))?;
    ensure!(
        path.canonicalize().ok() != output.canonicalize().ok(),
        "{} is an input, and would be overwritten",
        output.display()
    );
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok((name.into_owned(), bytes))
}
