//! The text that `import` prints, for each package and for the whole run.
//! It names what was left behind as well as what was taken.

use super::style::{self, CAUTION, GOOD, STRONG, paint};
use crate::base::text;
use crate::import::Imported;

pub fn imported(result: &Imported) -> String {
    let mut shown = format!(
        "{} {} from the {} {}\n  took {}\n",
        paint(GOOD.bold(), "imported"),
        paint(STRONG, text::line(&result.path)),
        result.format,
        text::line(&result.from),
        text::count(result.cases, "case")
    );

    for part in &result.took {
        shown += &format!("  took {}\n", text::line(part));
    }
    for part in &result.left {
        shown += &format!("  {} {}\n", paint(CAUTION, "left"), text::line(part));
    }
    shown
}

pub fn summary(imported: &[Imported], packages: usize) -> String {
    match imported {
        [] if packages == 1 => String::new(),
        [only] if packages == 1 => {
            style::hint(format!("`tribunal verify {}` checks it", only.problem))
        }
        _ => format!(
            "{} of {packages} packages imported; `tribunal verify` checks them\n",
            imported.len()
        ),
    }
}
