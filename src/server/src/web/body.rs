//! Reads a request's body within limits, and discards whatever part of it a route did not read.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use tokio::time::{Instant, timeout, timeout_at};
use tribunal_base::lock;
use tribunal_base::units::{MIB, Size};

use super::response::malformed;
use crate::service::{ErrorKind, ServiceError, ServiceResult};

/// The size limit for the body of a request from a signed-in user.
pub(crate) const MAX_BYTES: u64 = 4 * MIB;
/// How much of an unread body is discarded before we give up and close the connection.
const MAX_DISCARDED_BYTES: u64 = 256 * MIB;
/// How long a client may take to send a body.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(120);

pub async fn read(body: Body, max_bytes: u64) -> ServiceResult<Bytes> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let read = async {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| malformed("the request was cut off; send it again"))?;
            if (bytes.len() + chunk.len()) as u64 > max_bytes {
                let message = format!("the request is over {}; send less", Size(max_bytes));
                return Err(ServiceError::new(ErrorKind::TooLarge, message));
            }
            bytes.extend(chunk);
        }
        Ok(bytes.into())
    };

    let read = timeout(TIMEOUT, read).await;
    read.map_err(|_| malformed("the request came too slowly; send it again"))?
}

/// Middleware that reads the rest of the body before the response is sent. Otherwise hyper would
/// close the connection without warning, so a client that is still sending would miss the response
/// and lose its next request.
pub(crate) async fn drain(request: Request, next: Next) -> Response {
    let deadline = Instant::now() + TIMEOUT;
    let (parts, body) = request.into_parts();
    let shared = Arc::new(Mutex::new(body.into_data_stream().fuse()));
    let chunks = || {
        let shared = shared.clone();
        stream::poll_fn(move |context| lock(&shared).poll_next_unpin(context))
    };

    let mut response = next.run(Request::from_parts(parts, Body::from_stream(chunks()))).await;

    let (mut rest, mut discarded) = (chunks(), 0);
    let reaches_end = async {
        while let Some(chunk) = rest.next().await {
            match chunk {
                Ok(chunk) if discarded <= MAX_DISCARDED_BYTES => discarded += chunk.len() as u64,
                _ => return false,
            }
        }
        true
    };
    if timeout_at(deadline, reaches_end).await != Ok(true) {
        response.headers_mut().insert("connection", HeaderValue::from_static("close"));
    }
    response
}
