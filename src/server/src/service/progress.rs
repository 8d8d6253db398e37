//! Tracks the progress of submissions that have no grade yet, for the users who are watching them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tribunal_base::lock;
use tribunal_course::assignment::Feedback;
use tribunal_engine::judge::CaseResult;
use tribunal_engine::problem::is_sample;
use utoipa::ToSchema;

use super::feedback::Exposure;
use super::grading::hide_judge_error;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Done,
}

/// The ungraded submissions, by id. Each gets its channel only once it runs or is watched.
#[derive(Default)]
pub(crate) struct ProgressTracker(Mutex<HashMap<i64, Option<watch::Sender<GradingState>>>>);

#[derive(Default)]
struct GradingState {
    /// How many times grading has begun.
    round: usize,
    /// Why no worker can take the job, if that is so.
    waiting: Option<String>,
    judged: Vec<Arc<CaseResult>>,
}

/// One user's view of a submission that is being graded.
pub struct ProgressWatcher {
    state: watch::Receiver<GradingState>,
    exposure: Exposure,
    round: usize,
    delivered: usize,
}

impl GradingState {
    fn is_running(&self) -> bool {
        self.round > 0 && self.waiting.is_none()
    }
}

impl ProgressTracker {
    pub fn add(&self, id: i64) {
        lock(&self.0).entry(id).or_default();
    }

    /// Forgets a submission, which closes its channel and so wakes its watchers.
    pub fn remove(&self, id: i64) {
        lock(&self.0).remove(&id);
    }

    fn channel(&self, id: i64) -> Option<watch::Sender<GradingState>> {
        Some(lock(&self.0).get_mut(&id)?.get_or_insert_default().clone())
    }

    pub(crate) fn begin(&self, id: i64) {
        let restart = |state: &mut GradingState| {
            *state = GradingState { round: state.round + 1, ..GradingState::default() }
        };
        self.channel(id).inspect(|sender| sender.send_modify(restart));
    }

    pub fn report(&self, id: i64, case: CaseResult) {
        self.channel(id)
            .inspect(|sender| sender.send_modify(|state| state.judged.push(Arc::new(case))));
    }

    pub(crate) fn set_waiting(&self, id: i64, waiting: Option<String>) {
        self.channel(id).inspect(|sender| sender.send_modify(|state| state.waiting = waiting));
    }

    /// Returns a submission's status, and the reason if it is waiting for more than its turn.
    pub fn status(&self, id: i64) -> (Status, Option<String>) {
        match lock(&self.0).get(&id).and_then(Option::as_ref).map(|sender| sender.borrow()) {
            Some(state) if state.is_running() => (Status::Running, None),
            state => (Status::Queued, state.and_then(|state| state.waiting.clone())),
        }
    }

    pub fn running(&self) -> usize {
        lock(&self.0).values().flatten().filter(|sender| sender.borrow().is_running()).count()
    }

    pub(super) fn watch(&self, id: i64, exposure: Exposure) -> Option<ProgressWatcher> {
        Some(ProgressWatcher {
            state: self.channel(id)?.subscribe(),
            exposure,
            round: 0,
            delivered: 0,
        })
    }
}

impl ProgressWatcher {
    /// Returns whether grading has begun or restarted since the last call, and the newly judged
    /// cases. A solver gets secret cases only with the final grade, because the moment at which
    /// each one arrives would reveal its running time.
    pub(crate) fn take_updates(&mut self) -> (bool, Vec<Arc<CaseResult>>) {
        let state = self.state.borrow_and_update();
        let has_begun = state.round != self.round;
        let first = if has_begun { 0 } else { self.delivered };

        let shown = state.judged[first..].iter().map_while(|case| match self.exposure {
            Exposure::Full => Some(case.clone()),
            Exposure::Limited(Feedback::Verdict | Feedback::Groups) => None,
            Exposure::Limited(Feedback::Cases) | Exposure::Revealed => {
                is_sample(&case.name).then(|| {
                    let mut public = CaseResult::clone(case);
                    hide_judge_error(&mut public);
                    Arc::new(public)
                })
            }
        });
        let new: Vec<_> = shown.collect();
        (self.round, self.delivered) = (state.round, first + new.len());
        (has_begun, new)
    }

    pub fn waiting(&self) -> Option<String> {
        self.state.borrow().waiting.clone()
    }

    /// Waits for a change. Returns false once the grade has been stored.
    pub async fn changed(&mut self) -> bool {
        self.state.changed().await.is_ok()
    }
}
