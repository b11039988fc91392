use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::arguments::{Format, Tools};
use super::emulate::status_of;
use super::launch::Either;
use super::{Status, print, print_json, tell};
use crate::analysis::profile::{LineCosts, Profile, ProfileOptions, Trace};
use crate::diagnostic::Tally;
use crate::report;
use crate::settings::Layer;
use crate::store;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    launch: Either,
    /// List every line that ran, and not only the worst
    #[arg(long)]
    all: bool,
    /// Show which lanes meet in which bank at this line, or at an offset such as 0x40 in a built file
    #[arg(long, value_name = "N")]
    line: Option<String>,
    /// Write the first work-group's modelled timeline to a file that Perfetto opens
    #[arg(long, value_name = "OUT.json")]
    trace: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

fn write_trace(path: &Path, trace: &Trace) -> Result<()> {
    store::write_atomically(path, &serde_json::to_vec(trace)?)
        .with_context(|| format!("cannot write {}", path.display()))?;
    if let Some(count) = trace.cut_after {
        tell(&format!("note: the trace ends after {count} instructions"));
    }
    Ok(())
}

fn chosen_line<'a>(profile: &'a Profile, text: &str) -> Result<&'a LineCosts> {
    let is_built = profile.lines.iter().all(|one| one.spot.line.is_none());
    if is_built {
        let digits = text.strip_prefix("0x");
        let offset = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let offset = offset.context("this code has no lines, so give an offset such as 0x40")?;
        let costs = profile.at_offset(offset);
        return costs.with_context(|| format!("no instruction that ran starts at {text}"));
    }
    let line = text.parse().ok();
    let line = line.with_context(|| format!("{text} is no line's number"))?;
    profile.on_line(line).with_context(|| {
        format!("line {line} did not run, or is in a macro, whose costs stand at its calls")
    })
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let given = &arguments.launch.given;
    if let Some(path) = &arguments.trace {
        // This also keeps a slip from replacing a kernel or its data.
        ensure!(
            path.extension()
                .is_some_and(|extension| extension == "json"),
            "the name of a trace ends in .json, and {} does not",
            path.display()
        );
    }
    let workspace = arguments
        .tools
        .open(vec![given.file.clone()], Layer::default())
        .await?;
    let profiling = async {
        let runnable = workspace
            .driver
            .runnable(&given.file, given.kernel.as_deref());
        let has_trace = arguments.trace.is_some();
        runnable
            .await?
            .profile(arguments.launch.choice().unwrap_or_default(), has_trace)
            .await
    };
    let profiled = profiling
        .await
        .with_context(|| format!("cannot profile {}", given.file.display()))?;
    if let Some((path, trace)) = arguments.trace.as_ref().zip(profiled.trace.as_ref()) {
        write_trace(path, trace)?;
    }

    let profile = &profiled.profile;
    let (word, status) = status_of(Tally::of(&profiled.diagnostics), profiled.stop.as_ref());
    if arguments.format == Format::Json {
        let mut fields = report::profile_json(profile);
        fields["status"] = word.into();
        fields["diagnostics"] = report::json(&profiled.diagnostics).into();
        print_json(&fields)?;
        return Ok(status);
    }
    let mut line = None;
    if let Some(text) = &arguments.line {
        line = Some(chosen_line(profile, text)?);
    }
    print(&report::page(&profile.page(ProfileOptions {
        before: None,
        line,
        lists_all: arguments.all,
    })))?;
    if !profiled.diagnostics.is_empty() {
        print(&format!("\n{}", report::annotated(&profiled.diagnostics)))?;
    }
    if line.is_some_and(|line| line.costs.lds_cycles.excess() == 0) {
        tell("note: that line has no bank conflict");
    }
    if profiled.stop.is_some() {
        tell("note: the launch stopped early, so this is the profile of a part");
    }
    Ok(status)
}
