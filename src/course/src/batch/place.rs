//! Finds what one attempt offers for each problem: the likeliest program, and everything that could
//! put its mark in doubt. It never guesses between two programs, and it runs nothing.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use tribunal_base::files;
use tribunal_base::remedy::{Remedy, Wording};
use tribunal_engine::program::project::{Candidate, Rank, is_in_build_folder};
use tribunal_engine::program::{Drivers, Make};

use super::download::UploadKind;
use super::file_kinds::{self, FileKind};
use super::handouts::Handouts;
use super::make_projects::MakeProjects;
use super::names::Matcher;
use super::offer::{Choice, Offer, PlacedAttempt, Rival, Suspicion, UngradedFile};
use super::scan::AttemptScan;
use super::student_program::StudentProgram;
use super::work::{ExportedProgram, StudentFile, Work, find_files};
use crate::assignment::Allowed;
use crate::assignment::{Decision, When};

/// How many rivals are graded, and how many strays. A stray beyond that still makes an empty cell
/// `unplaced`.
const MAX_TRIED: usize = 4;

pub(crate) struct Placer<'a> {
    pub matcher: &'a Matcher,
    pub allowed: Allowed<'a>,
    /// The ids of the problems that the matcher knows.
    pub ids: Vec<&'a str>,
    /// For each column, the index of its problem in `ids` and the problem's drivers. The indices
    /// ascend.
    pub columns: Vec<(usize, &'a Drivers)>,
    /// For each column, its problem's `[make]`.
    pub makes: Vec<Option<&'a Make>>,
    /// Whether only one problem is graded, so that a file which names no problem is for that one.
    pub is_single: bool,
    pub handouts: &'a Handouts,
    pub wording: Wording,
}

/// The state of placing one attempt.
struct Placement<'a> {
    placer: &'a Placer<'a>,
    /// All the attempt's files, source or not.
    given: Vec<Arc<StudentFile>>,
    scan: AttemptScan<'a>,
    decisions: &'a [Decision],
    at: Option<When>,
    /// For each source file, what to report if it is not graded.
    left: Vec<UngradedFile>,
}

/// An attempt's programs, indexed so that each column looks only at those that may concern it.
#[derive(Default)]
struct CandidateIndex {
    /// Every program with the problems that it is named for, the likeliest first.
    all: Vec<(Candidate, Vec<usize>)>,
    by_column: HashMap<usize, Vec<usize>>,
    /// The programs that any column may need: those named for no column, or passed over by the
    /// teacher.
    unbound: Vec<usize>,
}

impl CandidateIndex {
    fn concerning(&self, column: usize) -> impl Iterator<Item = &(Candidate, Vec<usize>)> {
        let own = self.by_column.get(&column).into_iter().flatten();
        let numbers: BTreeSet<_> = own.chain(&self.unbound).collect();
        numbers.into_iter().map(|&at| &self.all[at])
    }
}

impl Placer<'_> {
    /// Places each of a student's attempts. `decisions` has an entry for each column.
    pub fn place(&self, work: &Work, decisions: &[Decision]) -> Vec<PlacedAttempt> {
        let exported = work.exported.as_ref().filter(|exported| !exported.programs.is_empty());
        if let Some(exported) = exported.filter(|_| decisions.iter().all(|own| own.file.is_none()))
        {
            return exported.programs.iter().map(|program| self.place_exported(program)).collect();
        }

        let attempt = |at| {
            let given = work.items_at(at);
            let scan = AttemptScan::new(
                given.clone(),
                self.matcher,
                self.allowed.languages,
                self.handouts,
            );
            let unused = |item: &Arc<StudentFile>| UngradedFile {
                item: item.clone(),
                reason: "no program that was graded uses it".into(),
                may_answer: Vec::new(),
                suspicion: Suspicion::None,
            };
            Placement {
                placer: self,
                given,
                left: scan.items.iter().map(unused).collect(),
                scan,
                decisions,
                at,
            }
            .place()
        };
        let mut attempts: Vec<_> = work.attempts().into_iter().map(attempt).collect();

        // Where the teacher chose a file, only an attempt that contains it counts.
        for (column, decision) in decisions.iter().enumerate() {
            let Some(file) = &decision.file else { continue };
            if attempts.iter().all(|attempt| matches!(attempt.offers[column].choice, Choice::None))
            {
                let reason =
                    format!("{file} was chosen, but no file that was handed in has that name");
                attempts.last_mut().expect("never empty").offers[column].choice =
                    Choice::Open(StudentProgram::default(), reason);
            }
        }
        attempts
    }

    /// Places a submission from Tribunal's own site, which says what it is for and in which language.
    fn place_exported(&self, program: &ExportedProgram) -> PlacedAttempt {
        let named = self.ids.iter().position(|id| *id == program.problem);
        let named = named.map_or_else(
            || self.matcher.problems_of_file(program.problem.as_ref()),
            |problem| vec![problem],
        );
        let column = self.columns_of(&named).pop();

        let handed = StudentProgram {
            items: program.items.clone(),
            spare: Vec::new(),
            language: program.language.clone(),
            is_chosen: program.language.is_some(),
            is_unordered: true,
            is_made: false,
        };
        let offer = |at| match Some(at) == column {
            true => Offer { choice: Choice::Decided(handed.clone()), ..Offer::default() },
            false => Offer::default(),
        };
        // Under an id that is not known here, it could be the work for any problem.
        let left = program.items.iter().filter(|_| column.is_none()).map(|item| UngradedFile {
            item: item.clone(),
            reason: format!("it is for {}, which was not asked for", program.problem),
            may_answer: if named.is_empty() { self.all_columns() } else { Vec::new() },
            suspicion: Suspicion::None,
        });
        PlacedAttempt {
            at: Some(program.at),
            offers: (0..self.columns.len()).map(offer).collect(),
            files: left.collect(),
            taken: program.items.iter().map(|item| item.path.clone()).collect(),
            build_files: Vec::new(),
        }
    }

    fn all_columns(&self) -> Vec<usize> {
        (0..self.columns.len()).collect()
    }

    fn columns_of(&self, problems: &[usize]) -> Vec<usize> {
        let column = |problem| self.columns.binary_search_by_key(problem, |(at, _)| *at).ok();
        problems.iter().filter_map(column).collect()
    }

    /// Explains why a program that is named for these problems belongs to no column.
    fn why_unplaced(&self, item: &StudentFile, problems: &[usize]) -> String {
        let choose_one = (self.wording)(&Remedy::ChooseOneProblem);
        match *problems {
            [] if item.kind == UploadKind::Loose => {
                format!("it is in no student's folder; for STUDENT.ext, {choose_one}")
            }
            [] => "its name does not say which problem it is for".into(),
            [problem] => format!("it is for {}, which was not asked for", self.ids[problem]),
            [a, b, ..] => format!("its name holds both {} and {}", self.ids[a], self.ids[b]),
        }
    }
}

impl Placement<'_> {
    fn place(mut self) -> PlacedAttempt {
        let decisions = self.decisions;
        let plain = self.sorted(&Drivers::default());

        let mut offers = Vec::new();
        for (column, (_, drivers)) in self.placer.columns.iter().enumerate() {
            offers.push(match &decisions[column].file {
                Some(file) => Offer {
                    choice: self.decided(file, &decisions[column], drivers),
                    ..Offer::default()
                },
                None if drivers.is_empty() => self.offer(column, &plain),
                None => self.offer(column, &self.sorted(drivers)),
            });
        }

        let mut made = HashSet::new();
        for (column, offer) in offers.iter_mut().enumerate() {
            let Some(projects) = self.make_projects(column) else { continue };
            offer.programs_mut().for_each(|program| projects.complete(program));
            let chosen = offer.choice.program().filter(|program| program.is_made);
            made.extend(chosen.iter().flat_map(|own| &own.spare).map(|file| file.path.clone()));
        }

        let mut files = self.other_files();
        let parts = self.scan.project.parts.iter().zip(self.left);
        let is_of_note = |left: &UngradedFile| {
            !is_in_build_folder(&left.item.name) || !left.may_answer.is_empty()
        };
        files.extend(
            parts
                .filter(|(part, left)| !part.is_handed_out && is_of_note(left))
                .map(|(_, left)| left),
        );
        files.retain(|left| left.item.at == self.at);
        files.retain(|left| !left.may_answer.is_empty() || !made.contains(&left.item.path));
        let programs = offers.iter().filter_map(|offer| offer.choice.program());
        let taken =
            programs.flat_map(|program| &program.items).map(|item| item.path.clone()).collect();
        PlacedAttempt { at: self.at, offers, files, taken, build_files: self.scan.build_files }
    }

    fn make_projects(&self, column: usize) -> Option<MakeProjects<'_>> {
        self.placer.makes[column].map(|make| MakeProjects { make, files: &self.given })
    }

    fn sorted(&self, drivers: &Drivers) -> CandidateIndex {
        let mut sorted = CandidateIndex::default();
        let is_new = |candidate: &Candidate| {
            candidate.members.iter().any(|&at| self.scan.items[at].at == self.at)
        };
        for candidate in self.scan.candidates(drivers).into_iter().filter(is_new) {
            let (at, named) = (sorted.all.len(), self.scan.problems_of(&candidate));
            let columns = self.placer.columns_of(&named);
            if columns.is_empty() || columns.iter().any(|&at| self.decisions[at].file.is_some()) {
                sorted.unbound.push(at);
            } else {
                columns
                    .into_iter()
                    .for_each(|column| sorted.by_column.entry(column).or_default().push(at));
            }
            sorted.all.push((candidate, named));
        }
        sorted
    }

    fn other_files(&self) -> Vec<UngradedFile> {
        let has_source = self.scan.project.parts.iter().any(|part| !part.is_handed_out);
        let left = |(item, other, reason): &(Arc<StudentFile>, FileKind, &str)| {
            let may_answer = match (other, &self.scan.problems_of_item(item)[..]) {
                (FileKind::Compiled, _) if has_source => return None,
                (FileKind::Unknown, []) if !has_source || self.placer.is_single => {
                    self.placer.all_columns()
                }
                (FileKind::Document | FileKind::Unknown, _) => {
                    self.placer.columns_of(&self.placer.matcher.problems_of_file(&item.name))
                }
                (FileKind::Source | FileKind::Compiled, []) => self.placer.all_columns(),
                (FileKind::Source | FileKind::Compiled, named) => self.placer.columns_of(named),
            };
            let suspicion = match other {
                FileKind::Source if item.kind != UploadKind::Typed => Suspicion::IsCode,
                FileKind::Unknown | FileKind::Document if !file_kinds::is_data(item) => {
                    Suspicion::MayBeCode
                }
                FileKind::Source | FileKind::Compiled | FileKind::Unknown | FileKind::Document => {
                    Suspicion::None
                }
            };
            Some(UngradedFile {
                item: item.clone(),
                reason: (*reason).into(),
                may_answer,
                suspicion,
            })
        };
        self.scan.others.iter().filter_map(left).collect()
    }

    fn handed(&self, members: &[usize], drivers: &Drivers) -> Result<StudentProgram, String> {
        let extension = &self.scan.project.parts[members[0]].extension;
        self.scan.handed(members).allowed_by(&self.placer.allowed, extension, drivers)
    }

    fn offer(&mut self, column: usize, candidates: &CandidateIndex) -> Offer {
        let (problem, drivers) = self.placer.columns[column];
        let (own, strays) = self.split_candidates(column, candidates);

        let project = &self.scan.project;
        let handed =
            |candidate: &Candidate| self.handed(&candidate.members, drivers).unwrap_or_default();
        let choice = match project.best(&own) {
            [] => Choice::None,
            [only, ..] if only.rank == Rank::Template => Choice::Template(handed(only)),
            [only] => self.choose_unless_duplicated(handed(only)),
            several => {
                let entries = several.iter().map(|candidate| &self.scan.items[candidate.entry()]);
                let entries: Vec<_> = entries.cloned().collect();
                match self.make_projects(column).is_some_and(|all| all.is_one_project(&entries)) {
                    true => self.choose_unless_duplicated(handed(&several[0])),
                    false => self.open(entries),
                }
            }
        };

        // A copy in a build folder is no rival. Neither is a file that cannot start a program,
        // unless the only thing that starts it is the teacher's starter code.
        let is_rival = |candidate: &&Candidate| {
            candidate.rank != Rank::InBuildFolder
                && (candidate.rank != Rank::Fragment || own[0].rank == Rank::Supplied)
        };
        let rival = |candidate: &Candidate| Rival {
            handed: handed(candidate),
            is_equal: candidate.rank == own[0].rank && candidate.rank != Rank::Template,
        };
        let others = own.iter().skip(1).filter(|_| choice.program().is_some());

        let is_in_driver = |candidate: &Candidate| {
            let name = files::name(&project.parts[candidate.entry()].name);
            drivers.0.values().any(|driver| driver.has_file(&name))
        };
        Offer {
            rivals: others.filter(is_rival).take(MAX_TRIED).map(rival).collect(),
            strays: strays.iter().take(MAX_TRIED).map(handed).collect(),
            is_named: own.first().is_some_and(|first| {
                let name = &self.scan.items[first.entry()].name;
                files::stem(name).eq_ignore_ascii_case("main")
                    || self.placer.matcher.problems_of_file(name).contains(&problem)
            }),
            has_starter: self.scan.returned.contains(&problem),
            is_in_driver: own.first().is_some_and(is_in_driver),
            choice,
        }
    }

    /// Splits the candidates into those that are for this column and those that only may be. For
    /// the second kind, and for any that cannot be graded, it records the reason to report.
    fn split_candidates(
        &mut self,
        column: usize,
        candidates: &CandidateIndex,
    ) -> (Vec<Candidate>, Vec<Candidate>) {
        let placer = self.placer;
        let (problem, drivers) = placer.columns[column];
        let (mut own, mut strays) = (Vec::<Candidate>::new(), Vec::<Candidate>::new());

        for (candidate, named) in candidates.concerning(column).cloned() {
            let entry = candidate.entry();
            let is_own = named == [problem]
                || (named.is_empty() && (placer.is_single || self.is_called(&candidate, drivers)));
            let is_possible = is_own || named.is_empty() || named.contains(&problem);

            let extension = &self.scan.project.parts[entry].extension;
            let refusal = placer.allowed.language_for(extension, drivers).err();
            let part = &self.scan.project.parts[entry];
            let is_accessory = candidate.rank == Rank::Accessory
                || (candidate.rank == Rank::Fragment && part.is_accessory);
            let is_meant = candidate.rank != Rank::Template && !is_accessory;
            // Beginners call their own programs `test`.
            let tests_nothing = candidate.rank == Rank::Accessory
                && candidate.members.len() == 1
                && part.language.is_some();
            let left = &mut self.left[entry];

            if !is_possible {
                // A program that the teacher passed over for one problem may answer another.
                let is_passed_over =
                    placer.columns_of(&named).iter().any(|&at| self.decisions[at].file.is_some());
                strays.extend((is_passed_over && refusal.is_none()).then_some(candidate));
                if placer.columns_of(&named).is_empty() {
                    left.reason = placer.why_unplaced(&left.item, &named);
                }
            } else if is_own && refusal.is_none() && !is_accessory {
                own.push(candidate);
            } else if is_own || is_meant || tests_nothing {
                left.may_answer.push(column);
                if refusal.is_some() && candidate.rank <= Rank::GivingWay {
                    left.suspicion = Suspicion::IsCode;
                }
                left.reason = match &refusal {
                    Some(refusal) if is_own => refusal.clone(),
                    None if is_own => "it seems to be a test, a launcher or a copy of the driver, and not the work".into(),
                    Some(_) | None => placer.why_unplaced(&left.item, &named),
                };
                strays.extend(refusal.is_none().then_some(candidate));
            }
        }

        // A file that only a test can start counts as part of that test.
        own.retain(|candidate| {
            candidate.rank != Rank::Fragment
                || !strays.iter().any(|stray| stray.members.contains(&candidate.entry()))
        });
        (own, strays)
    }

    /// Whether a candidate has the file name that only this problem's driver asks for, and defines
    /// what the driver uses.
    fn is_called(&self, candidate: &Candidate, drivers: &Drivers) -> bool {
        let name = files::name(&self.scan.items[candidate.entry()].name);
        let asks = |(_, drivers): &&(usize, &Drivers)| {
            drivers.0.values().any(|driver| driver.asks_for(&name))
        };
        candidate.rank == Rank::Named
            && self.scan.project.is_called(candidate.entry(), drivers)
            && self.placer.columns.iter().filter(asks).count() == 1
    }

    fn open(&self, items: Vec<Arc<StudentFile>>) -> Choice {
        let handed = StudentProgram { items, ..StudentProgram::default() };
        let reason = format!("each of these could be the submission: {}", handed.label());
        Choice::Open(handed, reason)
    }

    /// Chooses this program, unless a zip held two files with the name of one of its files.
    fn choose_unless_duplicated(&self, handed: StudentProgram) -> Choice {
        let twins = |own: &Arc<StudentFile>| -> Vec<_> {
            self.scan.items.iter().filter(|other| other.name == own.name).cloned().collect()
        };
        match handed.items.iter().map(twins).find(|twins| twins.len() > 1) {
            Some(twins) => self.open(twins),
            None => Choice::One(handed),
        }
    }

    fn decided(&self, file: &str, decision: &Decision, drivers: &Drivers) -> Choice {
        let all = self.scan.items.iter().chain(self.scan.others.iter().map(|(item, ..)| item));
        let found = find_files(file, all);

        let item = match &found[..] {
            [] => return Choice::None,
            [only] => only,
            _ => return self.open(found),
        };
        let part = self.scan.items.iter().position(|other| Arc::ptr_eq(other, item));
        let mut handed = match part {
            Some(part) => self.scan.handed(&self.scan.starting_at(part, drivers)),
            None => StudentProgram { items: found.clone(), ..StudentProgram::default() },
        };
        if handed.items.iter().all(|item| item.at != self.at) {
            return Choice::None;
        }

        // The teacher's choice holds even in a language that the assignment does not allow.
        let extension = part.map(|at| self.scan.project.parts[at].extension.as_str());
        let is_file = item.path.symlink_metadata().is_ok_and(|file| file.is_file());
        match (&decision.lang, extension) {
            (Some(id), _) if is_file => {
                (handed.language, handed.is_chosen) = (Some(id.clone()), true)
            }
            (None, Some(extension)) => {
                handed = handed
                    .clone()
                    .allowed_by(&self.placer.allowed, extension, drivers)
                    .unwrap_or(handed)
            }
            _ => {
                return Choice::Open(
                    handed,
                    format!(
                        "{file} was chosen, but it is no source file in a known language; give its `lang` too"
                    ),
                );
            }
        }
        Choice::Decided(handed)
    }
}
