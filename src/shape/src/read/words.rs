//! Moves through a text by words and lines, and builds the errors that point into it.
//!
//! A value is never taken from a later line than its own. Blank lines are skipped only at the start
//! of a line.

use tribunal_base::text;

use super::{ReadError, ReadResult, Reader};

impl<'a> Reader<'a> {
    pub(super) fn invalid<T>(
        &self,
        position: usize,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> ReadResult<T> {
        Err(ReadError { position, expected: expected.into(), found: found.into() })
    }

    /// Consumes these words, and returns false at the first one that differs.
    pub(super) fn take_words(&mut self, words: &str) -> bool {
        words.split(' ').all(|word| self.word() == word.as_bytes())
    }

    /// Consumes the next line if it consists of exactly these words.
    pub(super) fn take_line(&mut self, words: &str) -> bool {
        let before = (self.position, self.is_at_line_start);
        let is_there = self.take_words(words) && self.end_line().is_ok();
        if !is_there {
            (self.position, self.is_at_line_start) = before;
        }
        is_there
    }

    /// The offset at which the next value starts.
    pub(super) fn next_start(&self) -> usize {
        self.text.len() - self.text[self.position..].trim_ascii_start().len()
    }

    /// Returns an error that points at the last word consumed.
    pub(super) fn unexpected<T>(&self, expected: impl Into<String>) -> ReadResult<T> {
        let found = match &self.text[self.last_start..self.position] {
            [] if self.text[self.position..].trim_ascii().is_empty() && self.is_at_line_start => {
                "the end of the input".into()
            }
            [] => "the end of the line".into(),
            word => format!(
                "`{}`",
                text::fit(&text::spelled_out(&text::from_bytes(text::head(word, 100))), 40)
            ),
        };
        self.invalid(self.last_start, expected, found)
    }

    pub(super) fn skip_while(&mut self, skip: impl Fn(u8) -> bool) {
        self.position += self.text[self.position..].iter().take_while(|&&byte| skip(byte)).count();
    }

    /// Consumes the next word on this line. At the start of a line, it skips blank lines first.
    pub(super) fn word(&mut self) -> &'a [u8] {
        let may_cross_lines = self.is_at_line_start;
        self.skip_while(|byte| byte.is_ascii_whitespace() && (byte != b'\n' || may_cross_lines));

        self.last_start = self.position;
        self.skip_while(|byte| !byte.is_ascii_whitespace());
        self.is_at_line_start &= self.position == self.last_start;
        &self.text[self.last_start..self.position]
    }

    pub(super) fn end_line(&mut self) -> ReadResult<()> {
        // A line with no values, such as an empty array, may be left out of the text.
        let rest_is_blank = self.text[self.position..]
            .iter()
            .take_while(|&&byte| byte != b'\n')
            .all(u8::is_ascii_whitespace);
        if !rest_is_blank && !self.is_at_line_start {
            self.word();
            return self.unexpected("the end of the line");
        }

        if rest_is_blank {
            self.skip_while(|byte| byte != b'\n');
            self.position = self.text.len().min(self.position + 1);
        }
        self.is_at_line_start = true;
        Ok(())
    }
}
