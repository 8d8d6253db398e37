//! A setter's workflows: starting a problem, adding cases, regenerating answers, and verifying.
//!
//! Every answer that is stored comes from the reference, or is an official one that no
//! reference disagrees with.

pub mod add;
mod held;
pub mod naming;
pub mod new;
pub mod random;
pub mod reference;
pub mod regen;
pub mod verify;

use std::io::{BufRead, BufReader};

pub use held::Held;

use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::Result;
use tribunal_engine::problem::Problem;
use tribunal_sandbox::Blob;

/// Tells inputs apart as the problem does, so layout at line ends and at the end does not count.
pub fn input_digest(problem: &Problem, input: &Blob) -> Result<Digest> {
    if problem.is_exact() {
        return Ok(Digest::of_stream(input.reader())?);
    }

    let mut hasher = Hasher::default();
    for (number, line) in BufReader::new(input.reader()).split(b'\n').enumerate() {
        let line = line?;
        if !line.trim_ascii_end().is_empty() {
            hasher.add(number.to_le_bytes()).add(line.trim_ascii_end());
        }
    }
    Ok(hasher.finish())
}
