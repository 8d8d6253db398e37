//! Accepts connections, and keeps them from using up the descriptors that grading needs.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use futures_util::future::select;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::net::{TcpListener, TcpStream};

use super::connections::{Connections, Place};
use super::request::Origin;

const MAX_CONNECTIONS: u64 = 10_000;
const LONGEST_HEAD: usize = 64 << 10;
/// A proxy must be the one to close an idle connection, or it may send a request into one that is
/// closing. Caddy keeps them for two minutes.
const LONGEST_IDLE: Duration = Duration::from_secs(150);

pub async fn accept(listener: TcpListener, router: Router) {
    // The other half of the descriptors is for the sandboxes and the database.
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let connections = Connections::new(MAX_CONNECTIONS.min(descriptors / 2) as usize);

    for number in 0.. {
        let Ok((stream, address)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let place = connections.admit(number, address.ip().to_canonical()).await;
        tokio::spawn(serve(stream, place, router.clone()));
    }
}

async fn serve(stream: TcpStream, place: Place, router: Router) {
    let _ = stream.set_nodelay(true);
    let (router, connection) = (TowerToHyperService::new(router), place.connection.clone());
    let answer = service_fn(move |mut request: Request<_>| {
        let origin = Origin::of(request.headers(), &connection);
        request.extensions_mut().insert(origin.clone());
        let response = router.call(request);
        async move {
            let _in_progress = origin;
            response.await
        }
    });

    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(LONGEST_IDLE).max_buf_size(LONGEST_HEAD);
    let served = http.serve_connection(TokioIo::new(stream), answer);
    select(pin!(served), pin!(place.connection.evicted.notified())).await;
}
