//! A setter's workflows: creating a problem, adding cases, regenerating answers, and verifying.
//!
//! Every stored answer either comes from the reference, or is an official answer that the
//! reference, if there is one, agrees with.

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

/// A digest for finding duplicate inputs. It ignores whitespace at the ends of lines and at the end
/// of the file, unless the problem compares exactly.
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
