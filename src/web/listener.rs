//! Accepts connections, and keeps idle or many ones from using up what grading needs.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

const MOST_CONNECTIONS: u64 = 10_000;
const LONGEST_HEAD: usize = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

pub async fn accept(listener: TcpListener, router: Router) {
    // The other half of the descriptors is for the sandboxes and the database.
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS.min(descriptors / 2) as usize));

    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, address)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);

        let router = TowerToHyperService::new(router.clone());
        let answer = service_fn(move |mut request| {
            request.extensions_mut().insert(Peer(address.ip().to_canonical()));
            router.call(request)
        });
        tokio::spawn(async move {
            let mut http = http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(LONGEST_HEAD);
            let _ = http.serve_connection(TokioIo::new(stream), answer).await;
            drop(place);
        });
    }
}
