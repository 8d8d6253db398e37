//! Takes every student from their files to their marks, with all slots kept busy.

use std::collections::HashSet;
use std::time::Duration;

use super::Settings;
use super::class::{Column, Student};
use super::enrol::Member;
use super::grader::ProblemGrader;
use super::handed::Handed;
use super::offer::Placed;
use super::place::Placer;
use super::saved::ResultStore;
use super::settle::{self, Settling};
use super::trial::Trials;
use crate::assignment::Decision;
use crate::base::cancel::Cancel;
use crate::base::error::Result;
use crate::scheduler::{Owner, Threads, Turns};

/// The pause before each further pass over what the judge failed on. A fault may pass by itself,
/// as when a package was being upgraded.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

pub struct Marking<'a> {
    settings: &'a Settings,
    placer: &'a Placer<'a>,
    graders: &'a [ProblemGrader<'a>],
    saved: &'a ResultStore,
    pub columns: Vec<Column>,
}

impl<'a> Marking<'a> {
    pub fn new(
        settings: &'a Settings,
        placer: &'a Placer,
        graders: &'a [ProblemGrader],
        saved: &'a ResultStore,
    ) -> Self {
        let column = |(&(at, _), grader): (&(usize, _), &ProblemGrader)| Column {
            id: settings.problems[at].id.clone(),
            title: settings.problems[at].config.title.clone(),
            points: settings
                .assignment
                .as_ref()
                .and_then(|it| it.config.problems[at].points)
                .unwrap_or(grader.max_score()),
            cases: grader.case_names(),
            snapshot: grader.snapshot().clone(),
        };
        Self {
            settings,
            placer,
            graders,
            saved,
            columns: placer.columns.iter().zip(graders).map(column).collect(),
        }
    }

    /// Files are read on `slots` threads, and `jobs` fill the slots when they are graded at once.
    pub fn mark_all(
        &self,
        members: &[Member],
        [slots, jobs]: [usize; 2],
        cancel: &Cancel,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Student>> {
        let placed = Threads::new(slots).workers(cancel, || ()).map(members.len(), |(), at| {
            Ok(self.placer.place(&members[at].work, &self.decisions(&members[at])))
        })?;

        let width = self.columns.len();
        let offers: Vec<_> = (placed.iter().enumerate())
            .flat_map(|(student, attempts)| {
                attempts.iter().map(move |it| (Owner::unattended(student), it))
            })
            .flat_map(|(owner, attempt)| (0..width).map(move |column| (owner, attempt, column)))
            .collect();
        let try_all = |numbers: &[usize], done: &(dyn Fn() + Sync)| {
            let owners: Vec<_> = numbers.iter().map(|&number| offers[number].0).collect();
            Turns::map(&owners, jobs, cancel, |at| {
                self.try_offer(offers[numbers[at]]).inspect(|_| done())
            })
        };

        let mut trials = try_all(&Vec::from_iter(0..offers.len()), &|| progress(offers.len()))?;
        for pause in PAUSES {
            let failed: Vec<_> = (0..trials.len()).filter(|&at| trials[at].has_failure()).collect();
            if failed.is_empty() {
                break;
            }
            cancel.sleep(pause)?;
            for (&at, again) in failed.iter().zip(try_all(&failed, &|| ())?) {
                trials[at] = again;
            }
        }

        // Results of other problems are kept for a later run, unless they might hold a secret.
        let ids: Vec<_> = self.columns.iter().map(|it| it.id.as_str()).collect();
        let current: HashSet<_> = trials.iter().flat_map(Trials::keys).collect();
        self.saved.prune(&current, Some(&ids[..]).filter(|_| !self.settings.grading.hide_secret));

        let mut trials = trials.chunks(width);
        let student = |(member, placed): (&Member, &Vec<Placed>)| {
            self.student(member, placed.iter().zip(&mut trials).collect())
        };
        Ok(members.iter().zip(&placed).map(student).collect())
    }

    fn decisions(&self, member: &Member) -> Vec<Decision> {
        let Settings { assignment, problems, .. } = self.settings;
        self.placer
            .columns
            .iter()
            .map(|&(at, _)| member.decision(assignment.as_ref(), at, &problems[at]))
            .collect()
    }

    fn try_offer(&self, (owner, placed, column): (Owner, &Placed, usize)) -> Result<Trials> {
        let is_taken = |stray: &Handed| {
            let programs = placed.offers.iter().filter_map(|offer| offer.choice.program());
            programs.flat_map(|it| &it.items).any(|it| it.path == stray.items[0].path)
        };
        let grade = |handed: &Handed| self.graders[column].grade(handed, owner, self.saved);
        Trials::run(&placed.offers[column], is_taken, grade)
    }

    fn student(&self, member: &Member, attempts: Vec<(&Placed, &[Trials])>) -> Student {
        let assignment = self.settings.assignment.as_ref();
        let decisions = self.decisions(member);
        let mut student =
            Student { name: member.work.name.clone(), marks: Vec::new(), unplaced: Vec::new() };

        let mut by_column = vec![Vec::new(); self.columns.len()];
        for (placed, trials) in attempts {
            let unread = member.work.unread.iter().filter(|it| it.item.at == placed.at).collect();
            let (marks, unplaced) =
                Settling { placed, trials, unread, wording: self.placer.wording }.marks(&decisions);
            student.unplaced.extend(unplaced);

            for (all, mut mark) in by_column.iter_mut().zip(marks) {
                mark.at = member.time_of(placed.at);
                all.push((mark, member.handed_in(assignment, placed.at)));
            }
        }

        let terms = member.terms(assignment);
        for ((attempts, column), decision) in
            by_column.into_iter().zip(&self.columns).zip(&decisions)
        {
            student.marks.push(settle::count(attempts, &terms, column, decision));
        }
        student.unplaced.iter_mut().for_each(|file| file.student = Some(student.name.clone()));
        student
    }
}
