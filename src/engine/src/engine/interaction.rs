//! Runs a submission against an interactor. The two take turns, so they share one slot.

use tribunal_base::error::Result;
use tribunal_base::scheduler::Slot;
use tribunal_sandbox::{Blob, Dialogue, Finished};

use super::attempt::Attempt;
use super::case_data::CaseFiles;
use super::checker::Checker;
use crate::judge::{Interaction, Observation, OutputSeen, Plan, Reply};
use crate::problem::CaseSetup;
use crate::program::Runner;

/// The attempt's output is what the interactor left for a checker.
pub fn attempt(
    slot: &Slot,
    (ours, plan): (&mut Runner, &Plan),
    (theirs, interactor): (&mut Runner, &Checker),
    files: &CaseFiles,
    setup: &CaseSetup,
) -> Result<Attempt> {
    let their_plan =
        Plan::interactor(theirs.command(&[]), interactor.rules.protocol, &interactor.args, setup);

    let mut reply = None;
    let mut accepts = |finished: &Finished| {
        reply.insert(interactor.reply(finished, setup)).as_ref().is_ok_and(Reply::accepts)
    };
    let dialogue = ours.with_sandbox(slot, &files.placed(plan), |ours| {
        theirs.with_sandbox(slot, &files.placed(&their_plan), |theirs| {
            Dialogue::hold(
                (ours, &plan.command),
                (theirs, &their_plan.command),
                slot.cancel(),
                &mut accepts,
            )
        })
    })?;
    let reply = reply.expect("the interactor has ended")?;

    let left = their_plan
        .output_file
        .map(|name| dialogue.interactor.folder.open(&name))
        .transpose()?
        .flatten();
    let output = left.map_or_else(Blob::empty, Blob::copy_of)?;

    let Finished { outcome, stderr, .. } = ours.with_own_names(dialogue.program);
    let interaction = Some(Interaction {
        reply,
        ended_first: dialogue.interactor_ended_first,
        was_not_reading: dialogue.was_not_reading,
    });
    let seen = Observation { interaction, ..Observation::new(outcome, stderr, OutputSeen::Kept) };
    Ok(Attempt {
        dialogue: Some(dialogue.transcript.last_lines()),
        ..Attempt::new(seen, Some(output), dialogue.transcript.output_head)
    })
}
