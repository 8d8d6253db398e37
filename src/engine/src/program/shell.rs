//! Reads which files a shell script takes in with `source` or `.`.

use std::path::Path;

/// Returns the sourced paths, relative to the script's folder. `script` must have had its comments
/// removed. A path that starts with a variable or a command, such as `$(dirname "$0")/lib.sh`, is
/// assumed to start in that folder too.
pub(crate) fn sourced(script: &str) -> impl Iterator<Item = &Path> {
    let commands = script.split(['\n', ';', '&', '|']);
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
    use crate::program::Languages;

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
            let script = Languages::built_in().syntax_for("sh").without_comments(line);
            assert_eq!(sourced(&script).next(), wanted.map(Path::new), "{line}");
        }
    }
}
