//! The text that `doctor` prints.

use super::style::{self, BAD, CAUTION, FAINT, GOOD, STRONG, paint};
use crate::base::text;
use crate::doctor::Checkup;
use crate::sandbox::{Level, MAX_TASKS};

pub fn text(checkup: &Checkup) -> String {
    let mut shown = format!("{}\n", paint(STRONG, "Sandbox"));
    for health in checkup
        .levels
        .iter()
        .filter(|health| health.level != Level::None || checkup.sandbox == Some(Level::None))
    {
        let state = match &health.error {
            Some(error) => format!("{}: {}", paint(BAD.bold(), "unavailable"), text::line(error)),
            None if checkup.sandbox == Some(health.level) => {
                format!("{}, in use", paint(GOOD.bold(), "works"))
            }
            None => paint(GOOD.bold(), "works"),
        };
        shown += &format!("  {:<10}  {state}\n", health.level);
        shown.extend(health.remedy.map(|remedy| format!("    {}", style::hint(remedy))));
        shown.extend(
            health.gaps.iter().map(|gap| format!("    {} {gap}\n", paint(CAUTION, "gap:"))),
        );
    }
    shown += &match checkup.sandbox {
        None => "  Grading is refused. `--sandbox none` runs programs with all your own rights.\n"
            .into(),
        Some(Level::None) => String::new(),
        Some(_) => format!(
            "  Programs read only the system and their toolchain, write only to fresh folders, have no\n  \
             network, reach no other process, start at most {MAX_TASKS} tasks, and end with their case.\n"
        ),
    };
    let rows = checkup.languages.iter().map(|health| {
        let (state, detail) = match (&health.version, &health.error) {
            (Some(version), None) => (paint(GOOD.bold(), "works"), version.clone()),
            (Some(version), Some(_)) => (paint(BAD.bold(), "broken"), version.clone()),
            (None, error) => (paint(CAUTION.bold(), "missing"), error.clone().unwrap_or_default()),
        };
        let extensions: Vec<_> =
            health.extensions.iter().map(|extension| format!(".{extension}")).collect();
        vec![
            text::line(&health.id),
            state,
            paint(FAINT, text::line(&extensions.join(" "))),
            text::line(&detail),
        ]
    });
    shown += &format!("\n{}\n{}", paint(STRONG, "Languages"), style::table(&[], rows.collect()));
    let broken = checkup.languages.iter().filter(|health| health.version.is_some());
    shown.extend(
        broken.filter_map(|health| Some(format!("\n{}", style::warning(health.error.as_ref()?)))),
    );
    shown + &format!("\n{} {}\n", paint(STRONG, "Cache"), text::line(&checkup.cache))
}
