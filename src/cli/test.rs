use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde_json::json;

use super::arguments::Tools;
use super::findings::{self, print_findings};
use super::printing::{Printing, print_as_text};
use super::selection::{Choice, Selection};
use super::since::Earlier;
use super::{Status, none_selected, print, print_verbatim, progress_bar, tell};
use crate::debug::Printed;
use crate::diagnostic::{Diagnostic, Tally};
use crate::driver::LaunchChoice;
use crate::gemm::{self, CaseChoice, Extent, Group, Override, Request, Verdict};
use crate::report;
use crate::settings::Layer;
use crate::text::count;

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// Annotated source lines, and a verdict for each kernel
    #[default]
    Human,
    /// file:line:column, one line each
    Concise,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations in a GitHub workflow
    Github,
    /// JUnit XML, with a test case for each kernel
    Junit,
}

#[derive(Clone, Copy)]
struct Shard {
    /// This counts from 1.
    number: usize,
    count: usize,
}

fn shard(text: &str) -> Result<Shard> {
    let numbers = text
        .split_once('/')
        .and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
    match numbers {
        Some((number, count)) if (1..=count).contains(&number) => Ok(Shard { number, count }),
        _ => bail!("write it like 2/4; the shards are numbered from 1"),
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Kernels, library-logic files, folders to search for both, or - for stdin
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Launch once at this size, instead of choosing cases; + joins the GEMMs of a group
    #[arg(long = "size", value_name = "M,N,BATCH,K")]
    sizes: Vec<Group>,
    /// Fix a key of the config or a choice of the caller, such as StaggerU=0 or Activation=gelu
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<Override>,
    /// Add random cases, and sizes past 2^31 bytes
    #[arg(long, conflicts_with = "sizes")]
    thorough: bool,
    /// Test only every Nth kernel, from the Ith on
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// Look only at the results and for accesses outside the tensors, which is faster
    #[arg(long)]
    no_sanitize: bool,
    /// Fail on warnings too, and so on a kernel that was not run
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    choice: Choice,
    /// Test the kernels that changed since this commit, and report only what it did not have
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    #[command(flatten)]
    printing: Printing,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

async fn run_prints(arguments: &Arguments) -> Result<Vec<Printed>> {
    if !arguments.printing.is_wanted() {
        return Ok(Vec::new());
    }
    let ([file], [size], false) = (
        &arguments.paths[..],
        &arguments.sizes[..],
        arguments.choice.staged,
    ) else {
        bail!("--print needs one kernel of the working copy, and one --size");
    };
    let workspace = arguments
        .tools
        .open(vec![file.clone()], Layer::default())
        .await?;
    let choice = LaunchChoice::Gemm(CaseChoice {
        size: Some(size.clone()),
        overrides: arguments.overrides.clone(),
    });
    arguments.printing.run(&workspace, file, None, choice).await
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let printed = run_prints(&arguments).await?;
    let mut selection =
        Selection::open(&arguments.tools, &arguments.paths, &arguments.choice).await?;
    selection.read_launches().await?;
    ensure!(
        !selection.kernels.is_empty() || arguments.choice.staged,
        "no custom kernel of these logic files was found; name the kernels' folder too"
    );
    let (verdicts, left_out) = match &arguments.since {
        Some(revision) => test_since(revision, &arguments, &selection).await?,
        None => (test_all(&arguments, &selection).await?, LeftOut::default()),
    };
    selection.tell_notes();
    let diagnostics: Vec<Diagnostic> = verdicts
        .iter()
        .flat_map(|verdict| verdict.diagnostics.clone())
        .collect();
    let tally = Tally::of(&diagnostics);
    let fields = || {
        let mut fields = json!({
            "kernels": verdicts.iter().map(report::verdict_json).collect::<Vec<_>>(),
            "diagnostics": report::json(&diagnostics),
            "summary": tally,
        });
        arguments.printing.add_json(&mut fields, &printed);
        fields
    };
    let format = match arguments.format {
        Format::Human => Some(findings::Format::Human),
        Format::Concise => Some(findings::Format::Concise),
        Format::Json => Some(findings::Format::Json),
        Format::Sarif => Some(findings::Format::Sarif),
        Format::Github => Some(findings::Format::Github),
        Format::Junit => None,
    };
    if format.is_some_and(findings::Format::has_summary) {
        print_as_text(&printed)?;
    }
    match format {
        Some(format) => print_findings(format, &diagnostics, fields)?,
        None => print_verbatim(&report::junit(&verdicts)?)?,
    }
    if format == Some(findings::Format::Human) {
        print(&report::verdicts(&verdicts))?;
    }
    if format.is_none_or(findings::Format::has_summary) {
        tell(&summary(&verdicts, tally, &left_out));
    }
    let has_failure = verdicts
        .iter()
        .any(|verdict| verdict.status == gemm::Status::Fail);
    let has_failed = has_failure || tally.errors > 0 || (arguments.strict && tally.warnings > 0);
    Ok(selection.status.max(Status::of(!has_failed)))
}

/// The kernels about which `--since` says nothing.
#[derive(Default)]
struct LeftOut {
    revision: String,
    failed_alike: usize,
    unchanged: usize,
}

fn summary(verdicts: &[Verdict], tally: Tally, left_out: &LeftOut) -> String {
    let LeftOut {
        revision,
        failed_alike,
        unchanged,
    } = left_out;
    let with = |status| {
        verdicts
            .iter()
            .filter(|verdict| verdict.status == status)
            .count()
    };
    let mut text = format!(
        "{} tested on the CPU: {} passed",
        count(verdicts.len() + failed_alike, "kernel"),
        with(gemm::Status::Pass)
    );
    for (status, words) in [
        (gemm::Status::Fail, "failed"),
        (gemm::Status::NotRun, "not run"),
    ] {
        if with(status) > 0 {
            text += &format!(", {} {words}", with(status));
        }
    }
    if tally != Tally::default() {
        text += &format!("; {tally}");
    }
    if *failed_alike > 0 {
        text += &format!("; not shown: {failed_alike} that failed alike in {revision}");
    }
    if *unchanged > 0 {
        text += &format!("; not run: {unchanged} unchanged since {revision}");
    }
    text
}

fn kernels_of_shard(arguments: &Arguments, selection: &Selection) -> Vec<PathBuf> {
    let all = selection.kernels.iter().cloned();
    match arguments.shard {
        Some(Shard { number, count }) => all.skip(number - 1).step_by(count).collect(),
        None => all.collect(),
    }
}

fn move_back(verdicts: &mut [Verdict], selection: &Selection) {
    for verdict in verdicts {
        verdict.file = selection.shown(&verdict.file);
        selection.move_back(&mut verdict.diagnostics);
    }
}

async fn test_all(arguments: &Arguments, selection: &Selection) -> Result<Vec<Verdict>> {
    let kernels = kernels_of_shard(arguments, selection);
    let mut verdicts =
        test_with_progress(arguments, selection, &kernels, Extent::default()).await?;
    // A commit, or one shard of many, may well be left without a kernel.
    if verdicts.is_empty() && arguments.shard.is_none() && !arguments.choice.staged {
        return Err(none_selected(&selection.workspace));
    }
    move_back(&mut verdicts, selection);
    Ok(verdicts)
}

async fn test_since(
    revision: &str,
    arguments: &Arguments,
    present: &Selection,
) -> Result<(Vec<Verdict>, LeftOut)> {
    let mut earlier = Earlier::open(revision, &arguments.tools, &arguments.paths, present).await?;
    let (unchanged, changed): (Vec<_>, Vec<_>) = kernels_of_shard(arguments, present)
        .into_iter()
        .partition(|kernel| earlier.is_unchanged(kernel, present));
    let mut verdicts = test_with_progress(arguments, present, &changed, Extent::default()).await?;
    let files: Vec<PathBuf> = verdicts.iter().map(|one| one.file.clone()).collect();
    move_back(&mut verdicts, present);

    let to_compare = earlier.kernels_for(verdicts.iter().flat_map(|verdict| &verdict.diagnostics));
    let old = &earlier.selection;
    for verdict in test_with_progress(arguments, old, &to_compare, Extent::default()).await? {
        earlier.add(verdict.diagnostics);
    }

    let mut left_out = LeftOut {
        revision: revision.to_owned(),
        failed_alike: 0,
        unchanged: unchanged.len(),
    };
    let mut shown = Vec::new();
    for (mut verdict, file) in verdicts.into_iter().zip(files) {
        let had_errors = verdict.diagnostics.iter().any(Diagnostic::is_error);
        let old_kernels = earlier.kernels_for(verdict.diagnostics.iter());
        earlier.keep_new(&mut verdict.diagnostics);
        if !had_errors || !verdict.diagnostics.is_empty() {
            let notes = earlier.untested_change(&file, &verdict, present).await;
            verdict.diagnostics.extend(notes);
            shown.push(verdict);
            continue;
        }
        let old = &earlier.selection;
        let before = test_with_progress(arguments, old, &old_kernels, Extent::PastFailures).await?;
        let passed = Extent::passed_in(&before);
        let mut now = test_with_progress(arguments, present, &[file], passed).await?;
        now.retain(|new| new.target == verdict.target && new.status == gemm::Status::Fail);
        move_back(&mut now, present);
        left_out.failed_alike += usize::from(now.is_empty());
        shown.extend(now);
    }
    Ok((shown, left_out))
}

async fn test_with_progress(
    arguments: &Arguments,
    selection: &Selection,
    kernels: &[PathBuf],
    extent: Extent,
) -> Result<Vec<Verdict>> {
    let request = Request {
        sizes: arguments.sizes.clone(),
        overrides: arguments.overrides.clone(),
        is_thorough: arguments.thorough,
        sanitizes: !arguments.no_sanitize,
        extent,
        ..Request::default()
    };
    let driver = &selection.workspace.driver;
    if let Some(loaded) = &selection.piped {
        return Ok(driver.test_as_asked(loaded, &request).await);
    }
    let shipped = selection.shipped.clone().unwrap_or_default();
    let bar = progress_bar("testing", kernels.len())?;
    let ticker = bar.clone();
    let verdicts = driver
        .test_files(kernels, &request, &shipped, move || ticker.inc(1))
        .await;
    bar.finish_and_clear();
    Ok(verdicts)
}
