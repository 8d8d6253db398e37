//! Remembers one input for each kind of answer, so that the search can dwell on the rare kinds.
//!
//! Its size is bounded, and a pick depends only on the random source and the order of recording.

use std::collections::HashMap;
use std::sync::Arc;

use tribunal_shape::{Input, Random};

const MAX_KINDS: usize = 400;
const WORDS_READ: usize = 16;

#[derive(Default)]
pub(crate) struct Corpus {
    indices: HashMap<String, usize>,
    entries: Vec<Entry>,
}

/// How often one kind was seen, and the latest input that gave it.
struct Entry {
    seen: usize,
    input: Arc<Input>,
}

/// The words of a short answer, with large numbers grouped by magnitude and words by length.
pub(crate) fn kinds_of(answer: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(answer);
    let words: Vec<_> = text.split_whitespace().collect();
    if words.len() > WORDS_READ { Vec::new() } else { words.into_iter().map(kind_of).collect() }
}

fn kind_of(word: &str) -> String {
    match word.parse::<i128>().map(|number| (number.signum(), number.unsigned_abs())) {
        // The sign, the number of bits and the three leading bits.
        Ok((sign, size @ 64..)) => {
            format!("{sign} {} {}", size.ilog2(), size >> (size.ilog2() - 2))
        }
        Err(_) if word.len() > 3 => format!("word {}", word.len().ilog2()),
        _ => word.to_owned(),
    }
}

impl Corpus {
    /// Larger inputs are not kept for mutation, which would slow the search.
    pub(crate) const LARGEST_PARENT: u64 = 4 << 10;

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

    /// The rarest of a few.
    pub(crate) fn pick(&self, random: &mut Random) -> Option<&Input> {
        self.pick_counted(random).map(|it| it.0)
    }

    /// With how often its kind was seen.
    pub(crate) fn pick_counted(&self, random: &mut Random) -> Option<(&Input, usize)> {
        let few = (0..3).filter_map(|_| self.entries.get(random.below(self.entries.len())));
        few.min_by_key(|entry| entry.seen).map(|entry| (&*entry.input, entry.seen))
    }
}
