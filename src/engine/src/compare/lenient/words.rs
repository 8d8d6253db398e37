//! Splits text into numbers, words and punctuation marks, the way a reader would.
//!
//! So `5` is not found in `-5`, `2.5` or `x5`, but is found in `Sum:5.` and in `5개`.

const ORDINAL_SUFFIXES: [&[u8]; 4] = [b"st", b"nd", b"rd", b"th"];

#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub text: &'a [u8],
    /// The word's offset in the text.
    pub start: usize,
    /// How many leading bytes of the word form a number. Letters may follow, as in `5kg`.
    number_len: usize,
}

#[derive(Clone)]
pub(crate) struct Words<'a> {
    text: &'a [u8],
    at: usize,
    /// Whether a digit always ends a word, as it should after a prompt that has no trailing space.
    pub splits_words: bool,
}

pub fn words(text: &[u8]) -> Words<'_> {
    Words { text, at: 0, splits_words: false }
}

impl Words<'_> {
    /// Continues from the offset `start`, which must be where a word ends.
    pub fn from(self, start: usize) -> Self {
        Self { at: start, ..self }
    }
}

impl<'a> Word<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Returns the number that the word is or starts with. An ordinal such as `1st` does not count.
    pub fn number(&self) -> Option<&'a [u8]> {
        let (number, unit) = self.text.split_at(self.number_len);
        let is_ordinal = ORDINAL_SUFFIXES.iter().any(|end| unit.eq_ignore_ascii_case(end));
        (!number.is_empty() && !is_ordinal).then_some(number)
    }
}

fn is_plain_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn first_char(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// Returns the length of the number that `text` starts with, or 0. `before` is the byte that
/// precedes the text.
fn number_len(text: &[u8], before: Option<&u8>) -> usize {
    let digits_from =
        |at: usize| text.iter().skip(at).take_while(|byte| byte.is_ascii_digit()).count();
    // The dash in `3-5` is not a sign, and the last dot in `...5` is not a decimal point.
    let stands_free = !before.is_some_and(is_plain_letter);

    let sign = usize::from(text[0] == b'-' && !before.is_some_and(u8::is_ascii_digit));
    let whole = digits_from(sign);
    let mut len = sign + whole;
    let may_have_point = whole > 0 || (stands_free && before != Some(&b'.'));
    if may_have_point && text.get(len) == Some(&b'.') && digits_from(len + 1) > 0 {
        len += 1 + digits_from(len + 1);
    }
    if len == sign {
        return 0;
    }

    if matches!(text.get(len), Some(b'e' | b'E')) {
        let start = len + 1 + usize::from(matches!(text.get(len + 1), Some(b'+' | b'-')));
        if digits_from(start) > 0 {
            len = start + digits_from(start);
        }
    }
    len
}

/// Returns the length of the word that `text` starts with. Scripts without spaces put a number
/// right after a word, so a digit after a non-ASCII letter ends the word.
fn word_len(text: &[u8], splits_words: bool) -> usize {
    let mut len = 0;
    let mut last = ' ';
    while let Some(next) = first_char(&text[len..]) {
        let starts_number = next.is_ascii_digit() && (splits_words || !last.is_ascii());
        if !(next.is_alphanumeric() || next == '_') || starts_number {
            break;
        }
        len += next.len_utf8();
        last = next;
    }
    len
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        while let Some(space) = first_char(&self.text[self.at..]).filter(|c| c.is_whitespace()) {
            self.at += space.len_utf8();
        }
        let (before, rest) = self.text.split_at(self.at);
        rest.first()?;

        let number_len = number_len(rest, before.last());
        let len = match number_len {
            0 => word_len(rest, self.splits_words).max(first_char(rest).map_or(1, char::len_utf8)),
            len => len + rest[len..].iter().take_while(|byte| is_plain_letter(byte)).count(),
        };

        let word = Word { text: &rest[..len], start: self.at, number_len };
        self.at += len;
        Some(word)
    }
}
