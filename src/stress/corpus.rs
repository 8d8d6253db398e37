//! Remembers one input for each kind of answer, so that the search can dwell on the rare kinds.

use std::collections::HashMap;

use crate::shape::{Input, Random};

const MOST_KINDS: usize = 400;
const WORDS_READ: usize = 16;

#[derive(Default)]
pub struct Corpus {
    places: HashMap<String, usize>,
    /// How often each kind was seen, and the latest input that gave it.
    kinds: Vec<(usize, std::sync::Arc<Input>)>,
}

/// The words of a short answer, with large numbers grouped by magnitude and words by length.
pub fn kinds_of(answer: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(answer);
    let words: Vec<_> = text.split_whitespace().collect();
    let kind = |word: &&str| match word
        .parse::<i128>()
        .map(|number| (number.signum(), number.unsigned_abs()))
    {
        // The sign, the number of bits and the three leading bits.
        Ok((sign, size @ 64..)) => {
            format!("{sign} {} {}", size.ilog2(), size >> (size.ilog2() - 2))
        }
        Err(_) if word.len() > 3 => format!("word {}", word.len().ilog2()),
        _ => (*word).to_owned(),
    };
    if words.len() > WORDS_READ { Vec::new() } else { words.iter().map(kind).collect() }
}

impl Corpus {
    pub fn record(&mut self, kinds: Vec<String>, input: Input) {
        let input = std::sync::Arc::new(input);
        for kind in kinds {
            match self.places.get(&kind) {
                // Keeping the latest lets the search drift within a kind.
                Some(&place) => self.kinds[place] = (self.kinds[place].0 + 1, input.clone()),
                None if self.kinds.len() < MOST_KINDS => {
                    self.places.insert(kind, self.kinds.len());
                    self.kinds.push((1, input.clone()));
                }
                None => {}
            }
        }
    }

    /// The rarest of a few.
    pub fn pick(&self, random: &mut Random) -> Option<&Input> {
        let few = (0..3).filter_map(|_| self.kinds.get(random.below(self.kinds.len())));
        few.min_by_key(|(seen, _)| *seen).map(|(_, input)| &**input)
    }
}
