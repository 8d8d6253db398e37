//! How a program is run on a case: its command, its files and its limits.
//!
//! A submission is never given the answer.

use tribunal_sandbox::Command;

use crate::problem::{CaseSetup, NamedFiles, Protocol};

/// How far over its time limit, as a fraction, a run may go while it shares the machine. This shows
/// whether it was a near miss.
const GRACE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CaseFile {
    Input,
    Answer,
    /// The submission's output.
    Output,
    /// One of the case's data files, by its index.
    Data(usize),
}

pub(crate) struct Plan {
    pub command: Command,
    /// The file on standard input. With `None`, standard input is empty or is connected to the
    /// other side of a dialogue.
    pub stdin: Option<CaseFile>,
    /// The files that the working folder starts with, by name.
    pub files: Vec<(String, CaseFile)>,
    /// The file that the program writes its output to, instead of standard output.
    pub output_file: Option<String>,
}

/// The names under which a checker finds its files.
const INPUT: &str = "input";
const ANSWER: &str = "answer";
const OUTPUT: &str = "output";
const DATA: &str = "files/";

/// Returns the case's data files, with `prefix` before each name.
fn data_files(setup: &CaseSetup, prefix: &str) -> Vec<(String, CaseFile)> {
    let names = setup.files.iter().map(|file| format!("{prefix}{}", file.name));
    names.zip((0..).map(CaseFile::Data)).collect()
}

impl Plan {
    pub fn submission(
        mut command: Command,
        named: &NamedFiles,
        setup: &CaseSetup,
        with_grace: bool,
    ) -> Self {
        command.args.extend(setup.args.iter().map(Into::into));
        command.keep_folder = named.output.is_some() || !setup.outputs.is_empty();
        if with_grace {
            command.limits.cpu = command.limits.cpu.mul_f64(1.0 + GRACE);
        }

        let mut files = data_files(setup, "");
        files.extend(named.input.clone().map(|name| (name, CaseFile::Input)));
        command.links_dev &= files.iter().all(|(name, _)| name.split('/').next() != Some("dev"));

        let stdin = named.input.is_none().then_some(CaseFile::Input);
        Self { command, stdin, files, output_file: named.output.clone() }
    }

    pub fn checker(
        command: Command,
        protocol: Protocol,
        args: &[String],
        setup: &CaseSetup,
    ) -> Self {
        let mut plan =
            Self { output_file: None, ..Self::interactor(command, protocol, args, setup) };
        match protocol {
            Protocol::Testlib => plan.files.push((OUTPUT.into(), CaseFile::Output)),
            Protocol::Kattis => plan.stdin = Some(CaseFile::Output),
        }
        plan
    }

    /// Plans an interactor's run. Its output file is what it leaves for a checker.
    pub fn interactor(
        mut command: Command,
        protocol: Protocol,
        args: &[String],
        setup: &CaseSetup,
    ) -> Self {
        let protocol_args = match protocol {
            Protocol::Testlib => [INPUT, OUTPUT, ANSWER],
            // The working folder serves as the feedback folder.
            Protocol::Kattis => [INPUT, ANSWER, "./"],
        };
        command.args.extend(protocol_args.map(Into::into));
        command.args.extend(args.iter().chain(&setup.checker_args).map(Into::into));
        command.keep_folder = true;

        let mut files = data_files(setup, DATA);
        files.extend([(INPUT.into(), CaseFile::Input), (ANSWER.into(), CaseFile::Answer)]);
        Self { command, stdin: None, files, output_file: Some(OUTPUT.into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::examples::LIMITS;

    fn command() -> Command {
        Command::new(vec!["/a.out".into()], Vec::new(), LIMITS)
    }

    #[test]
    fn a_submission_gets_the_input_in_one_way_and_nothing_else() {
        let plain =
            Plan::submission(command(), &NamedFiles::default(), &CaseSetup::default(), false);
        assert_eq!((plain.stdin, plain.files), (Some(CaseFile::Input), Vec::new()));
        assert_eq!(plain.command.limits, LIMITS);

        let named = NamedFiles { input: Some("cow.in".into()), output: Some("cow.out".into()) };
        let plan = Plan::submission(command(), &named, &CaseSetup::default(), true);
        assert_eq!((plan.stdin, plan.files), (None, vec![("cow.in".into(), CaseFile::Input)]));
        assert!(plan.command.keep_folder);
        assert_eq!(plan.command.limits.cpu.as_millis(), 1100);
    }

    #[test]
    fn each_protocol_has_its_order_of_arguments() {
        let testlib =
            Plan::checker(command(), Protocol::Testlib, &["strict".into()], &CaseSetup::default());
        assert_eq!(testlib.command.args, ["/a.out", "input", "output", "answer", "strict"]);
        assert_eq!((testlib.stdin, testlib.files.len()), (None, 3));

        let kattis =
            Plan::checker(command(), Protocol::Kattis, &["strict".into()], &CaseSetup::default());
        assert_eq!(kattis.command.args, ["/a.out", "input", "answer", "./", "strict"]);
        assert_eq!((kattis.stdin, kattis.files.len()), (Some(CaseFile::Output), 2));
    }
}
