//! A problem's means of checking and making inputs: its shape, validators and generators.

mod generate;
mod validate;

pub use generate::{Generators, Source, Spring};
pub use validate::{Inspector, Validators};
