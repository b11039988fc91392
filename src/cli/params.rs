use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use super::arguments::{Format, Reading};
use super::{Status, print, print_json, tell};
use crate::report::{table, wrapped};
use crate::tensile::{Parameter, Table};
use crate::text::{count, did_you_mean, elide, nearest_name, printable};
use crate::workspace::{Workspace, import_table};
use crate::yaml::flow_text;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A name, or a word to look for in names and summaries; without it, all
    query: Option<String>,
    /// Show this kernel's effective config: its own keys, defaults and derived values
    #[arg(long, value_name = "FILE")]
    kernel: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Make a table from a Tensile checkout, by running its Python
    Import {
        /// A checkout of hipBLASLt, rocm-libraries or Tensile, or the package's own folder
        checkout: PathBuf,
        /// Store it in your config folder, for --dialect NAME [default: the checkout's name]
        #[arg(long, conflicts_with = "output")]
        name: Option<String>,
        /// Write it to this file, for --dialect FILE
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[arg(long, value_name = "PROGRAM", default_value = "python3")]
        python: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    if let Some(Command::Import {
        checkout,
        name,
        output,
        python,
        format,
    }) = arguments.command
    {
        let own_name = || {
            format!(
                "{}-import",
                crate::kernel::name_of(&checkout.canonicalize().unwrap_or_default()).to_lowercase()
            )
        };
        let file = output.map(|file| Path::new(".").join(file).to_string_lossy().into_owned());
        return import(
            &checkout,
            &file.or(name).unwrap_or_else(own_name),
            &python,
            format,
        )
        .await;
    }
    let workspace = Workspace::open(
        arguments.kernel.iter().cloned().collect(),
        arguments.reading.layer(),
        false,
    )?;
    let query = arguments.query.unwrap_or_default();
    match &arguments.kernel {
        Some(kernel) => show_effective(&workspace, kernel, &query, arguments.format).await,
        None => {
            let dialect = &workspace.settings().dialect;
            look_up(
                dialect
                    .table
                    .as_deref()
                    .context("the dialect `plain` has no parameters")?,
                &query,
                arguments.format,
            )
        }
    }
}

async fn import(checkout: &Path, dialect: &str, python: &Path, format: Format) -> Result<Status> {
    let imported = import_table(checkout, dialect, python).await?;
    let (parameters, file) = (
        imported.table.parameters.len(),
        imported.path.to_string_lossy(),
    );
    if format == Format::Json {
        print_json(
            &json!({"dialect": dialect, "file": file, "parameters": parameters, "gaps": imported.gaps}),
        )?;
    } else {
        imported
            .gaps
            .iter()
            .for_each(|gap| tell(&format!("warning: {gap}")));
        let written = format!(
            "{} {}, written to {file}",
            count(parameters, "parameter"),
            imported.table.source
        );
        print(&printable(&format!(
            "{written}\nUse them with --dialect {dialect}, or `dialect = \"{dialect}\"` in wavebench.toml.\n"
        )))?;
    }
    Ok(Status::Clean)
}

async fn show_effective(
    workspace: &Workspace,
    kernel: &Path,
    query: &str,
    format: Format,
) -> Result<Status> {
    let mut settings = workspace.effective_config(kernel).await?;
    settings.retain(|setting| setting.name.to_lowercase().contains(&query.to_lowercase()));
    if format == Format::Json {
        print_json(&json!({"config": settings}))?;
    } else {
        let rows = settings.iter().map(|s| {
            vec![
                s.name.clone(),
                format!("{:?}", s.origin).to_lowercase(),
                flow_text(&s.value),
            ]
        });
        print(&table(&["NAME", "FROM", "VALUE"], rows))?;
    }
    Ok(Status::Clean)
}

fn look_up(known: &Table, query: &str, format: Format) -> Result<Status> {
    let all: Vec<(String, &str, &Parameter)> = (known.sections().into_iter())
        .flat_map(|(section, keys)| {
            keys.iter().map(move |(key, p)| {
                (
                    format!("{section}.{key}")
                        .trim_start_matches('.')
                        .to_owned(),
                    key.as_str(),
                    p,
                )
            })
        })
        .collect();
    let word = query.to_lowercase();
    let mut found: Vec<_> = all
        .iter()
        .filter(|(name, key, _)| {
            name.eq_ignore_ascii_case(query) || key.eq_ignore_ascii_case(query)
        })
        .collect();
    let is_exact = !found.is_empty();
    if !is_exact {
        found = all
            .iter()
            .filter(|(name, _, p)| {
                name.to_lowercase().contains(&word) || p.summary.to_lowercase().contains(&word)
            })
            .collect();
    }
    if found.is_empty() {
        tell(&format!(
            "no parameter matches {query}{}",
            did_you_mean(nearest_name(query, all.iter().map(|(_, key, _)| *key)))
        ));
    }
    if format == Format::Json {
        let to_json = |(name, _, parameter): &&(String, &str, &Parameter)| {
            let mut fields = json!({"name": name});
            fields
                .as_object_mut()
                .into_iter()
                .zip(json!(parameter).as_object())
                .for_each(|(all, own)| all.extend(own.clone()));
            fields
        };
        print_json(&json!({"parameters": found.iter().map(to_json).collect::<Vec<_>>()}))?;
    } else if is_exact {
        print(&printable(
            &found
                .iter()
                .map(|(name, _, parameter)| in_full(known, name, parameter))
                .collect::<Vec<_>>()
                .join("\n"),
        ))?;
    } else if !found.is_empty() {
        let row = |(name, _, p): &&(String, &str, &Parameter)| {
            vec![
                name.clone(),
                elide(&p.default_text(), 16).into(),
                elide(&known.values_text(p), 32).into(),
                p.summary.clone(),
            ]
        };
        print(&table(
            &["NAME", "DEFAULT", "VALUES", "MEANING"],
            found.iter().map(row),
        ))?;
    }
    Ok(Status::of(!found.is_empty()))
}

fn in_full(known: &Table, name: &str, parameter: &Parameter) -> String {
    let lines = known
        .facts_of(parameter)
        .into_iter()
        .map(|(label, text)| wrapped(&format!("  {label}"), &text));
    format!("{name}\n{}", lines.collect::<String>())
}
