//! The reference pages are made from the code. `UPDATE_DOCS=1 cargo test docs` writes them
//! again.

use clap::CommandFactory;

use super::Arguments;
use crate::report::wrapped;
use crate::rules;
use crate::tui::actions::groups;
use crate::tui::keymap::Keymap;

const MARK: &str = "<!-- The rest is generated: UPDATE_DOCS=1 cargo test docs -->\n";

fn assert_current(page: &str, generated: &str) {
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap();
    let wanted = format!("{}{MARK}{generated}", text.split(MARK).next().unwrap());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, wanted).unwrap();
    } else {
        assert!(
            text == wanted,
            "docs/{page} is out of date; run UPDATE_DOCS=1 cargo test docs"
        );
    }
}

#[test]
fn the_rules_page_is_current() {
    let mut page = String::new();
    for (heading, rules) in rules::all() {
        page += &format!("\n## {heading}\n");
        for rule in rules {
            page += &format!(
                "\n### {}\n\n*{}.* {}\n",
                rule.name, rule.severity, rule.summary
            );
            for paragraph in rule.explanation.split("\n\n") {
                page += &format!("\n{}", wrapped("", paragraph));
            }
            page += &format!("\n{}", rules::example_of(rule).to_markdown());
        }
    }
    assert_current("rules.md", &page);
}

fn key_table(is_local: bool) -> String {
    let mut page = "\n| Keys | Command | Does |\n|---|---|---|\n".to_owned();
    let groups = groups()
        .into_iter()
        .filter(|group| group.is_local == is_local);
    for binding in groups.flat_map(|group| group.bindings) {
        let keys = Keymap::default()
            .keys_in(None, binding.action)
            .iter()
            .map(|keys| {
                if keys == "`" {
                    "`` ` `` ".to_owned()
                } else {
                    format!("`{keys}` ")
                }
            })
            .collect::<String>()
            .replace('|', "\\|");
        page += &format!("| {keys}| `{}` | {} |\n", binding.name, binding.meaning);
    }
    page
}

#[test]
fn the_keys_are_current() {
    assert_current("workbench.md", &key_table(false));
    assert_current("debugging.md", &key_table(true));
}

#[test]
fn the_command_reference_is_current() {
    let mut command = Arguments::command();
    command.build();
    let mut page = String::new();
    add_help(&command, &mut page);
    assert_current("commands.md", &page);
}

/// Adds the help of `command` and of all its subcommands.
fn add_help(command: &clap::Command, page: &mut String) {
    let help = command
        .clone()
        .term_width(110)
        .mut_args(|argument| argument.hide_env_values(true))
        .render_help();
    let name = command.get_bin_name().unwrap_or(command.get_name());
    *page += &format!("\n## {name}\n\n```\n");
    for line in help.to_string().lines() {
        *page += line.trim_end();
        *page += "\n";
    }
    *page += "```\n";
    for subcommand in command.get_subcommands() {
        if subcommand.get_name() != "help" {
            add_help(subcommand, page);
        }
    }
}
