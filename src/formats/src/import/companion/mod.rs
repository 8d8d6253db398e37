//! Receives problems from the Competitive Companion browser extension, on loopback only.
//!
//! Any web page can send to a local port too. So a request must be JSON, which a browser lets no
//! page send unasked, must name this machine as its host, and must come from no site.

pub mod file;

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Fault, OrFault, Result};

/// The extension sends to each of these, which other tools are known by.
const PORTS: [u16; 7] = [27121, 10045, 10043, 10042, 6174, 4244, 1327];
const LARGEST_HEAD: usize = 16 << 10;
const LARGEST_BODY: usize = 16 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const MAX_CONNECTIONS: usize = 32;

/// A request's body, or the status that it was refused with.
type Request = Result<Vec<u8>, &'static str>;

pub struct Companion {
    pub port: u16,
    requests: Receiver<Request>,
}

impl Companion {
    /// On `port`, or else on the first of the extension's that is free.
    pub fn listen(port: Option<u16>) -> Result<Self> {
        let ports = port.as_ref().map_or(&PORTS[..], std::slice::from_ref);
        let addresses: Vec<_> =
            ports.iter().map(|&port| (Ipv4Addr::LOCALHOST, port).into()).collect();
        let message = format!("cannot listen on port {} (close the program that does)", ports[0]);
        let first = TcpListener::bind(&addresses[..]).or_fault(Fault::Call, message)?;
        let port = first.local_addr()?.port();

        // A browser may take `localhost` for either address.
        let (sender, requests) = mpsc::channel();
        for listener in
            [Ok(first), TcpListener::bind((Ipv6Addr::LOCALHOST, port))].into_iter().flatten()
        {
            let sender = sender.clone();
            thread::Builder::new().spawn(move || accept(&listener, &sender))?;
        }
        Ok(Self { port, requests })
    }

    pub fn next(&self, cancel: &Cancel) -> Result<Request> {
        loop {
            // What was acknowledged is still taken after Ctrl-C.
            if let Ok(request) = self.requests.recv_timeout(Duration::from_millis(50)) {
                return Ok(request);
            }
            cancel.check()?;
        }
    }
}

/// The extension waits half a second for a reply, so that never waits for an import.
fn accept(listener: &TcpListener, sender: &Sender<Request>) {
    let open = Arc::new(AtomicUsize::new(0));
    for mut stream in
        listener.incoming().flatten().filter(|_| open.load(Ordering::SeqCst) < MAX_CONNECTIONS)
    {
        let (sender, open) = (sender.clone(), open.clone());
        open.fetch_add(1, Ordering::SeqCst);

        let _ = thread::Builder::new().spawn(move || {
            if let Ok(request) = read(&mut stream) {
                let status = request.as_ref().err().copied().unwrap_or("200 OK");
                let _ = sender.send(request);
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                );
            }
            open.fetch_sub(1, Ordering::SeqCst);
        });
    }
}

fn read(stream: &mut TcpStream) -> io::Result<Request> {
    let deadline = Instant::now() + LONGEST_WAIT;
    let mut read_more = |bytes: &mut Vec<u8>| {
        let mut chunk = [0; 16 << 10];
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        let count = stream.read(&mut chunk)?;
        bytes.extend(&chunk[..count]);
        if count == 0 { Err(io::Error::from(ErrorKind::UnexpectedEof)) } else { Ok(()) }
    };

    let mut bytes = Vec::new();
    let (start, len) = loop {
        read_more(&mut bytes)?;
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        match head.parse(&bytes) {
            Ok(httparse::Status::Complete(start)) => match body_len(&head) {
                Ok(len) => break (start, len),
                Err(status) => return Ok(Err(status)),
            },
            Ok(httparse::Status::Partial) if bytes.len() <= LARGEST_HEAD => {}
            Ok(httparse::Status::Partial) | Err(_) => return Ok(Err("400 Bad Request")),
        }
    };

    while bytes.len() < start + len {
        read_more(&mut bytes)?;
    }
    Ok(Ok(bytes[start..start + len].into()))
}

fn body_len(head: &httparse::Request) -> Result<usize, &'static str> {
    let header = |name: &str| {
        let found = head.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name));
        found.map(|it| String::from_utf8_lossy(it.value).to_lowercase())
    };
    let host = header("host").unwrap_or_default();
    let host =
        host.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(&host);
    let is_extension =
        |origin: String| origin.split_once("://").is_some_and(|it| it.0.ends_with("-extension"));

    if head.method != Some("POST") {
        return Err("405 Method Not Allowed");
    }
    if !["localhost", "127.0.0.1", "[::1]"].contains(&host)
        || !header("origin").is_none_or(is_extension)
    {
        return Err("403 Forbidden");
    }
    if !header("content-type").is_some_and(|it| it.starts_with("application/json")) {
        return Err("415 Unsupported Media Type");
    }

    let len =
        header("content-length").and_then(|it| it.parse().ok()).ok_or("411 Length Required")?;
    if len > LARGEST_BODY { Err("413 Content Too Large") } else { Ok(len) }
}
