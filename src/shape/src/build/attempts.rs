//! Sets builders to work: once for a draft, and again and again for a fresh input.
//!
//! The work on one input is bounded, and is counted in values, so that a seed gives up at the same
//! point on every machine.

use tribunal_base::cancel::Cancel;

use super::{Builder, MAX_VALUES, ROOM, TRIES};
use crate::obstacle::Obstacle;
use crate::random::Random;
use crate::sampler::{Reach, Sampler};
use crate::syntax::Shape;
use crate::value::{Block, Input};

/// An edge takes about as long to choose as so many values.
const EDGE_EFFORT: usize = 8;
/// So few values that a larger input is worth another draw.
const SLIGHT: usize = 2000;

impl Shape {
    /// A fresh input. Gives up if the shape's conditions are too rarely met, or on `cancel`.
    pub fn generate(
        &self,
        random: &mut Random,
        mut reach: Reach,
        cancel: &Cancel,
    ) -> Result<Input, Obstacle> {
        let mut slight = None;
        if reach == Reach::Utmost {
            let mut builder = Builder::new(self, Some(Sampler::new(random, reach)));
            let input = builder.block(&self.body, Vec::new()).and_then(|it| self.believed(it));
            match input {
                Some(input) if builder.spent >= SLIGHT => return Ok(input),
                input => slight = input.map(|it| (builder.spent, it)),
            }
            reach = Reach::Largest;
        }

        let mut obstacle = Obstacle::default();
        let most_effort = if reach == Reach::Largest { 4 } else { 2 } * MAX_VALUES;
        let mut room = ROOM;

        for attempt in 1..=TRIES * 5 {
            let sampler = Sampler { room, ..Sampler::new(random, reach) };
            let mut builder = Builder::new(self, Some(sampler));
            if let Some(input) =
                builder.block(&self.body, Vec::new()).and_then(|it| self.believed(it))
            {
                // One case alone is the largest input only if it can be large.
                if reach != Reach::Largest || builder.spent >= SLIGHT {
                    return Ok(input);
                }
                let best = slight
                    .take()
                    .filter(|(spent, _)| *spent >= builder.spent)
                    .unwrap_or((builder.spent, input));
                if attempt >= 8 {
                    return Ok(best.1);
                }
                slight = Some(best);
                continue;
            }
            obstacle.merge(builder.obstacle());
            if obstacle.effort > most_effort || cancel.is_cancelled() {
                break;
            }

            // The conditions may need sizes other than those asked for.
            let is_too_large = builder.is_too_large;
            if is_too_large && reach == Reach::Largest && room >= ROOM >> 12 {
                room /= 8;
            } else if attempt % 10 == 0 || is_too_large {
                reach = match reach {
                    Reach::Largest if attempt < TRIES && !is_too_large => Reach::Largest,
                    Reach::Largest if is_too_large => Reach::Large,
                    Reach::Within(_) | Reach::Large | Reach::Largest | Reach::Utmost => {
                        Reach::Within(random.spread(if is_too_large { 1000 } else { ROOM as i128 }))
                    }
                };
            }
        }
        slight.map(|it| it.1).ok_or(obstacle)
    }

    /// Without `random`, whatever must be added is as simple as it can be.
    pub(crate) fn repair(&self, draft: Block, random: Option<&mut Random>) -> Option<Input> {
        let sampler = random.map(|random| Sampler::new(random, Reach::Within(4)));
        Builder::new(self, sampler).block(&self.body, draft).and_then(|it| self.believed(it))
    }

    fn believed(&self, block: Block) -> Option<Input> {
        let input = Input(block);
        if self.is_rechecked { self.read(&self.write(&input)).ok() } else { Some(input) }
    }
}

impl Builder<'_> {
    /// After it has failed.
    fn obstacle(&self) -> Obstacle {
        let effort = self.spent + EDGE_EFFORT * self.edges_chosen;

        // Passes that were drawn again and again can use up the room without being large.
        if self.is_too_large && self.discarded > self.spent / 2 {
            return Obstacle::new(self.shape, self.retried, false, effort);
        }
        Obstacle::new(self.shape, self.step, self.is_too_large, effort)
    }
}
