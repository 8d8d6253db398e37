//! Finds `[[cases]]` that apply to nothing, and cases that ask for nothing.

use std::collections::HashSet;

use tribunal_base::error::Result;
use tribunal_engine::compare::{Mode, compare};
use tribunal_engine::problem::{Problem, Snapshot};

use super::Verification;

pub(crate) fn check_setups(
    problem: &Problem,
    snapshot: &Snapshot,
    report: &mut Verification,
) -> Result<()> {
    let entries = &problem.config.cases;
    if !entries.is_empty() {
        let used: HashSet<_> =
            snapshot.cases.iter().flat_map(|it| problem.entries_for(&it.name)).collect();
        let unused = entries.iter().enumerate().filter(|(at, _)| !used.contains(at));
        let faults = unused.map(|(_, entry)| {
            format!("`{}` matches no case; correct it, or add the case", entry.patterns.join(", "))
        });
        report.check("every [[cases]] entry applies", faults.collect());
    }

    if ![Mode::Contains, Mode::Numbers].contains(&snapshot.rules.mode) {
        return Ok(());
    }
    for case in
        snapshot.cases.iter().filter(|it| it.setup.outputs.is_empty() && it.setup.exit_code == 0)
    {
        let Some(answer) = &case.answer else { continue };
        if answer.read(|answer| Ok(compare(&snapshot.rules, answer, &b""[..])?))?.is_none() {
            report.warn(&format!(
                "{}: a program that prints nothing passes; give it an answer to look for",
                case.name
            ));
        }
    }
    Ok(())
}
