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
    print_verbatim(&String::from_utf8(script)?).map(|()| Status::Clean)
}

/// One page, with a section for each command.
pub fn manual() -> Result<Status> {
    let (mut command, mut page) = (
        super::Arguments::command().disable_help_subcommand(true),
        Vec::new(),
    );
    command.build();
    let whole = Man::new(command.clone());
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ] {
        render(&whole, &mut page)?;
    }
    add_commands(&command, &mut page)?;
    whole.render_extra_section(&mut page)?;
    print_verbatim(&String::from_utf8(page)?).map(|()| Status::Clean)
}

fn add_commands(parent: &clap::Command, page: &mut Vec<u8>) -> Result<()> {
    for command in parent.get_subcommands() {
        let (own, mut sections) = (Man::new(command.clone()), Vec::new());
        for render in [
            Man::render_description_section,
            Man::render_synopsis_section,
            Man::render_options_section,
        ] {
            render(&own, &mut sections)?;
        }
        let heading = format!(
            ".SH \"{}\"",
            command.get_bin_name().unwrap_or_default().to_uppercase()
        );
        let text = String::from_utf8(sections)?.replace(".SH DESCRIPTION", &heading);
        page.extend(
            text.replace(".SH SYNOPSIS", ".PP")
                .replace(".SH OPTIONS\n", "")
                .bytes(),
        );
        add_commands(command, page)?;
    }
    Ok(())
}
