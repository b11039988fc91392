//! Writes the parts of a built file as files of their own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::inspect::has_extension;
use crate::inspect::{Content, Part};
use crate::store::output::check_no_source;
use crate::store::write_atomically;

/// This leaves room for a number and extensions in a file name of 255 bytes.
const MAX_NAME_BYTES: usize = 230;

/// A part's name comes from a stranger's file, so it must not choose the folder or hide the file.
fn file_name(part: &Part) -> String {
    let name = part.name.replace(|c: char| c == '/' || c.is_control(), "_");
    let name = name.trim_start_matches('.');
    let extension = match part.content {
        Content::Object(_) if !has_extension(Path::new(name), &["co", "hsaco", "o"]) => ".co",
        Content::Section | Content::Kernel(_) => ".bin",
        _ if name.is_empty() => "data",
        _ => "",
    };
    let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    format!("{name}{extension}")
}

/// A master library is embedded with a zero after it, which was no part of its file.
fn original_bytes(part: &Part) -> &[u8] {
    let is_embedded_library = part
        .item
        .as_ref()
        .is_some_and(|item| item.name == part.name && item.class != "SolutionAdapter");
    match part.bytes.strip_suffix(&[0]) {
        Some(bytes) if is_embedded_library => bytes,
        _ => &part.bytes,
    }
}

/// Writes each of `parts` into `folder`, and its own parts into a folder beside it. Returns the
/// files that were written.
pub fn extract(parts: &[&Part], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    let mut names = HashSet::new();
    for part in parts {
        let mut name = file_name(part);
        if !names.insert(name.clone()) {
            name = format!("{}-{name}", written.len());
        }
        let path = folder.join(&name);
        let cannot_write = || format!("cannot write {}", path.display());
        check_no_source(&path).with_context(cannot_write)?;
        write_atomically(&path, original_bytes(part)).with_context(cannot_write)?;
        written.push(path);

        let children: Vec<&Part> = part.children.iter().collect();
        written.extend(extract(&children, &folder.join(name + ".parts"))?);
    }
    Ok(written)
}
