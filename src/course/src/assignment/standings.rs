//! Where people stand while an assignment runs live: each one's marks, and the scoreboard.
//!
//! These functions are pure. A frozen scoreboard is computed without looking at any later verdict,
//! so it cannot leak one.

use std::cmp::Ordering;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use tribunal_base::units::decimal;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::whole_if_possible;

use super::{Attempt, Decision, Lateness, Scoreboard, Terms, rounded};

const PENALTY_MINUTES: i64 = 20;

/// One submission to a problem.
#[derive(Clone, Copy)]
pub struct Try {
    pub id: i64,
    pub at: Timestamp,
    /// This is `None` until the submission has been graded.
    pub verdict: Option<Verdict>,
    pub share: f64,
}

/// One person's work on one problem, and the rules for it.
pub struct Effort<'a> {
    pub problem: &'a str,
    pub points: f64,
    pub terms: Terms,
    pub decision: Option<&'a Decision>,
    /// The submissions, in order of time.
    pub tries: &'a [Try],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Missing,
    Scored(f64),
    /// The mark depends on a submission that has no grade yet.
    Waiting,
    JudgeError,
}

pub struct LiveMark {
    pub standing: Standing,
    /// The submission that counts, or that leaves the mark in doubt.
    pub counted: Option<Try>,
    pub lateness: Lateness,
    pub note: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ScoreboardRow))]
pub struct Row {
    pub rank: usize,
    pub user: String,
    pub solved: usize,
    /// The ICPC penalty, in minutes.
    pub penalty: i64,
    #[serde(serialize_with = "whole_if_possible")]
    pub score: f64,
    pub problems: Vec<Cell>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ScoreboardCell))]
pub struct Cell {
    pub problem: String,
    pub solved: bool,
    /// The minute of the contest in which the problem was solved.
    pub minute: Option<i64>,
    /// How many submissions were rejected before the problem was solved. CE and JE are not counted.
    pub rejected: i64,
    /// Submissions that may yet change this cell: ungraded, JE or made after the freeze.
    pub pending: usize,
    #[serde(serialize_with = "whole_if_possible")]
    pub score: f64,
}

/// The rules by which a scoreboard is computed.
pub struct Contest {
    pub kind: Scoreboard,
    /// Submissions from before this time belong to an earlier round, and are ignored.
    pub start: Timestamp,
    /// The verdicts of submissions made from this time on are not shown.
    pub frozen_at: Option<Timestamp>,
}

impl Try {
    fn is_settled(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict != Verdict::JudgeError)
    }
}

impl Standing {
    /// Returns `None` while the score is in doubt.
    pub fn score(self) -> Option<f64> {
        match self {
            Self::Missing => Some(0.0),
            Self::Scored(score) => Some(score),
            Self::Waiting | Self::JudgeError => None,
        }
    }
}

/// Formats the standing as a cell of the gradebook.
impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => f.pad("missing"),
            Self::Scored(score) => f.pad(&decimal(*score, 2)),
            Self::Waiting => f.pad("queued"),
            Self::JudgeError => f.pad("JE"),
        }
    }
}

impl Effort<'_> {
    pub fn mark(&self) -> LiveMark {
        let attempt = |submission: &Try| Attempt {
            lateness: self.terms.lateness(submission.at),
            share: submission.is_settled().then_some(submission.share),
        };
        let counted = self.terms.counts.count(&self.tries.iter().map(attempt).collect::<Vec<_>>());
        let chosen = counted.as_ref().map(|counted| self.tries[counted.attempt]);

        let decided = self.decision.and_then(|decision| decision.score);
        let earned =
            counted.as_ref().and_then(|counted| counted.share).map(|share| share * self.points);
        let standing = match (decided.or(earned), chosen.map(|submission| submission.verdict)) {
            (Some(score), _) => Standing::Scored(rounded(score)),
            (None, None) => Standing::Missing,
            (None, Some(None)) => Standing::Waiting,
            (None, Some(Some(_))) => Standing::JudgeError,
        };
        LiveMark {
            standing,
            counted: chosen,
            lateness: counted
                .filter(|_| decided.is_none())
                .map_or(Lateness::None, |counted| counted.lateness),
            note: self.decision.and_then(|decision| decision.note.clone()),
        }
    }
}

impl Contest {
    /// Computes the scoreboard. People with no submission and no score from the teacher are left
    /// out.
    pub fn rows<'a>(&self, people: impl Iterator<Item = (&'a str, Vec<Effort<'a>>)>) -> Vec<Row> {
        let takes_part = |effort: &Effort| {
            !effort.tries.is_empty()
                || effort.decision.is_some_and(|decision| decision.score.is_some())
        };
        let people = people.filter(|(_, efforts)| efforts.iter().any(takes_part));

        let mut rows: Vec<_> = people.map(|(user, efforts)| self.row(user, &efforts)).collect();
        rows.sort_by(|a, b| self.order(a, b));
        for at in 0..rows.len() {
            let is_tied = at > 0 && self.order(&rows[at - 1], &rows[at]).is_eq();
            rows[at].rank = if is_tied { rows[at - 1].rank } else { at + 1 };
        }
        rows
    }

    fn order(&self, a: &Row, b: &Row) -> Ordering {
        if self.kind != Scoreboard::Icpc {
            return b.score.total_cmp(&a.score);
        }
        let last = |row: &Row| row.problems.iter().filter_map(|cell| cell.minute).max();
        b.solved.cmp(&a.solved).then(a.penalty.cmp(&b.penalty)).then_with(|| last(a).cmp(&last(b)))
    }

    fn row(&self, user: &str, efforts: &[Effort]) -> Row {
        let problems: Vec<_> = efforts.iter().map(|effort| self.cell(effort)).collect();
        let penalty = |cell: &Cell| Some(cell.minute? + PENALTY_MINUTES * cell.rejected);
        Row {
            rank: 0,
            user: user.into(),
            solved: problems.iter().filter(|cell| cell.solved).count(),
            penalty: problems.iter().filter_map(penalty).sum(),
            score: rounded(problems.iter().fold(0.0, |sum, cell| sum + cell.score)),
            problems,
        }
    }

    fn cell(&self, effort: &Effort) -> Cell {
        let in_time = effort.tries.iter().filter(|submission| {
            submission.at >= self.start
                && effort.terms.closes.is_none_or(|end| submission.at <= end)
        });
        let (known, unknown): (Vec<Try>, Vec<Try>) = in_time.partition(|submission| {
            submission.is_settled() && self.frozen_at.is_none_or(|at| submission.at < at)
        });

        let first =
            known.iter().position(|submission| submission.verdict == Some(Verdict::Accepted));
        let solved_at = first.map(|at| known[at].at);
        let before = &known[..first.unwrap_or(known.len())];
        let matters = |submission: &&Try| {
            self.kind != Scoreboard::Icpc || solved_at.is_none_or(|at| submission.at <= at)
        };

        Cell {
            problem: effort.problem.into(),
            solved: first.is_some(),
            minute: solved_at.map(|at| at.duration_since(self.start).as_mins()),
            rejected: before
                .iter()
                .filter(|submission| submission.verdict != Some(Verdict::CompileError))
                .count() as i64,
            pending: unknown.iter().filter(matters).count(),
            score: Effort { tries: &known, terms: effort.terms.clone(), ..*effort }
                .mark()
                .standing
                .score()
                .unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use tribunal_base::verdict::Verdict::*;

    fn minute(number: i64) -> Timestamp {
        Timestamp::from_second(number * 60).unwrap()
    }

    fn board(kind: Scoreboard, frozen_at: Option<i64>, people: &[&[(i64, Verdict)]]) -> Vec<Row> {
        let one = |&(at, verdict): &(i64, Verdict)| Try {
            id: at,
            at: minute(at),
            verdict: Some(verdict),
            share: f64::from(u8::from(verdict == Accepted)),
        };
        let tries: Vec<Vec<_>> =
            people.iter().map(|person| person.iter().map(one).collect()).collect();
        let efforts = tries.iter().map(|tries| {
            vec![Effort {
                problem: "p",
                points: 10.0,
                terms: Terms::default(),
                decision: None,
                tries,
            }]
        });

        let contest = Contest { kind, start: minute(0), frozen_at: frozen_at.map(minute) };
        contest.rows(["a", "b", "c", "d", "e"].into_iter().zip(efforts))
    }

    #[test]
    fn each_rejection_before_the_first_success_costs_twenty_minutes() {
        let rows = board(
            Scoreboard::Icpc,
            None,
            &[
                &[
                    (1, WrongAnswer),
                    (2, CompileError),
                    (3, JudgeError),
                    (10, Accepted),
                    (11, TimeLimit),
                ],
                &[(30, Accepted)],
                &[(30, Accepted)],
                &[(5, WrongAnswer)],
                &[],
            ],
        );
        let seen =
            rows.iter().map(|row| (row.rank, &*row.user, row.penalty, row.problems[0].pending));
        assert_eq!(
            seen.collect::<Vec<_>>(),
            [(1, "a", 30, 1), (2, "b", 30, 0), (2, "c", 30, 0), (4, "d", 0, 0)]
        );
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn a_frozen_board_is_the_same_whatever_came_of_later_tries(
            verdicts in prop::collection::vec(prop::array::uniform2(0..4usize), 1..8),
            frozen_at in 0..8i64,
            is_icpc: bool,
        ) {
            let kind = if is_icpc { Scoreboard::Icpc } else { Scoreboard::Points };
            let [one, other] = [0, 1].map(|world| {
                let verdict = |(at, pair): (i64, &[usize; 2])| {
                    (at, [Accepted, WrongAnswer, CompileError, JudgeError][pair[if at < frozen_at { 0 } else { world }]])
                };
                let tries: Vec<_> = (0..).zip(&verdicts).map(verdict).collect();
                serde_json::to_string(&board(kind, Some(frozen_at), &[&tries, &[(0, Accepted)]])).unwrap()
            });
            prop_assert_eq!(one, other);
        }
    }
}
