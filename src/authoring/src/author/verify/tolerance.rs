//! Warns when a tolerance meant for real numbers would let a wrong integer pass.

use std::io::Read;

use tribunal_base::error::Result;
use tribunal_base::text;
use tribunal_base::units::MIB;
use tribunal_engine::problem::Snapshot;

use super::Verification;

/// How much of each answer is searched. An integer that has not appeared by then is unlikely to.
const MAX_ANSWER_BYTES: u64 = MIB;

pub(crate) fn check_tolerance(snapshot: &Snapshot, report: &mut Verification) -> Result<()> {
    let rules = &snapshot.rules;
    if rules.absolute_tolerance.or(rules.relative_tolerance).is_none() {
        return Ok(());
    }

    for case in &snapshot.cases {
        let Some(answer) = &case.answer else { continue };
        let mut start = Vec::new();
        answer.read(|answer| Ok(answer.take(MAX_ANSWER_BYTES).read_to_end(&mut start)?))?;

        let start = snapshot.cleaned(&start[..])?.head(MAX_ANSWER_BYTES as usize)?;
        if let Some(number) = start.split(u8::is_ascii_whitespace).find(|word| rules.blurs(word)) {
            report.warn(&format!(
                "{}: the tolerance lets a wrong integer pass for {}; if it must be exact, set \
                 `exact_integers = true` under [compare]",
                case.name,
                text::from_bytes(number)
            ));
            break;
        }
    }
    Ok(())
}
