//! A position in a stream, with a window of text on both sides of it.
//!
//! The window never grows past `MAX_WINDOW`. When it moves, it keeps `CONTEXT_BYTES` bytes behind the
//! position and counts the lines that it drops, so a mismatch can always be located and shown.

use std::io::{self, Read};

use tribunal_base::text;

/// Tokens this long are compared piece by piece, and never as numbers.
pub(crate) const LONG_TOKEN: usize = 8 << 10;
const CONTEXT_BYTES: usize = 4 << 10;
const MAX_WINDOW: usize = 128 << 10;

pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// A run of whitespace.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gap {
    pub len: u64,
    pub layout: Layout,
}

/// The properties that two gaps must share to count as the same whitespace.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Layout {
    pub line_breaks: u64,
    /// A hash of the whitespace, since a gap may be too long to keep.
    spacing: u64,
}

/// The text on both sides of a mismatch, which is on line `line`.
pub(crate) struct Excerpt {
    pub line: u64,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub is_from_start: bool,
    pub is_to_end: bool,
}

pub(crate) struct Cursor<'a> {
    reader: &'a mut dyn Read,
    window: Vec<u8>,
    at: usize,
    end: usize,
    exhausted: bool,
    /// How many line breaks came before the window, or `None` if it has not moved yet.
    dropped_lines: Option<u64>,
}

impl<'a> Cursor<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Self {
        Self { reader, window: vec![0; 1024], at: 0, end: 0, exhausted: false, dropped_lines: None }
    }

    /// Returns the text after the position: at least `wanted` bytes, unless the stream ends first.
    #[inline]
    pub(crate) fn ahead(&mut self, wanted: usize) -> io::Result<&[u8]> {
        while self.end - self.at < wanted && !self.exhausted {
            self.read_more()?;
        }
        Ok(&self.window[self.at..self.end])
    }

    fn read_more(&mut self) -> io::Result<()> {
        if self.end == self.window.len() && self.end < MAX_WINDOW {
            self.window.resize(self.end * 2, 0);
        } else if self.end == self.window.len() {
            let dropped = self.at - CONTEXT_BYTES;
            *self.dropped_lines.get_or_insert(0) += line_breaks(&self.window[..dropped]);
            self.window.copy_within(dropped.., 0);
            self.at -= dropped;
            self.end -= dropped;
        }

        let count = self.reader.read(&mut self.window[self.end..])?;
        self.exhausted = count == 0;
        self.end += count;
        Ok(())
    }

    pub fn advance(&mut self, count: usize) {
        self.at += count;
    }

    /// Whether the stream has ended. The answer is only reliable just after [`Self::skip_gap`].
    pub(crate) fn is_at_end(&self) -> bool {
        self.at == self.end
    }

    /// Skips whitespace and describes it. Unless `exact` is set, whitespace before a line break is
    /// ignored.
    #[inline]
    pub(crate) fn skip_gap(&mut self, exact: bool) -> io::Result<Gap> {
        let mut gap = Gap::default();
        while let Some(&byte) = self.ahead(1)?.first().filter(|&&byte| is_space(byte)) {
            gap.layout.line_breaks += u64::from(byte == b'\n');
            gap.layout.spacing = match byte {
                b'\n' if !exact => 0,
                _ => (gap.layout.spacing.rotate_left(23) ^ u64::from(byte))
                    .wrapping_mul(0x9E37_79B9_7F4A_7C15),
            };

            gap.len += 1;
            self.at += 1;
        }
        Ok(gap)
    }

    /// Returns the next token, or its first [`LONG_TOKEN`] bytes.
    #[inline]
    pub fn token(&mut self) -> io::Result<&[u8]> {
        let mut len = 0;
        loop {
            let ahead = self.ahead(len + 1)?;
            let unseen = &ahead[len..ahead.len().min(LONG_TOKEN)];
            let found = unseen.iter().position(|&byte| is_space(byte));

            len += found.unwrap_or(unseen.len());
            if found.is_some() || unseen.is_empty() {
                return Ok(&self.window[self.at..self.at + len]);
            }
        }
    }

    /// Returns the current line's number, counting from 1.
    pub fn line(&self) -> u64 {
        1 + self.dropped_lines.unwrap_or(0) + line_breaks(&self.window[..self.at])
    }

    /// Formats the next token for a message. Returns `None` at the end of the stream.
    pub(crate) fn describe_token(&mut self) -> io::Result<Option<String>> {
        let rest = text::line(&text::from_bytes(text::head(self.token()?, 200)));
        let inside = self.window[..self.at].last().is_some_and(|&byte| !is_space(byte));
        let shown = format!("{}{}", if inside { "…" } else { "" }, text::fit(&rest, 32));
        Ok(Some(shown).filter(|_| !self.is_at_end()))
    }

    /// Describes the gap that was just skipped, for a message.
    pub(crate) fn describe_gap(&self, gap: Gap) -> String {
        let bytes = &self.window[self.at.saturating_sub(gap.len.min(64) as usize)..self.at];
        match (bytes, gap.len as usize) {
            ([], _) => "no whitespace".into(),
            (_, len) if bytes.iter().all(|&byte| byte == b' ') => text::count(len, "space"),
            (_, len) if bytes.iter().all(|&byte| byte == b'\n') => text::count(len, "line break"),
            _ => format!("\"{}\"", text::fit(&text::line(&text::from_bytes(bytes)), 32)),
        }
    }

    /// Returns the text around the point that lies `back` bytes before the position.
    pub fn excerpt(&mut self, back: u64) -> io::Result<Excerpt> {
        self.ahead(CONTEXT_BYTES + 1)?;

        let point = self.at.saturating_sub(back.min(CONTEXT_BYTES as u64 / 2) as usize);
        let start = point.saturating_sub(CONTEXT_BYTES / 2);
        let end = self.end.min(self.at + CONTEXT_BYTES);

        Ok(Excerpt {
            line: self.line() - line_breaks(&self.window[point..self.at]),
            before: self.window[start..point].to_vec(),
            after: self.window[point..end].to_vec(),
            is_from_start: start == 0 && self.dropped_lines.is_none(),
            is_to_end: end == self.end,
        })
    }
}

fn line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
