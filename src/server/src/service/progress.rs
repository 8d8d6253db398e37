//! How far each submission that has no grade yet has come, for those who watch it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tribunal_base::lock;
use tribunal_engine::judge::CaseResult;
use tribunal_engine::problem::is_sample;
use utoipa::ToSchema;

use super::grading::hide_failure;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Done,
}

/// By a submission's id. A channel is made only once it runs or is watched.
#[derive(Default)]
pub(crate) struct Pending(Mutex<HashMap<i64, Option<watch::Sender<Cases>>>>);

#[derive(Default)]
struct Cases {
    /// How often its grading has begun.
    round: usize,
    /// Why no worker can take it.
    waiting: Option<String>,
    judged: Vec<Arc<CaseResult>>,
}

/// One person's view of one submission that is being graded.
pub struct Progress {
    cases: watch::Receiver<Cases>,
    is_whole: bool,
    round: usize,
    given: usize,
}

impl Cases {
    fn is_running(&self) -> bool {
        self.round > 0 && self.waiting.is_none()
    }
}

impl Pending {
    pub fn add(&self, id: i64) {
        lock(&self.0).entry(id).or_default();
    }

    /// Its watchers wake.
    pub fn remove(&self, id: i64) {
        lock(&self.0).remove(&id);
    }

    fn channel(&self, id: i64) -> Option<watch::Sender<Cases>> {
        Some(lock(&self.0).get_mut(&id)?.get_or_insert_default().clone())
    }

    pub(crate) fn begin(&self, id: i64) {
        let again =
            |cases: &mut Cases| *cases = Cases { round: cases.round + 1, ..Cases::default() };
        self.channel(id).inspect(|it| it.send_modify(again));
    }

    pub fn report(&self, id: i64, case: CaseResult) {
        self.channel(id).inspect(|it| it.send_modify(|it| it.judged.push(Arc::new(case))));
    }

    pub(crate) fn explain(&self, id: i64, waiting: Option<String>) {
        self.channel(id).inspect(|it| it.send_modify(|it| it.waiting = waiting));
    }

    /// With why it waits, if that is for more than its turn.
    pub fn status(&self, id: i64) -> (Status, Option<String>) {
        match lock(&self.0).get(&id).and_then(Option::as_ref).map(|it| it.borrow()) {
            Some(cases) if cases.is_running() => (Status::Running, None),
            cases => (Status::Queued, cases.and_then(|it| it.waiting.clone())),
        }
    }

    pub fn running(&self) -> usize {
        lock(&self.0).values().flatten().filter(|it| it.borrow().is_running()).count()
    }

    pub fn watch(&self, id: i64, is_whole: bool) -> Option<Progress> {
        Some(Progress { cases: self.channel(id)?.subscribe(), is_whole, round: 0, given: 0 })
    }
}

impl Progress {
    /// Whether the grading has begun, or begun afresh, since the last call, and the cases since then.
    /// A solver gets the secret ones only with the grade, as the moment of each would tell its time.
    pub(crate) fn news(&mut self) -> (bool, Vec<Arc<CaseResult>>) {
        let cases = self.cases.borrow_and_update();
        let has_begun = cases.round != self.round;
        let first = if has_begun { 0 } else { self.given };

        let shown = cases.judged[first..].iter().map_while(|case| match self.is_whole {
            true => Some(case.clone()),
            false => is_sample(&case.name).then(|| {
                let mut public = CaseResult::clone(case);
                hide_failure(&mut public);
                Arc::new(public)
            }),
        });
        let new: Vec<_> = shown.collect();
        (self.round, self.given) = (cases.round, first + new.len());
        (has_begun, new)
    }

    pub fn waiting(&self) -> Option<String> {
        self.cases.borrow().waiting.clone()
    }

    /// False once the grade is stored.
    pub async fn changes(&mut self) -> bool {
        self.cases.changed().await.is_ok()
    }
}
