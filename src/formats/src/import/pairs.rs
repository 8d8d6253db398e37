//! Imports a folder of inputs and answers that is in no judge's format.
//!
//! Nothing says which files count, so a file that is neither taken nor clearly harmless is reported
//! as lost. A checker is taken only if it uses testlib.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use tribunal_base::error::{Result, ensure};
use tribunal_base::files;
use tribunal_engine::problem::{CONFIG, Case, Protocol, is_sample, is_within, pairs, pictures};
use tribunal_engine::program::is_binary_program;

use super::draft::Draft;
use super::programs::is_header;

pub(crate) const NO_CHECKER: &str =
    "any rule for other right answers, which this format does not carry";

/// The usual names, without their numbers, of folders that divide one problem's cases.
const GROUP_WORDS: &str = "all basic batch big case corner data dataset easy edge extra full group hand hard hidden \
    huge large manual max maximum medium min official other pretest private public rand random secret set small st \
    stress sub subtask system tc test testcase testdata testset tiny";
/// Parts of the file names of checkers and interactors.
const JUDGE_NAMES: &str = "valid verif tester check chk spj judge grade interact compar eval \
    score manager stub correttore output_val";
/// Words that only the code of a checker or an interactor has.
const JUDGE_WORDS: [&str; 8] = [
    "registerTestlibCmd",
    "registerInteraction",
    "registerLemon",
    "argv[2]",
    "argv[3]",
    "args[2]",
    "user_out",
    "def check(process",
];
const HARMLESS_EXTENSIONS: &str =
    "md tex html htm css doc docx odt rtf rst desc note hint o hi class pyc bak log";
const HARMLESS_NAMES: &str = "readme license licence copying notes statement editorial \
    description problem.txt makefile thumbs.db";

pub(crate) fn is_named_like_samples(name: &str) -> bool {
    ["sample", "example", "dummy", "예제"].iter().any(|word| name.to_lowercase().contains(word))
}

/// Returns a case's name under `sample/` or `secret/`.
pub(crate) fn grouped(name: &str) -> String {
    let name =
        ["tests/", "test/", "data/"].iter().find_map(|top| name.strip_prefix(top)).unwrap_or(name);
    if ["sample", "secret"].iter().any(|group| is_within(name, group) && name != *group) {
        return name.into();
    }

    let is_example = name.contains(".dummy")
        || ["sample", "example", "예제"].iter().any(|word| name.to_lowercase().starts_with(word));
    format!("{}/{name}", if is_example { "sample" } else { "secret" })
}

fn complete_cases(folder: &Path) -> Vec<Case> {
    let mut cases = pairs::find(folder).unwrap_or_default();
    cases.retain(|case| case.has_input && case.has_answer);
    cases
}

pub(crate) fn has_cases(folder: &Path) -> bool {
    !complete_cases(folder).is_empty()
}

/// Whether a folder with this name and number of cases is only a part of a problem.
fn is_part_of_problem(name: &str, cases: usize) -> bool {
    let lower = name.to_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let is_group_word = |word: &&str| {
        GROUP_WORDS
            .split_whitespace()
            .any(|known| [*word, word.trim_end_matches('s')].contains(&known))
    };

    let is_task_word = |word: &&str| ["p", "q", "task", "prob", "problem", "day"].contains(word);
    let is_one_case = cases == 1
        && name.contains(|c: char| c.is_ascii_digit())
        && !words.iter().any(is_task_word);
    is_one_case || is_named_like_samples(name) || words.first().is_some_and(is_group_word)
}

/// Returns the tasks' folders if this is clearly a contest, and otherwise the folder itself.
pub(crate) fn tasks_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let folders = files::children(folder)
        .into_iter()
        .filter(|child| depth > 0 && child.is_dir() && !child.is_symlink());
    let counted = folders.map(|folder| (complete_cases(&folder).len(), folder));
    let folders: Vec<_> = counted.filter(|(cases, _)| *cases > 0).collect();
    let are_all =
        folders.iter().map(|(cases, _)| *cases).sum::<usize>() == complete_cases(folder).len();

    // A folder whose name is only a number could be a subtask.
    let is_task = |(cases, home): &(usize, PathBuf)| {
        let name = files::name(home);
        !is_part_of_problem(&name, *cases) && name.contains(char::is_alphabetic)
    };
    let tasks: Vec<_> = match are_all && (folders.len() == 1 || folders.iter().all(is_task)) {
        true => folders.iter().flat_map(|(_, home)| tasks_in(home, depth - 1)).collect(),
        false => Vec::new(),
    };
    if tasks.len() > 1 { tasks } else { vec![folder.into()] }
}

/// Returns the names that may each be a separate task: folders, and the `sum` of `sum.in.1`.
fn possible_tasks(cases: &[Case]) -> BTreeSet<String> {
    let mut sizes: HashMap<&str, usize> = HashMap::new();
    for case in cases {
        let ends = case.name.match_indices('/').map(|(end, _)| end).chain([case.name.len()]);
        ends.for_each(|end| *sizes.entry(&case.name[..end]).or_default() += 1);
    }

    let task = |case: &Case| {
        let folders = case.name.match_indices('/').map(|(end, _)| &case.name[..end]);
        let mut folders = folders
            .take_while(|folder| !folder.ends_with("secret") && !is_named_like_samples(folder));
        let folder = folders.find(|folder| {
            sizes[folder] < cases.len()
                && !is_part_of_problem(&files::name(folder.as_ref()), sizes[folder])
        });

        let file = files::name(&case.input).to_lowercase();
        let numbered = file.contains(".in.")
            && files::extension(&case.input).starts_with(|c: char| c.is_ascii_digit());
        let stem = file.split('.').next().filter(|stem| numbered && !is_part_of_problem(stem, 0));
        folder.or(stem).map(String::from)
    };
    cases.iter().filter_map(task).collect()
}

/// Returns a warning about series such as `apple1` and `bread1`, which could be separate tasks.
fn named_series(cases: &[Case]) -> Option<String> {
    let mut sizes: BTreeMap<String, usize> = BTreeMap::new();
    for case in cases {
        let name = files::name(case.name.as_ref());
        *sizes.entry(name.trim_end_matches(|c: char| !c.is_alphabetic()).into()).or_default() += 1;
    }

    sizes.retain(|name, size| {
        *size > 1
            && !name.is_empty()
            && !is_part_of_problem(name, 0)
            && !is_named_like_samples(name)
    });
    let names = Vec::from_iter(sizes.into_keys());
    (names.len() > 1).then(|| {
        let names = names.join(", ");
        format!("{names} were taken for cases of one problem, and not for tasks of their own")
    })
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    ensure!(
        !folder.join(CONFIG).exists(),
        Problem,
        "it is a Tribunal problem already; copy it, or use it by its path"
    );

    let (mut cases, halves): (Vec<_>, _) =
        pairs::find(folder)?.into_iter().partition(|case| case.has_input && case.has_answer);
    ensure!(
        !cases.is_empty(),
        Problem,
        "it is in no known format, and no input in it has an answer; add pairs such as 1.in and 1.out"
    );
    let tasks = Vec::from_iter(possible_tasks(&cases));
    if tasks.len() > 1 {
        draft.lose(format!(
            "that {} may be tasks of their own, which would be merged; import each by itself",
            tasks.join(", ")
        ));
    }

    draft.checks.extend(named_series(&cases));
    if folder.join(".timelimit").exists() {
        draft.lose("the limit in .timelimit; add a problem.yaml, so that this is read as a DOMjudge package");
    }

    // Of two cases with the same content, the sample stays.
    cases.sort_by_key(|case| !is_sample(&grouped(&case.name)));
    for case in cases {
        draft.copy_case(&grouped(&case.name), &case.input, Some(&case.answer))?;
    }
    for half in halves {
        match half.has_input {
            true => draft.lose_file(&half.input, "it has no answer"),
            false => draft.lose_file(&half.answer, "it has no input"),
        }
    }

    draft.take_loose_statement(folder, &["statement.md", "problem.md"])?;
    take_checker(draft)?;
    account_for_the_rest(draft)
}

fn take_checker(draft: &mut Draft) -> Result<()> {
    let (mut checkers, mut others) = (Vec::new(), Vec::new());
    for path in draft.unhandled_files()? {
        let is_source = draft.language_of(&path).is_some() && path.is_file();
        let is_program =
            is_source || (!is_header(&path) && is_binary_program(&files::start_of(&path, 1024)));
        let is_named = JUDGE_NAMES
            .split_whitespace()
            .any(|name| draft.relative(&path).to_lowercase().contains(name));
        let mentions = |words: &[&str]| Result::<_>::Ok(is_source && draft.mentions(&path, words)?);

        let has_other_job = mentions(&["registerGen", "registerValidation"])?
            || files::stem(&path).to_lowercase().starts_with("gen");
        if !is_program || has_other_job || !(is_named || mentions(&JUDGE_WORDS)?) {
            continue;
        }

        let is_testlib =
            mentions(&["testlib"])? && !mentions(&["registerInteraction", "registerLemon"])?;
        if is_testlib { &mut checkers } else { &mut others }.push(path);
    }

    if let [checker] = &checkers[..] {
        draft.config.checker = Some(draft.copy_checker(checker, Protocol::Testlib)?);
        if draft.gives_points(checker)? {
            let name = draft.relative(checker);
            draft.lose(format!("the scale of the points that {name} gives; set `max_points`"));
        }
        // The package may also hold the compiled checker.
        others.retain(|path| path.with_extension("") != checker.with_extension(""));
    } else {
        checkers.iter().for_each(|path| draft.lose_file(path, "it is one of several checkers"));
    }
    others.iter().for_each(|path| {
        draft.lose_file(path, "it may judge the answers, but its protocol is not known")
    });
    Ok(())
}

fn account_for_the_rest(draft: &mut Draft) -> Result<()> {
    let is_harmless = |path: &PathBuf| {
        let (name, extension) = (files::name(path).to_lowercase(), files::extension(path));
        draft.engine.languages().is_code(&extension)
            || pictures::is_picture(path)
            || HARMLESS_EXTENSIONS.split_whitespace().any(|known| known == extension)
            || HARMLESS_NAMES.split_whitespace().any(|start| name.starts_with(start))
            || is_binary_program(&files::start_of(path, 1024))
    };
    let (harmless, others): (Vec<_>, Vec<_>) =
        draft.unhandled_files()?.into_iter().partition(is_harmless);

    if !harmless.is_empty() {
        draft.left.push(draft.describe_files(&harmless, "in no pair"));
    }
    if !others.is_empty() {
        draft.lose(draft.describe_files(&others, "in no pair, which may hold cases or settings"));
    }
    Ok(())
}
