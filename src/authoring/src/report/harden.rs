//! The text that `harden` prints. A surviving mutant may be as right as the reference, so it is never
//! called a fault.

use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_report::style::{self, BAD, CAUTION, FAINT, GOOD, STRONG, paint};
use tribunal_report::terminal;

use crate::harden::{Hardened, Mutants, ProgramResult, Survivor};

/// `cases` are the names of the new ones, each with its note.
pub fn text(found: &Hardened, cases: &[(String, String)], is_written: bool, seed: u64) -> String {
    let verb =
        if is_written { paint(GOOD.bold(), "added") } else { paint(CAUTION.bold(), "would add") };
    let width = cases.iter().map(|it| style::width(&it.0)).max().unwrap_or(0);
    let room = terminal::columns().saturating_sub(width + 14).max(30);

    let mut shown = String::new();
    for (name, note) in cases {
        let first = text::fit(&text::line(note.lines().next().unwrap_or_default()), room);
        shown += &format!(
            "{verb} {}  {}\n",
            style::padded(&text::line(name), width),
            paint(FAINT, first)
        );
    }

    let parts = [shown, programs(&found.programs), mutants(&found.mutants)];
    let shown: String =
        parts.iter().filter(|it| !it.is_empty()).flat_map(|it| [it, "\n"]).collect();
    let outcome = match cases.len() {
        0 => "nothing to add".into(),
        count => format!(
            "{} {}",
            text::count(count, "case"),
            if is_written { "added" } else { "would be added" }
        ),
    };
    format!(
        "{shown}{} after {} (--seed {seed} --rounds {})\n",
        paint(STRONG, outcome),
        text::count(found.tried, "input"),
        found.rounds
    )
}

fn programs(programs: &[ProgramResult]) -> String {
    if programs.is_empty() {
        return String::new();
    }
    let accepted: Vec<_> = programs.iter().filter(|it| it.before == Verdict::Accepted).collect();
    let caught: Vec<_> = accepted.iter().filter(|it| it.after != it.before).collect();

    let rows = caught.iter().map(|it| {
        let message = it.message.as_deref().and_then(|it| it.lines().next()).unwrap_or_default();
        let texts = [&it.name, it.case.as_deref().unwrap_or_default(), message]
            .map(|it| text::fit(&text::line(it), 60));
        [style::verdict(it.after)].into_iter().chain(texts).collect()
    });
    let mut shown = format!(
        "{} {} of {} accepted now fail; {} failed already\n{}",
        paint(STRONG, "Programs:"),
        caught.len(),
        accepted.len(),
        programs.len() - accepted.len(),
        style::table(&[], rows.collect())
    );

    if let Some(fewest) =
        accepted.iter().filter(|it| it.after == it.before).map(|it| it.tried).min()
    {
        shown += &format!(
            "  Each of the rest passed at least {}, which is no proof.\n",
            text::count(fewest, "input")
        );
    }
    shown
}

fn mutants(Mutants { total, caught_before, caught_after, surviving }: &Mutants) -> String {
    if *total == 0 {
        return String::new();
    }
    let share = |caught: &usize| format!("{caught} ({}%)", 100 * caught / total);
    let mut shown = format!(
        "{} of {total}, the cases caught {} and now catch {}\n",
        paint(STRONG, "Mutants:"),
        share(caught_before),
        share(caught_after)
    );

    if !surviving.is_empty() {
        shown += "  No input told these from the reference. They may be just as right:\n";
        let row = |it: &Survivor| {
            vec![
                paint(FAINT, text::line(&format!("{}:{}", it.file, it.line))),
                it.change.marked(|is_new, part| paint(if is_new { GOOD } else { BAD }, part)),
            ]
        };
        shown += &style::table(&[], surviving.iter().map(row).collect());
    }
    shown
}
