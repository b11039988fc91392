//! What a shell and `man` need, made from the command line's own definition.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Status, print_verbatim};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_enum)]
    shell: Shell,
}

pub fn completions(arguments: &Arguments) -> Result<Status> {
    let mut script = Vec::new();
    let with_rules = |explain: clap::Command| {
        explain.mut_arg("rule", |rule| rule.value_parser(crate::rules::names()))
    };
    let mut command = super::Arguments::command().mut_subcommand("explain", with_rules);
    clap_complete::generate(arguments.shell, &mut command, "wavebench", &mut script);
    print_verbatim(&String::from_utf8(script)?)?;
    Ok(Status::Clean)
}

/// Prints one manual page, with a section for each command.
pub fn manual() -> Result<Status> {
    let mut command = super::Arguments::command().disable_help_subcommand(true);
    command.build();
    let man = Man::new(command.clone());
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    add_commands(&command, &mut page)?;
    man.render_extra_section(&mut page)?;
    print_verbatim(&String::from_utf8(page)?)?;
    Ok(Status::Clean)
}

fn add_commands(parent: &clap::Command, page: &mut Vec<u8>) -> Result<()> {
    for command in parent.get_subcommands() {
        let man = Man::new(command.clone());
        let mut sections = Vec::new();
        man.render_description_section(&mut sections)?;
        man.render_synopsis_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        // The three sections become one, under the command's name.
        let name = command.get_bin_name().unwrap_or_default().to_uppercase();
        let section = String::from_utf8(sections)?
            .replace(".SH DESCRIPTION", &format!(".SH \"{name}\""))
            .replace(".SH SYNOPSIS", ".PP")
            .replace(".SH OPTIONS\n", "");
        page.extend(section.bytes());
        add_commands(command, page)?;
    }
    Ok(())
}
