//! Searches for inputs that are worth adding as cases.
//!
//! Running every target on every input would be too slow, so each round has three steps:
//!
//! 1. Draw many inputs, fresh or mutated from the corpus, and run only the reference on them.
//! 2. Rank them. Inputs with a new feature come first, and then those with the rarest answers.
//! 3. Run the targets on the best few. An input that catches one, or has a new feature, joins the
//!    pool from which `selection` chooses.
//!
//! What a round does depends only on the seed and on earlier rounds, so the same number of rounds
//! finds the same inputs for any number of jobs.

mod trials;

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::inputs::{Aim, Generators, InputSampler, Reached, Validator, Validators};
use tribunal_engine::program::Program;
use tribunal_engine::{Answer, CaseData, CaseRunner, OpenProblem};
use tribunal_sandbox::Blob;
use tribunal_shape::{Extent, Input, Random};

use super::baseline::Baseline;
use super::features::{
    EXAMPLES_OF_A_KIND, FEW_KINDS, Features, LARGE_CASES, MAX_ANSWER_BYTES, RARE, Record,
    is_special,
};
use super::target::{Target, run_cost};
use super::{PREFIX, Progress, is_past};
use crate::author::input_digest;
use crate::author::naming::DEFAULT_GROUP;
use crate::stress::Corpus;

/// How many inputs a round draws if the reference is a native program. A slower one gets fewer.
const DRAWS_PER_ROUND: usize = 384;
/// How many runs of native targets a round may spend, in the first rounds and in later ones.
/// Targets that survive the first rounds are mostly correct, so later rounds spend less on them.
const TARGET_RUNS_PER_ROUND: [usize; 2] = [1200, 480];
const FIRST_ROUNDS: usize = 4;
/// The total size of the inputs that the targets run on in one round.
const MAX_TRIED_BYTES: u64 = 4 << 20;
/// The rounds that draw the largest inputs.
const LARGE_ROUNDS: [usize; 3] = [1, 4, 12];
const LARGE_DRAWS: usize = 12;
/// The limit on sizes in the other rounds, which must be quick.
const USUAL_SIZE: i128 = 120;
const MAX_KINDS: usize = 200;
/// How many rounds without a discovery end the search: while some targets are uncaught, and after
/// all are caught. A search whose last discovery came later than that waits as long again.
const MAX_IDLE_ROUNDS: [usize; 2] = [60, 8];

/// An input that may become a case.
pub(crate) struct Candidate {
    pub input: Vec<u8>,
    pub group: String,
    pub features: Features,
}

/// A valid input, with the reference's answer.
struct Drawn {
    input: Blob,
    answer: Answer,
    group: String,
    features: Features,
    digest: Digest,
    values: Option<Input>,
    /// For a mutated input, how many inputs have had the same kind of answer as its parent.
    parent_kind_count: Option<usize>,
}

/// What one thread needs to draw and answer inputs.
struct Worker<'a> {
    sampler: InputSampler<'a>,
    validator: Validator<'a>,
    reference: CaseRunner<'a>,
}

pub struct Search<'a> {
    pub open: &'a OpenProblem<'a>,
    reference: &'a Program,
    generators: &'a Generators,
    validators: Validators,
    pub baseline: &'a Baseline,
    seed: u64,

    pub targets: Vec<Target>,
    /// The inputs that may become cases.
    pub pool: Vec<Candidate>,
    pub rounds: usize,
    pub tried: usize,
    /// How many inputs gave each kind of answer.
    pub kinds: HashMap<String, usize>,

    corpus: Corpus,
    seen: HashSet<Digest>,
    reached: Reached,
    /// The best score so far for each of `Record::ALL`.
    records: [f64; 3],
    /// The lengths of the largest inputs so far.
    largest: Vec<u64>,
    /// Each way in which the reference failed on a valid input, and how often.
    reference_failures: Vec<(String, usize)>,
}

impl<'a> Search<'a> {
    pub fn new(
        open: &'a OpenProblem,
        reference: &'a Program,
        generators: &'a Generators,
        baseline: &'a Baseline,
        targets: Vec<Target>,
        seed: u64,
    ) -> Result<Self> {
        let mut search = Self {
            open,
            reference,
            generators,
            validators: Validators::new(open)?,
            baseline,
            seed,
            targets,
            pool: Vec::new(),
            rounds: 0,
            tried: 0,
            kinds: HashMap::new(),
            corpus: Corpus::default(),
            seen: baseline.digests.clone(),
            reached: Reached::default(),
            records: [f64::MIN; 3],
            largest: Vec::new(),
            reference_failures: Vec::new(),
        };
        for features in &baseline.features {
            search.record_features(features);
        }
        Ok(search)
    }

    /// Runs exactly `rounds` rounds if that is given, and otherwise until the deadline or until
    /// nothing new turns up.
    pub fn run(
        &mut self,
        rounds: Option<usize>,
        deadline: Option<Instant>,
        progress: Progress,
    ) -> Result<()> {
        let mut last_progress = 0;
        loop {
            let left = self.targets.iter().filter(|target| target.failures.is_empty()).count();
            let is_stale = self.rounds
                > last_progress + MAX_IDLE_ROUNDS[usize::from(left == 0)].max(last_progress);
            if rounds.map_or(self.rounds > 0 && (is_stale || is_past(deadline)), |max| {
                self.rounds >= max
            }) {
                break;
            }

            progress(&format!(
                "searching with seed {}: {} tried, {left} not caught",
                self.seed,
                text::count(self.tried, "input")
            ));
            let made_progress = self.round(deadline)?;
            self.rounds += 1;
            last_progress = if made_progress { self.rounds } else { last_progress };
        }
        self.generators.sampler(self.open).ensure_any_was_valid()
    }

    /// Runs one round, and returns whether it found anything new.
    fn round(&mut self, deadline: Option<Instant>) -> Result<bool> {
        let is_large = LARGE_ROUNDS.contains(&self.rounds);
        let count = if is_large {
            LARGE_DRAWS.max(2 * self.open.problem.group_shapes.len())
        } else {
            DRAWS_PER_ROUND / run_cost(self.reference)
        };
        let workers = self.open.client().workers(|| self.worker());
        let drawn =
            workers.map(count, |worker, index| match is_past(deadline) && self.rounds > 0 {
                true => Ok(None),
                false => self.draw(worker, index, is_large),
            })?;
        drop(workers);

        // Notable inputs come first, and then those with the rarest answers.
        let (mut ranked, mut discoveries) = (Vec::new(), 0);
        for drawn in drawn.into_iter().flatten() {
            match drawn {
                Err(reason) => self.record_reference_failure(reason),
                Ok(drawn) if !self.seen.insert(drawn.digest) => {}
                Ok(mut drawn) => {
                    self.tried += 1;
                    let is_notable = self.record_features(&drawn.features);
                    let rank = self.rank(&drawn);
                    if let Some(values) = drawn.values.take() {
                        self.corpus.record(drawn.features.kinds.clone(), values);
                    }
                    ranked.push((
                        !is_notable && !self.is_extra_example(&drawn.features),
                        rank,
                        drawn,
                    ));
                    discoveries += usize::from(is_notable);
                }
            }
        }
        ranked.sort_by_key(|(is_plain, rank, _)| (*is_plain, *rank));

        let wanted: Vec<_> = (0..self.targets.len())
            .filter(|&index| self.targets[index].needs_more_failures())
            .collect();
        let max = (TARGET_RUNS_PER_ROUND[usize::from(self.rounds >= FIRST_ROUNDS)]
            / wanted.iter().map(|&index| self.targets[index].weight()).sum::<usize>().max(1))
        .clamp(8, 160);
        let mut bytes = 0;
        let fits = |drawn: &&Drawn| {
            bytes += drawn.input.len();
            bytes - drawn.input.len() < MAX_TRIED_BYTES
        };
        let tried: Vec<_> =
            ranked.iter().take(max).map(|(.., drawn)| drawn).take_while(fits).collect();
        let (mut failures, outcome) = self.try_targets(&wanted, &tried, deadline);
        discoveries += failures.len();

        for (index, (is_plain, _, drawn)) in ranked.into_iter().enumerate() {
            let caught = failures.remove(&index).unwrap_or_default();
            if is_plain && caught.is_empty() {
                continue;
            }
            for (target, failure) in caught {
                self.targets[target].failures.insert(self.pool.len(), failure);
            }
            self.pool.push(Candidate {
                input: drawn.input.to_vec()?,
                group: drawn.group,
                features: drawn.features,
            });
        }
        outcome.map(|()| discoveries > 0)
    }

    /// Scores an input, where lower is more promising. A mutated input also gets credit for its
    /// parent's rare answer, since it probably lies just past a boundary. Every fourth input gets a
    /// neutral score, so that common answers are tried too.
    fn rank(&self, drawn: &Drawn) -> usize {
        let own_count =
            drawn.features.kinds.iter().filter_map(|kind| self.kinds.get(kind).copied()).min();
        let rarity = own_count.into_iter().chain(drawn.parent_kind_count).min();
        rarity.filter(|_| !self.tried.is_multiple_of(4)).map_or(self.tried / 64, |count| count / 8)
    }

    /// Whether to keep an input as a further example of its kind of answer. Only the 1st, 4th, 9th
    /// and so on of a rare kind are kept, since consecutive ones are often mutants of the same
    /// input.
    fn is_extra_example(&self, features: &Features) -> bool {
        features.kinds.iter().any(|kind| {
            let count = self.kinds[kind];
            let is_next = self.kinds.len() <= FEW_KINDS && count.isqrt().pow(2) == count;
            (count == 1 && self.kinds.len() <= MAX_KINDS) || (is_next && count * RARE < self.tried)
        })
    }

    fn worker(&self) -> Worker<'a> {
        Worker {
            sampler: self.generators.sampler(self.open),
            validator: self.validators.validator(self.open),
            reference: self.open.reference_runner(self.reference),
        }
    }

    /// Draws and answers one input. Returns `None` if it is not valid, and an inner error that says
    /// how the reference failed on it.
    fn draw(
        &self,
        worker: &mut Worker<'a>,
        index: usize,
        is_large: bool,
    ) -> Result<Option<Result<Drawn, String>>> {
        let problem = self.open.problem;
        let mut random = Random::new(self.seed, (self.rounds * DRAWS_PER_ROUND + index) as u64);
        let parent =
            self.corpus.pick_with_count(&mut random).filter(|_| !is_large && !random.one_in(3));
        let (parent, parent_kind_count) = parent.unzip();

        // The problem's shape and each group's narrowed shape take turns.
        let narrowed = problem
            .group_shapes
            .get(index % (problem.group_shapes.len() + 1))
            .filter(|_| parent.is_none());
        worker.sampler.shape = narrowed.map(|(_, shape)| shape).or(problem.shape.as_ref());
        worker.sampler.aim = if is_large { Aim::Largest } else { Aim::Any };
        worker.sampler.ceiling =
            if is_large { Extent::ANY } else { Extent { size: USUAL_SIZE, ..Extent::ANY } };

        let input = worker.sampler.draw(&mut random, usize::MAX, parent, &mut worker.validator)?;
        let Some(input) = input.filter(|input| !input.is_empty()) else { return Ok(None) };
        let group = match problem.config.groups.is_empty() {
            true => Some(DEFAULT_GROUP),
            false => problem.group_for(&input.to_vec()?),
        };
        let drawn = group.map_or(Ok(None), |group| self.run_reference(worker, input, group))?;
        Ok(drawn.map(|result| result.map(|drawn| Drawn { parent_kind_count, ..drawn })))
    }

    /// Validates an input and gets the reference's answer. It returns the same as [`Self::draw`].
    fn run_reference(
        &self,
        worker: &mut Worker,
        input: Blob,
        group: &str,
    ) -> Result<Option<Result<Drawn, String>>> {
        let problem = self.open.problem;
        let name = format!("{group}/{PREFIX}1");
        let Ok(reached) = worker.validator.inspect(&input, Some(&name))? else { return Ok(None) };

        let setup = self.open.setups.of(&name)?;
        let (result, answer) =
            worker.reference.answer_once(CaseData::new(&name, &input, None, &setup))?;
        let cpu = result.outcome.map(|outcome| outcome.cpu).unwrap_or_default();
        if result.verdict != Verdict::Accepted {
            return Ok(Some(Err(format!(
                "gets {} ({})",
                result.verdict,
                result.message.unwrap_or_default()
            ))));
        }
        if cpu > self.baseline.limit / 2 {
            return Ok(Some(Err("takes over half of the time limit".into())));
        }

        let answer_start = if problem.needs_answers() {
            answer.output.head(MAX_ANSWER_BYTES)?
        } else {
            Vec::new()
        };
        Ok(Some(Ok(Drawn {
            features: Features::new(problem, reached, input.len(), cpu, answer_start),
            digest: input_digest(problem, &input)?,
            values: if input.len() <= Corpus::MAX_PARENT_BYTES {
                worker.validator.values(&input)?
            } else {
                None
            },
            group: group.into(),
            parent_kind_count: None,
            input,
            answer,
        })))
    }

    /// Records an input's features, and returns whether any of them is new.
    fn record_features(&mut self, features: &Features) -> bool {
        let problem = self.open.problem;
        let lacking = self.reached.lacking(problem).len();
        self.reached.merge(&features.reached);
        let mut is_new = self.reached.lacking(problem).len() < lacking;

        for (record, best) in Record::ALL.iter().zip(&mut self.records) {
            is_new |= record.score(features) > *best;
            *best = best.max(record.score(features));
        }

        for kind in &features.kinds {
            let is_counted = self.kinds.len() <= FEW_KINDS;
            let count = self.kinds.entry(kind.clone()).or_default();
            *count += 1;
            is_new |= *count
                <= if is_counted { EXAMPLES_OF_A_KIND } else { usize::from(is_special(kind)) };
        }

        let is_large = self
            .largest
            .get(LARGE_CASES - 1)
            .is_none_or(|smallest| features.bytes > smallest + smallest / 2);
        self.largest
            .insert(self.largest.partition_point(|bytes| *bytes > features.bytes), features.bytes);
        self.largest.truncate(LARGE_CASES);
        is_new || is_large
    }

    fn record_reference_failure(&mut self, reason: String) {
        let verdict = |text: &str| text.split('(').next().map(String::from);
        match self
            .reference_failures
            .iter_mut()
            .find(|(known, _)| verdict(known) == verdict(&reason))
        {
            Some((_, count)) => *count += 1,
            None => self.reference_failures.push((reason, 1)),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let describe = |(reason, count): &(String, usize)| {
            format!(
                "the reference {reason} on {}, which were skipped; correct it, the limits or the shape",
                text::count(*count, "valid input")
            )
        };
        self.reference_failures.iter().map(describe).collect()
    }
}
