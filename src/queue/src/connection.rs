//! The connection to NATS. Its calls block, with a timeout, and it reconnects by itself.

use std::fmt::Display;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::stream::{self, LastRawMessageErrorKind, RetentionPolicy};
use async_nats::jetstream::{self, ErrorCode, object_store};
use async_nats::{Client, ConnectErrorKind, Event, HeaderMap, Message};
use futures_util::StreamExt;
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Detail, Error, Result, bail, ensure, fault};
use tribunal_base::lock;

use super::Address;
use super::messages::{FILES_BUCKET, JOBS_STREAM, MAX_INLINE_BYTES, RESULTS_STREAM};

const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How long a command that is starting waits for a cluster to elect its leaders.
const ELECTION_TIMEOUT: Duration = Duration::from_secs(60);
const NO_ANSWER: &str = "does not answer";
const NO_LEADER: &str = "has no leader just now";
const EXPOSURE_WARNING: &str =
    "so anybody who reaches it can read the secret cases and forge marks";
/// NATS deletes what is older than these ages. A submitter that is still waiting sends its job
/// again.
const JOB_MAX_AGE: Duration = Duration::from_secs(3600);
const RESULT_MAX_AGE: Duration = Duration::from_secs(600);
const FILE_MAX_AGE: Duration = Duration::from_secs(24 * 3600);

/// A connection to a NATS server or cluster, which submitters and workers can share.
pub struct Connection {
    pub(super) client: Client,
    pub(super) jetstream: jetstream::Context,
    /// The servers' hosts and ports, for use in messages.
    pub servers: String,
    /// Why the server last refused to reconnect us, if it gave a reason.
    refusal: Arc<Mutex<Option<String>>>,
    /// Whether we refuse a server that does not ask for credentials. It tells us when we connect.
    requires_auth: bool,
    /// Once this is cancelled, calls time out quickly.
    stop: Cancel,
    pub(super) runtime: Runtime,
}

/// A subscription to a subject, which ends when it is dropped.
pub(crate) struct Subscription(AbortHandle);

impl Drop for Subscription {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Connection {
    /// Connects, and creates any missing streams. With `may_be_down`, an unreachable server is not
    /// an error, and the client keeps trying in the background.
    pub fn connect(address: &Address, may_be_down: bool, stop: &Cancel) -> Result<Arc<Self>> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (addresses, _) = address.parse()?;
        let servers = addresses
            .iter()
            .map(|server| format!("{}:{}", server.host(), server.port()))
            .collect::<Vec<_>>()
            .join(", ");

        let is_remote = address.is_remote()?;
        ensure!(
            !is_remote || address.has_credentials(),
            Call,
            "the queue at {servers} is not on loopback and has no credentials, {EXPOSURE_WARNING}; give nats-server a password, and name it as in nats://USER:PASSWORD@HOST"
        );
        // A server that authenticates by client certificate alone does not announce that.
        let requires_auth = is_remote && address.client_identity.is_none();

        let refusal = Arc::new(Mutex::new(None));
        let connect = |keep_trying: bool| {
            let last_refusal = refusal.clone();
            let on_event = move |event: Event| {
                let text = event.to_string().to_lowercase();
                if event == Event::Connected
                    || text.contains("authorization")
                    || text.contains("authentication")
                {
                    *lock(&last_refusal) = (event != Event::Connected)
                        .then(|| "does not accept the credentials any more".into());
                }
                async {}
            };

            let options = address
                .parse()?
                .1
                .name("tribunal")
                .event_callback(on_event)
                .ping_interval(Duration::from_secs(5));
            let options = options.reconnect_delay_callback(|tries| {
                Duration::from_millis(100 * tries.min(10) as u64)
            });
            let options = if keep_trying { options.retry_on_initial_connect() } else { options };
            Result::<_>::Ok(runtime.block_on(options.connect(&addresses[..])))
        };
        let client = match connect(false)? {
            Ok(client) => client,
            Err(error) => match error.kind() {
                ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                    bail!(
                        Call,
                        "the queue at {servers} does not accept these credentials; check them"
                    )
                }
                ConnectErrorKind::Tls | ConnectErrorKind::Configuration => bail!(
                    Call,
                    "TLS with the queue at {servers} failed; check the certificates: {error}"
                ),
                ConnectErrorKind::ServerParse
                | ConnectErrorKind::Dns
                | ConnectErrorKind::TimedOut
                | ConnectErrorKind::Io
                | ConnectErrorKind::MaxReconnects => match may_be_down {
                    true => connect(true)??,
                    false => bail!(Machine, "cannot reach the queue at {servers}: {error}"),
                },
            },
        };

        let jetstream = runtime.block_on(async { jetstream::new(client.clone()) });
        let connection = Self {
            client,
            jetstream,
            servers,
            refusal,
            requires_auth,
            stop: stop.clone(),
            runtime,
        };
        if connection.is_connected() {
            let fits_our_messages =
                connection.client.server_info().max_payload >= 2 * MAX_INLINE_BYTES;
            ensure!(
                fits_our_messages,
                Call,
                "the queue at {} takes only small messages; set its max_payload to 256KB or more",
                connection.servers
            );

            connection.unavailable_error().map_or(Ok(()), |error| Err(fault!(Call, "{error}")))?;
            connection.create_streams_at_start(may_be_down)?;
        }
        Ok(Arc::new(connection))
    }

    /// Creates the streams at start-up. A failure is final on a single server, but a cluster may
    /// only be electing a leader, so there we retry.
    fn create_streams_at_start(&self, may_be_down: bool) -> Result<()> {
        let began = Instant::now();
        loop {
            let Err(error) = self.create_streams() else { return Ok(()) };
            if self.client.server_info().cluster.is_none() {
                bail!(
                    Call,
                    "{error}; start nats-server with -js, and let this user create streams"
                );
            }
            if may_be_down {
                return Ok(());
            }
            ensure!(
                began.elapsed() < ELECTION_TIMEOUT,
                Machine,
                "{error}; check that a majority of the cluster's servers are running with -js, and that this user may create streams"
            );
            tracing::info!(%error, "waiting for the cluster");
            self.stop.sleep(POLL_INTERVAL)?;
        }
    }

    /// Whether the server listens on every address of its machine and asks for no credentials.
    pub fn is_open_to_all(&self) -> bool {
        let server = self.client.server_info();
        let is_everywhere = server.host.parse::<IpAddr>().is_ok_and(|host| host.is_unspecified());
        is_everywhere && !server.auth_required && !server.tls_required
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// Returns why the queue cannot be used right now, or `None` if it can.
    pub(super) fn unavailable_error(&self) -> Option<Error> {
        if !self.is_connected() {
            return Some(
                self.outage_error(lock(&self.refusal).as_deref().unwrap_or("cannot be reached")),
            );
        }
        (self.requires_auth && !self.client.server_info().auth_required).then(|| {
            self.outage_error(format!(
                "asks for no credentials, {EXPOSURE_WARNING}; give nats-server a password"
            ))
        })
    }

    pub(super) fn outage_error(&self, what: impl Display) -> Error {
        let is_silence = [NO_ANSWER, NO_LEADER].contains(&&*what.to_string());
        fault!(Machine, "the queue at {} {what}", self.servers)
            .with_detail(Detail::QueueOutage { is_silence })
    }

    /// Blocks on a request to NATS. An error or a timeout is reported as an outage of the queue.
    pub(super) fn call<T, E: Display>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.call_with_timeout(CALL_TIMEOUT, work)
    }

    pub(super) fn call_with_timeout<T, E: Display>(
        &self,
        timeout: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.unavailable_error().map_or(Ok(()), Err)?;
        // Some of the client's futures spawn a task when dropped, which needs the runtime's
        // context.
        let _context = self.runtime.enter();

        let (began, mut work) = (Instant::now(), pin!(work));
        while began.elapsed() < if self.stop.is_cancelled() { POLL_INTERVAL } else { timeout } {
            if let Ok(result) = self
                .runtime
                .block_on(async { tokio::time::timeout(POLL_INTERVAL, &mut work).await })
            {
                return result
                    .map_err(|error| self.outage_error(describe_error(&error.to_string())));
            }
        }
        Err(self.outage_error(NO_ANSWER))
    }

    /// Creates the streams that are missing. Those that exist keep their settings.
    pub(super) fn create_streams(&self) -> Result<()> {
        for (name, subjects, retention, max_age) in [
            (JOBS_STREAM, "tribunal.jobs.>", RetentionPolicy::WorkQueue, JOB_MAX_AGE),
            (RESULTS_STREAM, "tribunal.results.>", RetentionPolicy::Limits, RESULT_MAX_AGE),
        ] {
            let config = stream::Config {
                name: name.into(),
                subjects: vec![subjects.into()],
                retention,
                max_age,
                ..Default::default()
            };
            self.call(self.jetstream.get_or_create_stream(config))?;
        }

        if self.call(self.jetstream.get_object_store(FILES_BUCKET)).is_err() {
            let config = object_store::Config {
                bucket: FILES_BUCKET.into(),
                max_age: FILE_MAX_AGE,
                ..Default::default()
            };
            self.call(self.jetstream.create_object_store(config))?;
        }
        Ok(())
    }

    /// Publishes a message, and waits until a stream has stored it.
    pub(super) fn publish_to_stream(
        &self,
        subject: String,
        headers: HeaderMap,
        payload: Vec<u8>,
    ) -> Result<()> {
        self.call(async {
            self.jetstream.publish_with_headers(subject, headers, payload.into()).await?.await
        })
        .map(drop)
    }

    /// Returns the sequence number and the payload of the stream's last message on a subject.
    pub(super) fn last_message(
        &self,
        stream: &str,
        subject: &str,
    ) -> Result<Option<(u64, Vec<u8>)>> {
        self.call(async {
            let stream = self.jetstream.get_stream_no_info(stream).await?;
            match stream.get_last_raw_message_by_subject(subject).await {
                Ok(message) => Ok(Some((message.sequence, message.payload.into()))),
                Err(error) if is_not_found(&error.kind()) => Ok(None),
                Err(error) => Err(async_nats::Error::from(error)),
            }
        })
    }

    pub(super) fn delete_message(&self, stream: &str, subject: &str) -> Result<()> {
        let Some((number, _)) = self.last_message(stream, subject)? else { return Ok(()) };
        let stream = self.call(self.jetstream.get_stream_no_info(stream))?;
        self.call(stream.delete_message(number)).map(drop)
    }

    /// Publishes a message to the current subscribers. It is not stored, and may be lost.
    pub(super) fn publish(&self, subject: String, payload: Vec<u8>) {
        let _ = self.call(self.client.publish(subject, payload.into()));
    }

    /// Calls `on_message` for each message on a subject. It runs on the connection's thread, so it
    /// must not block.
    pub(super) fn subscribe(
        &self,
        subject: String,
        on_message: impl Fn(Message) + Send + 'static,
    ) -> Result<Subscription> {
        let mut messages = self.runtime.block_on(self.client.subscribe(subject))?;
        let task = self.runtime.spawn(async move {
            while let Some(message) = messages.next().await {
                on_message(message);
            }
        });
        Ok(Subscription(task.abort_handle()))
    }
}

/// Words an error of the NATS client so that it can follow "the queue at HOST".
fn describe_error(error: &str) -> String {
    if error.contains("timed out") {
        NO_ANSWER.into()
    } else if ["temporarily unavailable", "is offline", "no stream found"]
        .iter()
        .any(|text| error.contains(text))
    {
        NO_LEADER.into()
    } else if error.contains("insufficient") {
        "is out of storage; give it more, or purge the stream OBJ_tribunal".into()
    } else {
        format!("failed: {error}")
    }
}

fn is_not_found(kind: &LastRawMessageErrorKind) -> bool {
    *kind == LastRawMessageErrorKind::NoMessageFound
        || matches!(kind, LastRawMessageErrorKind::JetStream(error) if error.error_code() == ErrorCode::STREAM_NOT_FOUND)
}
