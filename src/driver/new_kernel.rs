//! Writes a new kernel from the template.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::Driver;
use crate::isa::Target;
use crate::kernel::name_of;
use crate::rules::target::NO_TOOLCHAIN;
use crate::store;
use crate::transform::{Wish, template};

impl Driver {
    /// Returns the file's path. Nothing is written unless the kernel passes its check.
    pub async fn new_kernel(
        self: &Arc<Self>,
        path: &Path,
        target: &Target,
        wish: &Wish,
    ) -> Result<PathBuf> {
        let path = if store::is_source(path) {
            path.to_owned()
        } else {
            path.with_added_extension("s")
        };
        let text = template(&name_of(&path), target, wish)?;
        let loaded = self.load_text(&path, text.clone()).for_own_target();
        for found in self.check(&loaded).await.diagnostics {
            if found.is_error() || found.rule == NO_TOOLCHAIN.name {
                bail!("there is no template for {target}: {}", found.message);
            }
        }
        store::create(&path, text.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}
