//! Tries each sandbox level and each language on this machine.

use anyhow::Result;
use serde::Serialize;

use crate::base::parallel;
use crate::cache;
use crate::program::{Language, Languages, Workshop};
use crate::sandbox::Level;

#[derive(Serialize)]
pub struct Checkup {
    /// The level that grading would use.
    pub sandbox: Option<Level>,
    pub levels: Vec<LevelHealth>,
    pub languages: Vec<LanguageHealth>,
    pub cache: String,
}

#[derive(Serialize)]
pub struct LevelHealth {
    pub level: Level,
    pub works: bool,
    pub error: Option<String>,
    pub remedy: Option<&'static str>,
    /// The promises that it cannot keep here.
    pub gaps: Vec<&'static str>,
}

#[derive(Serialize)]
pub struct LanguageHealth {
    pub id: String,
    pub extensions: Vec<String>,
    /// `None` when it is not installed.
    pub version: Option<String>,
    pub works: bool,
    pub error: Option<String>,
}

pub fn examine(
    languages: Languages,
    wanted: Option<Level>,
    jobs: usize,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Checkup> {
    let levels: Vec<_> = [Level::Namespaces, Level::Landlock, Level::None].map(level_health).into();
    let is_eligible = |level: Level| wanted.map_or(level != Level::None, |wanted| wanted == level);
    let sandbox = levels
        .iter()
        .find(|health| health.works && is_eligible(health.level))
        .map(|health| health.level);
    // The self-tests are our own programs, so they may run even where no sandbox works.
    let workshop = Workshop::new(languages, sandbox.unwrap_or(Level::None))?;
    let all = workshop.languages.all();
    let test = |(): &mut (), index: usize| {
        let health = language_health(&workshop, &all[index]);
        progress(all.len());
        crate::base::interrupt::check()?;
        Ok(health)
    };
    let mut languages = parallel::map(all.len(), jobs, || (), test)?;
    languages.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(Checkup { sandbox, levels, languages, cache: cache::root()?.to_string_lossy().into_owned() })
}

fn level_health(level: Level) -> LevelHealth {
    let error = level.probe().err().map(|error| format!("{error:#}"));
    let remedy = error.as_ref().map(|_| match level {
        _ if cfg!(not(target_os = "linux")) => "grade in a Linux virtual machine, or pass --sandbox none for code that you trust",
        Level::Namespaces => {
            "allow user namespaces: on Ubuntu with an AppArmor profile that grants this binary `userns`, \
             elsewhere with the sysctl user.max_user_namespaces; Docker refuses them by default"
        }
        Level::Landlock => "use Linux 5.13 or later with `landlock` in the `lsm=` boot option",
        Level::None => "check that /proc is mounted and that TMPDIR is writable",
    });
    LevelHealth {
        level,
        works: error.is_none(),
        gaps: if error.is_none() { level.gaps() } else { Vec::new() },
        error,
        remedy,
    }
}

fn language_health(workshop: &Workshop, language: &Language) -> LanguageHealth {
    let (version, tested) = match workshop.version(language) {
        Ok(version) => (Some(version), workshop.self_test(language)),
        Err(missing) => (None, Err(missing)),
    };
    let error = tested.err().map(|error| format!("{error:#}"));
    LanguageHealth {
        id: language.id.clone(),
        extensions: language.extensions.clone(),
        version,
        works: error.is_none(),
        error,
    }
}
