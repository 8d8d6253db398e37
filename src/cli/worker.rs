//! `worker`: grades a queue's jobs until a signal.

use std::time::Duration;

use tribunal_base::error::{Result, ensure};
use tribunal_base::text;
use tribunal_base::units::Time;
use tribunal_queue::Worker;
use tribunal_report::terminal;

use super::queue::{QueueArgs, worker_name};
use super::{Context, Status};

/// Grade the submissions that `serve` and `batch` put in a queue
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal worker --queue nats://127.0.0.1:4222
  TRIBUNAL_QUEUE=tls://USER:PASSWORD@queue.example.org tribunal worker --jobs 4")]
pub struct Args {
    /// This worker's name in results and on the admin's page [default: the host name and the
    /// process id]
    #[arg(long)]
    name: Option<String>,
    /// How long a worker may be silent before its job goes to another. The first worker to take a
    /// language's jobs sets this for all [default: 10s]
    #[arg(long, value_name = "TIME")]
    claim: Option<Time>,
    #[command(flatten)]
    queue: QueueArgs,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        ensure!(
            self.queue.is_given(),
            Call,
            "name the queue with --queue URL, or in TRIBUNAL_QUEUE"
        );
        let claim = self.claim.map(|time| time.0);
        ensure!(
            claim.is_none_or(|timeout| timeout >= Duration::from_secs(1)),
            Call,
            "give a --claim of 1s or more"
        );

        let stop = context.catch_signals()?;
        let engine = context.sandboxed_engine(false)?;
        let connection = self.queue.connect(&engine, false, &stop)?;
        let (servers, level) = (connection.servers.clone(), engine.level());

        let name = text::line(&self.name.unwrap_or_else(worker_name));
        let worker = Worker::new(connection, engine, name, claim, terminal::warn);
        let presence = &worker.presence;
        terminal::print(&format!(
            "{} is taking jobs from {servers}\n  {} · speed {} · sandbox: {level} · release {}\n  {}\n",
            presence.name,
            text::count(presence.slots, "slot"),
            presence.speed,
            presence.release,
            Vec::from_iter(presence.languages.iter().map(String::as_str)).join(", ")
        ))?;
        worker.run(&stop).map(|()| Status::Done)
    }
}
