//! Reads which files a shell script takes in with `source` or `.`.

use std::path::Path;

/// The paths, from the script's own folder. A path that starts with a variable or with a command,
/// such as `$(dirname "$0")/lib.sh`, is taken to start in that folder too.
pub(crate) fn sourced(script: &str) -> impl Iterator<Item = &Path> {
    let commands = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let commands = commands.flat_map(|line| line.split([';', '&', '|']));
    commands.filter_map(|command| {
        let command = command.trim_start();
        let command = command.strip_prefix("then ").unwrap_or(command);
        let argument = command.strip_prefix("source ").or(command.strip_prefix(". "))?;

        let path = match argument.rsplit_once('$') {
            Some((_, expansion)) => {
                let after = expansion.rsplit([')', '}']).next()?;
                after.split_once('/')?.1
            }
            None => argument,
        };
        let mut words = path.split(|c: char| c.is_whitespace() || "\"'".contains(c));
        words.find(|word| !word.is_empty()).map(Path::new)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_spellings_are_read() {
        for (line, wanted) in [
            ("source lib.sh", Some("lib.sh")),
            ("[ -f x ] && . './lib/a.sh' # helpers", Some("./lib/a.sh")),
            (r#"source "$(dirname "$0")/lib.sh""#, Some("lib.sh")),
            (r#". "${BASH_SOURCE%/*}"/lib/a.sh"#, Some("lib/a.sh")),
            (". $HERE/lib.sh", Some("lib.sh")),
            ("# source lib.sh", None),
            ("echo source lib.sh", None),
        ] {
            assert_eq!(sourced(line).next(), wanted.map(Path::new), "{line}");
        }
    }
}
