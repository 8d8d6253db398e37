//! Moves through an input by words and lines, and says where a fault is.
//!
//! A value is never taken from a later line than its own: blank lines are skipped only at the
//! start of a line.

use tribunal_base::text;

use super::{Fault, ReadResult, Reader};

impl<'a> Reader<'a> {
    pub(super) fn invalid<T>(
        &self,
        at: usize,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> ReadResult<T> {
        Err(Fault { at, expected: expected.into(), found: found.into() })
    }

    /// Stops at the first that is not there.
    pub(super) fn take_words(&mut self, words: &str) -> bool {
        words.split(' ').all(|word| self.word() == word.as_bytes())
    }

    /// Takes the next line if it is just these words.
    pub(super) fn take_line(&mut self, words: &str) -> bool {
        let before = (self.at, self.is_at_line_start);
        let is_there = self.take_words(words) && self.end_line().is_ok();
        if !is_there {
            (self.at, self.is_at_line_start) = before;
        }
        is_there
    }

    /// Where the next value starts.
    pub(super) fn next_start(&self) -> usize {
        self.text.len() - self.text[self.at..].trim_ascii_start().len()
    }

    /// Blames the word that was taken last.
    pub(super) fn unexpected<T>(&self, expected: impl Into<String>) -> ReadResult<T> {
        let found = match &self.text[self.last_start..self.at] {
            [] if self.text[self.at..].trim_ascii().is_empty() && self.is_at_line_start => {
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
        self.at += self.text[self.at..].iter().take_while(|&&byte| skip(byte)).count();
    }

    /// The next word on this line or, at a line's start, on the next that is not blank.
    pub(super) fn word(&mut self) -> &'a [u8] {
        let may_cross_lines = self.is_at_line_start;
        self.skip_while(|byte| byte.is_ascii_whitespace() && (byte != b'\n' || may_cross_lines));

        self.last_start = self.at;
        self.skip_while(|byte| !byte.is_ascii_whitespace());
        self.is_at_line_start &= self.at == self.last_start;
        &self.text[self.last_start..self.at]
    }

    pub(super) fn end_line(&mut self) -> ReadResult<()> {
        // A line of no values may be left out.
        let rest_is_blank = self.text[self.at..]
            .iter()
            .take_while(|&&byte| byte != b'\n')
            .all(u8::is_ascii_whitespace);
        if !rest_is_blank && !self.is_at_line_start {
            self.word();
            return self.unexpected("the end of the line");
        }

        if rest_is_blank {
            self.skip_while(|byte| byte != b'\n');
            self.at = self.text.len().min(self.at + 1);
        }
        self.is_at_line_start = true;
        Ok(())
    }
}
