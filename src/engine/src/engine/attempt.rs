//! The record of one run of a submission, before it is turned into a case's result.

use tribunal_sandbox::Blob;

use crate::judge::Observation;

pub(super) struct Attempt {
    pub observation: Observation,
    /// The whole output, unless it was compared as it streamed.
    pub output: Option<Blob>,
    /// The whole of each file that the case must write, unless the files were compared.
    pub written: Vec<Blob>,
    /// The start of the output, or of the wrong file if there is one.
    pub output_head: Vec<u8>,
    /// The index of the written file that `observation` describes, if it is not the output.
    pub wrong_file: Option<usize>,
    /// The last lines of the dialogue with an interactor, and whether earlier ones were cut.
    pub dialogue: Option<(String, bool)>,
}

impl Attempt {
    pub fn new(observation: Observation, output: Option<Blob>, output_head: Vec<u8>) -> Self {
        Self {
            observation,
            output,
            written: Vec::new(),
            output_head,
            wrong_file: None,
            dialogue: None,
        }
    }
}
