//! Finds the parts of a checkout, in any of the layouts that Tensile has had.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use crate::store::describe;

/// Where the Python package can be, seen from the folder that the user named.
const PACKAGE_PLACES: [&str; 9] = [
    "",
    "..",
    "Tensile",
    "tensilelite",
    "tensilelite/Tensile",
    "tensilelite/tensilelite",
    "projects/hipblaslt/tensilelite/Tensile",
    "projects/hipblaslt/tensilelite/tensilelite",
    "shared/tensile/Tensile",
];
const KERNELS: &str = "CustomKernels";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// `Source/` of the package, which builds `tensile_client`.
    Classic,
    /// hipBLASLt's own project, which builds `tensilelite-client`.
    TensileLite { has_preset: bool },
}

pub struct Checkout {
    pub root: PathBuf,
    /// The Python package.
    pub package: Option<PathBuf>,
}

/// The CMake project that builds the client.
pub struct Project {
    /// The folder that CMake is given.
    pub source: PathBuf,
    pub layout: Layout,
}

impl Checkout {
    pub fn open(named: Option<&Path>) -> Result<Self> {
        let named = named.context(
            "no Tensile checkout is named: pass --source, or set `source` under [client] in your \
             config.toml",
        )?;
        let root = named.canonicalize().map_err(|error| {
            anyhow!(
                "cannot open the checkout {}: {}",
                named.display(),
                describe(&error)
            )
        })?;
        let package = PACKAGE_PLACES
            .iter()
            .filter_map(|place| root.join(place).canonicalize().ok())
            .find(|folder| is_package(folder));
        Ok(Self { root, package })
    }

    pub fn project(&self) -> Result<Project> {
        let project = |source: &Path, layout| Project {
            source: source.to_owned(),
            layout,
        };
        if let Some(folder) = self.folder_with_preset() {
            return Ok(project(folder, Layout::TensileLite { has_preset: true }));
        }
        if let Some(package) = &self.package
            && package.join("Source/CMakeLists.txt").is_file()
        {
            return Ok(project(&package.join("Source"), Layout::Classic));
        }
        let cmake_lists = self.root.join("CMakeLists.txt");
        if mentions(&cmake_lists, "TENSILELITE_") {
            return Ok(project(
                &self.root,
                Layout::TensileLite { has_preset: false },
            ));
        }
        if cmake_lists.is_file() {
            return Ok(project(&self.root, Layout::Classic));
        }
        bail!(
            "{} is no Tensile checkout: it has no CMakeLists.txt for the client",
            self.root.display()
        )
    }

    /// Looks for the CMake preset `tensilelite` in and above the package, and then in the root.
    fn folder_with_preset(&self) -> Option<&Path> {
        let mut folders = Vec::new();
        if let Some(package) = &self.package {
            folders.extend(package.ancestors().take(3));
        }
        folders.push(&self.root);
        folders
            .into_iter()
            .find(|folder| mentions(&folder.join("CMakePresets.json"), "\"tensilelite\""))
    }
}

fn is_package(folder: &Path) -> bool {
    folder.join("Tensile.py").is_file()
        || (folder.ends_with("tensilelite") && folder.join("__main__.py").is_file())
}

fn mentions(file: &Path, word: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(word))
}

/// Tensile takes custom kernels only from its own package, so it runs from a copy. Returns the
/// folder for them.
pub fn copy_package(package: &Path, to: &Path) -> io::Result<PathBuf> {
    std::fs::create_dir_all(to)?;
    for entry in package.read_dir()? {
        let name = entry?.file_name();
        if matches!(name.to_str(), Some(KERNELS | "Tests" | "__pycache__")) {
            continue;
        }
        let original = package.join(&name);
        let copy = to.join(&name);
        // Python files are copied, since Tensile resolves links when it looks for its own folder.
        if original.is_file() {
            std::fs::copy(&original, &copy)?;
        } else if name == "bin" || original.join("__init__.py").is_file() {
            copy_package(&original, &copy)?;
        } else {
            std::os::unix::fs::symlink(&original, &copy)?;
        }
    }
    Ok(to.join(KERNELS))
}
