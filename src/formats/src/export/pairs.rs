//! Writes each case as `NAME.in` and `NAME.out`, beside the statement.

use tribunal_base::error::Result;
use tribunal_base::units::{Size, Time};
use tribunal_engine::problem::{Compare, NamedFiles};

use super::Writer;

pub fn write(writer: &mut Writer) -> Result<usize> {
    let problem = writer.open.problem;
    let cases = problem.cases_to_grade(&[])?;
    for case in &cases {
        writer.add_case_file(format!("{}.in", case.name), &case.input)?;
        if case.has_answer {
            writer.add_case_file(format!("{}.out", case.name), &case.answer)?;
        }
    }
    writer.add_statements()?;

    let (config, limits) = (&problem.config, problem.config.limits.base());
    writer.lost.push(format!("the limits of {} and {}", Time(limits.cpu), Size(limits.memory)));
    for (is_used, what) in [
        (
            config.compare.as_ref().is_some_and(|compare| *compare != Compare::default()),
            "the rules under [compare]",
        ),
        (config.checker.is_some(), "the checker, so only one answer is right"),
        (config.interactor.is_some(), "the interactor"),
        (!config.driver.is_empty(), "the drivers"),
        (config.function.is_some(), "the function's signature, and its drivers"),
        (config.libraries != Default::default(), "[libraries]"),
        (config.make.is_some(), "[make]"),
        (config.files != NamedFiles::default(), "the names of the input and output files"),
        (!config.cases.is_empty(), "the arguments, files and limits under [[cases]]"),
        (!config.groups.is_empty(), "the groups' points"),
    ] {
        writer.lost.extend(is_used.then(|| what.into()));
    }
    writer.left.push("the reference, and every other program".into());
    Ok(cases.len())
}
