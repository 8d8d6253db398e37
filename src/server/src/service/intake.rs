//! Takes a submission in: checks its files, finds its assignment, and puts it on disk.

use std::collections::HashSet;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::scheduler::Owner;
use tribunal_base::units::Size;
use tribunal_base::{archive, files, text};
use tribunal_course::assignment::Allowed;
use tribunal_engine::program::{Drivers, Form, Source, SourceFile, is_binary_program};

use super::library::{Course, Shelf};
use super::refusal::{Answer, Refusal, refusal, require};
use super::{Phase, Service};
use crate::store::{NewSubmission, SubmittedFile, User};

const MAX_FILES: usize = 100;
const LONGEST_PATH: usize = 200;
const LONGEST_KEY: usize = 255;
/// An admin's script may queue a whole evaluation.
const ADMINS_QUEUE_LIMIT: usize = 100_000;

/// A failing grade quotes its cases, so grades may take this many times the room of the files.
const ROOM_FOR_GRADES: u64 = 4;

/// A program, as somebody sent it.
pub struct Upload {
    pub files: Vec<SubmittedFile>,
    pub language: Option<String>,
}

impl Upload {
    /// One file is read as `grade` reads a file, and several as it reads a folder.
    pub(super) fn source(&self) -> Source {
        let mut files: Vec<_> =
            self.files.iter().map(|it| SourceFile::new(&it.name, &*it.content)).collect();
        let source = match &self.files[..] {
            [only] => {
                let file = files.remove(0);
                Source::file(
                    &only.name,
                    SourceFile { name: files::name(file.path()).into(), ..file },
                )
            }
            _ => Source::new("submission", Form::Folder(files)),
        };
        Source { lang: self.language.clone(), ..source }
    }

    pub fn digest(&self) -> Digest {
        let mut hasher = Hasher::default();
        for file in &self.files {
            hasher.add(&file.name).add(&file.content);
        }
        hasher.add_value(&self.language).finish()
    }

    pub(super) fn check_names(&self) -> Answer<()> {
        require!(!self.files.is_empty(), Invalid, "there is no file; paste or choose a program");
        require!(self.files.len() <= MAX_FILES, TooLarge, "send at most {MAX_FILES} files");

        let names: HashSet<_> = self.files.iter().map(|it| Path::new(&it.name)).collect();
        for SubmittedFile { name, .. } in &self.files {
            let (path, shown) = (Path::new(name), text::fit(&text::line(name), 80));
            let is_plain = archive::inside(path)
                .is_some_and(|plain| plain.as_os_str() == name.as_str())
                && (1..=LONGEST_PATH).contains(&name.len())
                && !name.contains(|c: char| c.is_control() || c == '\\');
            require!(
                is_plain,
                Invalid,
                "`{shown}` cannot be a file's name; use one such as `src/main.c`"
            );
            require!(
                path.ancestors().skip(1).all(|folder| !names.contains(folder)),
                Invalid,
                "the folder of `{shown}` has the name of a file; rename one"
            );
        }
        require!(names.len() == self.files.len(), Invalid, "two files have one name; rename one");
        Ok(())
    }
}

impl Service {
    /// Once this returns, the submission is on disk. `received` decides its lateness.
    pub fn submit(
        &self,
        user: &User,
        (problem, assignment): (&str, Option<&str>),
        mut upload: Upload,
        idempotency_key: Option<&str>,
        received: Timestamp,
    ) -> Answer<i64> {
        let request = (problem, assignment, upload.digest());
        let request_digest = &Hasher::default().add_value(&request).finish().short();
        if let Some(id) = self.repeated(user, idempotency_key, request_digest)? {
            return Ok(id);
        }

        upload.check_names()?;
        self.check_storage(user, &upload, received)?;
        let shelf = self.library.shelf();
        let problem = shelf.problem_for(user, problem)?;
        let course = self.course_to_count_for(&shelf, user, problem.id(), assignment, received)?;
        if let Some(course) = course.filter(|it| !it.languages.is_empty()) {
            self.hold_to_languages(&mut upload, course, &problem.snapshot.drivers)?;
        }
        self.admit(user, &upload, &problem.snapshot.drivers)?;
        require!(
            course.is_none_or(|course| upload
                .files
                .iter()
                .any(|it| course.handouts.problems_of(&it.content).is_empty())),
            Invalid,
            "this is the starter code, unchanged; save your work, and send that"
        );

        let added = self.store.add_submission(&NewSubmission {
            user: user.id,
            problem: problem.id(),
            assignment: course.map(Course::id),
            language: upload.language.as_deref(),
            files: &upload.files,
            submitted_at: received,
            idempotency_key,
            request_digest,
        })?;
        let Some(id) = added else {
            let twin = self.repeated(user, idempotency_key, request_digest)?;
            return twin.ok_or(refusal!(Conflict, "this key is in use; try again"));
        };

        self.enqueue(id, Some(user.id));
        Ok(id)
    }

    /// The limit is for a day, so that nobody is shut out for the rest of a term.
    fn check_storage(&self, user: &User, upload: &Upload, now: Timestamp) -> Answer<()> {
        if user.is_admin {
            return Ok(());
        }
        let (files, grades) =
            self.store.bytes_stored(user.id, now - SignedDuration::from_hours(24))?;
        let new: usize = upload.files.iter().map(|file| file.content.len()).sum();
        let (most_files, most_grades) =
            (self.storage_limit, self.storage_limit.saturating_mul(ROOM_FOR_GRADES));
        require!(
            files as u64 + new as u64 <= most_files && grades as u64 <= most_grades,
            TooMany,
            "your submissions of the last 24 hours have used up your room, which is {} of files and {} of results; send less, wait, or ask an admin",
            Size(most_files),
            Size(most_grades)
        );
        Ok(())
    }

    fn repeated(
        &self,
        user: &User,
        key: Option<&str>,
        request_digest: &str,
    ) -> Answer<Option<i64>> {
        let Some(key) = key else { return Ok(None) };
        require!(
            (1..=LONGEST_KEY).contains(&key.len()),
            Invalid,
            "give a key of 1 to {LONGEST_KEY} bytes"
        );

        let Some((id, digest)) = self.store.submission_with_key(user.id, key)? else {
            return Ok(None);
        };
        require!(
            digest == request_digest,
            Conflict,
            "this idempotency key was used for submission {id}, which differs; use a new key"
        );
        Ok(Some(id))
    }

    /// While an assignment runs, each submission to its problems is part of it, named or not.
    fn course_to_count_for<'s>(
        &self,
        shelf: &'s Shelf,
        user: &User,
        problem: &str,
        named: Option<&str>,
        received: Timestamp,
    ) -> Answer<Option<&'s Course>> {
        let phase =
            |course: &Course| Answer::Ok(course.phase(&self.terms_of(course, user)?, received));
        if let Some(id) = named {
            let course = shelf.course_for(user, id)?;
            require!(
                course.problems.iter().any(|it| it.id() == problem),
                Invalid,
                "{problem} is not a problem of {id}"
            );
            require!(
                user.is_admin || phase(course)? != Phase::Closed,
                Forbidden,
                "{id} has closed, so this was not taken; submit it without the assignment for practice"
            );
            return Ok(Some(course));
        }

        let mut running = Vec::new();
        for course in shelf.courses_with(problem) {
            running.extend(phase(course)?.is_running().then_some(course));
        }
        if let [a, b, ..] = running[..] {
            let (a, b) = (a.id(), b.id());
            return Err(refusal!(Invalid, "{problem} is in both {a} and {b}; name the assignment"));
        }
        Ok(running.pop())
    }

    /// Fixes the language, so that no file beside the first can bring another in.
    fn hold_to_languages(
        &self,
        upload: &mut Upload,
        course: &Course,
        drivers: &Drivers,
    ) -> Answer<()> {
        let languages = self.engine.languages();
        let named = upload.language.as_deref().map(|id| languages.by_id(id)).transpose();
        let named = named.map_err(|error| Refusal::of_input(error, self.wording))?;

        let extensions: Vec<_> =
            upload.files.iter().map(|it| files::extension(it.name.as_ref())).collect();
        let own = extensions.iter().find(|it| languages.by_extension(it).is_some());
        let own = own.or(extensions.iter().find(|it| languages.is_code(it)));
        let extension = named.map_or(own, |it| it.and_then(|it| it.extensions.first()));
        let is_binary = upload.files.iter().any(|it| is_binary_program(&it.content));

        let allowed = Allowed { languages, dialects: &[], only: &course.languages };
        let (language, _) = allowed
            .language_for(extension.filter(|_| !is_binary).map_or("", |it| it), drivers)
            .map_err(|why| refusal!(Invalid, "this was not taken: {why}"))?;
        if named.is_none() {
            upload.language = language.map(|it| it.id.clone());
        }
        Ok(())
    }

    /// Refuses what `grade` would refuse, and more than one person's share of the queue.
    pub(super) fn admit(&self, user: &User, upload: &Upload, drivers: &Drivers) -> Answer<()> {
        let most =
            if user.is_admin { ADMINS_QUEUE_LIMIT.max(self.queue_limit) } else { self.queue_limit };
        require!(
            self.queue.load_of(Owner::person(user.id)) < most,
            TooMany,
            "you have {} waiting, which is the most; try again when one is graded",
            text::count(most, "submission")
        );

        let identified = self.engine.fingerprint(&upload.source(), drivers);
        identified.map(drop).map_err(|error| Refusal::of_input(error, self.wording))
    }
}
