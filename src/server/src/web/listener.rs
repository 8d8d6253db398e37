//! Accepts connections, without using up the file descriptors that grading needs.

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

use super::connections::{ConnectionSlot, Connections};
use super::request::ClientInfo;

const MAX_CONNECTIONS: u64 = 10_000;
const MAX_HEADER_BYTES: usize = 64 << 10;
/// This must be longer than a proxy's own idle timeout, which is two minutes in Caddy. Otherwise
/// the proxy could send a request into a connection that we are closing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(150);

pub async fn accept(listener: TcpListener, router: Router) {
    // The other half of the descriptors is for the sandboxes and the database.
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let connections = Connections::new(MAX_CONNECTIONS.min(descriptors / 2) as usize);

    for number in 0.. {
        let Ok((stream, address)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let slot = connections.admit(number, address.ip().to_canonical()).await;
        tokio::spawn(serve(stream, slot, router.clone()));
    }
}

async fn serve(stream: TcpStream, slot: ConnectionSlot, router: Router) {
    let _ = stream.set_nodelay(true);
    let (router, connection) = (TowerToHyperService::new(router), slot.connection.clone());
    let service = service_fn(move |mut request: Request<_>| {
        let client = ClientInfo::new(request.headers(), &connection);
        request.extensions_mut().insert(client.clone());
        let response = router.call(request);
        async move {
            let _active = client;
            response.await
        }
    });

    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(MAX_HEADER_BYTES);
    let served = http.serve_connection(TokioIo::new(stream), service);
    select(pin!(served), pin!(slot.connection.evicted.notified())).await;
}
