//! Transforms of files, and where their results go.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Workspace, is_built};
use crate::diagnostic::Diagnostic;
use crate::driver::{Loaded, Transform, Transformed, unobserved};
use crate::isa::Target;
use crate::store;
use crate::text::{Page, Tone, count};

/// A preview shows no more lines than this.
const MAX_PREVIEW: usize = 400;

/// Whether an output's path means a folder, which need not be there yet.
pub fn is_folder(output: &Path) -> bool {
    output.is_dir() || (output.extension().is_none() && !output.exists())
}

/// A transform that has been worked out and not yet written.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub result: Transformed,
    /// Absent for a kernel of a built file.
    from: Option<Arc<Loaded>>,
}

impl Proposal {
    pub fn is_refused(&self) -> bool {
        self.result.breaks.iter().any(Diagnostic::is_error)
    }

    /// The file's path with the kernel's new name.
    pub fn new_path(&self) -> Option<PathBuf> {
        let from = self.from.as_ref()?;
        if from.kernel.name == self.result.name {
            return Some(from.path().to_owned());
        }
        Some(from.path().with_file_name(self.file_name()))
    }

    /// A `.S` file stays one.
    fn file_name(&self) -> String {
        let is_capital = self
            .from
            .as_ref()
            .is_some_and(|from| from.path().extension() == Some("S".as_ref()));
        format!(
            "{}.{}",
            self.result.name,
            if is_capital { "S" } else { "s" }
        )
    }

    pub fn difference(&self) -> Page {
        let mut page = Page::default();
        page.add_difference(
            self.from.as_ref().map_or("", |from| from.kernel.text()),
            &self.result.text,
        );
        page
    }

    pub fn preview(&self) -> Page {
        let (mut page, difference) = (Page::new(&self.result.summary), self.difference().lines);
        page.lines.extend(
            self.result
                .warnings
                .iter()
                .map(|warning| (Tone::Prose, format!("warning  {warning}"))),
        );
        page.lines.extend(self.result.breaks.iter().map(|found| {
            (
                Tone::Prose,
                format!(
                    "{}  line {}: {}",
                    found.severity, found.location.line, found.message
                ),
            )
        }));
        // Where every line changes, the new ones say more than the old.
        let shown = difference
            .iter()
            .filter(|(tone, _)| difference.len() <= MAX_PREVIEW || *tone != Tone::Removed);
        page.lines.extend(shown.take(MAX_PREVIEW).cloned());
        page.lines.extend((difference.len() > MAX_PREVIEW).then(|| {
            (
                Tone::Faint,
                format!("… of {}", count(difference.len(), "line")),
            )
        }));
        page
    }

    /// Changes the kernel's own file, and its name with it.
    pub fn write_in_place(&self) -> Result<PathBuf> {
        let (from, path) = self
            .from
            .as_ref()
            .zip(self.new_path())
            .context("a built file cannot be changed; pass -o")?;
        let bytes = self.result.text.as_bytes();
        if path == from.path() {
            store::save(&path, Some(from.hash), bytes)
                .with_context(|| format!("cannot write {}", path.display()))?;
        } else {
            store::save_as(from.path(), &path, from.hash, bytes).with_context(|| {
                format!(
                    "cannot rename {} to {}",
                    from.path().display(),
                    path.display()
                )
            })?;
        }
        Ok(path)
    }

    /// `output` is a file, or a folder to put one of the kernel's name in.
    pub fn write_to(&self, output: &Path, may_overwrite: bool) -> Result<PathBuf> {
        let path = if is_folder(output) {
            output.join(self.file_name())
        } else {
            output.to_owned()
        };
        ensure!(
            !is_built(&path),
            "{} is a built file, and would be overwritten",
            path.display()
        );
        let holds_other_text =
            || store::read(&path).is_ok_and(|held| held != self.result.text.as_bytes());
        ensure!(
            may_overwrite || path == output || !holds_other_text(),
            "{} exists; --overwrite replaces it",
            path.display()
        );
        store::write_atomically(&path, self.result.text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

impl Workspace {
    pub(super) async fn propose_for(
        &self,
        loaded: Arc<Loaded>,
        transform: &Transform,
        output: Option<&Path>,
    ) -> Result<Proposal, String> {
        let folder = output.map(|output| {
            if is_folder(output) {
                output
            } else {
                store::folder_of(output)
            }
        });
        let result = self.driver.transform(&loaded, transform, folder).await?;
        if output.is_none() && result.name != loaded.kernel.name {
            store::check_movable(loaded.path()).map_err(|cause| cause.to_string())?;
        }
        Ok(Proposal {
            result,
            from: Some(loaded),
        })
    }

    /// The inner error is a refusal. Of a built file, the kernel is taken whose name holds `wanted`.
    /// `output` is the file or folder that it will be written to, if that is not the kernel's own file.
    pub async fn propose(
        &self,
        path: &Path,
        transform: &Transform,
        wanted: Option<&str>,
        output: Option<&Path>,
    ) -> Result<Result<Proposal, String>> {
        if !(is_built(path) && *transform == Transform::Lift) {
            path.metadata()
                .with_context(|| format!("cannot open {}", path.display()))?;
            return Ok(self
                .propose_for(
                    self.driver.load(path).await.for_own_target(),
                    transform,
                    output,
                )
                .await);
        }
        let root = self.inspect(path).await?.root;
        let mut kernels = root.kernels();
        let is_exact = kernels.iter().any(|kernel| Some(kernel.name()) == wanted);
        kernels.retain(|kernel| {
            wanted.is_none_or(|part| {
                if is_exact {
                    kernel.name() == part
                } else {
                    kernel.name().contains(part)
                }
            })
        });
        kernels.retain(|kernel| {
            !self
                .settings()
                .targets_for(kernel.target().cloned())
                .is_empty()
        });
        let [kernel] = kernels.as_slice() else {
            bail!(
                "{} has {} to choose from; pick one with --kernel NAME or --arch",
                path.display(),
                count(kernels.len(), "kernel")
            );
        };
        Ok(self
            .driver
            .lift_built(kernel, path)
            .await
            .map(|result| Proposal { result, from: None }))
    }

    /// Writes a new kernel, unless it has errors.
    pub async fn create(&self, path: &Path, target: &Target, is_minimal: bool) -> Result<PathBuf> {
        let path = if store::is_source(path) {
            path.to_owned()
        } else {
            path.with_added_extension("s")
        };
        let text = crate::transform::template(&crate::kernel::name_of(&path), target, is_minimal)?;
        let loaded = self.driver.load_text(&path, text.clone()).for_own_target();
        let found = self
            .driver
            .check(&loaded, false, &unobserved())
            .await
            .diagnostics;
        if let Some(fault) = found
            .iter()
            .find(|one| one.is_error() || one.rule == crate::rules::target::NO_TOOLCHAIN.name)
        {
            bail!("there is no template for {target}: {}", fault.message);
        }
        store::create(&path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
