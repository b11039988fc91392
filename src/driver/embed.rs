use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::embed::{self, Style};
use crate::settings::Embedding;
use crate::store::output::{ChosenBy, check_embedded_path};
use crate::store::{self, describe};

/// Writes the C++ source `file`, and returns how many bytes went into it.
pub fn embed_files(
    code_objects: &[PathBuf],
    embedding: &Embedding,
    file: &Path,
    chosen_by: ChosenBy,
) -> Result<u64> {
    let Embedding {
        key,
        class,
        namespace,
        library,
        ..
    } = embedding.clone();
    let style = Style {
        key,
        class,
        namespace,
    };
    style.verify()?;
    if let Some(source) = code_objects
        .iter()
        .map(PathBuf::as_path)
        .chain([file])
        .find(|path| store::is_source(path))
    {
        bail!(
            "{} is a kernel's source; `embed` turns built files into a .cpp",
            source.display()
        );
    }
    let read = |path: &PathBuf| {
        let bytes = store::read(path)
            .map_err(|error| anyhow!("cannot read {}: {}", path.display(), describe(&error)))?;
        ensure!(
            path.canonicalize().ok() != file.canonicalize().ok(),
            "{} is an input, and would be overwritten",
            file.display()
        );
        Ok((
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            bytes,
        ))
    };
    let (library, code_objects) = (
        library.as_ref().map(read).transpose()?,
        code_objects.iter().map(read).collect::<Result<Vec<_>>>()?,
    );
    let write = |to: &mut std::fs::File| {
        let mut to = BufWriter::new(to);
        embed::write(
            &mut to,
            &style,
            library
                .as_ref()
                .map(|(name, bytes)| (name.as_str(), bytes.as_slice())),
            &code_objects,
        )?;
        to.flush()
    };
    let written =
        check_embedded_path(file, chosen_by).and_then(|()| store::replace_with(file, write));
    written.with_context(|| format!("cannot write {}", file.display()))?;
    Ok(library
        .iter()
        .chain(&code_objects)
        .map(|(_, bytes)| bytes.len() as u64)
        .sum())
}
