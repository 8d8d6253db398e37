//! A generator's command line, with its placeholders filled as BAPCtools fills them.

use sha2::{Digest, Sha512};

use super::plan::DeclaredCase;
use crate::import::constants::Constants;

/// What `{name}` stands for, and the stem of the files that a generator may write.
pub(crate) const STEM: &str = "testcase";
const SEEDS: u32 = 1 << 31;
const MAX_TRIES: u32 = 1000;

pub(crate) struct Invocation {
    /// The program's path under `generators/`.
    pub program: String,
    args: Vec<String>,
    seed: u32,
    tries: u32,
}

impl Invocation {
    /// Returns `None` if the line is empty or leaves a quote open.
    pub fn parse(line: &str, case: &DeclaredCase, constants: &Constants) -> Option<Self> {
        let mut line = constants.fill(line.into());
        if case.rule.count.is_some() {
            line = line.replace("{count}", &case.count.to_string());
        }

        let copy = (case.count != 1).then(|| format!(":{}", i128::from(case.count) - 1));
        let copy = copy.unwrap_or_default();
        let hash = Sha512::digest(format!("{}{copy}{}", case.inherited.salt, line.trim()));
        let seed = u32::from_be_bytes(*hash.last_chunk()?) % SEEDS;

        // In BAPCtools a `#` does not start a comment, so we hide it while the line is split.
        let words = shlex::split(&line.replace('#', "\0"))?;
        let mut words = words.into_iter().map(|word| word.replace('\0', "#"));
        let program = words.next()?;
        let args = words.map(|word| word.replace("{name}", STEM)).collect();
        Some(Self { program, args, seed, tries: case.inherited.retries.clamp(1, MAX_TRIES) })
    }

    /// Returns the arguments for each try. They differ in their seeds.
    pub(crate) fn tries(&self) -> impl Iterator<Item = Vec<String>> {
        (0..self.tries).map(|earlier| {
            self.args.iter().map(|word| with_seed(word, (self.seed + earlier) % SEEDS)).collect()
        })
    }
}

/// Fills `{seed}`, and `{seed:7}`, whose number only serves to change the line's hash.
fn with_seed(word: &str, seed: u32) -> String {
    let mut pieces = word.split("{seed");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_number = piece.strip_prefix(':').and_then(|rest| {
            Some(rest.trim_start_matches(|c: char| c.is_ascii_digit()))
                .filter(|after| after.len() < rest.len())
        });
        filled += &match after_number.unwrap_or(piece).strip_prefix('}') {
            Some(rest) => format!("{seed}{rest}"),
            None => format!("{{seed{piece}"),
        };
    }
    filled
}
