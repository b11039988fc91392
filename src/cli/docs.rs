//! The reference pages are made from the code. `UPDATE_DOCS=1 cargo test docs` writes them again.

use clap::CommandFactory;

use super::Arguments;
use crate::report::wrapped;
use crate::rules;
use crate::tui::keymap::{GROUPS, Keymap};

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
            page.extend(
                rule.explanation
                    .split("\n\n")
                    .map(|paragraph| format!("\n{}", wrapped("", paragraph))),
            );
        }
    }
    assert_current("rules.md", &page);
}

#[test]
fn the_keys_are_current() {
    let mut page = "\n| Keys | Command | Does |\n|---|---|---|\n".to_owned();
    for binding in GROUPS.iter().flat_map(|(_, bindings)| *bindings) {
        let keys = Keymap::default()
            .keys_of(binding.action)
            .iter()
            .map(|keys| format!("`{keys}` "))
            .collect::<String>()
            .replace('|', "\\|");
        page += &format!("| {keys}| `{}` | {} |\n", binding.name, binding.meaning);
    }
    assert_current("workbench.md", &page);
}

#[test]
fn the_command_reference_is_current() {
    fn describe(command: &clap::Command, page: &mut String) {
        let mut shown = command
            .clone()
            .term_width(110)
            .mut_args(|argument| argument.hide_env_values(true));
        let help: String = shown
            .render_help()
            .to_string()
            .lines()
            .map(|line| line.trim_end().to_owned() + "\n")
            .collect();
        *page += &format!(
            "\n## {}\n\n```\n{help}```\n",
            command.get_bin_name().unwrap_or(command.get_name())
        );
        command
            .get_subcommands()
            .filter(|sub| sub.get_name() != "help")
            .for_each(|sub| describe(sub, page));
    }
    let (mut command, mut page) = (Arguments::command(), String::new());
    command.build();
    describe(&command, &mut page);
    assert_current("commands.md", &page);
}
