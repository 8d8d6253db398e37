//! Finds `[[cases]]` entries that match no case, and cases that an empty output would pass.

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
            snapshot.cases.iter().flat_map(|case| problem.entries_for(&case.name)).collect();
        let unused = entries.iter().enumerate().filter(|(index, _)| !used.contains(index));
        let faults = unused.map(|(_, entry)| {
            format!("`{}` matches no case; correct it, or add the case", entry.patterns.join(", "))
        });
        report.check("every [[cases]] entry applies", faults.collect());
    }

    if ![Mode::Contains, Mode::Numbers].contains(&snapshot.rules.mode) {
        return Ok(());
    }
    for case in snapshot
        .cases
        .iter()
        .filter(|case| case.setup.outputs.is_empty() && case.setup.exit_code == 0)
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
