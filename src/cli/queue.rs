//! The flags that name a queue, for `worker`, `serve` and `batch`.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, Builder};

use tribunal_base::cancel::Cancel;
use tribunal_base::error::Result;
use tribunal_engine::Engine;
use tribunal_queue::{Address, Link, Submitter, Worker};
use tribunal_report::terminal;

#[derive(clap::Args)]
#[command(next_help_heading = "Many machines")]
pub struct QueueArgs {
    /// A NATS server with JetStream, as nats://[USER:PASSWORD@]HOST:PORT; put a password in the variable
    #[arg(long, value_name = "URL", env = "TRIBUNAL_QUEUE", hide_env_values = true)]
    queue: Option<String>,
    /// A .creds file, or one with an NKey's seed
    #[arg(long, value_name = "FILE", requires = "queue")]
    queue_credentials: Option<PathBuf>,
    /// The certificate of the authority that signed the queue's, if the system does not know it
    #[arg(long, value_name = "FILE", requires = "queue")]
    queue_ca: Option<PathBuf>,
    /// This machine's own certificate, if the queue asks for one
    #[arg(long, value_name = "FILE", requires_all = ["queue", "queue_key"])]
    queue_cert: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "queue_cert")]
    queue_key: Option<PathBuf>,
}

/// What a command that hands jobs out does with a queue.
pub struct Role {
    /// Whether it follows each job case by case, and outlasts the queue's absence.
    pub is_server: bool,
    /// Whether it also takes jobs from the queue.
    pub grades_too: bool,
}

/// The host's name and the process's number.
pub fn worker_name() -> String {
    format!("{}-{}", rustix::system::uname().nodename().to_string_lossy(), std::process::id())
}

impl QueueArgs {
    pub fn is_given(&self) -> bool {
        self.queue.as_ref().is_some_and(|it| !it.trim().is_empty())
    }

    pub fn connect(&self, engine: &Engine, may_be_away: bool, stop: &Cancel) -> Result<Arc<Link>> {
        let address = Address {
            urls: self.queue.clone().unwrap_or_default(),
            credentials: self.queue_credentials.clone(),
            authority: self.queue_ca.clone(),
            identity: self.queue_cert.clone().zip(self.queue_key.clone()),
        };
        address.secret_files().for_each(|path| engine.hide(path));

        let link = Link::connect(&address, may_be_away, stop)?;
        if !link.is_up() {
            terminal::warn(&format!(
                "cannot reach the queue at {} yet; submissions will wait",
                link.shown
            ));
        }
        if link.is_open_to_all() {
            terminal::warn(&format!(
                "the queue at {} listens on every address and asks for no credentials; start nats-server with `-a 127.0.0.1`, or give it a password",
                link.shown
            ));
        }
        Ok(link)
    }

    /// Does `work`, during which the engine's jobs go to the queue, if one is given.
    pub fn with<T>(
        &self,
        engine: &Arc<Engine>,
        role: Role,
        cancel: &Cancel,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if !self.is_given() {
            return work();
        }
        let link = self.connect(engine, role.is_server, cancel)?;
        engine.use_queue(Submitter::new(link.clone(), role.is_server, terminal::warn)?);

        let stop = cancel.child();
        let help =
            || Worker::new(link, engine.clone(), worker_name(), None, terminal::warn).run(&stop);
        thread::scope(|scope| {
            if role.grades_too {
                Builder::new().spawn_scoped(scope, || {
                    help().inspect_err(|it| terminal::warn(&it.to_string()))
                })?;
            }
            let done = work();
            stop.cancel();
            done
        })
    }
}
