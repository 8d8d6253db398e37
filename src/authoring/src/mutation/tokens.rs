//! Splits a source into tokens, with its brackets matched and its type arguments told from comparisons.
//!
//! Any text is accepted. Comments, directives, attributes and Rust's tests are left out.

use std::ops::Range;

use tribunal_engine::program::masked;

/// Longest first.
const OPERATORS: [&str; 28] = [
    "..=", "<<=", ">>=", "//=", "...", "::", "->", "=>", "..", "<=", ">=", "==", "!=", "&&", "||",
    "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<", "//", "**",
];
const KEYWORDS: [&str; 19] = [
    "if", "else", "elif", "while", "for", "in", "return", "case", "and", "or", "not", "let", "mut",
    "match", "as", "do", "yield", "lambda", "assert",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    C,
    Cpp,
    /// And the others that put a condition in parentheses.
    Java,
    /// And Go, which does not.
    Rust,
    Python,
}

impl Family {
    pub fn of(extension: &str) -> Option<Self> {
        Some(match extension {
            "c" => Self::C,
            "cpp" => Self::Cpp,
            "java" | "kt" | "cs" | "js" | "php" => Self::Java,
            "rs" | "go" => Self::Rust,
            "py" => Self::Python,
            _ => return None,
        })
    }

    pub(crate) fn truth(self, value: bool) -> &'static str {
        let words = match self {
            Self::C => ["0", "1"],
            Self::Python => ["False", "True"],
            Self::Cpp | Self::Java | Self::Rust => ["false", "true"],
        };
        words[usize::from(value)]
    }
}

pub struct Code {
    pub family: Family,
    text: String,
    spans: Vec<Range<usize>>,
    /// For a bracket, the other of its pair. Type arguments count as brackets.
    partners: Vec<Option<usize>>,
    /// The numbers in `#define` lines.
    pub constants: Vec<Range<usize>>,
}

pub fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

fn token_len(rest: &str) -> usize {
    let run = |is_part: &dyn Fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
    let word = run(&is_word);
    if rest.starts_with(|c: char| c.is_ascii_digit()) {
        let is_part = |c| is_word(c) || c == '.' || c == '\'';
        let end = rest.char_indices().find(|&(at, c)| !is_part(c) || rest[at..].starts_with(".."));
        return end.map_or(rest.len(), |(at, _)| at);
    }
    if word > 0 {
        return word;
    }
    OPERATORS
        .iter()
        .find(|it| rest.starts_with(*it))
        .map_or(run(&|c| c == '#').max(1), |it| it.len())
}

impl Code {
    pub fn read(source: &[u8], family: Family, extension: &str) -> Self {
        let mut text = masked(source, extension);
        text.truncate(text.find("#[cfg(test)]").unwrap_or(text.len()));
        let (mut spans, mut constants) = (Vec::new(), Vec::new());

        let mut at = 0;
        let mut directive_end = 0;
        let mut follows_define = false;
        while let Some(skipped) = text[at..].find(|c: char| !c.is_ascii_whitespace()) {
            follows_define &= !text[at..at + skipped].contains('\n');
            at += skipped;
            let span = at..at + token_len(&text[at..]);
            let is_directive = at >= directive_end
                && source[at] == b'#'
                && text[..at]
                    .trim_end_matches([' ', '\t'])
                    .chars()
                    .last()
                    .is_none_or(|c| c == '\n');
            if is_directive {
                let lines = text[at..].split_inclusive('\n');
                let continued: usize =
                    lines.clone().take_while(|it| it.trim_end().ends_with('\\')).count();
                directive_end = at + lines.take(continued + 1).map(str::len).sum::<usize>();
            }

            at = span.end;
            if span.start >= directive_end {
                spans.push(span);
            } else if follows_define {
                constants.push(span);
            } else {
                follows_define = text[span].contains("define");
            }
        }

        let mut code = Self { family, text, partners: vec![None; spans.len()], spans, constants };
        code.match_brackets();
        code
    }

    fn match_brackets(&mut self) {
        let mut open = Vec::new();
        for at in 0..self.len() {
            match self.word(at) {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => open.pop().into_iter().for_each(|start| self.pair(start, at)),
                _ => {}
            }
        }

        for at in (0..self.len()).rev() {
            if let Some(end) = self.end_of_type_arguments(at) {
                self.pair(at, end);
            }
        }
    }

    fn pair(&mut self, start: usize, end: usize) {
        (self.partners[start], self.partners[end]) = (Some(end), Some(start));
    }

    fn end_of_type_arguments(&self, start: usize) -> Option<usize> {
        if self.word(start) != "<" || [Family::C, Family::Python].contains(&self.family) {
            return None;
        }

        let mut at = start + 1;
        while at < start + 200 {
            match self.word(at) {
                ">" if self.partner(at).is_none() => return Some(at),
                "(" | "[" | "<" => at = self.partner(at)?,
                "::" | "," | "&" | "*" | "'" | "?" | "." | "->" => {}
                word if word.starts_with(is_word) && !["and", "or"].contains(&word) => {}
                _ => return None,
            }
            at += 1;
        }
        None
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// Empty past either end, so that a neighbour can be asked for without a check.
    pub fn word(&self, at: usize) -> &str {
        self.spans.get(at).map_or("", |span| &self.text[span.clone()])
    }

    pub fn before(&self, at: usize) -> &str {
        self.word(at.wrapping_sub(1))
    }

    pub fn text(&self, span: &Range<usize>) -> &str {
        &self.text[span.clone()]
    }

    pub fn span(&self, at: usize) -> Range<usize> {
        self.spans[at].clone()
    }

    /// The bytes of some tokens, of which there must be at least one.
    pub(crate) fn spanning(&self, tokens: Range<usize>) -> Range<usize> {
        self.spans[tokens.start].start..self.spans[tokens.end - 1].end
    }

    pub(crate) fn partner(&self, at: usize) -> Option<usize> {
        self.partners.get(at).copied().flatten()
    }

    pub(crate) fn is_name(&self, at: usize) -> bool {
        self.word(at).starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
            && !KEYWORDS.contains(&self.word(at))
    }

    /// Whether an operator here stands between two values.
    pub(crate) fn follows_a_value(&self, at: usize) -> bool {
        let before = self.before(at);
        self.is_name(at.wrapping_sub(1))
            || before.starts_with(|c: char| c.is_ascii_digit() || ")]#".contains(c))
    }

    /// How far a token that is the first on its line is indented.
    pub(crate) fn indent(&self, at: usize) -> Option<usize> {
        let gap = &self.text
            [at.checked_sub(1).map_or(0, |it| self.spans[it].end)..self.spans.get(at)?.start];
        (gap.contains('\n') || at == 0).then(|| gap.rsplit('\n').next().map_or(0, str::len))
    }

    /// The first token from `at` on, outside further brackets, that `ends` or closes a bracket.
    pub(crate) fn next_where(&self, mut at: usize, ends: impl Fn(usize) -> bool) -> usize {
        while at < self.len() && !ends(at) {
            match self.partner(at) {
                Some(other) if other < at => break,
                other => at = other.unwrap_or(at) + 1,
            }
        }
        at
    }

    /// The same backwards: the token after the one that stops it.
    pub(crate) fn start_where(&self, mut at: usize, ends: impl Fn(usize) -> bool) -> usize {
        while at > 0 && !ends(at - 1) {
            match self.partner(at - 1) {
                Some(other) if other >= at => break,
                other => at = other.unwrap_or(at - 1),
            }
        }
        at
    }
}
