//! Splits source text into words, numbers, symbols, strings and comments. Everything that reads a
//! program's source builds on this.
//!
//! The lexer accepts any bytes and parses nothing. It knows no language itself: the rules come from
//! the [`Syntax`] in the language's row. It takes linear time, because it looks only a bounded
//! distance ahead to decide what a token is, and never goes back once it has decided.

mod syntax;
#[cfg(test)]
mod tests;
mod views;

use std::collections::HashMap;
use std::ops::Range;

pub use syntax::Syntax;
pub use views::apply_edits;
pub(super) use views::{outside_conditionals, windows, words};

use syntax::{Rule, SpecialForm, TAG};

const MAX_PREFIX_LEN: usize = 3;
/// Rust allows this many `#` around a raw string, which is more than any other language allows.
const MAX_TAG_LEN: usize = 255;
/// The longest escape in a character literal is Rust's `\u{10FFFF}`.
const MAX_ESCAPE_LEN: usize = 10;
/// How deep strings may be embedded in one another. The limit protects our stack.
const MAX_EMBEDDING_DEPTH: usize = 16;
/// After these words a slash starts a regular expression. After any other word it divides.
const WORDS_BEFORE_A_VALUE: [&str; 12] = [
    "return", "case", "when", "if", "elsif", "unless", "while", "and", "or", "not", "split", "grep",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    Number,
    /// One punctuation character. An operator such as `<=` is two tokens.
    #[default]
    Symbol,
    /// A string, character or regular expression, with its prefix and any code embedded in it.
    String,
    Comment,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// The token as it is written, or U+FFFD if that is not valid UTF-8.
    pub text: &'a str,
    pub start: usize,
    pub end: usize,
    /// The token's column, if only comments come before it on its line. A line that a backslash
    /// joins to the previous one does not count as a new line.
    pub indent: Option<usize>,
}

impl<'a> Token<'a> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    /// The text, except that every string reads as `"`, so that it cannot be mistaken for code.
    pub fn code(&self) -> &'a str {
        if self.kind == TokenKind::String { "\"" } else { self.text }
    }
}

impl Syntax {
    /// All the tokens of `source`, comments included.
    pub fn tokens<'a>(&'a self, source: &'a [u8]) -> impl Iterator<Item = Token<'a>> {
        let mut may_open = [false; 256];
        let openers =
            self.rules().flat_map(|rule| rule.prefix.bytes().chain(rule.open.bytes().next()));
        openers.for_each(|byte| may_open[usize::from(byte)] = true);

        let at = if source.starts_with("\u{FEFF}".as_bytes()) { 3 } else { 0 };
        Lexer {
            syntax: self,
            source,
            at,
            may_open,
            line_start: Some(at),
            follows_value: false,
            depth: 0,
            heredoc_ends: None,
        }
    }

    /// The tokens of `source` other than comments.
    pub fn code_tokens<'a>(&'a self, source: &'a [u8]) -> impl Iterator<Item = Token<'a>> {
        self.tokens(source).filter(|token| token.kind != TokenKind::Comment)
    }
}

struct Lexer<'a> {
    syntax: &'a Syntax,
    source: &'a [u8],
    at: usize,
    /// For each byte, whether a comment or a string can start with it. Most tokens try no rule.
    may_open: [bool; 256],
    /// Where the current line starts, until code has been seen on it.
    line_start: Option<usize>,
    follows_value: bool,
    /// How many strings the current position is embedded in.
    depth: usize,
    /// For each tag, the offset of the last line that could end a heredoc. Built on first use.
    heredoc_ends: Option<HashMap<&'a [u8], usize>>,
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let (start, line_start) = (self.at, self.line_start);
        let first = *self.source.get(start)?;
        let kind = self.comment_or_string(first).unwrap_or_else(|| self.code(first));
        let text = str::from_utf8(&self.source[start..self.at]).unwrap_or("\u{FFFD}");

        self.follows_value = match kind {
            TokenKind::Comment => self.follows_value,
            TokenKind::Number | TokenKind::String => true,
            TokenKind::Word => !WORDS_BEFORE_A_VALUE.contains(&text),
            TokenKind::Symbol => {
                matches!(
                    self.source[..self.at],
                    [.., b')' | b']' | b'}'] | [.., b'+', b'+'] | [.., b'-', b'-']
                )
            }
        };
        self.line_start = line_start.filter(|_| kind == TokenKind::Comment);
        Some(Token { kind, text, start, end: self.at, indent: line_start.map(|line| start - line) })
    }
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source[self.at..]
    }

    /// Moves past `mark` if it comes next. An empty mark never does.
    fn eat(&mut self, mark: &[u8]) -> bool {
        let is_next = !mark.is_empty() && self.rest().starts_with(mark);
        self.at += if is_next { mark.len() } else { 0 };
        is_next
    }

    /// Moves to the end of the line, and returns what it passed.
    fn eat_line(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let len = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        self.at += len;
        &rest[..len]
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest() {
                [b'\n', ..] => (self.at, self.line_start) = (self.at + 1, Some(self.at + 1)),
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [byte, ..] if byte.is_ascii_whitespace() => self.at += 1,
                _ => return,
            }
        }
    }

    /// Reads a word, a number or a symbol.
    fn code(&mut self, first: u8) -> TokenKind {
        let Syntax { plain, word_characters, digit_separators, .. } = self.syntax;
        let is_word = |byte: u8| {
            byte.is_ascii_alphanumeric()
                || byte == b'_'
                || !byte.is_ascii()
                || word_characters.as_bytes().contains(&byte)
        };
        if plain.iter().any(|text| self.eat(text.as_bytes())) {
            return TokenKind::Symbol;
        }
        self.at += 1;
        if !is_word(first) {
            return TokenKind::Symbol;
        }

        let is_number = first.is_ascii_digit();
        let continues = |rest: &[u8]| match *rest {
            [byte, ..] if is_word(byte) => true,
            [b'.', b'.', ..] => false,
            [b'.', ..] => is_number,
            [byte, next, ..] if is_number => {
                digit_separators.as_bytes().contains(&byte) && is_word(next)
            }
            _ => false,
        };
        while continues(self.rest()) {
            self.at += 1;
        }
        if is_number { TokenKind::Number } else { TokenKind::Word }
    }

    /// Reads a comment or a string, if one starts here.
    fn comment_or_string(&mut self, first: u8) -> Option<TokenKind> {
        let Syntax { comments, strings, plain, .. } = self.syntax;
        if !self.may_open[usize::from(first)]
            || plain.iter().any(|text| self.rest().starts_with(text.as_bytes()))
        {
            return None;
        }

        // Embedded code has no comments, because `#` there is more likely a format: f"{n:#x}".
        let comments = if self.depth == 0 { &comments[..] } else { &[] };
        let comments = comments.iter().map(|rule| (rule, TokenKind::Comment));
        for (rule, kind) in comments.chain(strings.iter().map(|rule| (rule, TokenKind::String))) {
            let Some((len, tag)) = match_opener(rule, self.rest()) else { continue };
            if !self.may_start(rule, self.at + len, tag) {
                continue;
            }

            self.at += len;
            if rule.form == Some(SpecialForm::Heredoc) {
                self.finish_heredoc(tag);
            } else if kind == TokenKind::Comment && rule.close.is_none() {
                self.finish_line_comment(rule);
            } else {
                self.finish_delimited(rule, tag, rule.multiline || kind == TokenKind::Comment);
            }
            return Some(kind);
        }
        None
    }

    /// Whether the text around an opener lets it open something. `body` is the offset after it.
    fn may_start(&mut self, rule: &Rule, body: usize, tag: &[u8]) -> bool {
        if rule.first_column && self.line_start != Some(self.at) {
            return false;
        }
        match rule.form {
            None => true,
            Some(SpecialForm::Character) => is_one_character(rule, &self.source[body..]),
            Some(SpecialForm::Regex) => !self.follows_value,
            Some(SpecialForm::Heredoc) => {
                let ends = self.heredoc_ends.get_or_insert_with(|| heredoc_ends(self.source));
                !tag.is_empty() && ends.get(tag).is_some_and(|&line| line > body)
            }
        }
    }

    fn finish_line_comment(&mut self, rule: &Rule) {
        let escape = rule.escape.as_bytes();
        while self.eat_line().trim_ascii_end().ends_with(escape)
            && !escape.is_empty()
            && self.eat(b"\n")
        {}
    }

    /// The rest of the opener's line counts as part of the string, which keeps the token in one piece.
    fn finish_heredoc(&mut self, tag: &[u8]) {
        self.eat_line();
        while self.eat(b"\n") && heredoc_tag(self.eat_line()) != tag {}
    }

    /// Moves past the closer. What is never closed ends with the line, or else with the source.
    fn finish_delimited(&mut self, rule: &Rule, tag: &[u8], is_multiline: bool) {
        let close = rule.close.as_ref().unwrap_or(&rule.open);
        let close = match close.split_once(TAG) {
            Some((before, after)) => &[before.as_bytes(), tag, after.as_bytes()].concat(),
            None => close.as_bytes(),
        };
        let escape = rule.escape.as_bytes();
        // Inside Ruby's `%q(...)` or Perl's `q(...)`, the bracket alone nests.
        let bracket = rule.open.rsplit(char::is_alphabetic).next().filter(|rest| !rest.is_empty());
        let nested_open = bracket.unwrap_or(&rule.open);
        let embeds = rule.embeds.as_ref().filter(|_| self.depth < MAX_EMBEDDING_DEPTH);
        let (mut nesting, mut is_in_class) = (0usize, false);

        while let Some(&byte) = self.rest().first().filter(|&&byte| is_multiline || byte != b'\n') {
            if !is_in_class && self.eat(close) {
                if escape == close && self.eat(close) {
                    continue;
                }
                // A raw string may end in quotes of its own, as in Kotlin's `"""say "hi""""`.
                while escape.is_empty() && close == b"\"\"\"" && self.eat(b"\"") {}
                if nesting == 0 {
                    return;
                }
                nesting -= 1;
            } else if self.eat(escape) {
                if !self.eat(b"\r\n") {
                    self.at = self.source.len().min(self.at + 1);
                }
            } else if rule.nests && self.eat(nested_open.as_bytes()) {
                nesting += 1;
            } else if let Some([open, close]) = embeds
                && self.eat(open.as_bytes())
            {
                // An opener that is written twice stands for itself.
                if !self.eat(open.as_bytes()) {
                    self.skip_embedded_code(open, close, is_multiline);
                }
            } else {
                if rule.form == Some(SpecialForm::Regex) && matches!(byte, b'[' | b']') {
                    is_in_class = byte == b'[';
                }
                self.at += 1;
            }
        }
    }

    /// Moves past the bracket that ends a piece of embedded code, which may hold strings of its own.
    fn skip_embedded_code(&mut self, open: &str, close: &str, is_multiline: bool) {
        self.depth += 1;
        self.follows_value = false;
        let mut brackets = 1usize;
        while brackets > 0 {
            self.at += self
                .rest()
                .iter()
                .take_while(|&&byte| byte != b'\n' && byte.is_ascii_whitespace())
                .count();
            if !is_multiline && self.rest().starts_with(b"\n") {
                break;
            }
            let Some(token) = self.next() else { break };
            if token.kind == TokenKind::Symbol {
                brackets += usize::from(open.ends_with(token.text));
                brackets -= usize::from(token.text == close);
            }
        }
        self.depth -= 1;
    }
}

/// If `text` starts with the rule's opener, returns the opener's length and the tag in it.
fn match_opener<'a>(rule: &Rule, text: &'a [u8]) -> Option<(usize, &'a [u8])> {
    let is_prefix = |byte: &&u8| rule.prefix.as_bytes().contains(byte);
    let rest = &text[text.iter().take(MAX_PREFIX_LEN).take_while(is_prefix).count()..];
    if rest.first() != rule.open.as_bytes().first() {
        return None;
    }

    let (before, after) = rule.open.split_once(TAG).unwrap_or((&rule.open, ""));
    let rest = rest.strip_prefix(before.as_bytes())?;
    // A heredoc's tag may be quoted.
    let is_heredoc = rule.form == Some(SpecialForm::Heredoc);
    let rest = &rest[usize::from(is_heredoc && matches!(rest, [b'"' | b'\'', ..]))..];
    let tag_len =
        rest.iter().take(MAX_TAG_LEN).take_while(|&&byte| rule.allows_in_tag(byte)).count();
    let (tag, rest) = rest.split_at(tag_len);
    Some((text.len() - rest.strip_prefix(after.as_bytes())?.len(), tag))
}

/// Whether `body` starts with one character or escape, followed by the rule's closer.
fn is_one_character(rule: &Rule, body: &[u8]) -> bool {
    let close = rule.close.as_ref().unwrap_or(&rule.open).as_bytes();
    let closes_at = |len: usize| body.get(len..).is_some_and(|rest| rest.starts_with(close));
    if !rule.escape.is_empty() && body.starts_with(rule.escape.as_bytes()) {
        return (2..=MAX_ESCAPE_LEN).any(closes_at);
    }
    let len = body.iter().take(4).take_while(|byte| !byte.is_ascii()).count().max(1);
    !body.starts_with(b"\n") && !body.starts_with(close) && closes_at(len)
}

/// The tag of the heredoc that this line would end. PHP lets the statement end on the same line.
fn heredoc_tag(line: &[u8]) -> &[u8] {
    let end = line.iter().rposition(|byte| !b" \t\r;,)".contains(byte)).map_or(0, |last| last + 1);
    line[..end].trim_ascii_start()
}

fn heredoc_ends(source: &[u8]) -> HashMap<&[u8], usize> {
    let lines = memchr::memchr_iter(b'\n', source).zip(source.split(|&byte| byte == b'\n').skip(1));
    let mut ends = HashMap::new();
    for (line_break, line) in lines {
        ends.insert(heredoc_tag(line), line_break + 1);
    }
    ends
}
