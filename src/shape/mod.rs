//! Input shapes: one description that validates, generates and shrinks a problem's inputs.
//!
//! `build` is the hub. It turns a draft of values into a valid input by repairing what does not
//! fit. Generating starts from an empty draft, and mutating and shrinking from an edited one.

mod build;
mod edges;
mod edit;
mod expr;
mod fill;
mod lexer;
mod mutate;
mod parse;
mod random;
mod read;
mod shrink;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use lexer::ShapeError;
pub use random::Random;
pub use read::Coverage;
pub use shrink::chunks;
pub use syntax::Shape;
pub use value::Input;
