//! Makes a transform of each kernel, writes the results, and reports them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::arguments::{Format, Tools};
use super::{
    Status, kernels_of, none_selected, print, print_json, print_verbatim, tell, tell_error,
};
use crate::driver::{Proposal, ProposalError, Transform, is_folder};
use crate::kernel::name_of;
use crate::report;
use crate::settings::Layer;
use crate::store::{as_listed, folder_of};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct CommonOptions {
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

pub enum Destination<'a> {
    InPlace,
    Stdout,
    /// The result goes into the kernel's own folder, and the kernel stays.
    Beside {
        may_overwrite: bool,
    },
    Path {
        output: &'a Path,
        may_overwrite: bool,
    },
}

impl<'a> Destination<'a> {
    pub fn new(output: Option<&'a Path>, may_overwrite: bool, is_in_place: bool) -> Self {
        match output {
            Some(output) => Self::Path {
                output,
                may_overwrite,
            },
            None if is_in_place => Self::InPlace,
            None => Self::Stdout,
        }
    }
}

pub struct Job<'a> {
    pub transform: Transform,
    pub destination: Destination<'a>,
    /// Picks a kernel of a built file by a part of its name.
    pub kernel_name: Option<&'a str>,
    pub is_forced: bool,
    pub common: &'a CommonOptions,
}

/// What became of one kernel.
struct Outcome {
    status: Status,
    json: Value,
}

impl Outcome {
    fn refused(path: &Path, status: Status, cause: &str) -> Self {
        Self {
            status,
            json: json!({"file": path.to_string_lossy(), "refused": cause}),
        }
    }
}

impl Job<'_> {
    pub async fn run(&self, paths: &[PathBuf]) -> Result<Status> {
        let workspace = self
            .common
            .tools
            .open(paths.to_vec(), Layer::default())
            .await?;
        let (mut kernels, mut status) = kernels_of(&workspace, paths)?;
        if matches!(self.transform, Transform::Retarget { .. }) {
            // The list has only the kernels that --arch selects.
            let summaries = workspace.driver.list(&kernels).await;
            kernels = summaries.into_iter().map(|summary| summary.file).collect();
            // This is no failure, since a folder that has been retargeted before has nothing left.
            if kernels.is_empty() {
                tell(&format!("note: {}", none_selected(&workspace)));
            }
        }
        ensure!(
            kernels.len() == 1 || self.takes_several(),
            "there are {} kernels; name one, or a folder to write to",
            kernels.len()
        );
        let mut results = Vec::new();
        for path in &kernels {
            let outcome = match self.run_one(&workspace, path).await {
                Ok(outcome) => outcome,
                Err(error) => {
                    tell_error(&error);
                    Outcome::refused(path, Status::Failure, &format!("{error:#}"))
                }
            };
            status = status.max(outcome.status);
            if self.common.format == Format::Json {
                results.push(outcome.json);
            }
        }
        if self.common.format == Format::Json {
            print_json(&json!({"kernels": results}))?;
        }
        Ok(status)
    }

    fn takes_several(&self) -> bool {
        match self.destination {
            Destination::Path { output, .. } => is_folder(output),
            Destination::InPlace => !matches!(self.transform, Transform::Rename(_)),
            Destination::Beside { .. } => true,
            Destination::Stdout => false,
        }
    }

    async fn run_one(&self, workspace: &Workspace, path: &Path) -> Result<Outcome> {
        let output = match self.destination {
            Destination::Path { output, .. } => Some(output),
            Destination::Beside { .. } => Some(folder_of(path)),
            Destination::InPlace | Destination::Stdout => None,
        };
        let proposed = workspace
            .driver
            .propose_for_file(path, &self.transform, self.kernel_name, output)
            .await;
        let proposal = match proposed {
            Ok(proposal) => proposal,
            Err(ProposalError::Refused(cause)) => {
                let cause = format!("{cause:#}");
                tell(&format!("error: {} is refused: {cause}", path.display()));
                return Ok(Outcome::refused(path, Status::Findings, &cause));
            }
            Err(ProposalError::Failed(error)) => return Err(error),
        };
        let result = &proposal.result;
        let written = self.carry_out(&proposal, path)?;
        if self.common.format == Format::Human {
            print(&report::annotated(&result.new_findings))?;
        }
        for warning in &result.warnings {
            tell(&format!("warning: {warning}"));
        }
        for note in &result.notes {
            tell(&format!("note: {note}"));
        }
        let refusal = self.refusal(&proposal);
        if let Some(cause) = refusal {
            tell(&format!("error: {} is refused: {cause}", path.display()));
        } else if let Some(file) = &written {
            let mut line = format!("wrote {}: {}", file.display(), result.summary);
            if name_of(file) != result.name {
                line += &format!("; Tensile needs it named {}.s", result.name);
            }
            tell(&line);
        } else {
            tell(&result.summary);
        }
        let shows_text = written.is_none() && refusal.is_none();
        Ok(Outcome {
            // The new errors are findings even if the user has forced the write.
            status: Status::of(!proposal.has_new_errors() && !result.is_incomplete),
            json: json!({
                "file": path.to_string_lossy(),
                "name": result.name,
                "refused": refusal,
                "written": written.as_deref().map(Path::to_string_lossy),
                "text": shows_text.then_some(&result.text),
                "warnings": result.warnings,
                "notes": result.notes,
                "diagnostics": report::json(&result.new_findings),
            }),
        })
    }

    /// Why the proposal is not written, if so.
    fn refusal(&self, proposal: &Proposal) -> Option<&'static str> {
        let is_refused = proposal.has_new_errors() && !self.is_forced;
        is_refused.then_some("it would have new errors; --force writes it all the same")
    }

    /// Returns the file that was written.
    fn carry_out(&self, proposal: &Proposal, path: &Path) -> Result<Option<PathBuf>> {
        let is_for_people = self.common.format == Format::Human;
        if self.common.dry_run {
            if is_for_people {
                print(&report::page(&proposal.difference()))?;
            }
            return Ok(None);
        }
        if self.refusal(proposal).is_some() {
            return Ok(None);
        }
        let is_rewait = matches!(self.transform, Transform::Rewait(_));
        match self.destination {
            // A new time stamp would have build tools do their work again.
            Destination::InPlace if is_rewait && proposal.result.edits.is_empty() => Ok(None),
            Destination::Stdout => {
                if is_for_people {
                    print_verbatim(&proposal.result.text)?;
                }
                Ok(None)
            }
            Destination::InPlace => Ok(Some(proposal.write_in_place()?)),
            Destination::Beside { may_overwrite } => Ok(Some(as_listed(
                &proposal.write_to(folder_of(path), may_overwrite)?,
            ))),
            Destination::Path {
                output,
                may_overwrite,
            } => {
                // As with a compiler, a file that the user names is replaced. But what `adopt`
                // writes is a start for editing.
                let is_adopt = matches!(self.transform, Transform::Adopt(_));
                let may_overwrite = may_overwrite || (!is_folder(output) && !is_adopt);
                Ok(Some(proposal.write_to(output, may_overwrite)?))
            }
        }
    }
}
