//! `completions`: a script for the shell, made from the same definitions as `--help`.

use clap::CommandFactory;
use tribunal_base::error::Result;
use tribunal_report::terminal;

use super::{Cli, Status};

/// Print a tab-completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal completions bash > ~/.local/share/bash-completion/completions/tribunal
  tribunal completions fish > ~/.config/fish/completions/tribunal.fish")]
pub struct Args {
    /// The shell to print the script for
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tribunal", &mut script);
        terminal::print(&String::from_utf8(script)?)?;
        Ok(Status::Done)
    }
}
