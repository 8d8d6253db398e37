//! Takes IPython's own syntax out of a cell: magics, shell escapes and requests for help.
//!
//! As in IPython, these count only at the start of a statement or after an assignment's `=`, and
//! never in a string or between brackets. The cell keeps its number of lines.

use std::ops::Range;

use crate::program::{Syntax, TokenKind, apply_edits};

/// Cell magics that run the rest of the cell once, as Python, and keep what it defines.
const RUNS_ITS_CELL: [&str; 3] = ["time", "capture", "prun"];
/// This line magic runs the rest of its line in the same way.
const RUNS_ITS_LINE: &str = "%time ";
/// Usual magics that work without their `%` in a cell of one line.
const AUTOMAGICS: [&str; 7] = ["pip", "conda", "cd", "ls", "pwd", "cat", "matplotlib"];

/// `cell` must end with a line break, unless it is empty.
pub(super) fn without_magics(cell: &str, syntax: &Syntax) -> String {
    let blank = || "\n".repeat(cell.matches('\n').count());
    let cell = dedented(cell);

    let start = cell.len() - cell.trim_start().len();
    if let Some(magic) = cell[start..].strip_prefix("%%") {
        if !RUNS_ITS_CELL.contains(&magic.split_whitespace().next().unwrap_or_default()) {
            return blank();
        }
    } else if is_automagic(cell.trim()) {
        return blank();
    }

    let (mut edits, mut from) = (Vec::new(), 0);
    while let Some((span, replacement)) = next_edit(&cell, from, syntax) {
        from = span.end;
        let line_breaks = "\n".repeat(cell[span.clone()].matches('\n').count());
        edits.push((span, format!("{replacement}{line_breaks}")));
    }
    String::from_utf8_lossy(&apply_edits(cell.as_bytes(), edits)).into_owned()
}

/// Takes the first line's indentation off every line that has it.
fn dedented(cell: &str) -> String {
    let first = cell.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let indent = &first[..first.len() - first.trim_start_matches([' ', '\t']).len()];
    cell.split_inclusive('\n').map(|line| line.strip_prefix(indent).unwrap_or(line)).collect()
}

fn is_automagic(cell: &str) -> bool {
    let (command, rest) = cell.split_once(' ').unwrap_or((cell, ""));
    let is_python = rest.contains('\n') || rest.trim_start().starts_with(['=', '(', '[', ',', ':']);
    let is_update = rest.split_whitespace().next().is_some_and(|word| word.ends_with('='));
    AUTOMAGICS.contains(&command) && !is_python && !is_update
}

/// Finds the next piece of IPython's syntax after `from`, and the Python that takes its place. The
/// lexer starts afresh each time, since a magic's arguments may hold any quotes and brackets.
fn next_edit(cell: &str, from: usize, syntax: &Syntax) -> Option<(Range<usize>, &'static str)> {
    let (mut depth, mut statement, mut follows_equals) = (0usize, from, false);
    for token in syntax.code_tokens(&cell.as_bytes()[from..]) {
        let at = from + token.start;
        let is_first = token.indent.is_some() && depth == 0;
        let is_value = std::mem::replace(&mut follows_equals, token.text == "=" && depth == 0);
        if is_first {
            statement = at;
        }
        // This is how Jupyter's own exporter writes a magic.
        if is_first && token.text == "get_ipython" {
            let end = end_of_line(cell, at);
            if cell[..end].trim_end().ends_with(')') {
                return Some((at..end, "pass"));
            }
        }
        if token.kind != TokenKind::Symbol {
            continue;
        }

        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "%" if (is_first || is_value) && cell[at..].starts_with(RUNS_ITS_LINE) => {
                let rest = cell[at + RUNS_ITS_LINE.len()..].trim_start_matches(' ');
                return Some((at..cell.len() - rest.len(), ""));
            }
            // A magic may be all that a block holds, so a statement must take its place.
            "%" | "!" | "?" if is_first => return Some((at..end_of_line(cell, at), "pass")),
            "%" | "!" if is_value => return Some((at..end_of_line(cell, at), "None")),
            "?" if depth == 0 && asks_for_help(&cell[statement..], at - statement) => {
                return Some((statement..end_of_line(cell, at), "pass"));
            }
            _ => {}
        }
    }
    None
}

/// Whether a statement with a `?` at `mark` is one such as `str.split?`.
fn asks_for_help(statement: &str, mark: usize) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "_.*".contains(c);
    let after = statement[mark + 1..].strip_prefix('?').unwrap_or(&statement[mark + 1..]);
    after.trim_start_matches(' ').starts_with('\n') && statement[..mark].chars().all(is_in_name)
}

/// Returns where the line at `at` ends, with the lines that backslashes join to it.
fn end_of_line(cell: &str, at: usize) -> usize {
    let mut breaks = cell[at..].match_indices('\n').map(|(offset, _)| at + offset);
    breaks.find(|&end| !cell[..end].ends_with('\\')).unwrap_or(cell.len())
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use crate::program::Languages;

    static LANGUAGES: LazyLock<Languages> = LazyLock::new(Languages::built_in);

    fn plain(cell: &str) -> String {
        super::without_magics(cell, LANGUAGES.syntax_for("py"))
    }

    #[test]
    fn ipythons_syntax_goes() {
        for (cell, wanted) in [
            ("%matplotlib inline\nx = 1\n", "pass\nx = 1\n"),
            ("if x:\n    !echo it's \"\"\" (\n!ls\n", "if x:\n    pass\npass\n"),
            ("!pip install \\\n  numpy\nx\n", "pass\n\nx\n"),
            ("a, b = !ls\nc = %env HOME\n", "a, b = None\nc = None\n"),
            ("%time  x = f()\ny = %time f()\n", "x = f()\ny = f()\n"),
            ("\n%%time\nx = 1\n", "\npass\nx = 1\n"),
            ("%%bash\necho 1\n", "\n\n"),
            ("str.split?\n??len\nnp.*load*??\n", "pass\npass\npass\n"),
            ("  x = 1\n  if x:\n    y\n", "x = 1\nif x:\n  y\n"),
            ("pip install numpy\n", "\n"),
            ("get_ipython().system('ls')\nx\n", "pass\nx\n"),
        ] {
            assert_eq!(plain(cell), wanted);
        }
    }

    #[test]
    fn python_stays() {
        for cell in [
            "x = (a\n% b\n!= c)\n",
            "x = a \\\n% b\n",
            "s = '''\n%time\n!ls\nwhat?\n''' % x\n",
            "x %= 2; y = x != 1  # why?\n",
            "ls = [1]\n",
            "cat += 1\n",
            "f(a=1)?\n",
        ] {
            assert_eq!(plain(cell), cell);
        }
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn a_cell_keeps_its_lines(cell in r#"(%|%%|%time |!|\?|=|\(|\)|'|"""|#|\\| |x|가|\u{FEFF}|\n){0,24}\n"#) {
            prop_assert_eq!(plain(&cell).matches('\n').count(), cell.matches('\n').count());
        }
    }
}
