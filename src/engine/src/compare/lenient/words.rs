//! Cuts text into numbers, words and single marks, as a reader sees them.
//!
//! So `5` is no part of `-5`, `2.5` or `x5`, and is one of `Sum:5.` and of `5개`.

const ORDINAL_ENDS: [&[u8]; 4] = [b"st", b"nd", b"rd", b"th"];

#[derive(Clone, Copy)]
pub(crate) struct Word<'a> {
    pub text: &'a [u8],
    /// Its offset in the text.
    pub start: usize,
    /// How much of it is a number. Letters may follow, as in `5kg`.
    number_len: usize,
}

#[derive(Clone)]
pub(crate) struct Words<'a> {
    text: &'a [u8],
    at: usize,
    /// Whether a digit ends any word, as after a prompt with no space at its end.
    pub splits_words: bool,
}

pub fn words(text: &[u8]) -> Words<'_> {
    Words { text, at: 0, splits_words: false }
}

impl Words<'_> {
    /// `start` must be where a word ends.
    pub fn from(self, start: usize) -> Self {
        Self { at: start, ..self }
    }
}

impl<'a> Word<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// The number that it is or starts with. The `1st` of a prompt is none.
    pub fn number(&self) -> Option<&'a [u8]> {
        let (number, unit) = self.text.split_at(self.number_len);
        let is_ordinal = ORDINAL_ENDS.iter().any(|end| unit.eq_ignore_ascii_case(end));
        (!number.is_empty() && !is_ordinal).then_some(number)
    }
}

fn is_plain_letter(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn first_char(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// `before` is the byte that comes before the text.
fn number_len(text: &[u8], before: Option<&u8>) -> usize {
    let digits_from = |at: usize| text.iter().skip(at).take_while(|it| it.is_ascii_digit()).count();
    // The dash of `3-5` is no sign, and the last dot of `...5` is no decimal point.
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

/// Scripts without spaces put a number right after a word, so there a digit ends the word.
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
