use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::arguments::Tools;
use super::findings::{Format, print_findings};
use super::{
    Status, kernels_of, kernels_of_checkout, leave_checkout, none_selected, progress_bar, tell,
    tell_error,
};
use crate::diagnostic::{Diagnostic, Tally};
use crate::driver::{Fixes, GitCheckout, is_built};
use crate::report;
use crate::text::count;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels, built files, or folders to search for kernels
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Check what git's index holds, not the working copy
    #[arg(long)]
    staged: bool,
    /// Apply the fixes that are safe, then report what is left
    #[arg(long, conflicts_with = "staged")]
    fix: bool,
    /// With --fix, also those after which the kernel may mean something else, such as f8 to f8n
    #[arg(long, requires = "fix")]
    change_meaning: bool,
    #[command(flatten)]
    tools: Tools,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let checked = if arguments.staged {
        check_index(&arguments).await?
    } else {
        check_files(&arguments).await?
    };
    let kernels = checked.by_kernel.len();
    let mut diagnostics: Vec<Diagnostic> = checked.by_kernel.into_iter().flatten().collect();
    let tally = Tally::of(&diagnostics);
    let total = diagnostics.len();
    if matches!(arguments.format, Format::Human | Format::Concise) && !arguments.strict {
        // In a hook, the old warnings of other kernels would bury a new one.
        diagnostics
            .retain(|found| found.is_error() || !checked.untouched.contains(&found.location.file));
    }
    let fields = || {
        json!({
            "diagnostics": report::json(&diagnostics),
            "kernels": kernels,
            "summary": tally,
        })
    };
    print_findings(arguments.format, &diagnostics, fields)?;
    if arguments.format.has_summary() {
        let mut summary = format!(
            "{} checked: {tally}",
            count(kernels, noun_for_inputs(&arguments))
        );
        let hidden = total - diagnostics.len();
        if hidden > 0 {
            summary += &format!("; not shown: {hidden} in files that this commit leaves alone");
        }
        summary += &offer_of_fixes(&diagnostics, &arguments);
        tell(&summary);
    }
    let has_failed = tally.errors > 0 || (arguments.strict && tally.warnings > 0);
    Ok(checked.status.max(Status::of(!has_failed)))
}

fn noun_for_inputs(arguments: &Arguments) -> &'static str {
    if arguments.staged {
        "staged kernel"
    } else if arguments.paths.iter().any(|path| is_built(path)) {
        "file"
    } else {
        "kernel"
    }
}

/// The end of the summary line, which names the flags that would mend more.
fn offer_of_fixes(diagnostics: &[Diagnostic], arguments: &Arguments) -> String {
    let fixes = diagnostics.iter().filter_map(|found| found.fix.as_ref());
    let (unsure, safe): (Vec<_>, Vec<_>) = fixes.partition(|fix| fix.changes_meaning);
    let mut offer = String::new();
    if !safe.is_empty() && !arguments.fix {
        offer += &format!("; --fix mends {}", safe.len());
    }
    if !unsure.is_empty() && !arguments.change_meaning {
        offer += &format!(
            "; {} can be mended only with --fix --change-meaning",
            unsure.len()
        );
    }
    offer
}

struct Checked {
    by_kernel: Vec<Vec<Diagnostic>>,
    /// The least status that the run can end with.
    status: Status,
    /// The files that the commit does not affect.
    untouched: HashSet<PathBuf>,
}

async fn check_files(arguments: &Arguments) -> Result<Checked> {
    let workspace = arguments
        .tools
        .open(arguments.paths.clone(), Default::default())
        .await?;
    let (kernels, mut status) = kernels_of(&workspace, &arguments.paths)?;
    if arguments.fix {
        let which = if arguments.change_meaning {
            Fixes::All
        } else {
            Fixes::Safe
        };
        status = status.max(fix(&workspace, &kernels, which).await);
    }
    let by_kernel = check_with_progress(&workspace, &kernels).await?;
    if by_kernel.is_empty() {
        return Err(none_selected(&workspace));
    }
    Ok(Checked {
        by_kernel,
        status,
        untouched: HashSet::new(),
    })
}

async fn check_index(arguments: &Arguments) -> Result<Checked> {
    let checkout = GitCheckout::of_index(&arguments.paths)?;
    // A commit without a kernel to check is no wrong use.
    if checkout.roots().is_empty() {
        return Ok(Checked {
            by_kernel: Vec::new(),
            status: Status::Clean,
            untouched: HashSet::new(),
        });
    }
    let checked = check_checkout(arguments, &checkout).await;
    leave_checkout(&checkout, checked)
}

async fn check_checkout(arguments: &Arguments, checkout: &GitCheckout) -> Result<Checked> {
    let workspace = arguments.tools.open_checkout(checkout).await?;
    let (kernels, status) = kernels_of_checkout(&workspace, checkout)?;
    let mut by_kernel = check_with_progress(&workspace, &kernels).await?;
    for diagnostic in by_kernel.iter_mut().flatten() {
        checkout.move_back(diagnostic);
    }
    Ok(Checked {
        by_kernel,
        status,
        untouched: checkout.untouched(&kernels),
    })
}

async fn check_with_progress(
    workspace: &Workspace,
    kernels: &[PathBuf],
) -> Result<Vec<Vec<Diagnostic>>> {
    let bar = progress_bar("checking", kernels.len())?;
    let ticker = bar.clone();
    let by_kernel = workspace
        .driver
        .check_files(kernels, move || ticker.inc(1))
        .await;
    bar.finish_and_clear();
    Ok(by_kernel)
}

/// Applies fixes to the files, and says on stderr what was fixed.
pub async fn fix(workspace: &Workspace, kernels: &[PathBuf], which: Fixes) -> Status {
    let mut fixes = Vec::new();
    let mut files = 0;
    let mut status = Status::Clean;
    for outcome in workspace.driver.fix_files(kernels, which).await {
        match outcome {
            Ok(applied) if applied.is_empty() => {}
            Ok(applied) => {
                files += 1;
                fixes.extend(applied);
            }
            Err(error) => {
                tell_error(error);
                status = Status::Failure;
            }
        }
    }
    let mut summary = format!(
        "fixed {} in {}",
        count(fixes.len(), "finding"),
        count(files, "file")
    );
    fixes.sort();
    fixes.dedup();
    if !fixes.is_empty() {
        summary += &format!(": {}", fixes.join(", "));
    }
    tell(&summary);
    status
}
