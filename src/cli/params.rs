use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::arguments::{Format, Reading};
use super::{Status, print, print_json, tell};
use crate::driver::import_table;
use crate::kernel::name_of;
use crate::report::{table, wrapped};
use crate::tensile::{Parameter, Table};
use crate::text::{count, did_you_mean, elide, nearest_name, printable};
use crate::workspace::Workspace;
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
        let dialect = match output {
            // The `./` marks it as a file, and not a table's name.
            Some(file) => Path::new(".").join(file).to_string_lossy().into_owned(),
            None => name.unwrap_or_else(|| default_table_name(&checkout)),
        };
        return import(&checkout, &dialect, &python, format).await;
    }
    let roots = arguments.kernel.iter().cloned().collect();
    let workspace = Workspace::open(roots, arguments.reading.layer(), false)?;
    let query = arguments.query.unwrap_or_default();
    if let Some(kernel) = &arguments.kernel {
        return show_effective(&workspace, kernel, &query, arguments.format).await;
    }
    let known = workspace.settings().dialect.table.as_deref();
    let known = known.context("the dialect `plain` has no parameters")?;
    look_up(known, &query, arguments.format)
}

fn default_table_name(checkout: &Path) -> String {
    let folder = checkout.canonicalize().unwrap_or_default();
    format!("{}-import", name_of(&folder).to_lowercase())
}

async fn import(checkout: &Path, dialect: &str, python: &Path, format: Format) -> Result<Status> {
    let imported = import_table(checkout, dialect, python).await?;
    let parameters = imported.table.parameters.len();
    let file = imported.path.to_string_lossy();
    if format == Format::Json {
        print_json(&json!({
            "dialect": dialect,
            "file": file,
            "parameters": parameters,
            "gaps": imported.gaps,
        }))?;
        return Ok(Status::Clean);
    }
    for gap in &imported.gaps {
        tell(&format!("warning: {gap}"));
    }
    let text = format!(
        "{} {}, written to {file}\n\
         Use them with --dialect {dialect}, or `dialect = \"{dialect}\"` in wavebench.toml.\n",
        count(parameters, "parameter"),
        imported.table.source
    );
    print(&printable(&text))?;
    Ok(Status::Clean)
}

async fn show_effective(
    workspace: &Workspace,
    kernel: &Path,
    query: &str,
    format: Format,
) -> Result<Status> {
    let loaded = workspace.driver.load(kernel).await;
    let Some(mut settings) = loaded.effective_config() else {
        let cause = loaded
            .diagnostics
            .first()
            .map_or("the dialect is plain", |found| &found.message);
        bail!("{} has no config: {cause}", kernel.display());
    };
    settings.retain(|setting| contains_ignoring_case(&setting.name, query));
    if format == Format::Json {
        print_json(&json!({"config": settings}))?;
        return Ok(Status::Clean);
    }
    let mut rows = Vec::new();
    for setting in settings {
        // The table spells an origin as the JSON does.
        let origin: String = serde_json::from_value(json!(setting.origin))?;
        rows.push(vec![setting.name, origin, flow_text(&setting.value)]);
    }
    print(&table(&["NAME", "FROM", "VALUE"], rows))?;
    Ok(Status::Clean)
}

fn contains_ignoring_case(text: &str, word: &str) -> bool {
    text.to_lowercase().contains(&word.to_lowercase())
}

/// A parameter of a table, with its names.
struct Entry<'a> {
    /// The name with its section, such as `ProblemType.DataType`.
    name: String,
    /// The name without its section.
    key: &'a str,
    parameter: &'a Parameter,
}

impl<'a> Entry<'a> {
    fn all_in(known: &'a Table) -> Vec<Self> {
        let mut entries = Vec::new();
        for (section, parameters) in known.sections() {
            for (key, parameter) in parameters {
                let name = match section {
                    "" => key.clone(),
                    _ => format!("{section}.{key}"),
                };
                entries.push(Self {
                    name,
                    key,
                    parameter,
                });
            }
        }
        entries
    }

    fn is_named(&self, query: &str) -> bool {
        self.name.eq_ignore_ascii_case(query) || self.key.eq_ignore_ascii_case(query)
    }

    fn mentions(&self, query: &str) -> bool {
        contains_ignoring_case(&self.name, query)
            || contains_ignoring_case(&self.parameter.summary, query)
    }

    fn to_json(&self) -> Value {
        let mut fields = json!({"name": self.name});
        if let Value::Object(own_fields) = json!(self.parameter) {
            for (name, value) in own_fields {
                fields[name] = value;
            }
        }
        fields
    }

    fn in_full(&self, known: &Table) -> String {
        let mut text = format!("{}\n", self.name);
        for (label, fact) in known.facts_of(self.parameter) {
            text += &wrapped(&format!("  {label}"), &fact);
        }
        text
    }

    fn row(&self, known: &Table) -> Vec<String> {
        vec![
            self.name.clone(),
            elide(&self.parameter.default_text(), 16).into(),
            elide(&known.values_text(self.parameter), 32).into(),
            self.parameter.summary.clone(),
        ]
    }
}

fn look_up(known: &Table, query: &str, format: Format) -> Result<Status> {
    let all = Entry::all_in(known);
    let mut found: Vec<&Entry<'_>> = all.iter().filter(|entry| entry.is_named(query)).collect();
    let is_exact = !found.is_empty();
    if !is_exact {
        found = all.iter().filter(|entry| entry.mentions(query)).collect();
    }
    if found.is_empty() {
        let nearest = nearest_name(query, all.iter().map(|entry| entry.key));
        tell(&format!(
            "no parameter matches {query}{}",
            did_you_mean(nearest)
        ));
    }
    if format == Format::Json {
        let parameters: Vec<Value> = found.iter().map(|entry| entry.to_json()).collect();
        print_json(&json!({"parameters": parameters}))?;
    } else if is_exact {
        let texts: Vec<String> = found.iter().map(|entry| entry.in_full(known)).collect();
        print(&printable(&texts.join("\n")))?;
    } else if !found.is_empty() {
        let rows = found.iter().map(|entry| entry.row(known));
        print(&table(&["NAME", "DEFAULT", "VALUES", "MEANING"], rows))?;
    }
    Ok(Status::of(!found.is_empty()))
}
