//! The `completions` and `man` commands, generated from the same declarations as `--help`.

use std::io;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::command::{Cli, EXAMPLES};
use super::terminal::Terminal;
use crate::model::{Error, Result};

pub fn completions(shell: Shell, terminal: &Terminal) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "stacklore", &mut script);
    terminal.raw(&String::from_utf8_lossy(&script))
}

/// Prints one page for all commands. By default, `clap_mangen` makes a page for each.
pub fn man(terminal: &Terminal) -> Result<()> {
    let page = man_page().map_err(|cause| Error::new(format!("cannot make the man page: {cause}")))?;
    terminal.raw(&page)
}

fn man_page() -> io::Result<String> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    // A command has no arguments until it is built.
    cli.build();
    let man = manual(cli.clone()).title("STACKLORE").date("\"\"").manual("User Commands");
    let mut page = String::new();
    for render in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
    ] {
        page += &section(&man, render)?;
    }
    page += ".SH COMMANDS\n";
    page += &subsections(&cli, "")?;
    let mut examples = Roff::new();
    examples.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in EXAMPLES.lines().skip(1) {
        examples.text([roman(line.trim())]);
    }
    examples.control("fi", []);
    // Some formatters would curl the quotes, and the examples could not be pasted.
    let examples = examples.to_roff().replace('\'', r"\(aq").replace('`', r"\(ga");
    Ok(page + &examples)
}

/// One for each command below `parent`, at any depth. `path` starts their titles.
fn subsections(parent: &Command, path: &str) -> io::Result<String> {
    let mut text = String::new();
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        text += &subsection(command, path)?;
        text += &subsections(command, &format!("{path}{} ", command.get_name()))?;
    }
    Ok(text)
}

fn subsection(command: &Command, path: &str) -> io::Result<String> {
    // The options that every command takes are listed once, at the top.
    let own = command.clone().mut_args(|arg| {
        let is_common = arg.is_global_set() || arg.get_id() == "help";
        if is_common { arg.hide(true) } else { arg }
    });
    let man = manual(own);
    let body = |render| -> io::Result<String> {
        let section = section(&man, render)?;
        let lines = section.split_inclusive('\n');
        Ok(lines.skip_while(|line| !line.starts_with(".SH")).skip(1).collect())
    };
    Ok(format!(
        ".SS {path}{}\n{}.PP\n{}{}",
        command.get_name_and_visible_aliases().join(", "),
        body(Man::render_synopsis_section)?,
        body(Man::render_description_section)?,
        body(Man::render_options_section)?,
    ))
}

/// Takes the synopsis from `--help`, since `clap_mangen`'s own leaves out the options' values.
fn manual(mut command: Command) -> Man {
    let usage = command.render_usage().to_string();
    Man::new(command.override_usage(usage.trim_start_matches("Usage: ").to_owned()))
}

fn section(man: &Man, render: fn(&Man, &mut dyn io::Write) -> io::Result<()>) -> io::Result<String> {
    let mut bytes = Vec::new();
    render(man, &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
