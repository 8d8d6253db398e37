//! The record of one run of a submission, before it is turned into a case's result.

use tribunal_sandbox::Blob;

use crate::judge::Observation;

pub(super) struct Attempt {
    pub seen: Observation,
    /// The whole output, unless it was compared as it came.
    pub output: Option<Blob>,
    /// The same for each file that the case must write.
    pub written: Vec<Blob>,
    /// The start of the output, or of the file that `seen` is about.
    pub output_head: Vec<u8>,
    /// The number of that file.
    pub wrong_file: Option<usize>,
    /// Its last lines, and whether there were more.
    pub dialogue: Option<(String, bool)>,
}

impl Attempt {
    pub fn new(seen: Observation, output: Option<Blob>, output_head: Vec<u8>) -> Self {
        Self { seen, output, written: Vec::new(), output_head, wrong_file: None, dialogue: None }
    }
}
