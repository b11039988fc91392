use anyhow::{Context, Result};
use serde_json::json;

use super::arguments::Format;
use super::{Status, print, print_json};
use crate::diagnostic::Rule;
use crate::report::{table, wrapped};
use crate::rules;
use crate::text::{did_you_mean, nearest_name};

#[derive(clap::Args)]
pub struct Arguments {
    /// A rule's name, as findings give it; without it, all are listed
    rule: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let find = |name: &str| {
        rules::named(name).with_context(|| {
            format!(
                "there is no rule {name}{}",
                did_you_mean(nearest_name(name, rules::names()))
            )
        })
    };
    let names = arguments
        .rule
        .as_deref()
        .map_or(rules::names(), |name| vec![name]);
    let found: Vec<&Rule> = names.into_iter().map(find).collect::<Result<_>>()?;
    match (arguments.format, found.as_slice()) {
        (Format::Json, _) => print_json(&json!({"rules": found}))?,
        (Format::Human, [rule]) => {
            let paragraphs = rule
                .explanation
                .split("\n\n")
                .map(|paragraph| format!("\n{}", wrapped("", paragraph)));
            print(&format!(
                "{} ({}): {}\n{}",
                rule.name,
                rule.severity,
                rule.summary,
                paragraphs.collect::<String>()
            ))?;
        }
        (Format::Human, all) => {
            let row = |rule: &&Rule| {
                vec![
                    rule.name.into(),
                    rule.severity.to_string(),
                    rule.summary.into(),
                ]
            };
            print(&table(&["RULE", "SEVERITY", "FINDS"], all.iter().map(row)))?;
        }
    }
    Ok(Status::Clean)
}
