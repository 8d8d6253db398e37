//! A request's body: what a route keeps of it, and what becomes of the rest.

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

use super::request::malformed;
use crate::service::{Answer, Reason, Refusal};

pub(crate) const LARGEST: u64 = 4 * MIB;
const MAX_DROPPED: u64 = 256 * MIB;
const SLOWEST: Duration = Duration::from_secs(120);

pub async fn read(body: Body, most: u64) -> Answer<Bytes> {
    let (mut chunks, mut kept) = (body.into_data_stream(), Vec::new());
    let read = async {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| malformed("the request was cut off; send it again"))?;
            if (kept.len() + chunk.len()) as u64 > most {
                let message = format!("the request is over {}; send less", Size(most));
                return Err(Refusal::new(Reason::TooLarge, message));
            }
            kept.extend(chunk);
        }
        Ok(kept.into())
    };

    let read = timeout(SLOWEST, read).await;
    read.map_err(|_| malformed("the request came too slowly; send it again"))?
}

/// Reads what the route left unread, before its answer goes out. Otherwise hyper hangs up without
/// saying so: a client that is still sending hears no answer, and its next request is lost.
pub(crate) async fn drain(request: Request, next: Next) -> Response {
    let deadline = Instant::now() + SLOWEST;
    let (parts, body) = request.into_parts();
    let shared = Arc::new(Mutex::new(body.into_data_stream().fuse()));
    let chunks = || {
        let shared = shared.clone();
        stream::poll_fn(move |context| lock(&shared).poll_next_unpin(context))
    };

    let mut response = next.run(Request::from_parts(parts, Body::from_stream(chunks()))).await;

    let (mut rest, mut dropped) = (chunks(), 0);
    let reaches_end = async {
        while let Some(chunk) = rest.next().await {
            match chunk {
                Ok(chunk) if dropped <= MAX_DROPPED => dropped += chunk.len() as u64,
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
