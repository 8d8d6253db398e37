//! Input shapes: one description that validates, generates and shrinks a problem's inputs.
//! Every [`Input`] fits its shape, and a seed gives the same bytes on every machine.
//!
//! A [`Shape`] is the parsed description, or else parsing gives a [`ShapeError`]. Reading a text
//! against it gives an [`Input`], or only the [`Coverage`] of the bounds that the text reaches.
//!
//! `build` is the hub. It turns a draft of values into a valid input by repairing what does not
//! fit. Generating starts from an empty draft, and mutating and shrinking from an edited one.
//! Every free choice is drawn from a [`Random`].

#![forbid(unsafe_code)]

mod build;
mod decimals;
mod edges;
mod expr;
mod extent;
mod grids;
mod guess;
mod lexer;
mod maze;
mod mutate;
mod obstacle;
mod parse;
mod pattern;
mod random;
mod read;
mod removal;
mod sampler;
mod shrink;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use extent::Extent;
pub use guess::guess;
pub use lexer::ShapeError;
pub use obstacle::Obstacle;
pub use random::Random;
pub use read::Coverage;
pub use sampler::Reach;
pub use shrink::chunks;
pub use syntax::Shape;
pub use value::Input;
