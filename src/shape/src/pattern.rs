//! A regular expression as a table, which can tell whether a text fits and can make one fit.
//!
//! It knows from which states an end can be reached in exactly so many characters, so a text of any
//! possible length is made in one pass.

use std::collections::{BTreeSet, HashMap};

use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::primitives::StateID;
use regex_automata::util::{look::Look, syntax};
use tribunal_base::nesting::pattern_syntax;

use super::random::Random;

const MAX_STATES: usize = 1000;
const TOO_LARGE: &str =
    "this pattern is too large; give the length in `string(...)`, and use `+` or `*` for it";

#[derive(Debug)]
pub struct Pattern {
    /// For each state, the characters that lead on, simplest first, and where to.
    moves: Vec<Vec<(u8, usize)>>,
    /// For each length, the states from which so many characters reach an end. Past the last it
    /// goes on from `period_start`.
    finishing: Vec<Vec<bool>>,
    period_start: usize,
}

/// Printable ASCII, from the simplest.
pub(crate) fn characters() -> impl Iterator<Item = u8> {
    let others = (b' '..=b'~').filter(|it| !it.is_ascii_alphanumeric());
    (b'a'..=b'z').chain(b'0'..=b'9').chain(b'A'..=b'Z').chain(others)
}

/// The states that read a character or end, of those that `start` leads to without reading.
fn closure(nfa: &NFA, mut start: Vec<StateID>) -> Result<BTreeSet<StateID>, String> {
    let (mut met, mut kept) = (BTreeSet::new(), BTreeSet::new());
    while let Some(id) = start.pop() {
        match nfa.state(id) {
            _ if !met.insert(id) => {}
            State::Union { alternates } => start.extend(alternates),
            State::BinaryUnion { alt1, alt2 } => start.extend([alt1, alt2]),
            State::Capture { next, .. } | State::Look { look: Look::Start | Look::End, next } => {
                start.push(*next)
            }
            State::Look { .. } => {
                return Err("a pattern cannot look around; remove `\\b` and its like".into());
            }
            State::ByteRange { .. }
            | State::Sparse(_)
            | State::Dense(_)
            | State::Fail
            | State::Match { .. } => {
                kept.insert(id);
            }
        }
    }
    Ok(kept)
}

fn after(state: &State, byte: u8) -> Option<StateID> {
    if let State::Sparse(ranges) = state {
        return ranges.matches_byte(byte);
    }
    let State::ByteRange { trans } = state else { return None };
    trans.matches_byte(byte).then_some(trans.next)
}

impl Pattern {
    pub fn new(written: &str) -> Result<Self, String> {
        let parsed = syntax::parse_with(written, &pattern_syntax().unicode(false).utf8(false));
        let reason =
            |error: String| error.lines().last().unwrap_or_default().replace("error: ", "");
        let parsed = parsed
            .map_err(|error| format!("this is not a pattern: {}", reason(error.to_string())))?;
        let config = NFA::config().utf8(false).nfa_size_limit(Some(64 << 10));
        let nfa =
            NFA::compiler().configure(config).build_from_hir(&parsed).map_err(|_| TOO_LARGE)?;

        let mut sets = vec![closure(&nfa, vec![nfa.start_anchored()])?];
        let mut numbers = HashMap::from([(sets[0].clone(), 0)]);
        let mut moves = Vec::new();
        while let Some(set) = sets.get(moves.len()).cloned() {
            let mut own = Vec::new();
            for byte in characters() {
                let next = closure(
                    &nfa,
                    set.iter().filter_map(|&id| after(nfa.state(id), byte)).collect(),
                )?;
                if !next.is_empty() {
                    own.push((
                        byte,
                        *numbers.entry(next).or_insert_with_key(|next| {
                            sets.push(next.clone());
                            sets.len() - 1
                        }),
                    ));
                }
            }
            if sets.len() > MAX_STATES {
                return Err(TOO_LARGE.into());
            }
            moves.push(own);
        }

        let is_end =
            |set: &BTreeSet<_>| set.iter().any(|&id| matches!(nfa.state(id), State::Match { .. }));
        let mut finishing: Vec<Vec<_>> = vec![sets.iter().map(is_end).collect()];
        while finishing.len() <= 2 * MAX_STATES {
            let last = &finishing[finishing.len() - 1];
            let next: Vec<_> =
                moves.iter().map(|own| own.iter().any(|(_, to)| last[*to])).collect();
            if let Some(period_start) = finishing.iter().position(|it| *it == next) {
                return Ok(Self { moves, finishing, period_start });
            }
            finishing.push(next);
        }
        Err(TOO_LARGE.into())
    }

    pub(crate) fn alphabet(&self) -> Vec<u8> {
        let used: BTreeSet<_> = self.moves.iter().flatten().map(|it| it.0).collect();
        characters().filter(|it| used.contains(it)).collect()
    }

    fn finishes(&self, state: usize, len: usize) -> bool {
        let period = self.finishing.len() - self.period_start;
        let at = len
            .checked_sub(self.period_start)
            .map_or(len, |past| self.period_start + past % period);
        self.finishing[at][state]
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        let step = |state: usize, byte: &u8| {
            self.moves[state].iter().find(|it| it.0 == *byte).map(|it| it.1)
        };
        text.iter().try_fold(0, step).is_some_and(|state| self.finishes(state, 0))
    }

    /// The shortest and the longest that a text may be; the latter is `None` if there is no end.
    pub(crate) fn lengths(&self) -> Option<(usize, Option<usize>)> {
        let mut possible = (0..self.finishing.len()).filter(|&len| self.finishes(0, len));
        let shortest = possible.next()?;
        let longest = possible.next_back().unwrap_or(shortest);
        Some((shortest, (longest < self.period_start).then_some(longest)))
    }

    /// The possible length from `low` to `high` that is nearest to `wanted`, or the shorter of two.
    pub(crate) fn nearest_len(&self, wanted: i128, (low, high): (i128, i128)) -> Option<i128> {
        let near = (0..=self.finishing.len() as i128).flat_map(|by| [wanted - by, wanted + by]);
        near.filter(|len| (low..=high).contains(len)).find(|&len| self.finishes(0, len as usize))
    }

    /// Changes only the characters that stand in the way. The length must be a possible one.
    pub fn repair(&self, mut text: Vec<u8>, mut random: Option<&mut Random>) -> Option<Vec<u8>> {
        let mut state = 0;
        for (left, byte) in (0..text.len()).rev().zip(&mut text) {
            let open = self.moves[state].iter().filter(|(_, to)| self.finishes(*to, left));
            let other = || {
                let skipped =
                    random.as_mut().map_or(0, |random| random.below(open.clone().count()));
                open.clone().nth(skipped)
            };
            (*byte, state) = *open.clone().find(|it| it.0 == *byte).or_else(other)?;
        }
        self.finishes(state, 0).then_some(text)
    }
}
