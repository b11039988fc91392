use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::arguments::Tools;
use super::explain::find_rule;
use super::findings::{Format, print_findings};
use super::output::clear_screen;
use super::selection::{Choice, Selection, names_stdin};
use super::since::Earlier;
use super::{Status, none_selected, print, progress_bar, tell, tell_error};
use crate::diagnostic::{Diagnostic, Rule, Tally, statistics};
use crate::driver::{Fixes, Repeats, is_built};
use crate::report;
use crate::text::count;
use crate::workspace::{Runtime, Watcher, Workspace};

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels, library-logic files, folders to search for both, built files, or - for stdin
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    choice: Choice,
    /// Report again whenever a kernel, an included file or the settings change
    #[arg(long, conflicts_with_all = ["staged", "fix"])]
    watch: bool,
    /// Report only what this commit did not have; `main...` is where HEAD left main
    #[arg(long, value_name = "REV", conflicts_with = "fix")]
    since: Option<String>,
    /// Report and fix only this rule; may be repeated
    #[arg(long = "rule", value_name = "RULE", value_parser = find_rule)]
    rules: Vec<&'static Rule>,
    /// Count the findings of each rule, instead of listing them
    #[arg(long)]
    statistics: bool,
    /// Apply the fixes that are safe, then report what is left
    #[arg(long, conflicts_with = "staged")]
    fix: bool,
    /// With --fix, also those after which the kernel may mean something else, such as f8 to f8n
    #[arg(long, requires = "fix")]
    change_meaning: bool,
    #[command(flatten)]
    tools: Tools,
}

impl Arguments {
    fn is_for_people(&self) -> bool {
        matches!(self.format, Format::Human | Format::Concise)
    }
}

pub async fn run(arguments: Arguments, runtime: &Runtime) -> Result<Status> {
    ensure!(
        !names_stdin(&arguments.paths) || !(arguments.fix || arguments.watch),
        "--fix and --watch need files, and not stdin"
    );
    ensure!(
        !arguments.statistics || arguments.is_for_people() || arguments.format == Format::Json,
        "--statistics needs the format human, concise or json"
    );
    let selection = Selection::open(&arguments.tools, &arguments.paths, &arguments.choice).await?;
    if arguments.watch {
        return watch(&arguments, &selection, runtime).await;
    }
    let mut status = selection.status;
    if arguments.fix {
        let which = if arguments.change_meaning {
            Fixes::All
        } else {
            Fixes::Safe
        };
        status = status.max(
            fix(
                &selection.workspace,
                &selection.kernels,
                which,
                &arguments.rules,
            )
            .await,
        );
    }
    let repeats = match arguments.since {
        Some(_) => Repeats::Kept,
        None => Repeats::Dropped,
    };
    let by_kernel = check_with_progress(&selection, repeats).await?;
    if by_kernel.is_empty() && !arguments.choice.staged {
        return Err(none_selected(&selection.workspace));
    }
    let earlier = earlier_findings(&arguments, &selection).await?;
    Ok(status.max(report(by_kernel, earlier.as_ref(), &arguments, &selection)?))
}

/// This ends only with a signal.
async fn watch(arguments: &Arguments, selection: &Selection, runtime: &Runtime) -> Result<Status> {
    ensure!(
        !arguments.paths.iter().any(|path| is_built(path)),
        "--watch takes only kernels and folders"
    );
    let earlier = earlier_findings(arguments, selection).await?;
    let mut watcher = Watcher::start(selection.workspace.clone(), runtime);
    while let Some(mut round) = watcher.next_round().await {
        round.by_kernel.extend(check_logic_files(selection).await);
        clear_screen()?;
        for trouble in round.troubles {
            tell(&format!("note: {trouble}"));
        }
        report(round.by_kernel, earlier.as_ref(), arguments, selection)?;
    }
    Ok(Status::Failure)
}

fn report(
    mut by_kernel: Vec<Vec<Diagnostic>>,
    earlier: Option<&Earlier>,
    arguments: &Arguments,
    selection: &Selection,
) -> Result<Status> {
    for findings in &mut by_kernel {
        findings.retain(|found| found.is_of_any(&arguments.rules));
        selection.move_back(findings);
    }
    selection.tell_notes();
    let found = by_kernel.iter().flatten().count();
    if let Some(earlier) = earlier {
        for findings in &mut by_kernel {
            earlier.keep_new(findings);
        }
    }

    let is_for_people = arguments.is_for_people();
    let kernels = by_kernel.len();
    let mut diagnostics: Vec<Diagnostic> = by_kernel.into_iter().flatten().collect();
    let tally = Tally::of(&diagnostics);
    let total = diagnostics.len();
    if let Some(checkout) = &selection.checkout
        && is_for_people
        && !arguments.strict
        && !arguments.statistics
        && arguments.since.is_none()
    {
        // In a hook, the old warnings of other kernels would bury a new one.
        let untouched = checkout.untouched(&selection.kernels);
        diagnostics.retain(|found| found.is_error() || !untouched.contains(&found.location.file));
    }
    let fields = || {
        let mut fields = json!({
            "diagnostics": report::json(&diagnostics),
            "kernels": kernels,
            "summary": tally,
        });
        if arguments.statistics {
            fields["statistics"] = json!(statistics(&diagnostics));
        }
        fields
    };
    if arguments.statistics && is_for_people {
        print(&report::statistics(&statistics(&diagnostics)))?;
    } else {
        print_findings(arguments.format, &diagnostics, fields)?;
    }
    if arguments.format.has_summary() {
        let inputs = count(kernels, noun_for_inputs(arguments, selection));
        let mut summary = if arguments.since.is_some() && total == 0 {
            format!("{inputs} checked: nothing new")
        } else {
            format!("{inputs} checked: {tally}")
        };
        let hidden = total - diagnostics.len();
        if hidden > 0 {
            summary += &format!("; not shown: {hidden} in files that this commit leaves alone");
        }
        if let Some(revision) = &arguments.since
            && found > total
        {
            summary += &format!("; not shown: {} that {revision} has too", found - total);
        }
        if arguments.strict && tally.errors == 0 && tally.warnings > 0 {
            summary += "; --strict fails on warnings";
        }
        summary += &offer_of_fixes(&diagnostics, arguments);
        tell(&summary);
    }
    let has_failed = tally.errors > 0 || (arguments.strict && tally.warnings > 0);
    Ok(Status::of(!has_failed))
}

fn noun_for_inputs(arguments: &Arguments, selection: &Selection) -> &'static str {
    if !selection.logic_files.is_empty() {
        "file"
    } else if arguments.choice.staged {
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

async fn earlier_findings(arguments: &Arguments, present: &Selection) -> Result<Option<Earlier>> {
    let Some(revision) = &arguments.since else {
        return Ok(None);
    };
    let mut earlier = Earlier::open(revision, &arguments.tools, &arguments.paths, present).await?;
    // All of them are checked, since one kernel can clash with another.
    let findings = check_with_progress(&earlier.selection, Repeats::Kept).await?;
    earlier.add(findings.concat());
    Ok(Some(earlier))
}

async fn check_logic_files(selection: &Selection) -> Vec<Vec<Diagnostic>> {
    let driver = &selection.workspace.driver;
    driver
        .check_logic_files(&selection.logic_files, &selection.kernels)
        .await
}

async fn check_with_progress(
    selection: &Selection,
    repeats: Repeats,
) -> Result<Vec<Vec<Diagnostic>>> {
    let driver = &selection.workspace.driver;
    if let Some(loaded) = &selection.piped {
        if loaded.is_deselected() {
            return Ok(Vec::new());
        }
        return Ok(vec![driver.check(loaded).await.diagnostics]);
    }
    let bar = progress_bar("checking", selection.kernels.len())?;
    let ticker = bar.clone();
    let mut by_kernel = driver
        .check_files(&selection.kernels, repeats, move || ticker.inc(1))
        .await;
    by_kernel.extend(check_logic_files(selection).await);
    bar.finish_and_clear();
    Ok(by_kernel)
}

/// Applies fixes to the files, and says on stderr what was fixed.
pub async fn fix(
    workspace: &Workspace,
    kernels: &[PathBuf],
    which: Fixes,
    rules: &[&'static Rule],
) -> Status {
    let fixed = workspace.driver.fix_files(kernels, which, rules).await;
    let mut status = Status::Clean;
    for failure in &fixed.failures {
        tell_error(failure);
        status = Status::Failure;
    }
    tell(&fixed.summary());
    status
}
