//! Joins each student of a download to their table in the assignment, and to their row in the roster.

use super::download::Person;
use super::names::{self, squashed};
use super::roster::Roster;
use super::work::Work;
use crate::assignment::{Assignment, Counts, Decision, HandedIn, StudentEntry, Terms, When};
use crate::base::error::Result;
use crate::base::text;
use crate::problem::Problem;

pub struct Member<'a> {
    pub work: Work,
    pub entry: Option<&'a StudentEntry>,
    /// Their place among the roster's people.
    pub place: Option<usize>,
    /// When the roster says that they handed in.
    submitted: Option<When>,
    extended_to: Option<When>,
}

/// Students whom only the assignment knows are added if it gives them a score. Also returns warnings.
pub fn enrol<'a>(
    class: Vec<Work>,
    assignment: Option<&'a Assignment>,
    roster: Option<&Roster>,
) -> Result<(Vec<Member<'a>>, Vec<String>)> {
    let mut members: Vec<_> = class.into_iter().map(Member::new).collect();
    let mut warnings = Vec::new();
    find_rows(&mut members, roster);

    let Some(assignment) = assignment else { return Ok((members, warnings)) };
    for (name, entry) in &assignment.config.students {
        let refuse =
            |message: String| Err(assignment.error_at(&format!("students/{name}"), &message));

        match called(name, &members, roster)[..] {
            [at] if members[at].entry.is_none() => members[at].entry = Some(entry),
            [at] => {
                return refuse(format!(
                    "another table is for {} too; join them",
                    members[at].work.name
                ));
            }
            [a, b, ..] => {
                let [a, b] = [a, b].map(|at| &members[at].work.name);
                return refuse(format!("this fits both \"{a}\" and \"{b}\"; write one of those"));
            }
            [] => {
                let hint = text::suggestion(name, members.iter().map(|it| it.work.name.as_str()));
                warnings
                    .push(format!("the assignment names {name}, who is not in the download{hint}"));

                if entry.problems.values().any(|it| it.score.is_some()) {
                    let work = Work::new(Person { name: name.clone(), ..Person::default() });
                    members.push(Member { entry: Some(entry), ..Member::new(work) });
                }
            }
        }
    }

    members.sort_by(|a, b| names::natural_order(&a.work.name, &b.work.name));
    find_rows(&mut members, roster);
    Ok((members, warnings))
}

fn find_rows(members: &mut [Member], roster: Option<&Roster>) {
    let Some(roster) = roster else { return };
    let students: Vec<_> = members
        .iter()
        .map(|it| (&it.work.person, it.entry.and_then(|it| it.id.as_deref())))
        .collect();

    for (at, place) in roster.find_all(&students).into_iter().enumerate() {
        members[at].place = place;
        members[at].submitted = place.and_then(|place| roster.people[place].submitted);
        members[at].extended_to = place.and_then(|place| roster.people[place].extended_to);
    }
}

/// The members whom a teacher could mean by `name`: by the name in the gradebook, or else by any.
fn called(name: &str, members: &[Member], roster: Option<&Roster>) -> Vec<usize> {
    let all = |fits: &dyn Fn(&Member) -> bool| {
        (0..members.len()).filter(|&at| fits(&members[at])).collect::<Vec<_>>()
    };
    let (composed, loose) = (names::composed(name), squashed(name));

    let is_known_as = |member: &Member| {
        let Person { name: own, id, aliases } = &member.work.person;
        let mut known =
            [&member.work.name, own].into_iter().chain(id.iter().map(|(_, id)| id)).chain(aliases);
        known.any(|it| !loose.is_empty() && squashed(it) == loose)
            || roster
                .zip(member.place)
                .is_some_and(|(roster, at)| roster.people[at].is_called(name))
    };
    Some(all(&|it| it.work.name == composed))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| all(&is_known_as))
}

impl Member<'_> {
    fn new(work: Work) -> Self {
        Self { work, entry: None, place: None, submitted: None, extended_to: None }
    }

    /// For the problem that is number `at` in the assignment.
    pub fn decision(
        &self,
        assignment: Option<&Assignment>,
        at: usize,
        problem: &Problem,
    ) -> Decision {
        let found =
            assignment.zip(self.entry).and_then(|(it, entry)| it.decision(entry, at, problem));
        found.cloned().unwrap_or_default()
    }

    /// With no assignment there is no deadline, and the last attempt counts.
    pub fn terms(&self, assignment: Option<&Assignment>) -> Terms {
        let plain = Terms { counts: Counts::Last, ..Terms::default() };
        assignment.map_or(plain, |assignment| assignment.terms(self.entry, self.extended_to))
    }

    pub fn has_listed_time(&self) -> bool {
        self.submitted.is_some()
    }

    /// The time of the attempt for which the download states `at`.
    pub fn time_of(&self, at: Option<When>) -> Option<When> {
        let stated = self.entry.and_then(|entry| entry.submitted).map(|it| When::Exact(it.instant));
        stated.or(at).or(self.submitted)
    }

    pub fn handed_in(&self, assignment: Option<&Assignment>, at: Option<When>) -> HandedIn {
        match assignment.zip(self.time_of(at)) {
            Some((assignment, when)) => assignment.handed_in(when),
            None if self.work.is_late => HandedIn::Late,
            None => HandedIn::Unknown,
        }
    }
}
