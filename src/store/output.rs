//! Decides whether an output may replace the file that is in its place.

use std::io;
use std::path::Path;

use super::{is_source, read_start};
use crate::inspect::has_magic;

/// Who said where an output goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ChosenBy {
    #[default]
    User,
    /// A `wavebench.toml`, which may be a stranger's.
    Folder,
}

fn refuse(cause: String) -> io::Result<()> {
    Err(io::Error::other(cause))
}

/// Names the file that would be replaced, if that is not `path` itself.
fn subject(path: &Path, real: &Path) -> String {
    if path.is_symlink() {
        format!("it is a link to {}, which", real.display())
    } else {
        "the file".into()
    }
}

/// For a library, whose path is `<out>/<target>/<name>.co`.
pub fn check_library_path(
    path: &Path,
    has_default_name: bool,
    chosen_by: ChosenBy,
) -> io::Result<()> {
    let Ok(real) = path.canonicalize() else {
        return check_dangling_link(path);
    };
    let is_linked = path.is_symlink() || super::folder_of(path).is_symlink();
    if chosen_by == ChosenBy::User && !is_linked {
        return Ok(());
    }
    if super::size_of(&real) == 0 {
        return Ok(());
    }

    // A library is byte for byte what Tensile would write, so only its kind and its name tell that
    // it is ours.
    let has_same_name = real.file_name() == path.file_name();
    let has_same_folder_name =
        super::folder_of(&real).file_name() == super::folder_of(path).file_name();
    let has_our_path = has_same_name && (has_default_name || has_same_folder_name);
    if has_magic(&read_start(&real)) && (has_our_path || chosen_by == ChosenBy::User) {
        return Ok(());
    }
    refuse(format!(
        "{} is no earlier output; move it away, or pass another --out",
        subject(path, &real)
    ))
}

/// For the embedded C++ source.
pub fn check_embedded_path(path: &Path, chosen_by: ChosenBy) -> io::Result<()> {
    check_text_path(path)?;
    if chosen_by == ChosenBy::User {
        return Ok(());
    }
    let Ok(real) = path.canonicalize() else {
        return check_dangling_link(path);
    };
    let start = read_start(&real);
    if start.is_empty() || crate::embed::is_our_start(&start) {
        return Ok(());
    }
    refuse(format!(
        "{} is no earlier output; move it away, or name it with --embed",
        subject(path, &real)
    ))
}

/// For text that is no kernel, in a file that the user has named.
pub fn check_text_path(path: &Path) -> io::Result<()> {
    check_no_source(path)?;
    if has_magic(&read_start(path)) {
        return refuse("it is a code object".into());
    }
    Ok(())
}

pub fn check_no_source(path: &Path) -> io::Result<()> {
    let Ok(real) = path.canonicalize() else {
        return Ok(());
    };
    if is_source(path) || is_source(&real) {
        return refuse("it is a kernel's source".into());
    }
    Ok(())
}

fn check_dangling_link(path: &Path) -> io::Result<()> {
    if path.is_symlink() {
        return refuse("it is a link to a file that is not there".into());
    }
    Ok(())
}
