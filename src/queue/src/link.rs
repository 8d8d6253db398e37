//! The connection to NATS, as blocking calls that each end within seconds. It reconnects by itself.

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
use super::messages::{FILES, JOBS, RESULTS};

const PATIENCE: Duration = Duration::from_secs(10);
const GLANCE: Duration = Duration::from_secs(1);
/// How long a command that is starting waits for a cluster to elect its leaders.
const ELECTION: Duration = Duration::from_secs(60);
const SILENT: &str = "does not answer";
const LEADERLESS: &str = "has no leader just now";
const EXPOSED: &str = "so anybody who reaches it can read the secret cases and forge marks";
/// After these NATS forgets them. A submitter that is still waiting sends its job again.
const JOBS_LAST: Duration = Duration::from_secs(3600);
const RESULTS_LAST: Duration = Duration::from_secs(600);
const FILES_LAST: Duration = Duration::from_secs(24 * 3600);

pub struct Link {
    pub(super) client: Client,
    pub(super) jetstream: jetstream::Context,
    /// Its hosts and ports, for messages.
    pub shown: String,
    /// Why it last could not connect, if NATS said.
    refusal: Arc<Mutex<Option<String>>>,
    /// Whether it must be one that turns strangers away, which it tells us on connecting.
    must_ask_credentials: bool,
    /// Once it is cancelled, no call waits long.
    stop: Cancel,
    pub(super) runtime: Runtime,
}

/// Listens until it is dropped.
pub(crate) struct Listening(AbortHandle);

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Link {
    /// With `may_be_away`, a server that does not answer yet is no error.
    pub fn connect(address: &Address, may_be_away: bool, stop: &Cancel) -> Result<Arc<Self>> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let (servers, _) = address.parts()?;
        let shown = servers
            .iter()
            .map(|it| format!("{}:{}", it.host(), it.port()))
            .collect::<Vec<_>>()
            .join(", ");

        let is_remote = address.is_remote()?;
        ensure!(
            !is_remote || address.has_credentials(),
            Call,
            "the queue at {shown} is not on loopback and has no credentials, {EXPOSED}; give nats-server a password, and name it as in nats://USER:PASSWORD@HOST"
        );
        // A server that checks only certificates does not say so.
        let must_ask_credentials = is_remote && address.identity.is_none();

        let refusal = Arc::new(Mutex::new(None));
        let connect = |is_patient: bool| {
            let noted = refusal.clone();
            let hear = move |event: Event| {
                let words = event.to_string().to_lowercase();
                if event == Event::Connected
                    || words.contains("authorization")
                    || words.contains("authentication")
                {
                    *lock(&noted) = (event != Event::Connected)
                        .then(|| "does not accept the credentials any more".into());
                }
                async {}
            };

            let options = address
                .parts()?
                .1
                .name("tribunal")
                .event_callback(hear)
                .ping_interval(Duration::from_secs(5));
            let options = options.reconnect_delay_callback(|tries| {
                Duration::from_millis(100 * tries.min(10) as u64)
            });
            let options = if is_patient { options.retry_on_initial_connect() } else { options };
            Result::<_>::Ok(runtime.block_on(options.connect(&servers[..])))
        };
        let client = match connect(false)? {
            Ok(client) => client,
            Err(error) => match error.kind() {
                ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                    bail!(
                        Call,
                        "the queue at {shown} does not accept these credentials; check them"
                    )
                }
                ConnectErrorKind::Tls | ConnectErrorKind::Configuration => bail!(
                    Call,
                    "TLS with the queue at {shown} failed; check the certificates: {error}"
                ),
                ConnectErrorKind::ServerParse
                | ConnectErrorKind::Dns
                | ConnectErrorKind::TimedOut
                | ConnectErrorKind::Io
                | ConnectErrorKind::MaxReconnects => match may_be_away {
                    true => connect(true)??,
                    false => bail!(Machine, "cannot reach the queue at {shown}: {error}"),
                },
            },
        };

        let jetstream = runtime.block_on(async { jetstream::new(client.clone()) });
        let link = Self {
            client,
            jetstream,
            shown,
            refusal,
            must_ask_credentials,
            stop: stop.clone(),
            runtime,
        };
        if link.is_up() {
            let is_roomy = link.client.server_info().max_payload >= 2 * super::files::INLINE;
            ensure!(
                is_roomy,
                Call,
                "the queue at {} takes only small messages; set its max_payload to 256KB or more",
                link.shown
            );

            link.absence().map_or(Ok(()), |error| Err(fault!(Call, "{error}")))?;
            link.prepare_first(may_be_away)?;
        }
        Ok(Arc::new(link))
    }

    /// A single server that fails now will go on failing. A cluster may only be electing a leader.
    fn prepare_first(&self, may_be_away: bool) -> Result<()> {
        let began = Instant::now();
        loop {
            let Err(error) = self.prepare() else { return Ok(()) };
            if self.client.server_info().cluster.is_none() {
                bail!(Call, "{error}; start nats-server with -js, and let this user make streams");
            }
            if may_be_away {
                return Ok(());
            }
            ensure!(
                began.elapsed() < ELECTION,
                Machine,
                "{error}; see that most of the cluster's servers run, with -js, and that this user may make streams"
            );
            tracing::info!(%error, "waiting for the cluster");
            self.stop.sleep(GLANCE)?;
        }
    }

    /// Whether it listens on every address of its machine, and asks nobody for credentials.
    pub fn is_open_to_all(&self) -> bool {
        let server = self.client.server_info();
        let is_everywhere = server.host.parse::<IpAddr>().is_ok_and(|host| host.is_unspecified());
        is_everywhere && !server.auth_required && !server.tls_required
    }

    pub fn is_up(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// Why it cannot be used at all, if so.
    pub(super) fn absence(&self) -> Option<Error> {
        if !self.is_up() {
            return Some(
                self.outage(lock(&self.refusal).as_deref().unwrap_or("cannot be reached")),
            );
        }
        (self.must_ask_credentials && !self.client.server_info().auth_required).then(|| {
            self.outage(format!("asks for no credentials, {EXPOSED}; give nats-server a password"))
        })
    }

    pub(super) fn outage(&self, what: impl Display) -> Error {
        let is_silence = [SILENT, LEADERLESS].contains(&&*what.to_string());
        fault!(Machine, "the queue at {} {what}", self.shown)
            .with_detail(Detail::QueueOutage { is_silence })
    }

    pub(super) fn call<T, E: Display>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.call_for(PATIENCE, work)
    }

    pub(super) fn call_for<T, E: Display>(
        &self,
        most: Duration,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T> {
        self.absence().map_or(Ok(()), Err)?;
        // Some of the client's futures start a task when they are dropped.
        let _inside = self.runtime.enter();

        let (began, mut work) = (Instant::now(), pin!(work));
        while began.elapsed() < if self.stop.is_cancelled() { GLANCE } else { most } {
            if let Ok(done) =
                self.runtime.block_on(async { tokio::time::timeout(GLANCE, &mut work).await })
            {
                return done.map_err(|error| self.outage(in_words(&error.to_string())));
            }
        }
        Err(self.outage(SILENT))
    }

    /// Makes the streams that are missing. Those that exist keep their settings.
    pub(super) fn prepare(&self) -> Result<()> {
        for (name, subjects, retention, max_age) in [
            (JOBS, "tribunal.jobs.>", RetentionPolicy::WorkQueue, JOBS_LAST),
            (RESULTS, "tribunal.results.>", RetentionPolicy::Limits, RESULTS_LAST),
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

        if self.call(self.jetstream.get_object_store(FILES)).is_err() {
            let config = object_store::Config {
                bucket: FILES.into(),
                max_age: FILES_LAST,
                ..Default::default()
            };
            self.call(self.jetstream.create_object_store(config))?;
        }
        Ok(())
    }

    /// Once this returns, a stream has the message.
    pub(super) fn store(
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

    /// The number and the payload of the last message that a stream has on a subject.
    pub(super) fn stored(&self, stream: &str, subject: &str) -> Result<Option<(u64, Vec<u8>)>> {
        self.call(async {
            let stream = self.jetstream.get_stream_no_info(stream).await?;
            match stream.get_last_raw_message_by_subject(subject).await {
                Ok(message) => Ok(Some((message.sequence, message.payload.into()))),
                Err(error) if is_absence(&error.kind()) => Ok(None),
                Err(error) => Err(async_nats::Error::from(error)),
            }
        })
    }

    pub(super) fn withdraw(&self, stream: &str, subject: &str) -> Result<()> {
        let Some((number, _)) = self.stored(stream, subject)? else { return Ok(()) };
        let stream = self.call(self.jetstream.get_stream_no_info(stream))?;
        self.call(stream.delete_message(number)).map(drop)
    }

    /// To whoever listens now. It may be lost.
    pub(super) fn tell(&self, subject: String, payload: Vec<u8>) {
        let _ = self.call(self.client.publish(subject, payload.into()));
    }

    /// `hear` runs on the connection's thread, so it must not wait.
    pub(super) fn listen(
        &self,
        subject: String,
        hear: impl Fn(Message) + Send + 'static,
    ) -> Result<Listening> {
        let mut messages = self.runtime.block_on(self.client.subscribe(subject))?;
        let listening = self.runtime.spawn(async move {
            while let Some(message) = messages.next().await {
                hear(message);
            }
        });
        Ok(Listening(listening.abort_handle()))
    }
}

fn in_words(error: &str) -> String {
    if error.contains("timed out") {
        SILENT.into()
    } else if ["temporarily unavailable", "is offline", "no stream found"]
        .iter()
        .any(|words| error.contains(words))
    {
        LEADERLESS.into()
    } else if error.contains("insufficient") {
        "is out of storage; give it more, or purge the stream OBJ_tribunal".into()
    } else {
        format!("failed: {error}")
    }
}

fn is_absence(kind: &LastRawMessageErrorKind) -> bool {
    *kind == LastRawMessageErrorKind::NoMessageFound
        || matches!(kind, LastRawMessageErrorKind::JetStream(error) if error.error_code() == ErrorCode::STREAM_NOT_FOUND)
}
