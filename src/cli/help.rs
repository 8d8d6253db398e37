//! The top of `--help`: the commands, by the people who use them.

use clap::{Command, CommandFactory};

use super::Cli;

const GROUPS: [(&str, &str); 5] = [
    ("For a solver", "list show run grade stress submit"),
    ("For a teacher", "batch"),
    ("For a problem setter", "new add regen verify harden import export"),
    ("For an operator", "serve user backup worker"),
    ("For everybody", "doctor completions"),
];

/// Clap has just one heading for commands, so the list goes into its template.
pub fn command() -> Command {
    let command = Cli::command();
    let (heading, literal) =
        (command.get_styles().get_header(), command.get_styles().get_literal());

    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (group, names) in GROUPS {
        let line = |it: &Command| {
            format!(
                "  {literal}{:<13}{literal:#}{}\n",
                it.get_name(),
                it.get_about().cloned().unwrap_or_default()
            )
        };
        let lines: String =
            names.split(' ').filter_map(|it| command.find_subcommand(it)).map(line).collect();
        if !lines.is_empty() {
            template += &format!("\n{heading}{group}:{heading:#}\n{lines}");
        }
    }

    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        for name in command().get_subcommands().map(Command::get_name) {
            let groups = GROUPS.iter().filter(|(_, names)| names.split(' ').any(|it| it == name));
            assert_eq!(groups.count(), 1, "{name}");
        }
    }
}
