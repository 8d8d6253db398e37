//! Draws inputs in rounds. The reference answers many, and the targets run on the most promising.
//!
//! What a round does depends only on the seed and on earlier rounds, so the same rounds find the same
//! inputs for any number of jobs.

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
use super::target::{Target, weight_of};
use super::traits::{
    ANSWER_READ, EXAMPLES_OF_A_KIND, FEW_KINDS, LARGE_CASES, RARE, Record, Traits, is_special,
};
use super::{PREFIX, Progress, is_past};
use crate::author::input_digest;
use crate::author::naming::DEFAULT_GROUP;
use crate::stress::Corpus;

/// In a round, counted in runs of a native program.
const DRAWS: usize = 384;
/// Targets that outlive the first rounds are mostly right, so later rounds spend less on them.
const TRIALS: [usize; 2] = [1200, 480];
const FIRST_ROUNDS: usize = 4;
const TRIED_BYTES: u64 = 4 << 20;
/// The rounds that draw the largest inputs, and how many each draws.
const LARGE_ROUNDS: [usize; 3] = [1, 4, 12];
const LARGE_DRAWS: usize = 12;
/// The sizes of the other rounds' inputs, which must be quick.
const USUAL_SIZE: i128 = 120;
const MAX_KINDS: usize = 200;
/// Rounds with nothing new after which the search ends, with targets left and with none.
const PATIENCE: [usize; 2] = [60, 8];

/// An input that may become a case.
pub(crate) struct Candidate {
    pub input: Vec<u8>,
    pub group: String,
    pub traits: Traits,
}

/// A valid input, with the reference's answer.
struct Drawn {
    input: Blob,
    answer: Answer,
    group: String,
    traits: Traits,
    digest: Digest,
    values: Option<Input>,
    /// How many inputs had the kind of answer that it was made from.
    parent_seen: Option<usize>,
}

struct Drawer<'a> {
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
    pub pool: Vec<Candidate>,
    pub rounds: usize,
    pub tried: usize,
    /// How many inputs gave each kind of answer.
    pub kinds: HashMap<String, usize>,

    corpus: Corpus,
    seen: HashSet<Digest>,
    reached: Reached,
    records: [f64; 3],
    /// The lengths of the largest inputs so far.
    largest: Vec<u64>,
    /// How the reference failed, and how often.
    refusals: Vec<(String, usize)>,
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
            refusals: Vec::new(),
        };
        for traits in &baseline.traits {
            search.note(traits);
        }
        Ok(search)
    }

    /// For so many `rounds`, or else until the deadline or until nothing new turns up.
    pub fn run(
        &mut self,
        rounds: Option<usize>,
        deadline: Option<Instant>,
        progress: Progress,
    ) -> Result<()> {
        let mut last_news = 0;
        loop {
            let left = self.targets.iter().filter(|it| it.failures.is_empty()).count();
            let is_stale =
                self.rounds > last_news + PATIENCE[usize::from(left == 0)].max(last_news);
            if rounds.map_or(self.rounds > 0 && (is_stale || is_past(deadline)), |most| {
                self.rounds >= most
            }) {
                break;
            }

            progress(&format!(
                "searching with seed {}: {} tried, {left} not caught",
                self.seed,
                text::count(self.tried, "input")
            ));
            let has_news = self.round(deadline)?;
            self.rounds += 1;
            last_news = if has_news { self.rounds } else { last_news };
        }
        self.generators.sampler(self.open).ensure_any_was_valid()
    }

    /// Whether it found anything new.
    fn round(&mut self, deadline: Option<Instant>) -> Result<bool> {
        let is_large = LARGE_ROUNDS.contains(&self.rounds);
        let count = if is_large {
            LARGE_DRAWS.max(2 * self.open.problem.group_shapes.len())
        } else {
            DRAWS / weight_of(self.reference)
        };
        let drawers = self.open.client().workers(|| self.drawer());
        let drawn =
            drawers.map(count, |drawer, at| match is_past(deadline) && self.rounds > 0 {
                true => Ok(None),
                false => self.draw(drawer, at, is_large),
            })?;
        drop(drawers);

        // What is notable comes first, and then what has the rarest answer.
        let (mut ranked, mut news) = (Vec::new(), 0);
        for drawn in drawn.into_iter().flatten() {
            match drawn {
                Err(reason) => self.refuse(reason),
                Ok(drawn) if !self.seen.insert(drawn.digest) => {}
                Ok(mut drawn) => {
                    self.tried += 1;
                    let is_notable = self.note(&drawn.traits);
                    let rank = self.rank(&drawn);
                    if let Some(values) = drawn.values.take() {
                        self.corpus.record(drawn.traits.kinds.clone(), values);
                    }
                    ranked.push((!is_notable && !self.is_spare(&drawn.traits), rank, drawn));
                    news += usize::from(is_notable);
                }
            }
        }
        ranked.sort_by_key(|(is_plain, rank, _)| (*is_plain, *rank));

        let sought: Vec<_> =
            (0..self.targets.len()).filter(|&at| self.targets[at].is_sought()).collect();
        let most = (TRIALS[usize::from(self.rounds >= FIRST_ROUNDS)]
            / sought.iter().map(|&at| self.targets[at].weight()).sum::<usize>().max(1))
        .clamp(8, 160);
        let mut bytes = 0;
        let fits = |it: &&Drawn| {
            bytes += it.input.len();
            bytes - it.input.len() < TRIED_BYTES
        };
        let tried: Vec<_> = ranked.iter().take(most).map(|it| &it.2).take_while(fits).collect();
        let (mut failures, outcome) = self.try_targets(&sought, &tried, deadline);
        news += failures.len();

        for (at, (is_plain, _, drawn)) in ranked.into_iter().enumerate() {
            let caught = failures.remove(&at).unwrap_or_default();
            if is_plain && caught.is_empty() {
                continue;
            }
            for (target, failure) in caught {
                self.targets[target].failures.insert(self.pool.len(), failure);
            }
            self.pool.push(Candidate {
                input: drawn.input.to_vec()?,
                group: drawn.group,
                traits: drawn.traits,
            });
        }
        outcome.map(|()| news > 0)
    }

    /// The lower, the more promising. A common answer next to a rare one lies just past a boundary.
    fn rank(&self, drawn: &Drawn) -> usize {
        let own = drawn.traits.kinds.iter().filter_map(|kind| self.kinds.get(kind).copied()).min();
        let rarity = own.into_iter().chain(drawn.parent_seen).min();
        rarity.filter(|_| !self.tried.is_multiple_of(4)).map_or(self.tried / 64, |it| it / 8)
    }

    /// Further examples of an answer are kept far apart, since neighbours are nearly one input.
    fn is_spare(&self, traits: &Traits) -> bool {
        traits.kinds.iter().any(|kind| {
            let count = self.kinds[kind];
            let is_next = self.kinds.len() <= FEW_KINDS && count.isqrt().pow(2) == count;
            (count == 1 && self.kinds.len() <= MAX_KINDS) || (is_next && count * RARE < self.tried)
        })
    }

    fn drawer(&self) -> Drawer<'a> {
        Drawer {
            sampler: self.generators.sampler(self.open),
            validator: self.validators.validator(self.open),
            reference: self.open.reference_runner(self.reference),
        }
    }

    /// The inner error is how the reference failed on it.
    fn draw(
        &self,
        drawer: &mut Drawer<'a>,
        at: usize,
        is_large: bool,
    ) -> Result<Option<Result<Drawn, String>>> {
        let problem = self.open.problem;
        let mut random = Random::new(self.seed, (self.rounds * DRAWS + at) as u64);
        let parent =
            self.corpus.pick_counted(&mut random).filter(|_| !is_large && !random.one_in(3));
        let (parent, parent_seen) = parent.unzip();

        // Each group with bounds of its own takes its turn.
        let own = problem
            .group_shapes
            .get(at % (problem.group_shapes.len() + 1))
            .filter(|_| parent.is_none());
        drawer.sampler.shape = own.map(|it| &it.1).or(problem.shape.as_ref());
        drawer.sampler.aim = if is_large { Aim::Largest } else { Aim::Any };
        drawer.sampler.ceiling =
            if is_large { Extent::ANY } else { Extent { size: USUAL_SIZE, ..Extent::ANY } };

        let input = drawer.sampler.draw(&mut random, usize::MAX, parent, &mut drawer.validator)?;
        let Some(input) = input.filter(|it| it.len() > 0) else { return Ok(None) };
        let group = match problem.config.groups.is_empty() {
            true => Some(DEFAULT_GROUP),
            false => problem.group_for(&input.to_vec()?),
        };
        let drawn = group.map_or(Ok(None), |group| self.answered(drawer, input, group))?;
        Ok(drawn.map(|it| it.map(|drawn| Drawn { parent_seen, ..drawn })))
    }

    fn answered(
        &self,
        drawer: &mut Drawer,
        input: Blob,
        group: &str,
    ) -> Result<Option<Result<Drawn, String>>> {
        let problem = self.open.problem;
        let name = format!("{group}/{PREFIX}1");
        let Ok(reached) = drawer.validator.inspect(&input, Some(&name))? else { return Ok(None) };

        let setup = self.open.setups.of(&name)?;
        let (result, answer) =
            drawer.reference.answer_once(CaseData::new(&name, &input, None, &setup))?;
        let cpu = result.outcome.map(|it| it.cpu).unwrap_or_default();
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

        let shown =
            if problem.needs_answers() { answer.output.head(ANSWER_READ)? } else { Vec::new() };
        Ok(Some(Ok(Drawn {
            traits: Traits::new(reached, input.len(), cpu, &shown),
            digest: input_digest(problem, &input)?,
            values: if input.len() <= Corpus::LARGEST_PARENT {
                drawer.validator.values(&input)?
            } else {
                None
            },
            group: group.into(),
            parent_seen: None,
            input,
            answer,
        })))
    }

    /// Takes an input's traits in, and returns whether any is new.
    fn note(&mut self, traits: &Traits) -> bool {
        let problem = self.open.problem;
        let lacking = self.reached.lacking(problem).len();
        self.reached.merge(&traits.reached);
        let mut is_new = self.reached.lacking(problem).len() < lacking;

        for (record, best) in Record::ALL.iter().zip(&mut self.records) {
            is_new |= record.of(traits) > *best;
            *best = best.max(record.of(traits));
        }

        for kind in &traits.kinds {
            let is_counted = self.kinds.len() <= FEW_KINDS;
            let count = self.kinds.entry(kind.clone()).or_default();
            *count += 1;
            is_new |= *count
                <= if is_counted { EXAMPLES_OF_A_KIND } else { usize::from(is_special(kind)) };
        }

        let is_large =
            self.largest.get(LARGE_CASES - 1).is_none_or(|least| traits.bytes > least + least / 2);
        self.largest.insert(self.largest.partition_point(|it| *it > traits.bytes), traits.bytes);
        self.largest.truncate(LARGE_CASES);
        is_new || is_large
    }

    fn refuse(&mut self, reason: String) {
        let verdict = |text: &str| text.split('(').next().map(String::from);
        match self.refusals.iter_mut().find(|(known, _)| verdict(known) == verdict(&reason)) {
            Some((_, count)) => *count += 1,
            None => self.refusals.push((reason, 1)),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let refusal = |(reason, count): &(String, usize)| {
            format!(
                "the reference {reason} on {}, which were passed over; correct it, the limits or the shape",
                text::count(*count, "valid input")
            )
        };
        self.refusals.iter().map(refusal).collect()
    }
}
