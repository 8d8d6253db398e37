//! HTTP. The pages and the API are two thin faces on the service: a handler reads a request, calls
//! an operation, and writes its answer. It holds no rule.
//!
//! Only this module is asynchronous. An operation blocks, so it runs on a thread of a [`Lane`].

mod api;
mod body;
pub mod client;
mod events;
mod listener;
mod metrics;
mod pages;
mod request;
mod response;

use std::net::TcpListener;
use std::sync::Arc;

use axum::{Router, middleware};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{Semaphore, oneshot};

use crate::base::cancel::Cancel;
use crate::base::error::{Context, Result, fault};
use crate::service::{Answer, Reason, Refusal, Service};

/// Of a lane, before further requests are turned away.
const MOST_WAITING: usize = 2000;

/// Each has threads of its own, so that one kind of work holds no other up.
#[derive(Clone, Copy)]
enum Lane {
    Reading,
    /// It waits for the disk.
    Writing,
    /// They are hashed one at a time.
    Passwords,
    /// It may take seconds.
    Bulk,
}

#[derive(Clone)]
struct App {
    service: Arc<Service>,
    lanes: Arc<[(Handle, Semaphore)]>,
}

impl App {
    async fn call<T: Send + 'static>(
        &self,
        lane: Lane,
        operation: impl FnOnce(&Service) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let (threads, places) = &self.lanes[lane as usize];
        let busy =
            |_| Refusal::new(Reason::Unavailable, "the server is too busy; try again in a moment");
        let _place = places.try_acquire().map_err(busy)?;

        let service = self.service.clone();
        let done = threads.spawn_blocking(move || operation(&service)).await;
        done.unwrap_or_else(|_| Err(failed_inside()))
    }
}

fn failed_inside() -> Refusal {
    fault!(Machine, "the server failed inside; please report this").into()
}

/// The answer of work that has gone through a queue.
async fn awaited<T>(answer: oneshot::Receiver<Answer<T>>) -> Answer<T> {
    answer.await.unwrap_or_else(|_| Err(failed_inside()))
}

fn threads(count: usize) -> std::io::Result<Runtime> {
    Builder::new_current_thread().max_blocking_threads(count).build()
}

/// Answers requests until it is cancelled.
pub fn serve(service: Arc<Service>, listener: TcpListener, cancel: &Cancel) -> Result<()> {
    // In the order of the enum.
    let pools = [threads(4)?, threads(2)?, threads(1)?, threads(2)?];
    let lanes =
        pools.iter().map(|it| (it.handle().clone(), Semaphore::new(MOST_WAITING))).collect();
    let app = App { service, lanes };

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
