//! Turns CR and CRLF into LF, since DMOJ takes a lone CR in a case's file for the end of a line.

use std::io::{self, Read};

pub(crate) struct UnixLineEnds<R> {
    inner: R,
    is_after_return: bool,
}

impl<R> UnixLineEnds<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, is_after_return: false }
    }
}

impl<R: Read> Read for UnixLineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.inner.read(buffer)?, 0);
            for at in 0..count {
                let byte = buffer[at];
                if byte != b'\n' || !self.is_after_return {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
                self.is_after_return = byte == b'\r';
            }

            // Returning nothing would mean the end of the file.
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}
