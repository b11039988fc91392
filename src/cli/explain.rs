use anyhow::{Context, Result};
use serde_json::{Value, json};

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
    let names = match &arguments.rule {
        Some(name) => vec![name.as_str()],
        None => rules::names(),
    };
    let found: Vec<&Rule> = names.into_iter().map(find_rule).collect::<Result<_>>()?;
    if arguments.format == Format::Json {
        let rules: Vec<Value> = found.into_iter().map(to_json).collect();
        print_json(&json!({"rules": rules}))?;
    } else if let [rule] = found.as_slice() {
        print(&in_full(rule))?;
    } else {
        print(&table(
            &["RULE", "SEVERITY", "FINDS"],
            found.into_iter().map(row),
        ))?;
    }
    Ok(Status::Clean)
}

pub fn find_rule(name: &str) -> Result<&'static Rule> {
    rules::named(name).with_context(|| {
        let suggestion = did_you_mean(nearest_name(name, rules::names()));
        format!("there is no rule {name}{suggestion}")
    })
}

fn in_full(rule: &Rule) -> String {
    let mut text = format!("{} ({}): {}\n", rule.name, rule.severity, rule.summary);
    for paragraph in rule.explanation.split("\n\n") {
        text += "\n";
        text += &wrapped("", paragraph);
    }
    text + "\n" + &rules::example_of(rule).to_markdown()
}

fn to_json(rule: &Rule) -> Value {
    let mut fields = json!(rule);
    fields["example"] = json!(rules::example_of(rule));
    fields
}

fn row(rule: &Rule) -> Vec<String> {
    vec![
        rule.name.into(),
        rule.severity.to_string(),
        rule.summary.into(),
    ]
}
