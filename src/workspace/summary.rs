use std::path::PathBuf;

use serde::Serialize;

use crate::diagnostic::Diagnostic;
use crate::driver::Loaded;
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
    /// `A B dest compute`.
    pub data_types: Option<String>,
    pub lines: usize,
    pub bytes: usize,
    /// About the file and its config only.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
    /// Tells which text findings are about.
    #[serde(skip)]
    pub revision: Key,
    #[serde(skip)]
    pub is_deselected: bool,
}

impl Summary {
    pub(super) fn of(loaded: &Loaded) -> Self {
        let kernel = &loaded.kernel;
        let target = loaded
            .targets
            .first()
            .cloned()
            .or(kernel.target().map(|stated| stated.value));
        let instruction = kernel.config().and_then(MatrixInstruction::of);
        let problem = || Problem::of(kernel.config()?, loaded.settings.dialect.table.as_ref()?);
        Self {
            name: kernel.name.clone(),
            file: loaded.path().to_owned(),
            wave_size: kernel.wave_size(target.as_ref()),
            target,
            matrix_instruction: instruction.map(|instruction| instruction.shape),
            macro_tile: instruction.and_then(|instruction| instruction.macro_tile()),
            data_types: problem().and_then(|problem| problem.gemm_type()),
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
