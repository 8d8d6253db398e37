//! A problem's means of checking and making inputs: its shape, validators and generators.
//!
//! [`Validators`] and [`Generators`] are built once. Each thread then gets a [`Validator`] and an
//! [`InputSampler`] of its own, with warm sandboxes.

mod generate;
mod reached;
mod validate;

pub use generate::{Aim, GeneratedCases, Generators, InputSampler};
pub use reached::Reached;
pub use validate::{Validator, Validators};
