//! Reads a crash report for what went wrong, and for the line of the program's own at which it did.
//!
//! It only words a failure, and never decides one. Any text is accepted.

use tribunal_base::{files, text};
use tribunal_sandbox::crash_cause;

use crate::program::SourceFile;

const UNDEFINED: &str = ": runtime error: ";
const ADDRESS: &str = "ERROR: AddressSanitizer: ";
const CONTAINER: &str = "\nError: ";

const ADDRESS_FAULTS: [(&str, &str); 9] = [
    ("heap-use-after-free", "uses memory that has been freed, or that a container has moved from"),
    ("attempting double-free", "frees the same memory twice"),
    ("attempting free", "frees memory that was never allocated"),
    ("stack-use-after", "uses a local variable after its end"),
    ("stack-overflow", "the recursion is too deep or never ends"),
    ("FPE", "divides by zero"),
    ("requested allocation size", "asks for a negative or enormous amount of memory"),
    ("SEGV", "uses a null or wild pointer, or an index far out of bounds"),
    ("ILL", "reaches the end of a function with no `return`, or a trap"),
];
const LIBRARY_CLAIMS: [(&str, &str); 3] = [
    ("'!this->empty()'", "takes from an empty container"),
    ("'__pos <= size()'", "an index is out of the bounds of a string"),
    ("'__n < this->size()'", "an index is out of bounds"),
];
const PASCAL_FAULTS: [(&str, &str); 5] = [
    ("Runtime error 200", "divides by zero"),
    ("Runtime error 201", "an index or a value is out of range"),
    ("Runtime error 215", "an integer overflows"),
    ("Runtime error 216", "uses a null or wild pointer"),
    ("Runtime error 227", "an assertion failed"),
];

/// One of the program's own files, and the number of a line in it.
type Place<'a> = (&'a SourceFile, usize);

pub(crate) struct Finding {
    /// As `a.cpp:14: index 5 is out of bounds`, and then that line of the source.
    pub message: String,
    /// Standard error, without what only a sanitizer's authors would read.
    pub stderr: String,
}

/// Where a sanitizer's or a checked container's report starts in the text, if one does.
pub fn report_start(stderr: &str) -> Option<usize> {
    let opens = |line: &str| {
        let is_rule = line.trim_end().len() == 65 && line.trim_end().bytes().all(|it| it == b'=');
        let place = line.split_once(UNDEFINED).map(|it| it.0);
        is_rule
            || place.is_some_and(|it| it.ends_with(|c: char| c.is_ascii_digit()))
            || ["AddressSanitizer:", "include/c++/"].iter().any(|words| line.contains(words))
    };
    let before: usize =
        stderr.split_inclusive('\n').take_while(|it| !opens(it)).map(str::len).sum();
    (before < stderr.len()).then_some(before)
}

impl Finding {
    /// Unless the program was built with checks, only a sanitizer's report counts.
    pub fn of(stderr: &[u8], own_files: &[&SourceFile], is_checked: bool) -> Option<Self> {
        let stderr = text::from_bytes(stderr);
        let is_sanitized =
            stderr.contains(ADDRESS) || stderr.contains("UndefinedBehaviorSanitizer");
        if !is_sanitized && !is_checked {
            return None;
        }

        let start = report_start(&stderr);
        let (before, report) = stderr.split_at(start.unwrap_or(0));
        let what = undefined(report)
            .or_else(|| container(report))
            .or_else(|| address(report))
            .or_else(|| runtime(&stderr))?;

        let by_line = places_in(report, own_files);
        let mut places = by_line.iter().flatten().copied();
        let is_innermost_last = report.contains("most recent call last");
        let place = if is_innermost_last { places.next_back() } else { places.next() };
        let message = match place {
            Some((file, line)) => {
                format!("{}:{line}: {what}{}", file.path().display(), quoted(file, line))
            }
            None => what,
        };

        let stderr = if start.is_some() {
            before.to_owned() + &calls(report, &by_line, own_files)
        } else {
            stderr
        };
        Some(Self { message, stderr })
    }
}

fn undefined(report: &str) -> Option<String> {
    let (place, rest) = report.split_once(UNDEFINED)?;
    let what = rest.lines().next().filter(|_| !place.ends_with("panic"))?;
    Some(what.replace(" out of bounds for type", " is out of bounds for type"))
}

fn container(report: &str) -> Option<String> {
    let paragraph = report.split_once(CONTAINER)?.1.split("\n\n").next()?;
    let what = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    if !report.contains("Objects involved") {
        return None;
    }

    let subscript = what.split_once("out-of-bounds index ").and_then(|(_, rest)| {
        let (index, size) = rest.split_once(", but container only holds ")?;
        Some(format!("index {index} is out of bounds for a container of {size}"))
    });
    Some(subscript.unwrap_or(what).trim_end_matches('.').into())
}

fn address(report: &str) -> Option<String> {
    let rest = report.split_once(ADDRESS)?.1;
    let kind = rest.split_whitespace().next().filter(|kind| *kind != "ABRT")?;
    if let Some((_, words)) = ADDRESS_FAULTS.iter().find(|(start, _)| rest.starts_with(start)) {
        return Some((*words).into());
    }
    if !kind.contains("buffer-") {
        return Some(kind.replace('-', " "));
    }

    let verb = if rest.contains("\nWRITE of size") { "writes" } else { "reads" };
    let marked = rest.lines().find(|line| line.contains("<== Memory access"));
    let variable = marked.or(rest.split_once("global variable").map(|it| it.1));
    let block = rest.split_once("-byte region").and_then(|it| it.0.rsplit(' ').next());

    let object = match (variable.and_then(|it| it.split('\'').nth(1)), block) {
        (Some(name), _) => format!(" of `{name}`"),
        (None, Some(size)) => format!(" of a block of {size} bytes"),
        (None, None) => String::new(),
    };
    Some(format!("{verb} out of the bounds{object} ({kind})"))
}

/// An assertion, an exception or a panic, in the runtime's own words.
fn runtime(stderr: &str) -> Option<String> {
    if let Some((_, words)) = PASCAL_FAULTS.iter().find(|(code, _)| stderr.contains(code)) {
        return Some((*words).into());
    }

    // A library's own comes after a very long name.
    if let Some((_, rest)) = stderr.split_once(": Assertion ") {
        let claim = rest.lines().next()?.trim_end_matches('.');
        let meaning = LIBRARY_CLAIMS.iter().find(|(words, _)| claim.contains(words));
        return Some(meaning.map_or(format!("the assertion {claim}"), |it| it.1.into()));
    }

    let (own, report) = stderr.split_once(ADDRESS).unzip();
    let aborted = || report.map(|_| "the program aborted".into());
    let cause = crash_cause(own.unwrap_or(stderr).as_bytes()).or_else(aborted)?;

    let after = |words: &str| cause.split_once(words).map(|it| it.1);
    let panic = after(" panicked at ").and_then(|rest| Some(rest.split_once(": ")?.1));
    let exception =
        after("Exception in thread \"").and_then(|rest| Some(rest.split_once("\" ")?.1));
    let thrown = after("after throwing an instance of ")
        .map(|rest| format!("throws {}", rest.replace(" what(): ", ":")));
    Some(thrown.unwrap_or_else(|| panic.or(exception).unwrap_or(&cause).into()))
}

/// For each line of a report, the place that it names. The report is searched once for each name.
fn places_in<'a>(report: &str, own_files: &[&'a SourceFile]) -> Vec<Option<Place<'a>>> {
    let ends: Vec<_> = report.match_indices('\n').map(|it| it.0).chain([report.len()]).collect();
    let mut places = vec![None; ends.len()];

    for &file in own_files {
        let names = [file.path().display().to_string(), files::name(file.path())];
        for (at, name) in names.iter().flat_map(|it| report.match_indices(it)) {
            let line = ends.partition_point(|&end| end < at);
            let start = line.checked_sub(1).map_or(0, |above| ends[above] + 1);
            if let (None, Some(after)) = (places[line], report.get(at + name.len()..ends[line])) {
                places[line] = number_beside(&report[start..at], after).map(|it| (file, it));
            }
        }
    }
    places
}

/// The number of a line, from the text on the two sides of a file's name.
fn number_beside(before: &str, after: &str) -> Option<usize> {
    let before = before.trim_end_matches("./");
    if before.ends_with(|c: char| c.is_alphanumeric() || "_-/".contains(c)) {
        return None;
    }

    let follows = [":line ", ":", "\", line "].iter().find_map(|it| after.strip_prefix(it));
    let text = follows.or_else(|| before.strip_suffix(" of ")?.rsplit(' ').next())?;
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn quoted(file: &SourceFile, line: usize) -> String {
    let bytes = file.content.bytes().unwrap_or_default();
    let code = bytes.split(|&byte| byte == b'\n').nth(line.wrapping_sub(1)).unwrap_or_default();
    match text::from_bytes(text::head(code.trim_ascii(), 400)).replace('\t', " ") {
        code if code.is_empty() => code,
        code => format!("\n{line:>4} | {}", text::fit(&code, 100)),
    }
}

/// The program's own calls in a report, under the lines that say which stack they are of.
fn calls(report: &str, places: &[Option<Place>], own_files: &[&SourceFile]) -> String {
    let mut kept = String::new();
    // What follows is where a variable was declared, and no call.
    let lines = report.lines().map(str::trim).take_while(|it| !it.contains("is located in stack"));
    for (line, place) in lines.zip(places) {
        let is_heading = ["allocated by", "freed by", "previously allocated by"]
            .iter()
            .any(|start| line.starts_with(start));
        let call = line.strip_prefix('#').and_then(|it| it.split_once(" in "));

        match call.filter(|_| place.is_some() || own_files.is_empty()) {
            Some((_, call)) => kept += &format!("in {}\n", call.replace(" ./", " ")),
            None if is_heading => {
                kept += &format!("{}:\n", line.split(" by").next().unwrap_or(line))
            }
            None => {}
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_place_is_found_among_many_lines_and_files() {
        let files: Vec<_> = (0..500).map(|it| SourceFile::new(format!("f{it}.c"), "")).collect();
        let report = ":1\n".repeat(80_000) + "a.out: f499.c:7: main: Assertion `x' failed.";
        let found = Finding::of(report.as_bytes(), &Vec::from_iter(&files), true).unwrap();
        assert_eq!(found.message, "f499.c:7: the assertion `x' failed");
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn a_place_is_only_ever_one_of_the_programs_own(
            report in "(: runtime error: |ERROR: AddressSanitizer: |\nError: |#0 0x1 in f |a\\.c|/usr/a\\.c|ba\\.c|:7| of |가| |\n){0,14}",
        ) {
            let file = SourceFile::new("a.c", "");
            let found = Finding::of(report.as_bytes(), &[&file], true).map(|it| it.message);
            let own = report.replace("/usr/a.c", "").replace("ba.c", "");
            prop_assert!(!found.unwrap_or_default().starts_with("a.c:7: ") || own.contains("a.c"));
        }
    }
}
