//! Turns one student's placed and graded programs into marks. It runs nothing.
//!
//! A mark is settled only if nothing else that the student handed in could change it.

use std::collections::HashSet;
use std::path::PathBuf;

use tribunal_base::remedy::{Remedy, Wording};
use tribunal_base::units::decimal;
use tribunal_base::verdict::Verdict;
use tribunal_base::{files, text};

use super::build_files;
use super::class::{Mark, Status, Unplaced};
use super::grader::GradeSummary;
use super::offer::{Choice, PlacedAttempt, Suspicion, UngradedFile};
use super::offer_results::OfferResults;
use super::student_program::StudentProgram;
use super::work::{StudentFile, UnreadableFile};
use crate::assignment::{Attempt, Decision, Doubt, Lateness, Scheme, Standing, TimeDoubt};

const FILES_NAMED: usize = 8;

/// One attempt, with the results of its programs for each column.
pub(crate) struct GradedAttempt<'a> {
    pub placed: &'a PlacedAttempt,
    pub trials: &'a [OfferResults],
    pub unread: Vec<&'a UnreadableFile>,
    pub wording: Wording,
}

impl GradedAttempt<'_> {
    /// Returns a mark for each column, in the problem's own points, and the files that no mark
    /// used.
    pub fn marks(&self, decisions: &[Decision]) -> (Vec<Mark>, Vec<Unplaced>) {
        let columns = 0..self.trials.len();
        let mut marks: Vec<_> = columns.clone().map(|column| self.first_mark(column)).collect();

        let used: HashSet<_> = marks
            .iter()
            .flat_map(|mark| &mark.handed.items)
            .map(|item| item.path.clone())
            .collect();
        let left: Vec<_> =
            self.placed.files.iter().filter(|file| !used.contains(&file.item.path)).collect();
        for column in columns.filter(|&column| decisions[column].file.is_none()) {
            if let Some((status, reason)) = self.doubt(column, &marks[column], &used, &left) {
                marks[column].remedy = self.remedy(&marks[column]);
                marks[column].doubt(status, reason);
            }
        }

        let unread = self.unread.iter().map(|file| (&file.item.label, &file.reason));
        let files = unread.chain(left.iter().map(|file| (&file.item.label, &file.reason)));
        let files = files.map(|(file, reason)| Unplaced {
            file: file.clone(),
            reason: reason.clone(),
            student: None,
        });
        (marks, files.collect())
    }

    /// Says how to settle a mark that is in doubt, where choosing another file would not help.
    fn remedy(&self, mark: &Mark) -> Option<String> {
        let graded = mark.graded.as_ref().filter(|graded| !graded.is_full())?;
        if graded.is_illegible {
            return Some((self.wording)(&Remedy::NameEncoding));
        }
        if graded.code_magic.is_some() {
            return Some("try it in Jupyter, and give its `score`".into());
        }
        build_files::different_build(&self.placed.build_files, &mark.handed, graded)
            .map(|_| "try it that way, and give its `score`".into())
    }

    fn strays(&self, column: usize) -> impl Iterator<Item = (&StudentProgram, &GradeSummary)> {
        let strays = self.placed.offers[column].strays.iter().zip(&self.trials[column].strays);
        strays.filter_map(|(handed, graded)| Some((handed, graded.as_ref()?)))
    }

    /// Finds a program that passes every case of this problem and of no other, and so is certainly
    /// meant for it.
    fn proven_stray(&self, column: usize) -> Option<(&StudentProgram, &GradeSummary)> {
        let passes = |column: usize, handed: &StudentProgram| {
            self.strays(column).any(|(stray, graded)| stray.is(handed) && graded.is_accepted())
        };
        let only_here = |handed: &StudentProgram| {
            (0..self.trials.len()).all(|other| passes(other, handed) == (other == column))
        };
        self.strays(column).find(|(handed, _)| only_here(handed))
    }

    fn first_mark(&self, column: usize) -> Mark {
        let offer = &self.placed.offers[column];
        let chosen = offer.choice.program().zip(self.trials[column].chosen.as_ref());
        let proven = self
            .proven_stray(column)
            .filter(|_| matches!(offer.choice, Choice::None | Choice::Template(_)));

        let mut mark = Mark::missing();
        match (&offer.choice, proven.or(chosen)) {
            (Choice::Open(handed, reason), _) => {
                mark.handed = handed.clone();
                mark.doubt(Status::Ambiguous, reason.clone());
            }
            (_, Some((handed, graded))) => {
                mark.take(handed, graded);
                mark.remarks.extend(proven.map(|_| {
                    format!("{} was placed here, as it passes every case", handed.label())
                }));
            }
            (_, None) if offer.has_starter => {
                mark.remarks.push("the starter files came back unchanged".into())
            }
            (_, None) => {}
        }
        mark
    }

    fn doubt(
        &self,
        column: usize,
        mark: &Mark,
        used: &HashSet<PathBuf>,
        left: &[&UngradedFile],
    ) -> Option<(Status, String)> {
        let unread = self
            .unread
            .first()
            .map(|file| format!("it may be in {}, which could not be read", file.item.label));
        let unplaced = self.unplaced(column, left).map(|reason| (Status::Unplaced, reason));
        let ambiguous = |reason| (Status::Ambiguous, reason);

        match (mark.status, &mark.graded) {
            (Status::Missing, _) => unread.map(ambiguous).or(unplaced),
            (Status::Graded, Some(graded)) if graded.is_full() => {
                self.better_rival(column, mark, graded, used).map(ambiguous)
            }
            (Status::Graded, Some(graded)) => {
                let is_template = matches!(self.placed.offers[column].choice, Choice::Template(_));
                let may_be_a_helper = self.may_be_a_helper(column, mark, graded, left);
                let reason = self
                    .better_rival(column, mark, graded, used)
                    .or(unread)
                    .or_else(|| self.possible_misbuild(column, mark, graded));
                reason.map(ambiguous).or(unplaced.filter(|_| is_template || may_be_a_helper))
            }
            _ => None,
        }
    }

    /// Whether the real work may be in a file that could not be graded.
    fn may_be_a_helper(
        &self,
        column: usize,
        mark: &Mark,
        graded: &GradeSummary,
        left: &[&UngradedFile],
    ) -> bool {
        let size = |item: &StudentFile| item.path.metadata().map_or(0, |file| file.len());
        let program_size: u64 = mark.handed.items.iter().map(|item| size(item)).sum();
        left.iter().filter(|file| file.may_answer.contains(&column)).any(|file| {
            match file.suspicion {
                Suspicion::None => false,
                Suspicion::MayBeCode => {
                    graded.passed() == 0 && !self.placed.offers[column].is_named
                }
                Suspicion::IsCode => graded.passed() == 0 || size(&file.item) > program_size,
            }
        })
    }

    fn unplaced(&self, column: usize, left: &[&UngradedFile]) -> Option<String> {
        let described = |file: &&&UngradedFile| {
            let tried =
                self.strays(column).find(|(handed, _)| handed.items[0].path == file.item.path);
            match tried.map(|(_, graded)| (graded.passed(), graded.cases.len())) {
                Some((passed @ 1.., total)) => {
                    format!("{} (passes {passed} of {total} cases)", file.item.label)
                }
                Some(_) | None => file.item.label.clone(),
            }
        };
        let files: Vec<_> = left.iter().filter(|file| file.may_answer.contains(&column)).collect();
        let named: Vec<_> = files.iter().take(FILES_NAMED).map(described).collect();

        match files[..] {
            [] => None,
            [only] => Some(format!("{} may be the work, but {}", named[0], only.reason)),
            _ => Some(format!(
                "any of {} may be the work: {}",
                text::count(files.len(), "file"),
                named.join(", ")
            )),
        }
    }

    fn better_rival(
        &self,
        column: usize,
        mark: &Mark,
        own: &GradeSummary,
        used: &HashSet<PathBuf>,
    ) -> Option<String> {
        let rivals = self.placed.offers[column].rivals.iter().zip(&self.trials[column].rivals);
        let rivals = rivals
            .filter_map(|(rival, graded)| Some((&rival.handed, graded.as_ref()?, rival.is_equal)));
        let strays =
            self.strays(column).filter(|(handed, _)| !used.contains(&handed.items[0].path));

        let mut others = rivals.chain(strays.map(|(handed, graded)| (handed, graded, false)));
        let (handed, other, _) = others.find(|(_, other, is_equal)| match other.failure {
            Some(_) => *is_equal || !own.is_full(),
            None => other.share > own.share || (*is_equal && other.share != own.share),
        })?;
        if let Some(failure) = &other.failure {
            let label = &handed.items[0].label;
            return Some(format!("{label} could be the submission, and was not judged: {failure}"));
        }

        let [ours, theirs] = [own, other].map(|graded| decimal(100.0 * graded.share, 0));
        Some(format!(
            "{} earns {ours}% and {} earns {theirs}%; either could be the submission",
            mark.handed.items[0].label, handed.items[0].label
        ))
    }

    /// Explains why the program may have failed only because of how we read or built it.
    fn possible_misbuild(
        &self,
        column: usize,
        mark: &Mark,
        graded: &GradeSummary,
    ) -> Option<String> {
        let label = mark.handed.label();
        let is_wanted = |file: &&UngradedFile| {
            graded
                .missing_header
                .as_ref()
                .is_some_and(|name| files::name(&file.item.name).eq_ignore_ascii_case(name))
        };

        if graded.is_illegible {
            Some(format!("{label} is in a legacy encoding, not UTF-8, which may be why it fails"))
        } else if let Some(magic) = graded.code_magic {
            Some(format!(
                "{label} uses {magic}, which is left out here, and may fail for that reason"
            ))
        } else if self.placed.offers[column].is_in_driver {
            Some(format!(
                "{label} seems to be the driver with the work written into it, and fails as a submission"
            ))
        } else if let Some(header) = self.placed.files.iter().find(is_wanted) {
            Some(format!(
                "{label} does not find {} by the name that it includes, as it might on Windows",
                header.item.label
            ))
        } else if let Some((build_file, words)) =
            build_files::different_build(&self.placed.build_files, &mark.handed, graded)
        {
            Some(format!(
                "{label} fails as it is built here, but {} builds it with {words}",
                build_file.label
            ))
        } else {
            (graded.has_clash && mark.handed.items.len() > 1).then(|| {
                format!("two of these define the same thing, so one may be an old copy: {label}")
            })
        }
    }
}

/// Why lateness leaves a mark unsettled, and what the teacher can do about it.
fn explain(doubt: TimeDoubt) -> [&'static str; 2] {
    match doubt {
        TimeDoubt::Flagged => [
            "it was handed in late, and the download does not say when",
            "give the student's `submitted` or `due`",
        ],
        TimeDoubt::Draft => [
            "it is a draft, which was never submitted",
            "to count it, give the student's `submitted`",
        ],
        TimeDoubt::Illegible => [
            "a date in this student's row of the roster has no plain day and month",
            "use the worksheet as it was downloaded, or give the student's `submitted`",
        ],
        TimeDoubt::NoZone => [
            "its time states no zone, and could lie on either side of a deadline",
            "set the assignment's `timezone`",
        ],
        TimeDoubt::ClockChange => [
            "it was handed in as the clocks changed, and could lie on either side of a deadline",
            "give the student's `submitted`",
        ],
    }
}

fn attempt((mark, lateness): &(Mark, Lateness)) -> Attempt {
    let (share, is_charged) = match (mark.standing(), &mark.graded) {
        (Standing::InDoubt(Doubt::JudgeError), _) => (Err(Doubt::JudgeError), Some(false)),
        (Standing::InDoubt(doubt), _) => (Err(doubt), None),
        (_, Some(graded)) => (Ok(graded.share), Some(graded.verdict != Verdict::CompileError)),
        (_, None) => (Err(Doubt::Ambiguous), None),
    };
    Attempt { lateness: *lateness, share, is_charged }
}

/// Returns the mark that counts, in the assignment's points. `attempts` are in order of time.
pub fn count(mut attempts: Vec<(Mark, Lateness)>, scheme: Scheme, decision: &Decision) -> Mark {
    let none = attempts.last().expect("never empty").0.clone();
    attempts.retain(|(mark, _)| mark.status != Status::Missing);
    let count = attempts.len();
    let counted = scheme.mark(&Vec::from_iter(attempts.iter().map(attempt)), decision);

    let mut mark = counted.attempt.map_or(none, |at| attempts.swap_remove(at).0);
    (mark.lateness, mark.is_decided) = (counted.lateness, decision.score.is_some());
    mark.comment.clone_from(&decision.note);
    let number = counted.attempt.filter(|_| count > 1);
    mark.remarks.extend(number.map(|at| format!("attempt {} of {count} counts", at + 1)));
    if decision.score.is_some_and(|score| score > scheme.points) {
        let points = decimal(scheme.points, 2);
        mark.remarks.push(format!("the score that was set is over the problem's {points} points"));
    }
    mark.remarks.extend(scheme.rubric.iter().filter_map(|criterion| {
        let [given, most] = [*decision.rubric.get(&criterion.id)?, criterion.points];
        Some(format!("{}: {} of {}", criterion.label(), decimal(given, 2), decimal(most, 2)))
    }));

    match (counted.standing, counted.lateness) {
        (Standing::Scored(score), _) => mark.settle(score),
        (Standing::InDoubt(Doubt::Unmarked), _) => {
            mark.status = Status::Unmarked;
            mark.note = Some("its rubric is still to be filled in".into());
            mark.remedy = Some("give the student's `rubric`".into());
        }
        (Standing::InDoubt(_), Lateness::Unknown(doubt)) if mark.status == Status::Graded => {
            let [reason, remedy] = explain(doubt);
            mark.remedy = Some(remedy.into());
            mark.doubt(Status::Ambiguous, reason.into());
        }
        (Standing::InDoubt(_), _) if mark.status == Status::Graded => mark.doubt(
            Status::Ambiguous,
            "whether it is within the limit on attempts depends on an earlier one, which is in doubt"
                .into(),
        ),
        (Standing::InDoubt(_) | Standing::Missing, _) => {}
    }
    mark
}
