//! The few facts about a kernel that a list shows.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::{Driver, Loaded};
use crate::diagnostic::Diagnostic;
use crate::isa::Target;
use crate::store::Key;
use crate::tensile::{MatrixInstruction, Problem, Shape};

/// What is kept of a kernel that is not open.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub name: String,
    pub target: Option<Target>,
    #[serde(serialize_with = "crate::text::serialize_path")]
    pub file: PathBuf,
    pub wave_size: Option<u32>,
    pub matrix_instruction: Option<Shape>,
    pub macro_tile: Option<[i64; 2]>,
    /// The types of A, B, the destination and the computation.
    pub data_types: Option<String>,
    pub lines: usize,
    pub bytes: usize,
    /// The findings about the file and its config.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
    /// The hash of the text that the findings are about.
    #[serde(skip)]
    pub revision: Key,
    #[serde(skip)]
    pub is_deselected: bool,
}

impl Summary {
    pub fn of(loaded: &Loaded) -> Self {
        let kernel = &loaded.kernel;
        let stated_target = kernel.target().map(|stated| stated.value);
        let target = loaded.targets.first().cloned().or(stated_target);
        let instruction = kernel.config().and_then(MatrixInstruction::of);
        let problem = match (kernel.config(), loaded.table()) {
            (Some(config), Some(table)) => Problem::of(config, table),
            _ => None,
        };
        Self {
            name: kernel.name.clone(),
            file: loaded.path().to_owned(),
            wave_size: kernel.wave_size(target.as_ref()),
            target,
            matrix_instruction: instruction.map(|instruction| instruction.shape),
            macro_tile: instruction.and_then(|instruction| instruction.macro_tile()),
            data_types: problem.and_then(|problem| problem.gemm_type()),
            lines: if kernel.text().is_empty() {
                0
            } else {
                kernel.source.line_count()
            },
            bytes: kernel.text().len(),
            diagnostics: loaded.diagnostics.clone(),
            revision: loaded.hash,
            is_deselected: loaded.is_deselected(),
        }
    }
}

impl Driver {
    /// Summarizes each kernel that `--arch` selects.
    pub async fn list(self: &Arc<Self>, kernels: &[PathBuf]) -> Vec<Summary> {
        self.map_kernels(kernels, |_, loaded| async move { Summary::of(&loaded) })
            .await
    }
}
