//! HTTP. The pages and the API are two thin faces on the service: a handler reads a request, calls
//! an operation, and writes its answer. It holds no rule.
//!
//! Only this module is asynchronous. An operation blocks, so it runs on a thread of a [`Lane`].

mod api;
mod body;
pub mod client;
mod connections;
mod events;
mod fields;
mod lanes;
mod listener;
mod metrics;
mod pages;
mod request;
mod response;
mod statement;

use std::net::TcpListener;
use std::sync::Arc;

use axum::{Router, middleware};
use tokio::runtime::Builder;
use tokio::sync::oneshot;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Context, Result, fault};

use crate::service::{Answer, Refusal, Service};
use connections::Holder;
use lanes::{Lane, Lanes, Quota};

/// How many of one solver's requests may be held in memory with their bodies. The rest wait unread.
const MAX_BODIES: usize = 16;

#[derive(Clone)]
struct App {
    service: Arc<Service>,
    lanes: Arc<Lanes>,
    bodies: Arc<Quota>,
}

impl App {
    async fn call<T: Send + 'static>(
        &self,
        lane: Lane,
        holder: Holder,
        operation: impl FnOnce(&Service) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let service = self.service.clone();
        self.lanes.run(lane, holder, move || operation(&service)).await
    }
}

fn failed_inside() -> Refusal {
    fault!(Machine, "the server failed inside; please report this").into()
}

/// The answer of work that has gone through a queue.
async fn awaited<T>(answer: oneshot::Receiver<Answer<T>>) -> Answer<T> {
    answer.await.unwrap_or_else(|_| Err(failed_inside()))
}

/// Answers requests until it is cancelled.
pub fn serve(service: Arc<Service>, listener: TcpListener, cancel: &Cancel) -> Result<()> {
    let (lanes, _pools) = Lanes::start()?;
    let app = App { service, lanes: Arc::new(lanes), bodies: Arc::new(Quota::new(MAX_BODIES)) };

    let router = Router::new()
        .merge(api::router())
        .merge(pages::router(&app))
        .layer(middleware::from_fn_with_state(app.clone(), response::finish))
        .layer(middleware::from_fn(body::drain))
        .with_state(app);

    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.context("cannot start the server's threads")?;
    let _inside = runtime.enter();
    listener.set_nonblocking(true)?;
    runtime.spawn(listener::accept(listener.try_into()?, router));

    let _ = cancel.wait_for(|| None::<()>);
    Ok(())
}
