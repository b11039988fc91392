//! Opens built files, and takes them apart.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::Workspace;
use crate::diagnostic::Diagnostic;
use crate::inspect::{
    BuiltKernel, Content, Disassembly, Inspection, Part, has_magic, is_master_name,
};
use crate::jobs::blocking;
use crate::store::output::check_no_source;
use crate::store::{self, describe, folder_of};

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| known.iter().any(|known| extension == *known))
}

/// Whether a file is something that a build made, and no source.
pub fn is_built(path: &Path) -> bool {
    path.is_file()
        && !store::is_source(path)
        && (has_extension(path, &["co", "hsaco", "o", "cpp"])
            || is_master_name(path)
            || has_magic(&store::read_start(path)))
}

fn read(path: &Path) -> Result<Inspection> {
    Inspection::new(
        path,
        store::read(path).map_err(|error| anyhow!(describe(&error)))?,
    )
}

/// The code objects that go with a master library.
fn code_objects_beside(master: &Path) -> Vec<PathBuf> {
    if master.with_extension("co").is_file() {
        return vec![master.with_extension("co")];
    }
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || entry.file_name().as_encoded_bytes().starts_with(b"gfx")
    };
    let entries = walkdir::WalkDir::new(folder_of(master))
        .max_depth(2)
        .into_iter()
        .filter_entry(is_searched)
        .flatten();
    entries
        .map(walkdir::DirEntry::into_path)
        .filter(|path| has_extension(path, &["co", "hsaco"]))
        .collect()
}

pub(super) fn open(path: &Path) -> Result<Inspection> {
    let mut inspection = read(path)?;
    if matches!(inspection.root.content, Content::Master(_)) {
        let held = code_objects_beside(path)
            .into_iter()
            .filter_map(|path| Some(read(&path).ok()?.kernel_names()));
        held.reduce(|all, more| all.into_iter().chain(more).collect())
            .iter()
            .for_each(|held| inspection.look_for_kernels_in(held));
    }
    Ok(inspection)
}

/// A name from a file, made fit to be the name of one.
fn file_name(part: &Part) -> String {
    let name: String = part
        .name
        .chars()
        .map(|c| if c == '/' || c.is_control() { '_' } else { c })
        .collect();
    let name = name.trim_start_matches('.');
    let extension = match part.content {
        Content::Object(_) if !has_extension(Path::new(name), &["co", "hsaco", "o"]) => ".co",
        Content::Section | Content::Kernel(_) => ".bin",
        _ if name.is_empty() => "data",
        _ => "",
    };
    format!("{}{extension}", &name[..name.floor_char_boundary(230)])
}

/// Writes each of `parts` into `folder`, and its own parts into a folder beside it. Returns the files.
pub fn extract(parts: &[&Part], folder: &Path) -> Result<Vec<PathBuf>> {
    let (mut written, mut names) = (Vec::new(), HashSet::new());
    for part in parts {
        let name = file_name(part);
        let name = if names.insert(name.clone()) {
            name
        } else {
            format!("{}-{name}", written.len())
        };
        // A master library was embedded with a zero after it.
        let is_terminated = part
            .item
            .as_ref()
            .is_some_and(|item| item.name == part.name && item.class != "SolutionAdapter");
        let bytes = part
            .bytes
            .strip_suffix(&[0])
            .filter(|_| is_terminated)
            .unwrap_or(&part.bytes);
        let path = written.push_mut(folder.join(&name));
        let written_now = check_no_source(path).and_then(|()| store::write_atomically(path, bytes));
        written_now.with_context(|| format!("cannot write {}", path.display()))?;
        written.extend(extract(
            &part.children.iter().collect::<Vec<_>>(),
            &folder.join(name + ".parts"),
        )?);
    }
    Ok(written)
}

impl Workspace {
    /// A source is assembled and linked first.
    pub async fn inspect(&self, path: &Path) -> Result<Inspection> {
        let opening = async {
            if store::is_source(path) {
                return self.inspect_source(&self.driver.load(path).await).await;
            }
            let path = path.to_owned();
            blocking(move || open(&path)).await
        };
        opening
            .await
            .with_context(|| format!("cannot inspect {}", path.display()))
    }

    pub(super) async fn inspect_source(
        &self,
        loaded: &Arc<crate::driver::Loaded>,
    ) -> Result<Inspection> {
        let bytes = self
            .driver
            .code_object_of(loaded)
            .await
            .map_err(|cause| anyhow!(cause))?;
        let path = loaded.path().with_extension("co");
        blocking(move || Inspection::new(&path, bytes)).await
    }

    pub async fn disassemble(&self, kernel: &BuiltKernel) -> Result<Disassembly> {
        self.driver
            .disassemble(kernel, None)
            .await
            .map_err(|cause| anyhow!("cannot disassemble {}: {cause}", kernel.name()))
    }

    pub(super) async fn check_built(&self, path: &Path) -> Vec<Diagnostic> {
        let file = path.to_owned();
        match blocking(move || open(&file)).await {
            Ok(inspection) => self.driver.check_built(&inspection).await,
            Err(error) => vec![crate::rules::file::unreadable(path, format!("{error:#}"))],
        }
    }
}
