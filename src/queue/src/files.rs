//! Bytes that are too many for a message travel through the object store.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use async_nats::jetstream::object_store::InfoErrorKind;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::{Context as _, Result, bail};

use super::Link;
use super::messages::FILES;

/// The most that goes into a message itself.
pub(crate) const INLINE: usize = 128 << 10;
/// Each piece of an upload has a time limit of its own.
const LONGEST_UPLOAD: Duration = Duration::from_secs(24 * 3600);

/// Reads on the calling thread, which is the one that drives the upload.
struct Upload<'a>(&'a mut dyn Read, &'a Cancel);

impl Link {
    pub(super) fn has_file(&self, name: Digest) -> Result<bool> {
        let files = self.call(self.jetstream.get_object_store(FILES))?;
        self.call(async {
            match files.info(name.to_string()).await {
                Err(error) if error.kind() == InfoErrorKind::NotFound => Ok(false),
                found => found.map(|it| !it.deleted),
            }
        })
    }

    pub(super) fn put_file(
        &self,
        name: Digest,
        content: &mut dyn Read,
        cancel: &Cancel,
    ) -> Result<()> {
        let files = self.call(self.jetstream.get_object_store(FILES))?;
        let (name, mut upload) = (name.to_string(), Upload(content, cancel));
        self.call_for(LONGEST_UPLOAD, files.put(&*name, &mut upload)).map(drop)
    }

    /// Into a temporary file. NATS's own digest of it is checked.
    pub(super) fn download(&self, name: Digest, cancel: &Cancel) -> Result<BufReader<File>> {
        let files = self.call(self.jetstream.get_object_store(FILES))?;
        let (mut copy, mut piece) =
            (tempfile::tempfile().context("cannot make a temporary file")?, vec![0; INLINE]);

        // An object's subscription starts a task when it is dropped.
        let _inside = self.runtime.enter();
        let mut object = self.call(files.get(name.to_string()))?;
        loop {
            cancel.check()?;
            match self.call(object.read(&mut piece))? {
                0 => break,
                count => copy.write_all(&piece[..count])?,
            }
        }

        copy.rewind()?;
        Ok(BufReader::new(copy))
    }

    /// A message's payload for any number of bytes: `=` and they, or `@` and their file's name.
    pub(super) fn wrap(&self, bytes: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        if bytes.len() <= INLINE {
            return Ok([b"=", bytes].concat());
        }
        // Not by their content, as one upload of a name breaks the downloads of another.
        let name = Digest::of(super::new_id().as_bytes());
        self.put_file(name, &mut { bytes }, cancel)?;
        Ok(format!("@{name}").into())
    }

    pub(super) fn unwrap(&self, payload: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        if let Some(bytes) = payload.strip_prefix(b"=") {
            return Ok(bytes.into());
        }
        let Some(name) = file_of(payload) else {
            bail!(Machine, "a message in the queue is not one of ours");
        };

        let mut bytes = Vec::new();
        self.download(name, cancel)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Removes a payload's file, if it has one. What is missed expires.
    pub(super) fn discard(&self, payload: &[u8]) {
        if let Some(name) = file_of(payload)
            && let Ok(files) = self.call(self.jetstream.get_object_store(FILES))
        {
            let _ = self.call(files.delete(name.to_string()));
        }
    }
}

fn file_of(payload: &[u8]) -> Option<Digest> {
    String::from_utf8_lossy(payload.strip_prefix(b"@")?).into_owned().try_into().ok()
}

impl AsyncRead for Upload<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context,
        into: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        if self.1.is_cancelled() {
            return Poll::Ready(Err(io::Error::other("cancelled")));
        }
        Poll::Ready(self.0.read(into.initialize_unfilled()).map(|count| into.advance(count)))
    }
}
