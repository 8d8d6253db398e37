//! How far each submission that has no grade yet has come, for those who watch it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use utoipa::ToSchema;

use crate::base::lock;
use crate::judge::CaseResult;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Done,
}

/// By a submission's id. A channel is made only once it runs or is watched.
#[derive(Default)]
pub struct Pending(Mutex<HashMap<i64, Option<watch::Sender<Cases>>>>);

#[derive(Default)]
struct Cases {
    /// How often its grading has begun.
    round: usize,
    /// Why no worker can take it.
    waiting: Option<String>,
    /// As a solver sees each, and whole.
    judged: Vec<[Arc<CaseResult>; 2]>,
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

    pub fn begin(&self, id: i64) {
        let again =
            |cases: &mut Cases| *cases = Cases { round: cases.round + 1, ..Cases::default() };
        self.channel(id).inspect(|it| it.send_modify(again));
    }

    pub fn report(&self, id: i64, public: CaseResult, whole: CaseResult) {
        self.channel(id)
            .inspect(|it| it.send_modify(|it| it.judged.push([public, whole].map(Arc::new))));
    }

    pub fn explain(&self, id: i64, waiting: Option<String>) {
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
    pub fn news(&mut self) -> (bool, Vec<Arc<CaseResult>>) {
        let cases = self.cases.borrow_and_update();
        let has_begun = cases.round != self.round;
        let first = if has_begun { 0 } else { self.given };
        (self.round, self.given) = (cases.round, cases.judged.len());

        let new = cases.judged[first..].iter().map(|it| it[usize::from(self.is_whole)].clone());
        (has_begun, new.collect())
    }

    pub fn waiting(&self) -> Option<String> {
        self.cases.borrow().waiting.clone()
    }

    /// False once the grade is stored.
    pub async fn changes(&mut self) -> bool {
        self.cases.changed().await.is_ok()
    }
}
