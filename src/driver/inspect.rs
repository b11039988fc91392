//! Opens built files, and sources as the files that they would build.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::{Driver, Loaded, unobserved};
use crate::codeobj::host;
use crate::inspect::{Content, Inspection, has_magic, is_master_name};
use crate::jobs::blocking;
use crate::store::{self, describe, folder_of};

/// A host's library holds code for many targets, and is often larger than any other file may be.
const MAX_HOST_BYTES: u64 = 2 << 30;

pub(super) fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| known.iter().any(|known| extension == *known))
}

/// Whether a file is something that a build made, and no source.
pub fn is_built(path: &Path) -> bool {
    if !path.is_file() || store::is_source(path) {
        return false;
    }
    has_extension(path, &["co", "hsaco", "o", "cpp", "so", "hipfb"])
        || is_master_name(path)
        || has_magic(&store::read_start(path))
}

fn read(path: &Path) -> Result<Inspection> {
    let read = if host::is_host_elf(&store::read_start(path)) {
        store::read_up_to(path, MAX_HOST_BYTES)
    } else {
        store::read(path)
    };
    let bytes = read.map_err(|error| anyhow!(describe(&error)))?;
    Inspection::new(path, bytes)
}

/// The code objects that go with a master library: the one of its name, or else all in its folder
/// and in the folders of targets there.
fn code_objects_beside(master: &Path) -> Vec<PathBuf> {
    let namesake = master.with_extension("co");
    if namesake.is_file() {
        return vec![namesake];
    }
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || entry.file_name().as_encoded_bytes().starts_with(b"gfx")
    };
    let walk = walkdir::WalkDir::new(folder_of(master)).max_depth(2);
    let mut code_objects = Vec::new();
    for entry in walk.into_iter().filter_entry(is_searched).flatten() {
        if has_extension(entry.path(), &["co", "hsaco"]) {
            code_objects.push(entry.into_path());
        }
    }
    code_objects
}

pub(super) fn open(path: &Path) -> Result<Inspection> {
    let mut inspection = read(path)?;
    if !matches!(inspection.root.content, Content::Master(_)) {
        return Ok(inspection);
    }
    let mut has_code_object = false;
    let mut kernels = HashSet::new();
    for path in code_objects_beside(path) {
        if let Ok(code_object) = read(&path) {
            has_code_object = true;
            kernels.extend(code_object.kernel_names());
        }
    }
    if has_code_object {
        inspection.look_for_kernels_in(&kernels);
    }
    Ok(inspection)
}

impl Driver {
    /// A source is assembled and linked first.
    pub async fn inspect(self: &Arc<Self>, path: &Path) -> Result<Inspection> {
        let inspection = if store::is_source(path) {
            self.inspect_source(&self.load(path).await).await
        } else {
            let path = path.to_owned();
            blocking(move || open(&path)).await
        };
        inspection.with_context(|| format!("cannot inspect {}", path.display()))
    }

    /// Opens a code object of this kernel alone, or its object if that does not link.
    pub async fn inspect_source(self: &Arc<Self>, loaded: &Arc<Loaded>) -> Result<Inspection> {
        let object = self.object_of(loaded).await?;
        let bytes = match self.link_alone(&object, &unobserved()).await {
            Ok(linked) if linked.sizes.is_some() => linked.bytes,
            _ => object.bytes,
        };
        let path = loaded.path().with_extension("co");
        blocking(move || Inspection::new(&path, bytes)).await
    }
}
