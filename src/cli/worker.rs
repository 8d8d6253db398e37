//! `worker`: grades a queue's jobs until a signal.

use std::time::Duration;

use tribunal_base::error::{Result, ensure};
use tribunal_base::text;
use tribunal_base::units::Time;
use tribunal_queue::Worker;
use tribunal_report::terminal;

use super::queue::{QueueArgs, worker_name};
use super::{Context, Status};

/// Grade the jobs that `serve` and `batch` put in a queue
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal worker --queue nats://127.0.0.1:4222
  TRIBUNAL_QUEUE=tls://USER:PASSWORD@queue.example.org tribunal worker --jobs 4")]
pub struct Args {
    /// What results and the admin's page call it [default: the host's name and the process's number]
    #[arg(long)]
    name: Option<String>,
    /// How long a worker that has gone silent keeps a job; the first to take a language's jobs decides [default: 10s]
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
        let claim = self.claim.map(|it| it.0);
        ensure!(
            claim.is_none_or(|it| it >= Duration::from_secs(1)),
            Call,
            "give a --claim of 1s or more"
        );

        let stop = context.catch_signals()?;
        let engine = context.engine_for_strangers(false)?;
        let link = self.queue.connect(&engine, false, &stop)?;
        let (place, level) = (link.shown.clone(), engine.level());

        let name = text::line(&self.name.unwrap_or_else(worker_name));
        let worker = Worker::new(link, engine, name, claim, terminal::warn);
        let own = &worker.presence;
        terminal::print(&format!(
            "{} is taking jobs from {place}\n  {} · speed {} · sandbox: {level} · release {}\n  {}\n",
            own.name,
            text::count(own.slots, "slot"),
            own.speed,
            own.release,
            Vec::from_iter(own.languages.iter().map(String::as_str)).join(", ")
        ))?;
        worker.run(&stop).map(|()| Status::Done)
    }
}
