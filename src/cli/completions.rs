//! The command line, described to a shell and to `man`. Both are made in memory, since their
//! libraries do not expect a closed pipe.

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use spillcheck::Error;

use super::exit::{EXIT_CODES, Exit};
use super::terminal::print;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(Args { shell }: Args, mut cli: Command) -> Result<Exit, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, env!("CARGO_BIN_NAME"), &mut script);
    print(&String::from_utf8_lossy(&script))
}

pub fn man(cli: Command) -> Result<Exit, Error> {
    let page = page(cli).map_err(|error| Error::Unfinished(error.to_string()))?;
    print(&page)
}

/// One page, with a section for each command in place of a page of its own.
fn page(cli: Command) -> std::io::Result<String> {
    let (mut cli, mut head) = (cli.disable_help_subcommand(true), Vec::new());
    cli.build();
    let man = Man::new(cli.clone());
    man.render_title(&mut head)?;
    man.render_name_section(&mut head)?;
    man.render_synopsis_section(&mut head)?;
    man.render_options_section(&mut head)?;
    let mut page = String::from_utf8_lossy(&head).into_owned();
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (man, mut body) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut body)?;
        man.render_description_section(&mut body)?;
        man.render_options_section(&mut body)?;
        let body = String::from_utf8_lossy(&body).replace("\n.SH ", "\n.SS ");
        page += &format!(".SH \"SPILLCHECK {}\"\n{body}", command.get_name().to_uppercase());
    }
    let codes = EXIT_CODES.lines().skip(1).filter_map(|line| line.trim().split_once("  "));
    let entry = |(code, meaning): (&str, &str)| format!(".TP\n{code}\n{meaning}\n");
    Ok(page + ".SH \"EXIT STATUS\"\n" + &codes.map(entry).collect::<String>().replace('-', r"\-"))
}
