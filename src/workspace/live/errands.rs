//! Work that a tab or a command has asked for, and that takes the tools.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::Update;
use super::session::{Session, Slot};
use crate::driver::{Baseline, Proposal, extract};
use crate::driver::{Loaded, Transform};
use crate::inspect::{BuiltKernel, Disassembly, Inspection};
use crate::isa::Target;
use crate::jobs::blocking;
use crate::kernel::name_of;
use crate::store::{self, folder_of};
use crate::text::{Page, count};
use crate::workspace::{ShortName, Snapshot, Workspace};

#[derive(Clone, Debug)]
pub enum Errand {
    InspectDraft(Snapshot),
    /// The last build of the library that this kernel goes into.
    InspectLibrary(Snapshot),
    InspectFile(PathBuf),
    /// With the open kernel, whose unsaved text may be the source.
    Disassemble(BuiltKernel, Option<Snapshot>),
    CompareDraft(Baseline, Snapshot),
    CompareFiles(PathBuf, PathBuf),
    Propose(Snapshot, Transform),
    /// Writes a source for it beside the other kernels.
    LiftBuilt(BuiltKernel),
    Create(String, Target),
    /// The part that these indices lead to, into a folder.
    Extract(Arc<Inspection>, Vec<usize>, PathBuf),
}

/// A new errand replaces the running one of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Object,
    Code,
    Diff,
    Change,
}

impl Errand {
    pub fn kind(&self) -> Kind {
        match self {
            Self::InspectDraft(_) | Self::InspectLibrary(_) | Self::InspectFile(_) => Kind::Object,
            Self::Disassemble(..) => Kind::Code,
            Self::CompareDraft(..) | Self::CompareFiles(..) => Kind::Diff,
            Self::Propose(..) | Self::LiftBuilt(_) | Self::Create(..) | Self::Extract(..) => {
                Kind::Change
            }
        }
    }
}

#[derive(Debug)]
pub enum Delivery {
    /// With the short forms of its kernels' names.
    Inspection(Arc<Inspection>, HashMap<String, ShortName>),
    Disassembly(Box<Disassembly>),
    Comparison(Page),
    /// With its preview, and the text that it was made from.
    Proposal(Box<(Proposal, Page, Snapshot)>),
    Kernel(PathBuf),
    Done(String),
}

async fn loaded(workspace: &Workspace, snapshot: &Snapshot) -> Arc<Loaded> {
    let (
        driver,
        Snapshot {
            path,
            text,
            document,
            ..
        },
    ) = (workspace.driver.clone(), snapshot.clone());
    blocking(move || {
        document.map_or_else(
            || driver.load_text(&path, text.text()),
            |document| document.loaded.clone(),
        )
    })
    .await
}

async fn shown(inspection: Inspection) -> Delivery {
    blocking(move || {
        if inspection.source.is_some() {
            crate::highlight::cpp_tokens("EmbedData<A<B, C>> D(\"key\", {0x00, 0x01});");
            crate::highlight::cpp_tokens("0x00, 0x01});");
        }
        let names = Vec::from_iter(inspection.kernel_names());
        let short = ShortName::for_all(&names);
        Delivery::Inspection(inspection.into(), names.into_iter().zip(short).collect())
    })
    .await
}

/// `kernels` are all that are listed.
async fn run(workspace: &Workspace, errand: Errand, kernels: &[PathBuf]) -> Result<Delivery> {
    let beside_kernels = |name: &str| {
        let root = workspace
            .roots
            .first()
            .map_or(".".as_ref(), PathBuf::as_path);
        store::as_listed(&if root.is_dir() { root } else { folder_of(root) }.join(name))
    };
    Ok(match errand {
        Errand::InspectDraft(snapshot) => {
            shown(
                workspace
                    .driver
                    .inspect_source(&loaded(workspace, &snapshot).await)
                    .await?,
            )
            .await
        }
        Errand::InspectLibrary(snapshot) => {
            let library = workspace.driver.last_library_of(
                &*loaded(workspace, &snapshot).await,
                &workspace.out_folder(),
            )?;
            shown(workspace.driver.inspect(&library).await?).await
        }
        Errand::InspectFile(path) => shown(workspace.driver.inspect(&path).await?).await,
        Errand::Disassemble(kernel, open) => {
            let source = match (
                kernels.iter().find(|path| name_of(path) == kernel.name()),
                open,
            ) {
                (Some(path), open) if open.as_ref().is_none_or(|open| open.path != *path) => {
                    Some(workspace.driver.load(path).await)
                }
                (_, Some(open)) => Some(loaded(workspace, &open).await),
                _ => None,
            };
            Delivery::Disassembly(
                workspace
                    .driver
                    .disassemble(&kernel, source.as_ref())
                    .await
                    .map_err(|cause| anyhow!(cause))?
                    .into(),
            )
        }
        Errand::CompareDraft(baseline, snapshot) => {
            let name = format!(
                "{}{}",
                snapshot.path.display(),
                if snapshot.is_modified {
                    ", with unsaved edits"
                } else {
                    ""
                }
            );
            Delivery::Comparison(
                workspace
                    .driver
                    .compare_source(&baseline, loaded(workspace, &snapshot).await, name)
                    .await?
                    .page(true),
            )
        }
        Errand::CompareFiles(old, new) => Delivery::Comparison(
            workspace
                .driver
                .compare_file(&Baseline::File(old), &new, None)
                .await?
                .page(false),
        ),
        Errand::Propose(snapshot, transform) => {
            let proposal = workspace
                .driver
                .propose(loaded(workspace, &snapshot).await, &transform, None)
                .await?;
            blocking(move || {
                Delivery::Proposal((proposal.clone(), proposal.preview(), snapshot).into())
            })
            .await
        }
        Errand::LiftBuilt(kernel) => {
            let path = beside_kernels(&format!("{}.s", kernel.name()));
            let lifted = workspace
                .driver
                .lift_built(&kernel, &path)
                .await
                .map_err(|cause| anyhow!("refused: {cause}"))?;
            store::create(&path, lifted.text.as_bytes())
                .map_err(|error| anyhow!("cannot write {}: {error}", path.display()))?;
            Delivery::Kernel(path)
        }
        Errand::Create(name, target) => Delivery::Kernel(
            workspace
                .driver
                .new_kernel(&beside_kernels(&name), &target, false)
                .await?,
        ),
        Errand::Extract(inspection, indices, folder) => {
            let write = move || {
                let part = indices.iter().fold(&inspection.root, |part, &index| {
                    part.children.get(index).unwrap_or(part)
                });
                Ok::<_, anyhow::Error>(format!(
                    "wrote {} into {}",
                    count(extract(&[part], &folder)?.len(), "file"),
                    folder.display()
                ))
            };
            Delivery::Done(blocking(write).await?)
        }
    })
}

impl Session {
    pub(super) fn run_errand(&mut self, ticket: u64, errand: Errand) {
        let (kind, kernels) = (errand.kind(), self.kernels().to_vec());
        self.start(Slot::Errand(kind), |workspace, reporter| async move {
            let delivery = run(&workspace, errand, &kernels).await;
            reporter.tell(Update::Delivered(
                kind,
                ticket,
                delivery.map_err(|error| format!("{error:#}")),
            ));
        });
    }
}
