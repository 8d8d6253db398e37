//! Follows a submission until it is done: as server-sent events, or by just waiting.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::CaseResult;

use super::Lane;
use super::request::Caller;
use crate::service::{Answer, Progress, Seen, Status};

/// For the moment between a submission's being stored and its being queued.
const MOMENT: Duration = Duration::from_millis(20);

struct Follower<F> {
    caller: Caller,
    id: i64,
    render: F,
    progress: Option<Progress>,
    has_started: bool,
    waiting: Option<String>,
    /// How many cases have been sent.
    sent: usize,
}

async fn look(caller: &Caller, id: i64) -> Answer<(Seen, Option<Progress>)> {
    caller.call(Lane::Reading, move |service, user| service.watch(user, id)).await
}

/// The submission once it is done, or as it is when the time is up.
pub async fn wait(caller: &Caller, id: i64, most: Duration) -> Answer<Seen> {
    let deadline = tokio::time::Instant::now() + most;
    loop {
        let (seen, progress) = look(caller, id).await?;
        if seen.status == Status::Done || tokio::time::Instant::now() >= deadline {
            return Ok(seen);
        }

        let done = async {
            let Some(mut progress) = progress else { return tokio::time::sleep(MOMENT).await };
            while progress.changes().await {}
        };
        let _ = tokio::time::timeout_at(deadline, done).await;
    }
}

/// `running` when its grading begins, a `case` for each one that is judged, and then `done`. If the
/// grading starts afresh, `running` comes again and takes back the cases before it. `waiting` has
/// the reason why no worker can take it, or null when one can again.
pub async fn stream(
    caller: Caller,
    id: i64,
    render: impl Fn(&CaseResult) -> String + Send + Sync + 'static,
) -> Answer<Response> {
    let (_, progress) = look(&caller, id).await?;
    let follower =
        Follower { caller, id, render, progress, has_started: false, waiting: None, sent: 0 };

    let batches = stream::unfold(Some(follower), |follower| async {
        let mut follower = follower?;
        let (events, is_last) = follower.next().await.ok()?;
        Some((stream::iter(events), (!is_last).then_some(follower)))
    });
    let events =
        Sse::new(batches.flatten().map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
    // A proxy is asked not to hold the events back.
    Ok(([("x-accel-buffering", "no")], events).into_response())
}

impl<F: Fn(&CaseResult) -> String> Follower<F> {
    fn event(&mut self, case: &CaseResult) -> Event {
        self.sent += 1;
        Event::default().event("case").data((self.render)(case))
    }

    /// With whether they are the last.
    async fn next(&mut self) -> Answer<(Vec<Event>, bool)> {
        let has_started = std::mem::replace(&mut self.has_started, true);
        if let Some(progress) = &mut self.progress
            && (!has_started || progress.changes().await)
        {
            let (has_begun, cases) = progress.news();
            let mut events = Vec::new();
            if has_begun {
                self.sent = 0;
                events.push(Event::default().event("running").data("{}"));
            }

            let waiting = progress.waiting();
            if waiting != self.waiting {
                events.push(
                    Event::default()
                        .event("waiting")
                        .data(serde_json::json!({ "reason": waiting }).to_string()),
                );
                self.waiting = waiting;
            }
            events.extend(cases.iter().map(|it| self.event(it)));
            return Ok((events, false));
        }

        let (seen, progress) = look(&self.caller, self.id).await?;
        let Some(grade) = seen.grade else {
            (self.progress, self.has_started) = (progress, false);
            tokio::time::sleep(MOMENT).await;
            return Ok((Vec::new(), false));
        };

        let rest = grade.cases.iter().skip(self.sent).filter(|it| it.verdict != Verdict::Skipped);
        let mut events: Vec<_> = rest.map(|it| self.event(it)).collect();
        let done = serde_json::json!({ "id": self.id, "status": Status::Done });
        events.push(Event::default().event("done").data(done.to_string()));
        Ok((events, true))
    }
}
