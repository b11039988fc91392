//! The reference pages are made from the code. `UPDATE_DOCS=1 cargo test docs` writes them
//! again.

use clap::builder::Resettable;
use clap::{Arg, Command, CommandFactory};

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

/// A flag that this many commands have, with the same help, is described once.
const MIN_SHARING_COMMANDS: usize = 3;

#[test]
fn the_command_reference_is_current() {
    let mut root = Arguments::command();
    root.build();
    let commands = with_subcommands(&root);
    let shared = shared_flags(&commands);

    let mut page =
        "\n## Shared flags\n\nEach command below lists those that it takes.\n".to_owned();
    let listing = Command::new("shared").help_template("{options}");
    page += &help_of(
        listing
            .disable_help_flag(true)
            .args(shared.iter().map(alone)),
    );
    for command in commands {
        let name = command.get_bin_name().unwrap_or(command.get_name());
        page += &format!("\n## {name}\n");
        let is_shared = |flag: &Arg| shared.iter().any(|other| is_same_flag(flag, other));
        page += &help_of(command.clone().mut_args(|flag| {
            let is_hidden = flag.is_hide_set() || is_shared(&flag) || flag.get_id() == "help";
            flag.hide(is_hidden)
        }));
        let taken = command.get_arguments().filter(|flag| is_shared(flag));
        let names: Vec<String> = taken
            .filter_map(|flag| Some(format!("`--{}`", flag.get_long()?)))
            .collect();
        if !names.is_empty() {
            let list = format!("[Shared](#shared-flags): {}.", names.join(", "));
            page += &format!("\n{}", wrapped("", &list));
        }
    }
    assert_current("commands.md", &page);
}

fn with_subcommands(command: &Command) -> Vec<&Command> {
    let mut all = vec![command];
    for subcommand in command.get_subcommands() {
        if subcommand.get_name() != "help" {
            all.extend(with_subcommands(subcommand));
        }
    }
    all
}

fn is_same_flag(a: &Arg, b: &Arg) -> bool {
    a.get_long() == b.get_long() && a.get_help() == b.get_help() && !a.is_hide_set()
}

fn shared_flags(commands: &[&Command]) -> Vec<Arg> {
    let flags = || commands.iter().flat_map(|command| command.get_arguments());
    let mut shared: Vec<Arg> = Vec::new();
    for flag in flags() {
        // The values of `--format` differ from command to command.
        let is_own = matches!(flag.get_long(), None | Some("help" | "format"));
        let is_known = shared
            .iter()
            .any(|known| known.get_long() == flag.get_long());
        let count = flags().filter(|other| is_same_flag(other, flag)).count();
        if !is_own && !is_known && count >= MIN_SHARING_COMMANDS {
            shared.push(flag.clone());
        }
    }
    shared
}

/// Cuts a flag's ties to the other arguments of its command.
fn alone(flag: &Arg) -> Arg {
    flag.clone()
        .requires(Resettable::Reset)
        .conflicts_with(Resettable::Reset)
        .group(Resettable::Reset)
        .required(false)
        .display_order(0)
}

fn help_of(command: Command) -> String {
    let help = command
        .term_width(110)
        .mut_args(|argument| argument.hide_env_values(true))
        .render_help();
    let mut text = "\n```\n".to_owned();
    for line in help.to_string().trim_end().lines() {
        text += line.trim_end();
        text += "\n";
    }
    text + "```\n"
}
