//! Receives problems from the Competitive Companion browser extension, on loopback only.
//!
//! Any web page can send to a local port too. So a request must be JSON, which a browser does not
//! let a page send without our consent, must name this machine as its host, and must not have a
//! site as its origin.

pub mod file;

use std::convert::Infallible;
use std::net::{self, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HOST, ORIGIN};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::text;

/// The extension sends to all of these, which are the ports of other tools that it supports.
const PORTS: [u16; 7] = [27121, 10045, 10043, 10042, 6174, 4244, 1327];
const MAX_HEADER_BYTES: usize = 16 << 10;
const MAX_BODY_BYTES: u64 = 16 << 20;
const MAX_CONNECTIONS: usize = 32;
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A request's body, or the status that it was refused with.
type Received = Result<Bytes, StatusCode>;

/// A listener for the extension. It answers on a thread of its own, because the extension waits
/// only half a second for a reply, and an import may take longer.
pub struct Companion {
    pub port: u16,
    requests: Receiver<Received>,
    _runtime: Runtime,
}

impl Companion {
    /// Listens on `port`, or else on the first of the extension's ports that is free.
    pub fn listen(port: Option<u16>) -> Result<Self> {
        let ports = port.as_ref().map_or(&PORTS[..], std::slice::from_ref);
        let addresses: Vec<_> =
            ports.iter().map(|&port| (Ipv4Addr::LOCALHOST, port).into()).collect();
        let message = format!("cannot listen on port {} (close the program that does)", ports[0]);
        let ipv4 = net::TcpListener::bind(&addresses[..]).or_fault(Fault::Call, message)?;
        let port = ipv4.local_addr()?.port();
        // A browser may resolve `localhost` to either address.
        let ipv6 = net::TcpListener::bind((Ipv6Addr::LOCALHOST, port));

        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (sender, requests) = mpsc::channel();
        for listener in [ipv4].into_iter().chain(ipv6) {
            let _context = runtime.enter();
            listener.set_nonblocking(true)?;
            runtime.spawn(accept(TcpListener::from_std(listener)?, sender.clone()));
        }
        Ok(Self { port, requests, _runtime: runtime })
    }

    /// Waits for a request. One that was acknowledged is returned even after cancellation.
    pub fn next(&self, cancel: &Cancel) -> Result<Received> {
        loop {
            if let Ok(request) = self.requests.recv_timeout(POLL_INTERVAL) {
                return Ok(request);
            }
            cancel.check()?;
        }
    }
}

async fn accept(listener: TcpListener, sender: Sender<Received>) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(POLL_INTERVAL).await;
            continue;
        };
        let served = timeout(CONNECTION_TIMEOUT, serve(stream, sender.clone()));
        tokio::spawn(async move {
            let _slot = slot;
            served.await
        });
    }
}

async fn serve(stream: TcpStream, sender: Sender<Received>) {
    let sender = &sender;
    let respond = |request| async move {
        let received = read_body(request).await;
        let mut response = Response::new(String::new());
        *response.status_mut() = received.as_ref().err().copied().unwrap_or(StatusCode::OK);
        let _ = sender.send(received);
        Ok::<_, Infallible>(response)
    };

    let mut http = http1::Builder::new();
    http.keep_alive(false).half_close(true).max_buf_size(MAX_HEADER_BYTES);
    let served = http.serve_connection(TokioIo::new(stream), service_fn(respond)).await;
    if served.is_err_and(|error| error.is_parse()) {
        let _ = sender.send(Err(StatusCode::BAD_REQUEST));
    }
}

async fn read_body(request: Request<Incoming>) -> Received {
    let header =
        |name| Some(text::from_bytes(request.headers().get(name)?.as_bytes()).to_lowercase());
    let host = header(HOST).unwrap_or_default();
    let host =
        host.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(&host);
    let is_extension = |origin: String| {
        origin.split_once("://").is_some_and(|(scheme, _)| scheme.ends_with("-extension"))
    };

    if request.method() != Method::POST {
        return Err(StatusCode::METHOD_NOT_ALLOWED);
    }
    if !["localhost", "127.0.0.1", "[::1]"].contains(&host)
        || !header(ORIGIN).is_none_or(is_extension)
    {
        return Err(StatusCode::FORBIDDEN);
    }
    if !header(CONTENT_TYPE).is_some_and(|kind| kind.starts_with("application/json")) {
        return Err(StatusCode::UNSUPPORTED_MEDIA_TYPE);
    }
    if request.body().size_hint().exact().ok_or(StatusCode::LENGTH_REQUIRED)? > MAX_BODY_BYTES {
        return Err(StatusCode::PAYLOAD_TOO_LARGE);
    }
    Ok(request.into_body().collect().await.map_err(|_| StatusCode::BAD_REQUEST)?.to_bytes())
}
