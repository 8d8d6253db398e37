//! Sends data that is too large for a message through the NATS object store.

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

use super::Connection;
use super::messages::{FILES_BUCKET, MAX_INLINE_BYTES};

/// This can be long, because each chunk of an upload has a timeout of its own.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// Adapts a blocking reader for the async client. Blocking is safe here, because the calling thread
/// is the one that polls the upload.
struct Upload<'a>(&'a mut dyn Read, &'a Cancel);

impl Connection {
    pub(super) fn has_file(&self, name: Digest) -> Result<bool> {
        let files = self.call(self.jetstream.get_object_store(FILES_BUCKET))?;
        self.call(async {
            match files.info(name.to_string()).await {
                Err(error) if error.kind() == InfoErrorKind::NotFound => Ok(false),
                found => found.map(|info| !info.deleted),
            }
        })
    }

    pub(super) fn put_file(
        &self,
        name: Digest,
        content: &mut dyn Read,
        cancel: &Cancel,
    ) -> Result<()> {
        let files = self.call(self.jetstream.get_object_store(FILES_BUCKET))?;
        let (name, mut upload) = (name.to_string(), Upload(content, cancel));
        self.call_with_timeout(UPLOAD_TIMEOUT, files.put(&*name, &mut upload)).map(drop)
    }

    /// Downloads an object into a temporary file. The client checks it against the digest that NATS
    /// keeps.
    pub(super) fn download(&self, name: Digest, cancel: &Cancel) -> Result<BufReader<File>> {
        let files = self.call(self.jetstream.get_object_store(FILES_BUCKET))?;
        let (mut copy, mut chunk) = (
            tempfile::tempfile().context("cannot make a temporary file")?,
            vec![0; MAX_INLINE_BYTES],
        );

        // Dropping an object's subscription spawns a task, which needs the runtime's context.
        let _context = self.runtime.enter();
        let mut object = self.call(files.get(name.to_string()))?;
        loop {
            cancel.check()?;
            match self.call(object.read(&mut chunk))? {
                0 => break,
                count => copy.write_all(&chunk[..count])?,
            }
        }

        copy.rewind()?;
        Ok(BufReader::new(copy))
    }

    /// Makes a payload for data of any size: `=` followed by the data if it is small, or else `@`
    /// followed by the name of an object that holds it.
    pub(super) fn encode_payload(&self, bytes: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        if bytes.len() <= MAX_INLINE_BYTES {
            return Ok([b"=", bytes].concat());
        }
        // The name is random instead of a hash of the content, because uploading an object again
        // breaks any download of it that is under way.
        let name = Digest::of(super::new_id().as_bytes());
        self.put_file(name, &mut { bytes }, cancel)?;
        Ok(format!("@{name}").into())
    }

    /// Returns the data that `encode_payload` was given.
    pub(super) fn decode_payload(&self, payload: &[u8], cancel: &Cancel) -> Result<Vec<u8>> {
        if let Some(bytes) = payload.strip_prefix(b"=") {
            return Ok(bytes.into());
        }
        let Some(name) = object_name(payload) else {
            bail!(Machine, "a message in the queue was not written by Tribunal");
        };

        let mut bytes = Vec::new();
        self.download(name, cancel)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Deletes a payload's object, if it has one. Errors are ignored, since objects also expire.
    pub(super) fn discard_payload(&self, payload: &[u8]) {
        if let Some(name) = object_name(payload)
            && let Ok(files) = self.call(self.jetstream.get_object_store(FILES_BUCKET))
        {
            let _ = self.call(files.delete(name.to_string()));
        }
    }
}

fn object_name(payload: &[u8]) -> Option<Digest> {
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
