//! Validates and generates inputs, using a problem's shape, validators and generators.
//!
//! [`Validators`] and [`Generators`] are built once. Each thread then gets its own [`Validator`]
//! and [`InputSampler`], whose sandboxes are reused.

mod generate;
mod reached;
mod validate;

pub use generate::{Aim, GeneratedCases, Generators, InputSampler};
pub use reached::Reached;
pub use validate::{Validator, Validators};
