//! Tests each sandbox level and each language on this machine, by really using it. Whatever does
//! not work is reported in the diagnosis, and is not an error.

use serde::Serialize;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::Result;
use tribunal_base::remedy::{Remedy, Wording};
use tribunal_base::scheduler::Client;
use tribunal_sandbox::Level;

use crate::engine::{Engine, Settings};
use crate::problem::Problem;
use crate::program::{Builder, Language};

#[derive(Serialize)]
pub struct Diagnosis {
    /// The level that grading would use.
    pub sandbox: Option<Level>,
    pub levels: Vec<LevelHealth>,
    pub languages: Vec<LanguageHealth>,
    pub libraries: Vec<LibraryHealth>,
    pub cache: String,
}

/// One of the libraries that a problem names.
#[derive(Serialize)]
pub struct LibraryHealth {
    pub problem: String,
    pub name: String,
    pub works: bool,
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct LevelHealth {
    pub level: Level,
    pub works: bool,
    pub error: Option<String>,
    pub remedy: Option<String>,
    /// The guarantees that the level cannot give on this machine.
    pub gaps: Vec<String>,
}

#[derive(Serialize)]
pub struct LanguageHealth {
    pub id: String,
    pub extensions: Vec<String>,
    /// The toolchain's version, or `None` if it is not installed.
    pub version: Option<String>,
    pub works: bool,
    pub error: Option<String>,
}

/// Tests this machine. The languages are tested at the `wanted` level, or else at the strongest
/// that works, whatever the level in `settings` is, and so are the libraries that `problems` name.
/// `progress` is called after each language, with the number of languages.
pub fn examine(
    settings: Settings,
    wanted: Option<Level>,
    problems: &[Problem],
    cancel: &Cancel,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Diagnosis> {
    let levels = [Level::Namespaces, Level::Landlock, Level::None];
    let levels: Vec<_> = levels.map(|level| level_health(level, settings.wording)).into();
    let is_eligible = |level: Level| wanted.map_or(level != Level::None, |wanted| wanted == level);
    let sandbox = levels
        .iter()
        .find(|health| health.works && is_eligible(health.level))
        .map(|health| health.level);

    // The self-tests are our own programs, so they may run even where no sandbox works.
    let engine = Engine::new(Settings { level: sandbox.unwrap_or(Level::None), ..settings })?;
    let client = engine.client(cancel);
    let all = engine.languages().all();
    let mut languages = client.workers(|| ()).map(all.len(), |(), index| {
        let health = language_health(&engine.builder, &all[index], &client);
        progress(all.len());
        cancel.check().map(|()| health)
    })?;
    languages.sort_by(|a, b| a.id.cmp(&b.id));

    let mut libraries = Vec::new();
    for problem in problems {
        libraries.extend(library_health(&engine.builder, problem, &client)?);
    }

    let cache = engine.builder.cache.root().to_string_lossy().into_owned();
    Ok(Diagnosis { sandbox, levels, languages, libraries, cache })
}

fn library_health(
    builder: &Builder,
    problem: &Problem,
    client: &Client,
) -> Result<Vec<LibraryHealth>> {
    let tried = match problem.build_settings(&builder.languages) {
        Ok(settings) => builder.library_health(&settings, client)?,
        Err(_) if problem.config.libraries == Default::default() => Vec::new(),
        Err(error) => vec![("[libraries]".into(), Err(error))],
    };
    let health = |(name, tried): (String, Result<()>)| LibraryHealth {
        problem: problem.id.clone(),
        name,
        works: tried.is_ok(),
        error: tried.err().map(|error| error.to_string()),
    };
    Ok(tried.into_iter().map(health).collect())
}

fn level_health(level: Level, wording: Wording) -> LevelHealth {
    match level.probe() {
        Ok(()) => LevelHealth { level, works: true, error: None, remedy: None, gaps: level.gaps() },
        Err(error) => LevelHealth {
            level,
            works: false,
            error: Some(error.to_string()),
            remedy: Some(remedy(level, wording)),
            gaps: Vec::new(),
        },
    }
}

fn remedy(level: Level, wording: Wording) -> String {
    if cfg!(not(target_os = "linux")) {
        return format!(
            "grade in a Linux virtual machine; {}",
            wording(&Remedy::RunWithoutSandbox)
        );
    }

    String::from(match level {
        Level::Namespaces => {
            "allow user namespaces: on Ubuntu with an AppArmor profile that grants this binary `userns`, \
             elsewhere with the sysctl user.max_user_namespaces; Docker refuses them by default"
        }
        Level::Landlock => "use Linux 5.13 or later with `landlock` in the `lsm=` boot option",
        Level::None => "check that /proc is mounted and that TMPDIR is writable",
    })
}

fn language_health(builder: &Builder, language: &Language, client: &Client) -> LanguageHealth {
    let version = builder.version(language);
    let tested = version.clone().and_then(|_| builder.self_test(language, client));

    LanguageHealth {
        id: language.id.clone(),
        extensions: language.extensions.clone(),
        version: version.ok(),
        works: tested.is_ok(),
        error: tested.err().map(|error| error.to_string()),
    }
}
