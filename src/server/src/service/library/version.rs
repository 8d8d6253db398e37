//! A problem as it was when it was read. Grading it and showing it need its folder no more.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tribunal_base::cache::Content;
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::units::MIB;
use tribunal_engine::judge::Grade;
use tribunal_engine::problem::{
    Origin, Problem, Snapshot, TestCase, ensure_inside, is_sample, pictures,
};
use tribunal_engine::{Engine, Options};
use tribunal_report::catalog::Description;

const LARGEST_PICTURE: u64 = 32 * MIB;

pub struct Version {
    pub(in crate::service) problem: Problem,
    pub(in crate::service) snapshot: Arc<Snapshot>,
    pub(in crate::service) digest: String,
    /// How many bytes of its files are in memory, and which are in the folder of copies.
    pub(super) held: u64,
    pub(super) copied: HashSet<Digest>,

    pub description: Description,
    /// The grade of nothing, as a solver would see it. It has the groups and the points.
    pub blank: Grade,
    pub statements: Vec<Statement>,
    pub pictures: Vec<Picture>,
}

pub struct Statement {
    /// Of its language, unless it is the default one.
    pub code: Option<String>,
    pub text: String,
    pub html: OnceLock<String>,
}

pub struct Picture {
    /// As a statement writes it.
    pub name: String,
    pub extension: String,
    pub content: Content,
}

impl Version {
    /// Up to `room` bytes stay in memory, and other files are copied into `copies`.
    pub(super) fn read(
        problem: Problem,
        engine: &Engine,
        copies: &Path,
        room: u64,
        cancel: &Cancel,
    ) -> Result<Self> {
        let snapshot = engine.snapshot(&problem, &problem.cases_to_grade(&[])?, cancel)?;
        let mut snapshot = Arc::unwrap_or_clone(snapshot);

        let statement = |(code, text)| Statement { code, text, html: OnceLock::new() };
        let statements: Vec<_> = problem.statements()?.into_iter().map(statement).collect();
        let mut pictures = pictures_of(&problem, &statements)?;

        let (mut held, mut copied) = (0, HashSet::new());
        for content in snapshot.contents_mut().chain(pictures.iter_mut().map(|it| &mut it.content))
        {
            cancel.check()?;
            if content.is_in_memory() && held + content.len <= room {
                held += content.len;
            } else if problem.origin != Origin::BuiltIn {
                content.copy_into(copies, &engine.builder.cache)?;
                copied.insert(content.digest);
            }
        }

        let options = Options { hide_secret: true, ..Options::default() };
        Ok(Self {
            description: Description::of(&problem, problem.statement(None)?)?,
            blank: engine.refusal(&snapshot, "", &options, String::new()),
            digest: snapshot.digest().to_string(),
            snapshot: Arc::new(snapshot),
            problem,
            held,
            copied,
            statements,
            pictures,
        })
    }

    pub fn id(&self) -> &str {
        &self.problem.id
    }

    pub fn title(&self) -> &str {
        &self.problem.config.title
    }

    pub fn samples(&self) -> impl Iterator<Item = &TestCase> {
        self.snapshot.cases.iter().filter(|it| is_sample(&it.name))
    }
}

/// Only what a statement shows is served.
fn pictures_of(problem: &Problem, statements: &[Statement]) -> Result<Vec<Picture>> {
    let mut found: Vec<Picture> = Vec::new();
    for statement in statements {
        for (name, path) in pictures::shown_in(&statement.text, &problem.folder) {
            let path = path.filter(|it| ensure_inside(it, &problem.folder).is_ok());
            let Some(path) = path.filter(|_| found.iter().all(|it| it.name != name)) else {
                continue;
            };

            let content = files::read(&path, LARGEST_PICTURE)?.into();
            found.push(Picture { name: name.into(), extension: files::extension(&path), content });
        }
    }
    Ok(found)
}
