//! Finds the parts of a checkout, in any of the layouts that Tensile has had.

use std::io;
use std::path::{Path, PathBuf};

use crate::store::describe;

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

fn mentions(file: &Path, word: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(word))
}

impl Checkout {
    pub fn open(named: Option<&Path>) -> Result<Self, String> {
        let named = named
            .ok_or("no Tensile checkout is named: pass --source, or set `source` under [client] in your config.toml")?;
        let root = named.canonicalize().map_err(|error| {
            format!(
                "cannot open the checkout {}: {}",
                named.display(),
                describe(&error)
            )
        })?;
        let is_package = |folder: &PathBuf| {
            folder.join("Tensile.py").is_file()
                || (folder.ends_with("tensilelite") && folder.join("__main__.py").is_file())
        };
        Ok(Self {
            package: PACKAGE_PLACES
                .iter()
                .filter_map(|place| root.join(place).canonicalize().ok())
                .find(is_package),
            root,
        })
    }

    /// The folder that CMake is given.
    pub fn project(&self) -> Result<(PathBuf, Layout), String> {
        let has_project = |folder: &Path| folder.join("CMakeLists.txt").is_file();
        let above_package = self
            .package
            .iter()
            .flat_map(|package| package.ancestors().take(3));
        let with_preset = above_package
            .chain([self.root.as_path()])
            .find(|folder| mentions(&folder.join("CMakePresets.json"), "\"tensilelite\""));
        match (
            self.package
                .as_ref()
                .map(|package| package.join("Source"))
                .filter(|source| has_project(source)),
            with_preset,
        ) {
            (_, Some(folder)) => Ok((folder.to_owned(), Layout::TensileLite { has_preset: true })),
            (Some(source), _) => Ok((source, Layout::Classic)),
            _ if mentions(&self.root.join("CMakeLists.txt"), "TENSILELITE_") => {
                Ok((self.root.clone(), Layout::TensileLite { has_preset: false }))
            }
            _ if has_project(&self.root) => Ok((self.root.clone(), Layout::Classic)),
            _ => Err(format!(
                "{} is no Tensile checkout: it has no CMakeLists.txt for the client",
                self.root.display()
            )),
        }
    }
}

/// Tensile takes custom kernels only from its own package, so it runs from a copy. Returns the folder for them.
pub fn copy_package(package: &Path, to: &Path) -> io::Result<PathBuf> {
    std::fs::create_dir_all(to)?;
    for entry in package.read_dir()? {
        let (from, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        match name.to_str() {
            Some(KERNELS | "Tests" | "__pycache__") => {}
            // Python files are copied, since Tensile resolves links when it looks for its own folder.
            _ if from.is_file() => _ = std::fs::copy(&from, to.join(name))?,
            _ if name == "bin" || from.join("__init__.py").is_file() => {
                _ = copy_package(&from, &to.join(name))?
            }
            _ => std::os::unix::fs::symlink(&from, to.join(name))?,
        }
    }
    Ok(to.join(KERNELS))
}
