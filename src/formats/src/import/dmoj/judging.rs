//! DMOJ's checkers, interactors and signature graders.

use std::path::PathBuf;

use serde_json::{Value, json};
use tribunal_base::error::{Fault, OrFault, Result, bail};
use tribunal_base::{files, text};
use tribunal_engine::compare::Mode;
use tribunal_engine::problem::{CheckerEntry, Compare, DriverEntry, Protocol};
use tribunal_engine::program::Source;

use crate::import::account::refuse;
use crate::import::draft::{Draft, seconds};
use crate::import::yaml::{items, number, scalar};

const BRIDGE: &str = "dmoj_bridge.py";
/// Those that no mode of comparing matches, and that the bridge has.
const BRIDGED: [&str; 6] = ["easy", "linecount", "linematches", "rstripped", "sorted", "unordered"];
/// What DMOJ tells a Python checker, and Tribunal does not.
const UNTOLD: [&str; 8] = [
    "submission_source",
    "submission_language",
    "execution_time",
    "case_position",
    "run_on_error",
    "['result']",
    "['batch']",
    "['case']",
];
/// DMOJ defines it for the entry as well as for the submission.
const DEFINITION: &str = "#define SIGNATURE_GRADER 1\n";
const PROGRAM_KEYS: &str = "files lang type flags args_format_string time_limit memory_limit compiler_time_limit \
    preprocessing_time feedback cached";

/// For each `type`, what turns the program's `$code` and what it `said` into testlib's.
const PLAIN: &str = "cat said >&2\n[ $code -le 1 ] && exit $code\nexit 3";
const TESTLIB: &str = "cat said >&2\nexit $code";
const COCI: &str = r#"awk -F '[ /]' '/^partial [0-9]+\/[0-9]+$/ { print "points " $2 / $3; next } { print }' said >&2
exit $code"#;
const PEG: &str = r#"[ $code -le 1 ] || exit 3
awk 'NR > 1 && above + 0 > 0 && $0 + 0 > 0 { print "points " above / $0; exit 7 } { above = $0 }' said >&2 || exit
cat said >&2
exit $code"#;

/// How the judge gives part of a case's points.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Points {
    Never,
    AsShare,
    /// Out of the case's own, which it must then be told.
    OutOfCase,
    /// The same, and it is told them as its last argument.
    Told,
}

pub fn take(draft: &mut Draft, config: &Value) -> Result<Points> {
    if !config["signature_grader"].is_null() {
        take_signature_grader(draft, &config["signature_grader"])?;
    } else if !config["interactive"].is_null() {
        if config["unbuffered"] == true {
            draft.lose("`unbuffered`: here a submission must flush its output");
        }
        let (interactor, points) = native(draft, "interactor", &config["interactive"])?;
        draft.config.interactor = Some(interactor);
        return Ok(points);
    }

    let checker = &config["checker"];
    draft.lose_unknown_keys("`checker`", checker, "name args");
    let (name, args) =
        (checker.get("name").unwrap_or(checker).as_str().unwrap_or("standard"), &checker["args"]);
    if let Some(compare) = comparison(name, args) {
        draft.lose_unknown_keys(
            "the checker's `args`",
            args,
            "precision error_mode pe_allowed split_on",
        );
        if config["binary_data"] == true && compare.mode != Mode::Exact {
            draft.lose("`binary_data`: inputs get Unix line ends");
        }
        draft.config.compare = Some(compare);
        return Ok(Points::Never);
    }

    let (checker, points) = if name == "bridged" {
        native(draft, "checker", args)?
    } else {
        python(draft, name, args)?
    };
    if config["binary_data"] == true {
        draft.lose("`binary_data`: inputs get Unix line ends");
    }
    draft.config.checker = Some(checker);
    Ok(points)
}

fn comparison(name: &str, args: &Value) -> Option<Compare> {
    let standard = Compare { mode: Mode::Tokens, by_line: true, ..Compare::default() };
    let error = format!("1e-{}", number(&args["precision"]).unwrap_or(6.0)).parse().ok();

    Some(match (name, args["error_mode"].as_str().unwrap_or("default")) {
        ("standard", _) => standard,
        ("identical", _) => Compare { mode: Mode::Exact, ..Compare::default() },
        ("sorted", _) if args["split_on"] != "whitespace" => {
            Compare { any_order: true, ..standard }
        }
        ("floats", "default") => Compare { float_tolerance: Some(error?), ..standard },
        ("floatsabs", _) | ("floats", "absolute") => {
            Compare { absolute_tolerance: Some(error?), ..standard }
        }
        ("floatsrel", _) | ("floats", "relative") => {
            Compare { relative_tolerance: Some(error?), ..standard }
        }
        _ => return None,
    })
}

/// A module with a function `check`, which the bridge calls as DMOJ would.
fn python(draft: &mut Draft, name: &str, args: &Value) -> Result<(CheckerEntry, Points)> {
    let mut gives_points = name.starts_with("line");
    if name.ends_with(".py") {
        let path = draft.named(name)?;
        let text = draft.text(&path)?;
        if let Some(word) = UNTOLD.iter().find(|it| text.replace('"', "'").contains(*it)) {
            return refuse(&format!(
                "a checker that asks for more than the output ({name} has `{word}`)"
            ));
        }

        let imported = text
            .lines()
            .filter_map(|it| it.trim().strip_prefix("from ").or(it.trim().strip_prefix("import ")));
        let known = ["dmoj.result ", "dmoj.utils.unicode "];
        if let Some(module) = imported
            .into_iter()
            .find(|it| it.starts_with("dmoj") && !known.iter().any(|known| it.starts_with(known)))
        {
            return refuse(&format!(
                "a checker that needs DMOJ's own code ({name} has `{}`)",
                text::line(module)
            ));
        }

        gives_points = text.contains("CheckerResult(");
        draft.write("checker/dmoj_checker.py", text.as_bytes())?;
    } else if !BRIDGED.contains(&name) {
        return refuse(&format!("the checker `{}` with these arguments", text::line(name)));
    } else if name == "linecount" {
        draft.lose(
            "the points that `linecount` gives to a program that then crashes or runs out of time",
        );
    }

    draft.write(&format!("checker/{BRIDGE}"), &include_bytes!("dmoj_bridge.py")[..])?;
    let args = vec![name.into(), args.as_object().map_or(json!({}), |it| json!(it)).to_string()];
    let entry = CheckerEntry {
        path: "checker".into(),
        main: Some(BRIDGE.into()),
        args,
        ..CheckerEntry::default()
    };
    Ok((entry, if gives_points { Points::Told } else { Points::Never }))
}

/// The files of a checker, an interactor or a generator, the first of which names it.
pub fn source(
    draft: &mut Draft,
    names: &Value,
    language: &Value,
    job: &str,
) -> Result<(Source, PathBuf)> {
    let paths =
        items(names).into_iter().map(|it| draft.named(&scalar(it))).collect::<Result<Vec<_>>>()?;
    let first = paths.first().or_fault(
        Fault::Problem,
        format!("init.yml names no file for the program that {job}; add it"),
    )?;
    if ["PY2", "PYPY"].contains(&language.as_str().unwrap_or_default()) {
        bail!(Problem, "{} {job}, but it is in Python 2; port it", draft.relative(first));
    }

    let entry = draft.needed_program(first, job)?;
    let mut source = draft.source(&entry)?;
    let mut own: Vec<_> = source.files().into_iter().cloned().collect();
    for path in &paths[1..] {
        draft.copy(path)?;
        if own.iter().all(|it| files::name(it.path()) != files::name(path)) {
            own.push(tribunal_engine::program::SourceFile::new(
                files::name(path),
                draft.bytes(path)?,
            ));
            source = Source::folder(&entry.path, own.clone());
        }
    }
    Ok((source, first.clone()))
}

/// A program with its verdict in its exit code.
fn native(draft: &mut Draft, role: &str, settings: &Value) -> Result<(CheckerEntry, Points)> {
    draft.lose_unknown_keys(&format!("the {role}'s settings"), settings, PROGRAM_KEYS);
    let (source, path) =
        source(draft, &settings["files"], &settings["lang"], "judges the answers")?;
    let flags: Vec<_> = items(&settings["flags"]).into_iter().map(scalar).collect();

    let is_checker = role == "checker";
    let kind = settings["type"].as_str().unwrap_or("default");
    let usual = if is_checker {
        "{input_file} {output_file} {answer_file}"
    } else {
        "{input_file} {answer_file}"
    };
    let (order, reading, points) = match kind {
        "default" => (usual, PLAIN, Points::Never),
        "coci" => (usual, COCI, Points::AsShare),
        "peg" if is_checker => ("{answer_file} {output_file} {input_file}", PEG, Points::AsShare),
        "testlib" => {
            let points = if draft.gives_points(&path)? { Points::OutOfCase } else { Points::Never };
            ("{input_file} {output_file} {answer_file}", TESTLIB, points)
        }
        _ => return refuse(&format!("the unknown {role} type `{}`", text::line(kind))),
    };

    let own_order = settings["args_format_string"].as_str();
    let entry =
        if kind == "testlib" && own_order.is_none() && flags.is_empty() && !source.is_folder() {
            draft.checker(&path, Protocol::Testlib)?
        } else {
            let words = shlex::split(own_order.unwrap_or(order))
                .or_fault(Fault::Problem, "correct the quotes in `args_format_string`")?;
            let words: Vec<_> = words.iter().map(|word| shell_argument(word)).collect();

            // An interactor's standard output is the dialogue.
            let streams = if is_checker { "> said 2>&1" } else { "2> said" };
            draft.adapt(
                role,
                &source,
                &flags,
                &format!("program {} {streams}\ncode=$?\n{reading}", words.join(" ")),
            )?
        };
    Ok((CheckerEntry { time: seconds(number(&settings["time_limit"]))?, ..entry }, points))
}

fn shell_argument(word: &str) -> String {
    let quoted = format!("'{}'", word.replace('\'', r"'\''"));
    let files = ["{input_file}", "{output_file}", "{answer_file}"].into_iter().zip(1..);
    let filled =
        files.fold(quoted, |text, (name, number)| text.replace(name, &format!("'\"${number}\"'")));
    filled.replace("''\"$", "\"$").replace("\"''", "\"")
}

/// DMOJ builds the entry in the submission's language, and includes the header before the submission.
fn take_signature_grader(draft: &mut Draft, settings: &Value) -> Result<()> {
    draft.lose_unknown_keys("`signature_grader`", settings, "entry header allow_main");
    let [entry, header] = ["entry", "header"].map(|key| draft.named(&scalar(&settings[key])));
    let (entry, header) = (entry?, header?);
    let is_c = files::extension(&entry) == "c";
    let code = draft.bytes(&entry)?;
    // A byte-order mark is allowed only at the start, where the definition goes.
    let code = code.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&code);

    for extension in ["c", "cpp"].into_iter().filter(|it| is_c || *it == "cpp") {
        let (header_name, submission) = (files::name(&header), format!("solution.{extension}"));
        let joined = format!("{DEFINITION}#include \"{header_name}\"\n#include \"{submission}\"\n");
        let main = format!("grader.{extension}");

        let folder = format!("driver/{extension}");
        for (name, bytes) in [
            (&main, [DEFINITION.as_bytes(), b"#line 1\n", code].concat()),
            (&header_name, draft.bytes(&header)?),
            (&format!("with_header.{extension}"), joined.into()),
        ] {
            draft.write(&format!("{folder}/{name}"), &bytes[..])?;
        }

        let main = (settings["allow_main"] != true).then_some(main);
        draft.config.driver.insert(
            extension.into(),
            DriverEntry { files: vec![folder], main, submission: Some(submission) },
        );
    }
    Ok(())
}
