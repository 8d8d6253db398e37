//! The text that `doctor` prints: the sandbox levels, the languages, the libraries and the cache.
//! It promises isolation only when a level that gives it is in use.

use tribunal_base::text;
use tribunal_engine::doctor::Diagnosis;
use tribunal_report::style::{self, BAD, CAUTION, FAINT, GOOD, STRONG, paint};
use tribunal_sandbox::{Level, MAX_TASKS};

pub fn text(diagnosis: &Diagnosis) -> String {
    let cache = format!("{} {}\n", paint(STRONG, "Cache"), text::line(&diagnosis.cache));
    let mut parts = vec![sandbox(diagnosis), languages(diagnosis)];
    parts.extend((!diagnosis.libraries.is_empty()).then(|| libraries(diagnosis)));
    parts.push(cache);
    parts.join("\n")
}

fn libraries(diagnosis: &Diagnosis) -> String {
    let rows = diagnosis.libraries.iter().map(|health| {
        let state = match health.works {
            true => paint(GOOD.bold(), "works"),
            false => paint(BAD.bold(), "missing"),
        };
        vec![text::line(&health.name), state, format!("for {}", text::line(&health.problem))]
    });
    let errors = diagnosis.libraries.iter().filter_map(|health| health.error.as_ref());
    let errors: String = errors.map(|error| format!("\n{}", style::warning(error))).collect();
    format!("{}\n{}{errors}", paint(STRONG, "Libraries"), style::table(&[], rows.collect()))
}

fn sandbox(diagnosis: &Diagnosis) -> String {
    let mut output = format!("{}\n", paint(STRONG, "Sandbox"));
    for health in &diagnosis.levels {
        if health.level == Level::None && diagnosis.sandbox != Some(Level::None) {
            continue;
        }

        let state = match &health.error {
            Some(error) => format!("{}: {}", paint(BAD.bold(), "unavailable"), text::line(error)),
            None if diagnosis.sandbox == Some(health.level) => {
                format!("{}, in use", paint(GOOD.bold(), "works"))
            }
            None => paint(GOOD.bold(), "works"),
        };
        output += &format!("  {:<10}  {state}\n", health.level);

        if let Some(remedy) = &health.remedy {
            output += &format!("    {}", style::hint(remedy));
        }
        for gap in &health.gaps {
            output += &format!("    {} {gap}\n", paint(CAUTION, "gap:"));
        }
    }

    output += &match diagnosis.sandbox {
        None => "  Grading is refused. `--sandbox none` runs programs with all your own rights.\n"
            .into(),
        Some(Level::None) => String::new(),
        Some(_) => format!(
            "  Programs read only the system and their toolchain, write only to fresh folders, have no\n  \
             network, reach no other process, start at most {MAX_TASKS} tasks, and end with their case.\n"
        ),
    };
    output
}

fn languages(diagnosis: &Diagnosis) -> String {
    let rows = diagnosis.languages.iter().map(|health| {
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
    let mut output =
        format!("{}\n{}", paint(STRONG, "Languages"), style::table(&[], rows.collect()));

    // The table has no room for why an installed language is broken.
    for health in diagnosis.languages.iter().filter(|health| health.version.is_some()) {
        if let Some(error) = &health.error {
            output += &format!("\n{}", style::warning(error));
        }
    }
    output
}
