//! Splits a shape into tokens.

use std::ops::Range;

const LONGEST_SHAPE: usize = 16 << 10;
/// Longest first.
const MARKS: [&str; 24] = [
    "..", "<=", ">=", "==", "!=", "&&", "||", "<", ">", "+", "-", "*", "/", "%", "^", "(", ")",
    "[", "]", "{", "}", ",", ":", "=",
];

#[derive(Debug)]
pub struct ShapeError {
    /// Bytes of the shape's own text.
    pub span: Range<usize>,
    pub message: String,
}

pub fn fail<T>(span: Range<usize>, message: impl Into<String>) -> Result<T, ShapeError> {
    Err(ShapeError { span, message: message.into() })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Number(i128),
    Quoted(&'a str),
    Mark(&'a str),
    LineEnd,
    End,
}

pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, Range<usize>)>, ShapeError> {
    if text.len() > LONGEST_SHAPE {
        return fail(0..1, "a shape may have 16 KiB; leave the rest to a validator program");
    }
    let mut tokens = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
        let word =
            &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())];
        let (token, len) = match first {
            '\n' | ';' => (Some(Token::LineEnd), 1),
            '#' => (None, line.len()),
            _ if first.is_whitespace() => (None, first.len_utf8()),
            '"' | '\'' => match line[1..].split_once(first) {
                Some((inside, _)) => (Some(Token::Quoted(inside)), inside.len() + 2),
                None => {
                    return fail(
                        at..at + line.len(),
                        "this quote is never closed; close it on the same line",
                    );
                }
            },
            '0'..='9' => match number(word) {
                Some(number) => (Some(Token::Number(number)), word.len()),
                None => {
                    return fail(
                        at..at + word.len(),
                        "write an integer of up to 30 digits, such as 200000, 2e5 or 2*10^5",
                    );
                }
            },
            _ if !word.is_empty() => (Some(Token::Word(word)), word.len()),
            _ => match MARKS.iter().find(|mark| rest.starts_with(**mark)) {
                Some(mark) => (Some(Token::Mark(mark)), mark.len()),
                None if first == '.' => {
                    return fail(
                        at..at + 1,
                        "shapes have only integers, and a range is written 1..20",
                    );
                }
                None => {
                    return fail(
                        at..at + first.len_utf8(),
                        format!("`{first}` has no meaning in a shape; remove it"),
                    );
                }
            },
        };
        tokens.extend(token.map(|token| (token, at..at + len)));
        at += len;
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

fn number(word: &str) -> Option<i128> {
    let word = word.replace('_', "");
    let (digits, exponent) = word.split_once(['e', 'E']).unwrap_or((&word, "0"));
    let number =
        digits.parse::<i128>().ok()?.checked_mul(10i128.checked_pow(exponent.parse().ok()?)?)?;
    Some(number).filter(|&number| number <= super::expr::LARGEST)
}
