//! Finds the plainest arrangement of lines, arrays and repeats that all the samples have.
//!
//! Arrangements are grown along the longest sample, the cheapest first, and each is then held
//! against the others. The work is bounded.

use super::Sample;

const MAX_STEPS: usize = 1_500_000;
const MAX_COST: usize = 60;
const MAX_ON_A_LINE: usize = 10;
const DEEPEST: usize = 2;

/// Values are numbered in the order in which they first appear.
pub type Slot = usize;
/// What each slot last held, if that was an integer.
pub type Values = Vec<Option<i128>>;

/// An earlier value, plus or minus one.
#[derive(Clone, Copy, PartialEq)]
pub struct Size {
    pub slot: Slot,
    pub offset: i128,
}

#[derive(Clone)]
pub enum Item {
    /// Single values, and then perhaps an array.
    Line(Vec<Slot>, Option<(Slot, Size)>),
    /// With no size, until the end of the input.
    Repeat(Option<Size>, Vec<Item>),
}

/// Is told of each value that is read, and of the start of each repeat.
pub(crate) trait Witness<'a> {
    fn read(&mut self, _slot: Slot, _words: &[&'a str], _values: &Values) {}
    fn repeat(&mut self) {}
}

impl Witness<'_> for () {}

/// Only as a shape would write it.
pub fn integer(word: &str) -> Option<i128> {
    word.parse().ok().filter(|number: &i128| word.len() < 30 && number.to_string() == word)
}

impl Size {
    fn of(self, values: &Values) -> Option<usize> {
        usize::try_from(values[self.slot]? + self.offset).ok()
    }
}

/// A position in a sample.
#[derive(Clone)]
pub struct Cursor<'s, 'a> {
    lines: &'s [Vec<&'a str>],
    values: Values,
}

impl<'s, 'a> Cursor<'s, 'a> {
    pub fn new(sample: &'s Sample<'a>) -> Self {
        Self { lines: sample, values: vec![None; MAX_COST] }
    }

    pub fn read(&mut self, items: &[Item], witness: &mut dyn Witness<'a>) -> Option<()> {
        items.iter().try_for_each(|item| match item {
            Item::Line(singles, array) => self.line(singles, *array, witness),
            Item::Repeat(size, body) => {
                witness.repeat();
                let count = size.map_or(Some(usize::MAX), |size| size.of(&self.values))?;
                for _ in 0..count {
                    let before = self.lines.len();
                    if before == 0 && size.is_none() {
                        break;
                    }
                    self.read(body, witness).filter(|()| self.lines.len() < before)?;
                }
                Some(())
            }
        })
    }

    fn line(
        &mut self,
        singles: &[Slot],
        array: Option<(Slot, Size)>,
        witness: &mut dyn Witness<'a>,
    ) -> Option<()> {
        // An empty array leaves no line.
        if singles.is_empty() && array?.1.of(&self.values)? == 0 {
            return Some(());
        }
        let (line, rest) = self.lines.split_first()?;
        let (own, elements) = line.split_at_checked(singles.len())?;
        self.lines = rest;

        for (&slot, word) in singles.iter().zip(own) {
            self.values[slot] = integer(word);
            witness.read(slot, &[word], &self.values);
        }

        let len = array.map_or(Some(0), |(_, size)| size.of(&self.values))?;
        if let Some((slot, _)) = array {
            witness.read(slot, elements, &self.values);
        }
        (elements.len() == len).then_some(())
    }
}

/// The start of an arrangement, and how far it has come through the longest sample.
#[derive(Clone)]
struct Draft<'s, 'a> {
    items: Vec<Item>,
    cursor: Cursor<'s, 'a>,
    visible: Vec<Slot>,
    /// Those that are the size of something already.
    used: Vec<Slot>,
    /// The counts of the repeats around it.
    counting: Vec<Slot>,
    slots: usize,
    cost: usize,
}

struct Search {
    most_cost: usize,
    steps: usize,
}

pub fn find(samples: &[Sample]) -> Option<Vec<Item>> {
    let longest = samples.iter().max_by_key(|sample| sample.len())?;
    let cursor = Cursor::new(longest);
    let empty = Draft {
        items: vec![],
        cursor,
        visible: vec![],
        used: vec![],
        counting: vec![],
        slots: 0,
        cost: 0,
    };

    let mut search = Search { most_cost: 0, steps: 0 };
    while search.most_cost < MAX_COST && search.steps < MAX_STEPS {
        search.most_cost += 1;
        let mut drafts = search.grown(&empty, 0);
        drafts.retain(|it| it.cursor.lines.is_empty() && it.cost == search.most_cost);

        for Draft { items, .. } in drafts {
            let fits = |sample| {
                let mut cursor = Cursor::new(sample);
                cursor.read(&items, &mut ()).is_some() && cursor.lines.is_empty()
            };
            search.steps += longest.len();
            if search.steps < MAX_STEPS && samples.iter().all(fits) {
                return Some(items);
            }
        }
    }
    None
}

impl Search {
    /// `draft` with every run of further items that is not too costly.
    fn grown<'s, 'a>(&mut self, draft: &Draft<'s, 'a>, depth: usize) -> Vec<Draft<'s, 'a>> {
        let mut all = Vec::new();
        if draft.cursor.lines.is_empty()
            || self.steps >= MAX_STEPS
            || draft.cost + 3 > self.most_cost
        {
            return all;
        }

        let mut next = draft.with_a_line();
        if depth < DEEPEST {
            next.extend(self.with_a_repeat(draft, depth));
        }
        for longer in next {
            self.steps += 10;
            if longer.cost <= self.most_cost {
                let further = self.grown(&longer, depth);
                all.push(longer);
                all.extend(further);
            }
        }
        all
    }

    fn with_a_repeat<'s, 'a>(&mut self, draft: &Draft<'s, 'a>, depth: usize) -> Vec<Draft<'s, 'a>> {
        let left = draft.cursor.lines.len();
        // In `n m`, it is usually `m` that counts the lines of edges or queries.
        let mut sizes = draft.sizes();
        if (2..=4).contains(&draft.cursor.lines[0].len()) {
            sizes.reverse();
        }
        let sizes = sizes.into_iter().filter(|(_, count, _)| (1..=left).contains(count));
        // A repeat of one pass shows little.
        let sizes =
            sizes.map(|(size, count, cost)| (Some(size), 2 + cost + usize::from(count == 1)));

        let mut all = Vec::new();
        for (size, cost) in sizes.chain((depth == 0).then_some((None, 9))) {
            let mut inner = Draft { items: Vec::new(), cost: draft.cost + cost, ..draft.clone() };
            inner.used.extend(size.map(|it| it.slot));
            inner.counting.extend(size.map(|it| it.slot));

            for Draft { items, used, slots, cost, .. } in self.grown(&inner, depth + 1) {
                let longer =
                    Draft { used, slots, cost, ..draft.clone() }.with(Item::Repeat(size, items));
                self.steps += left;
                all.extend(longer);
            }
        }
        all
    }
}

impl Draft<'_, '_> {
    fn with(mut self, item: Item) -> Option<Self> {
        self.cursor.read(std::slice::from_ref(&item), &mut ())?;
        self.items.push(item);
        Some(self)
    }

    /// Each size that could be meant, with its value and what choosing it costs.
    fn sizes(&self) -> Vec<(Size, usize, usize)> {
        let sizes = [(0, 0), (-1, 2), (1, 4)].into_iter().flat_map(|(offset, cost)| {
            self.visible.iter().filter_map(move |&slot| {
                let size = Size { slot, offset };
                let reuse = if self.counting.contains(&slot) {
                    8
                } else {
                    3 * usize::from(self.used.contains(&slot))
                };
                // Only a square's rows are as long as they are many.
                let is_row = self.items.is_empty() && self.counting.last() == Some(&slot);
                Some((size, size.of(&self.cursor.values)?, cost + if is_row { 3 } else { reuse }))
            })
        });
        sizes.collect()
    }

    fn with_a_line(&self) -> Vec<Self> {
        let (line, first) = (&self.cursor.lines[0], self.slots);
        let mut forms = Vec::new();
        if line.len() <= MAX_ON_A_LINE {
            forms.push((line.len(), None, 0));
        }

        if line.iter().all(|word| word.parse::<f64>().is_ok()) {
            // Two numbers are more often a pair than an array.
            let own = Size { slot: first, offset: 0 };
            let sizes = self.sizes().into_iter().filter(|(_, len, _)| *len == line.len());
            forms.extend(
                sizes.map(|(size, len, cost)| (0, Some(size), 2 + 2 * cost + usize::from(len < 3))),
            );
            forms.extend((line.len() > 1).then_some((1, Some(own), 5)));
        }

        let lines =
            forms.into_iter().filter_map(|(singles, size, cost): (usize, Option<Size>, usize)| {
                let mut longer = self.clone();
                longer.slots += singles + usize::from(size.is_some());
                longer.cost += 1 + 2 * singles + cost;
                longer.visible.extend(first..first + singles);
                longer.used.extend(size.map(|it| it.slot));

                let array = size.map(|size| (first + singles, size));
                Some(longer)
                    .filter(|it| it.cost <= MAX_COST)?
                    .with(Item::Line((first..first + singles).collect(), array))
            });
        lines.collect()
    }
}
