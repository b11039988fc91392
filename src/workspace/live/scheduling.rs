//! Answers the requests about moving code, dataflow and registers.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::Answer;
use super::requests::Answerer;
use crate::analysis::RegisterMap;
use crate::driver::{Assembly, Move, is_built};
use crate::jobs::blocking;
use crate::workspace::{Parsed, Snapshot};

/// What the dataflow of a document is compared with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Against {
    #[default]
    Saved,
    Head,
    File(PathBuf),
}

impl Answerer {
    async fn assembly(&self, snapshot: &Snapshot) -> Result<Assembly> {
        if let Some(assembly) = &snapshot.assembly {
            return Ok(assembly.clone());
        }
        let loaded = self.load(snapshot).await;
        self.workspace
            .driver
            .assemble_soonest(snapshot.shortcut.as_ref(), &loaded)
            .await
    }

    pub(super) async fn reach(
        &self,
        snapshot: Snapshot,
        lines: RangeInclusive<usize>,
    ) -> Result<Answer> {
        let assembly = self.assembly(&snapshot).await?;
        let moving = blocking(move || Move::new(assembly, lines, snapshot.shortcut)).await?;
        Ok(Answer::Move(Arc::new(moving)))
    }

    pub(super) async fn baseline(&self, against: &Against, saved: &Parsed) -> Result<Answer> {
        let driver = &self.workspace.driver;
        let (loaded, name) = match against {
            Against::Saved => (saved.loaded.clone(), "the saved text".to_owned()),
            Against::Head => (
                driver.committed(&saved.loaded).await?,
                "the text in HEAD".to_owned(),
            ),
            Against::File(path) => {
                ensure!(
                    !is_built(path),
                    "{} is a built file, which :diff compares with",
                    path.display()
                );
                (driver.load(path).await, path.display().to_string())
            }
        };
        let assembly = driver.assembly_of(&loaded).await;
        Ok(Answer::Assembly(
            assembly.with_context(|| format!("cannot compare with {name}"))?,
        ))
    }

    pub(super) async fn register_map(
        &self,
        snapshot: &Snapshot,
        lines: RangeInclusive<usize>,
    ) -> Result<Answer> {
        let assembly = self.assembly(snapshot).await?;
        let map = blocking(move || {
            assembly.with_kernels(|kernels| {
                kernels
                    .iter()
                    .find_map(|code| RegisterMap::of(code, lines.clone()))
            })
        });
        let map = map
            .await
            .context("these lines have no code whose registers can be followed")?;
        Ok(Answer::RegisterMap(map.into()))
    }
}
