//! Splits a shape into tokens, each with its span in the text.
//!
//! The last token is always `End`, so the parser can peek without a bounds check. The spans of
//! tokens and errors are byte offsets.

use std::fmt;
use std::ops::Range;

use super::decimals::MAX_DECIMALS;
use super::expr::MAX_MAGNITUDE;

const MAX_SHAPE_BYTES: usize = 16 << 10;
/// Longer symbols come first, so that `<=` is not read as `<`.
const SYMBOLS: [&str; 24] = [
    "..", "<=", ">=", "==", "!=", "&&", "||", "<", ">", "+", "-", "*", "/", "%", "^", "(", ")",
    "[", "]", "{", "}", ",", ":", "=",
];

/// A mistake in the text of a shape.
#[derive(Debug)]
pub struct ShapeError {
    /// Where the mistake is, as byte offsets into the text that was parsed.
    pub span: Range<usize>,
    pub message: String,
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ShapeError {}

pub fn fail<T>(span: Range<usize>, message: impl Into<String>) -> Result<T, ShapeError> {
    Err(ShapeError { span, message: message.into() })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Word(&'a str),
    Number(i128),
    /// A real number: its digits as an integer, and how many of them follow the point.
    Real(i128, u32),
    Quoted(&'a str),
    Symbol(&'a str),
    LineEnd,
    End,
}

pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, ShapeError> {
    if text.len() > MAX_SHAPE_BYTES {
        return fail(
            0..1,
            "a shape may be at most 16 KiB long; leave the rest to a validator program",
        );
    }

    let mut tokens = Vec::new();
    let mut offset = 0;
    while let Some(first) = text[offset..].chars().next() {
        let (token, len) = token_at(text, offset, first)?;
        if let Some(token) = token {
            tokens.push((token, offset..offset + len));
        }
        offset += len;
    }

    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// Returns the token at `offset` and its length. Whitespace and comments have a length but no
/// token.
fn token_at(
    text: &str,
    offset: usize,
    first: char,
) -> Result<(Option<Token<'_>>, usize), ShapeError> {
    let rest = &text[offset..];
    let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
    let word = &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())];

    match first {
        '\n' | ';' => Ok((Some(Token::LineEnd), 1)),
        '#' => Ok((None, line.len())),
        _ if first.is_whitespace() => Ok((None, first.len_utf8())),
        '"' | '\'' => match line[1..].split_once(first) {
            Some((inside, _)) => Ok((Some(Token::Quoted(inside)), inside.len() + 2)),
            None => fail(
                offset..offset + line.len(),
                "this quote is never closed; close it on the same line",
            ),
        },
        '0'..='9' => {
            match real(rest).or_else(|| Some((Token::Number(number(word)?), word.len()))) {
                Some((token, len)) => Ok((Some(token), len)),
                None => fail(
                    offset..offset + word.len(),
                    "write an integer of up to 30 digits, such as 200000, 2e5 or 2*10^5",
                ),
            }
        }
        _ if !word.is_empty() => Ok((Some(Token::Word(word)), word.len())),
        _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            Some(symbol) => Ok((Some(Token::Symbol(symbol)), symbol.len())),
            None if first == '.' => {
                fail(offset..offset + 1, "a range is written 1..20, and a real number 0.5")
            }
            None => fail(
                offset..offset + first.len_utf8(),
                format!("`{first}` has no meaning in a shape; remove it"),
            ),
        },
    }
}

fn real(text: &str) -> Option<(Token<'static>, usize)> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let (whole, rest) = text.split_at(digits(text));
    let places = Some(digits(rest.strip_prefix('.')?))
        .filter(|places| (1..=MAX_DECIMALS as usize).contains(places))?;
    let number = number(&format!("{whole}{}", &rest[1..=places]))?;
    Some((Token::Real(number, places as u32), whole.len() + 1 + places))
}

fn number(word: &str) -> Option<i128> {
    let word = word.replace('_', "");
    let (digits, exponent) = word.split_once(['e', 'E']).unwrap_or((&word, "0"));

    let scale = 10i128.checked_pow(exponent.parse().ok()?)?;
    let number = digits.parse::<i128>().ok()?.checked_mul(scale)?;
    (number <= MAX_MAGNITUDE).then_some(number)
}
