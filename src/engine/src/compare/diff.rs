//! Turns the text around a mismatch into a few diff lines that are safe to show.
//!
//! Whatever a submission printed, the lines are few and narrow and hold no control characters.

use serde::{Deserialize, Serialize};
use tribunal_base::text;

use super::align::{AlignedLine, Side, align};
use super::cursor::{Excerpt, is_space};
use super::{CompareRules, Mode};

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 4;
const MAX_COLUMNS: usize = 66;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DiffLine {
    pub side: Side,
    pub line: u64,
    /// The line's pieces, which alternate between plain and highlighted, starting with a plain one.
    pub pieces: Vec<String>,
}

impl Excerpt {
    /// Returns up to `context` whole lines before the mismatch, its own line, and a few lines after
    /// it.
    fn lines(&self, context: usize) -> Vec<Vec<u8>> {
        let mut earlier = self.before.rsplit(|&byte| byte == b'\n');
        let start = earlier.next().unwrap_or_default();
        let mut lines: Vec<_> = earlier.take(context).map(|line| [line, b"\n"].concat()).collect();
        lines.reverse();

        let mut later = self.after.split_inclusive(|&byte| byte == b'\n');
        let rest = later.next().unwrap_or_default();
        let whole_line = start.len() + rest.len() <= MAX_COLUMNS && start.len() < MAX_COLUMNS / 2;
        let kept = if whole_line { start } else { text::tail(start, MAX_COLUMNS / 3) };
        let mark = if kept.len() < start.len() { "…" } else { "" };
        lines.push([mark.as_bytes(), kept, rest].concat());

        let whole_lines = later.filter(|line| self.is_to_end || line.ends_with(b"\n"));
        lines.extend(whole_lines.take(LINES_AFTER).map(Vec::from));
        lines.retain(|line| !line.is_empty());
        lines
    }

    fn whole_lines_before(&self) -> usize {
        let breaks = self.before.iter().filter(|&&byte| byte == b'\n').count();
        breaks.saturating_sub(usize::from(!self.is_from_start)).min(LINES_BEFORE)
    }
}

fn displayed(line: &[u8], mode: Mode, mark_spaces: bool) -> String {
    let body = line.strip_suffix(b"\n").unwrap_or(line);
    let visible = if mode == Mode::Exact { body } else { body.trim_ascii_end() };

    let mut displayed = text::line(&text::from_bytes(visible));
    for odd_space in ['\u{A0}', '\u{2005}', '\u{3000}'] {
        displayed = displayed.replace(odd_space, &odd_space.escape_unicode().to_string());
    }
    if mark_spaces {
        displayed = displayed.replace(' ', "·");
    }

    let end =
        if mark_spaces && mode == Mode::Exact && body.len() < line.len() { "⏎\n" } else { "\n" };
    text::fit(&displayed, MAX_COLUMNS) + end
}

fn lines_match(rules: &CompareRules, expected: &[u8], output: &[u8]) -> bool {
    let tokens =
        |line| <[u8]>::split(line, |&byte| is_space(byte)).filter(|token| !token.is_empty());
    tokens(expected).count() == tokens(output).count()
        && tokens(expected).zip(tokens(output)).all(|(a, b)| rules.tokens_match(a, b))
}

/// Returns the diff of two excerpts. With `layout_only`, their whitespace is made visible.
pub fn between(
    rules: &CompareRules,
    expected: &Excerpt,
    output: &Excerpt,
    layout_only: bool,
) -> Vec<DiffLine> {
    let context = expected.whole_lines_before().min(output.whole_lines_before());
    let (mut wanted, got) = (expected.lines(context), output.lines(context));

    // Lines that differ only in ways that the rules allow must not be shown as wrong.
    if !layout_only {
        for (wanted, got) in wanted.iter_mut().zip(&got) {
            if lines_match(rules, wanted, got) {
                wanted.clone_from(got);
            }
        }
    }

    let joined = |lines: &[Vec<u8>]| {
        lines.iter().map(|line| displayed(line, rules.mode, layout_only)).collect::<String>()
    };
    let (wanted, got) = (joined(&wanted), joined(&got));

    let numbered = |AlignedLine { side, index, pieces }| {
        let first = if side == Side::Expected { expected.line } else { output.line };
        DiffLine { side, line: first + index as u64 - context as u64, pieces }
    };
    align(&wanted, &got).into_iter().map(numbered).collect()
}
