//! One student of the class: their work, and what the assignment and the roster say of them.

use tribunal_engine::problem::Problem;

use super::download::Person;
use super::names::{caseless, composed, squashed};
use super::roster::{Index, Roster};
use super::work::Work;
use crate::assignment::{
    Assignment, Decision, Doubt, Granted, HandedIn, Lateness, StudentEntry, When,
};

#[derive(Clone)]
pub(crate) struct Member {
    pub work: Work,
    pub entry: Option<StudentEntry>,
    /// Their place among the roster's people.
    pub place: Option<usize>,
    /// The group whose work it is.
    pub group: Option<String>,
    /// What the roster says of when they handed in, and of their own deadlines.
    listed: HandedIn,
    granted: Granted,
}

impl Member {
    pub fn new(work: Work) -> Self {
        let (listed, granted) = (HandedIn::Untimed, Granted::default());
        Self { work, entry: None, place: None, group: None, listed, granted }
    }

    pub(crate) fn seat(&mut self, roster: &Roster, place: Option<usize>) {
        let row = place.map(|at| &roster.people[at]);
        self.place = place;
        self.listed = row.map_or(HandedIn::Untimed, |it| it.handed_in);
        self.granted = row.map(|it| it.granted).unwrap_or_default();
    }

    /// For the problem that is number `at` in the assignment.
    pub fn decision(
        &self,
        assignment: Option<&Assignment>,
        at: usize,
        problem: &Problem,
    ) -> Decision {
        let given = assignment.zip(self.entry.as_ref());
        given.and_then(|(it, entry)| it.decision(entry, at, problem)).cloned().unwrap_or_default()
    }

    /// Of the attempt for which the download states `at`.
    pub(crate) fn handed_in(&self, at: Option<When>) -> HandedIn {
        let stated = self.entry.as_ref().and_then(|entry| entry.submitted);
        match (stated.map(|it| When::Exact(it.instant)).or(at), self.listed) {
            (Some(when), _) => HandedIn::At(when),
            (None, HandedIn::Untimed) if self.work.is_late => HandedIn::InDoubt(Doubt::Flagged),
            (None, listed) => listed,
        }
    }

    pub fn lateness(&self, assignment: Option<&Assignment>, at: Option<When>) -> Lateness {
        match (assignment, self.handed_in(at)) {
            (Some(it), handed_in) => it.lateness(self.entry.as_ref(), self.granted, handed_in),
            (None, HandedIn::InDoubt(Doubt::Draft)) => Lateness::Unknown(Doubt::Draft),
            (None, _) => Lateness::None,
        }
    }

    /// Whether the download has `typed` as their name, login or id.
    fn is_known_as(&self, typed: &str) -> bool {
        let Person { name, id, aliases, .. } = &self.work.person;
        let ids = id.iter().map(|(_, id)| id);
        let mut known = [&self.work.name, name].into_iter().chain(ids).chain(aliases);
        known.any(|it| caseless(it) == caseless(typed))
    }

    /// Whether `typed` is another spelling of their name. Of two single words either may be a login.
    fn is_spelled(&self, typed: &str) -> bool {
        let Person { name, is_login, aliases, .. } = &self.work.person;
        let mut names = [name].into_iter().filter(|_| !is_login).chain(aliases);
        let is_a_name = |it: &str| it.contains([' ', ',']) || !it.is_ascii();
        let loose = squashed(typed);
        !loose.is_empty()
            && names.any(|it| (is_a_name(it) || is_a_name(typed)) && squashed(it) == loose)
    }
}

/// The members whom a teacher could mean by `name`: by the name in the gradebook, or else by an id,
/// or else by a name.
pub fn called(name: &str, members: &[Member], index: Option<&Index>) -> Vec<usize> {
    let all = |fits: &dyn Fn(&Member) -> bool| {
        (0..members.len()).filter(|&at| fits(&members[at])).collect::<Vec<_>>()
    };
    let is_in = |it: &Member, rows: &[usize]| it.place.is_some_and(|at| rows.contains(&at));

    let composed = composed(name);
    let same = all(&|it| it.work.name == composed);
    if !same.is_empty() {
        return same;
    }

    // The login of somebody who handed nothing in must not reach a name that is like it.
    let rows = index.map(|it| it.with_id(name)).unwrap_or_default();
    let by_id = all(&|it| it.is_known_as(name) || is_in(it, &rows));
    if !by_id.is_empty() || !rows.is_empty() {
        return by_id;
    }
    let rows = index.map(|it| it.called(name)).unwrap_or_default();
    all(&|it| it.is_spelled(name) || is_in(it, &rows))
}
