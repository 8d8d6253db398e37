//! Takes every student from their files to their marks, with all slots kept busy.

use std::collections::HashSet;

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
use crate::scheduler::Threads;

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
        };
        Self {
            settings,
            placer,
            graders,
            saved,
            columns: placer.columns.iter().zip(graders).map(column).collect(),
        }
    }

    /// Files are read on `slots` threads, and up to `jobs` are graded at once.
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

        // Each thread waits on one job at a time.
        let attempts: Vec<_> = placed.iter().flatten().collect();
        let width = self.columns.len();
        let trials = Threads::new(jobs).workers(cancel, || ()).map(
            attempts.len() * width,
            |(), index| {
                self.try_offer(attempts[index / width], index % width)
                    .inspect(|_| progress(attempts.len() * width))
            },
        )?;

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

    fn try_offer(&self, placed: &Placed, column: usize) -> Result<Trials> {
        let is_taken = |stray: &Handed| {
            let programs = placed.offers.iter().filter_map(|offer| offer.choice.program());
            programs.flat_map(|it| &it.items).any(|it| it.path == stray.items[0].path)
        };
        Trials::run(&placed.offers[column], is_taken, &self.graders[column], self.saved)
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
