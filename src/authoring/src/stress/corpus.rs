//! Keeps one input for each kind of answer, so that a search can mutate those with rare answers.
//!
//! This is a fuzzer's corpus, with the reference's answer in the place of code coverage: an input
//! with an unusual answer probably takes an unusual path through a program. Its size is bounded,
//! and a pick depends only on the random source and on the order in which inputs were recorded.

use std::collections::HashMap;
use std::sync::Arc;

use tribunal_engine::problem::Problem;
use tribunal_shape::{Input, Random};

const MAX_KINDS: usize = 400;
const MAX_ANSWER_WORDS: usize = 16;

#[derive(Default)]
pub(crate) struct Corpus {
    indices: HashMap<String, usize>,
    entries: Vec<Entry>,
}

/// How often one kind of answer was seen, and the latest input that gave it.
struct Entry {
    seen: usize,
    input: Arc<Input>,
}

/// Returns an answer as words. A function's result loses the marks of JSON, so that `[5, 5]` holds
/// the same number twice.
pub(crate) fn answer_words(problem: &Problem, mut answer: Vec<u8>) -> Vec<u8> {
    if problem.function.is_none() {
        return answer;
    }
    answer.iter_mut().filter(|byte| b"[]{},:".contains(byte)).for_each(|byte| *byte = b' ');
    if answer.trim_ascii().is_empty() { b"[]".into() } else { answer }
}

/// Classifies each word of an answer. Small numbers and short words are kinds of their own, large
/// numbers are grouped by magnitude, and long words by length. A long answer has no kinds.
pub(crate) fn answer_kinds(answer: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(answer);
    let words: Vec<_> = text.split_whitespace().collect();
    if words.len() > MAX_ANSWER_WORDS {
        Vec::new()
    } else {
        words.into_iter().map(kind_of).collect()
    }
}

fn kind_of(word: &str) -> String {
    match word.parse::<i128>().map(|number| (number.signum(), number.unsigned_abs())) {
        // Group by the sign, the number of bits and the three leading bits.
        Ok((sign, size @ 64..)) => {
            format!("{sign} {} {}", size.ilog2(), size >> (size.ilog2() - 2))
        }
        Err(_) if word.len() > 3 => format!("word {}", word.len().ilog2()),
        _ => word.to_owned(),
    }
}

impl Corpus {
    /// Larger inputs are not kept, because mutating them would slow the search.
    pub(crate) const MAX_PARENT_BYTES: u64 = 4 << 10;

    pub fn record(&mut self, kinds: Vec<String>, input: Input) {
        let input = Arc::new(input);
        for kind in kinds {
            if let Some(&index) = self.indices.get(&kind) {
                // Keeping the latest lets the search drift within a kind.
                let entry = &mut self.entries[index];
                entry.seen += 1;
                entry.input = input.clone();
            } else if self.entries.len() < MAX_KINDS {
                self.indices.insert(kind, self.entries.len());
                self.entries.push(Entry { seen: 1, input: input.clone() });
            }
        }
    }

    /// Picks three entries at random and returns the input of the rarest.
    pub(crate) fn pick(&self, random: &mut Random) -> Option<&Input> {
        self.pick_with_count(random).map(|(input, _)| input)
    }

    /// Like [`Self::pick`], but also returns how often that kind of answer was seen.
    pub(crate) fn pick_with_count(&self, random: &mut Random) -> Option<(&Input, usize)> {
        let few = (0..3).filter_map(|_| self.entries.get(random.below(self.entries.len())));
        few.min_by_key(|entry| entry.seen).map(|entry| (&*entry.input, entry.seen))
    }
}
