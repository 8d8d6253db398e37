//! Chooses fresh values, each within the range that it was asked for.
//!
//! Uniform draws find few bugs, so each input has its own scale, and each array, string and grid
//! its own density and pattern. The order of the draws is part of what a seed means.

use super::maze;
use super::random::Random;

/// How large a fresh input is to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Each size is at most so far above its lower bound.
    Within(i128),
    /// Most sizes are at their upper bounds.
    Large,
    /// All are, though the count of cases and the other numbers vary.
    Largest,
    /// So are those, where the shape's conditions allow it.
    Utmost,
}

/// How one input's free choices are made.
pub(crate) struct Sampler<'a> {
    pub random: &'a mut Random,
    /// How far above its lower bound a size may be, or `None` to favour upper bounds.
    pub reach: Option<i128>,
    pub is_largest: bool,
    pub is_utmost: bool,
    /// Varies which distribution each variable has from one input to the next.
    pub salt: usize,
    /// How many values the largest input is planned for.
    pub room: usize,
}

const DISTRIBUTIONS: usize = 8;

/// The number in the range that is nearest to zero.
pub(crate) fn simplest((low, high): (i128, i128)) -> i128 {
    0.clamp(low, high.max(low))
}

impl<'a> Sampler<'a> {
    pub fn new(random: &'a mut Random, reach: Reach) -> Self {
        let within = if let Reach::Within(most) = reach { Some(most) } else { None };
        Self {
            salt: random.below(1 << 30),
            random,
            reach: within,
            room: super::build::ROOM,
            is_largest: [Reach::Largest, Reach::Utmost].contains(&reach),
            is_utmost: reach == Reach::Utmost,
        }
    }

    pub fn size(&mut self, (low, high): (i128, i128)) -> i128 {
        match (self.reach, self.random.below(8)) {
            (Some(reach), 0) => high.min(low + reach),
            (Some(reach), _) => self.random.between(low, high.min(low + reach)),
            (None, 0) => low + self.random.spread(high - low),
            (None, 1) => self.random.between(low, high.min(low + 2)),
            (None, 2) => self.random.between(low, high),
            (None, _) => high,
        }
    }

    /// One case shows most bugs, a few show state that is kept, and many are seldom needed.
    pub fn cases(&mut self, (low, high): (i128, i128)) -> i128 {
        match self.random.below(32) {
            _ if self.is_utmost => high,
            // Under a limit on their sum, one case is as large as many.
            0..16 if self.is_largest => low.max(1).min(high),
            _ if self.is_largest => high,
            0 if self.reach.is_none() => high,
            0 | 1 => low + self.random.spread((high - low).min(self.reach.unwrap_or(high) * 8)),
            2..12 => self.random.between(low, high.min(low + 3)),
            _ => low.max(1).min(high),
        }
    }

    /// A power of ten that the next real numbers are multiples of, since round ones tie more often.
    pub(crate) fn grain(&mut self, decimals: u32) -> i128 {
        if decimals == 0 || self.random.one_in(2) {
            1
        } else {
            10i128.pow(1 + self.random.below(decimals as usize) as u32)
        }
    }

    /// One of `count` alternatives. Some inputs have only one, or hardly any other.
    pub(crate) fn alternative(&mut self, count: usize) -> usize {
        let favourite = self.salt / 7 % count;
        let is_favoured = match self.salt % 7 {
            0 => true,
            1 | 2 => !self.random.one_in(8),
            _ => false,
        };
        if is_favoured { favourite } else { self.random.below(count) }
    }

    /// Mostly from the variable's own distribution, so that a column can be all large or all alike.
    pub fn integer(&mut self, variable: usize, ends: (i128, i128)) -> i128 {
        let own = (self.salt >> (3 * (variable % 10))) % DISTRIBUTIONS;

        let distribution =
            if self.random.one_in(8) { self.random.below(DISTRIBUTIONS) } else { own };
        self.draw(distribution, ends)
    }

    fn draw(&mut self, distribution: usize, (low, high): (i128, i128)) -> i128 {
        let centre = simplest((low, high));
        let near = 1 + self.reach.unwrap_or(9).min(9);

        let number = match distribution {
            0 | 1 => self.random.between(low.max(centre - near), high.min(centre + near)),
            2 => self.random.pick(&[low, high, low + 1, high - 1, centre]),
            3 => high - self.random.spread((high - low).min(near)),
            4 if low < centre && self.random.one_in(2) => centre - self.random.spread(centre - low),
            4 => centre + self.random.spread(high - centre),
            5 if low < centre => self.random.between(low, centre - 1),
            _ => self.random.between(low, high),
        };
        number.clamp(low, high)
    }

    pub(crate) fn array(&mut self, len: usize, ends: (i128, i128)) -> Vec<i128> {
        let distribution = self.random.below(DISTRIBUTIONS);
        let few: Vec<_> =
            (0..=self.random.below(3)).map(|_| self.draw(distribution, ends)).collect();

        let only_few = self.random.one_in(6);
        let mut items: Vec<_> = (0..len)
            .map(|_| if only_few { self.random.pick(&few) } else { self.draw(distribution, ends) })
            .collect();

        match self.random.below(10) {
            0 => items.sort_unstable(),
            1 => items.sort_unstable_by(|a, b| b.cmp(a)),
            _ => {}
        }
        items
    }

    /// `width` is the length of a row, or 0 for a string.
    pub fn letters(&mut self, len: usize, width: usize, alphabet: &[u8]) -> Vec<u8> {
        let mut used = alphabet.to_vec();
        self.random.shuffle(&mut used);
        if used.len() > 3 && !self.random.one_in(3) {
            used.truncate(2 + self.random.below(2));
        }

        // Each letter appears in the bag as often as its weight.
        let most = self.random.pick(&[1, 3, 3, 8, 8, 40]);
        let bag: Vec<_> =
            used.iter().flat_map(|&letter| vec![letter; 1 + self.random.below(most)]).collect();

        let background = Some(bag[0]).filter(|_| self.random.one_in(5));
        let rarity = 2 + self.random.spread(len as i128) as usize;
        let mut text: Vec<_> = (0..len)
            .map(|_| {
                background
                    .filter(|_| !self.random.one_in(rarity))
                    .unwrap_or_else(|| self.random.pick(&bag))
            })
            .collect();

        match self.random.below(8) {
            0 => {
                let period = 1 + self.random.spread(len as i128 / 2) as usize;
                (period..len).for_each(|at| text[at] = text[at - period]);
            }
            1 => (0..len / 2).for_each(|at| text[len - 1 - at] = text[at]),
            2..5 if width > 0 => self.frame(&mut text, width, used[0]),
            5 | 6 if width > 0 && used.len() > 1 => {
                text.fill(used[0]);
                maze::passages(len, width, self.random)
                    .into_iter()
                    .for_each(|at| text[at] = used[1]);
                if self.random.one_in(3) {
                    self.frame(&mut text, width, used[0]);
                }
            }
            _ => {}
        }
        text
    }

    /// Puts one letter round a grid's border, with a few gaps.
    fn frame(&mut self, cells: &mut [u8], width: usize, letter: u8) {
        let len = cells.len();
        let gaps = self.random.pick(&[4, 12, 40]);

        for (at, cell) in cells.iter_mut().enumerate() {
            let is_border =
                at < width || at + width >= len || at % width == 0 || at % width == width - 1;
            if is_border && !self.random.one_in(gaps) {
                *cell = letter;
            }
        }
    }
}
