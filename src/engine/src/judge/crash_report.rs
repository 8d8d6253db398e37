//! Reads a crash report to find out what went wrong, and at which line of the program's own source.
//!
//! This only improves a failure's message, and never decides a verdict. It accepts any text.

use tribunal_base::{files, text};
use tribunal_sandbox::crash_cause;

use crate::program::SourceFile;

const UBSAN_MARKER: &str = ": runtime error: ";
const ASAN_MARKER: &str = "ERROR: AddressSanitizer: ";
const CONTAINER_MARKER: &str = "\nError: ";

const ASAN_ERRORS: [(&str, &str); 9] = [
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
const LIBRARY_ASSERTIONS: [(&str, &str); 3] = [
    ("'!this->empty()'", "takes from an empty container"),
    ("'__pos <= size()'", "an index is out of the bounds of a string"),
    ("'__n < this->size()'", "an index is out of bounds"),
];
const PASCAL_ERRORS: [(&str, &str); 5] = [
    ("Runtime error 200", "divides by zero"),
    ("Runtime error 201", "an index or a value is out of range"),
    ("Runtime error 215", "an integer overflows"),
    ("Runtime error 216", "uses a null or wild pointer"),
    ("Runtime error 227", "an assertion failed"),
];

/// One of the program's own files, and a line number in it.
type Location<'a> = (&'a SourceFile, usize);

pub(crate) struct CrashReport {
    /// A message such as `a.cpp:14: index 5 is out of bounds`, followed by that line of the source.
    pub message: String,
    /// Standard error, without the parts that only a sanitizer's authors would read.
    pub stderr: String,
}

/// Returns the offset at which a sanitizer's or a checked container's report starts, if there is
/// one.
pub fn report_start(stderr: &str) -> Option<usize> {
    let opens = |line: &str| {
        let is_rule =
            line.trim_end().len() == 65 && line.trim_end().bytes().all(|byte| byte == b'=');
        let location = line.split_once(UBSAN_MARKER).map(|parts| parts.0);
        is_rule
            || location.is_some_and(|location| location.ends_with(|c: char| c.is_ascii_digit()))
            || ["AddressSanitizer:", "include/c++/"].iter().any(|phrase| line.contains(phrase))
    };
    let before: usize =
        stderr.split_inclusive('\n').take_while(|line| !opens(line)).map(str::len).sum();
    (before < stderr.len()).then_some(before)
}

impl CrashReport {
    /// Parses standard error. Unless the program was built with run-time checks, only a sanitizer's
    /// report counts.
    pub fn parse(stderr: &[u8], own_files: &[&SourceFile], is_checked: bool) -> Option<Self> {
        let stderr = text::from_bytes(stderr);
        let is_sanitized =
            stderr.contains(ASAN_MARKER) || stderr.contains("UndefinedBehaviorSanitizer");
        if !is_sanitized && !is_checked {
            return None;
        }

        let start = report_start(&stderr);
        let (before, report) = stderr.split_at(start.unwrap_or(0));
        let what = ubsan_error(report)
            .or_else(|| container_error(report))
            .or_else(|| asan_error(report))
            .or_else(|| runtime_error(&stderr))?;

        let by_line = locations_in(report, own_files);
        let mut locations = by_line.iter().flatten().copied();
        let is_innermost_last = report.contains("most recent call last");
        let location = if is_innermost_last { locations.next_back() } else { locations.next() };
        let message = match location {
            Some((file, line)) => {
                format!("{}:{line}: {what}{}", file.path().display(), quoted(file, line))
            }
            None => what,
        };

        let stderr = if start.is_some() {
            before.to_owned() + &own_frames(report, &by_line, own_files)
        } else {
            stderr
        };
        Some(Self { message, stderr })
    }
}

fn ubsan_error(report: &str) -> Option<String> {
    let (location, rest) = report.split_once(UBSAN_MARKER)?;
    let what = rest.lines().next().filter(|_| !location.ends_with("panic"))?;
    Some(what.replace(" out of bounds for type", " is out of bounds for type"))
}

fn container_error(report: &str) -> Option<String> {
    let paragraph = report.split_once(CONTAINER_MARKER)?.1.split("\n\n").next()?;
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

fn asan_error(report: &str) -> Option<String> {
    let rest = report.split_once(ASAN_MARKER)?.1;
    let kind = rest.split_whitespace().next().filter(|kind| *kind != "ABRT")?;
    if let Some((_, phrase)) = ASAN_ERRORS.iter().find(|(start, _)| rest.starts_with(start)) {
        return Some((*phrase).into());
    }
    if !kind.contains("buffer-") {
        return Some(kind.replace('-', " "));
    }

    let verb = if rest.contains("\nWRITE of size") { "writes" } else { "reads" };
    let marked = rest.lines().find(|line| line.contains("<== Memory access"));
    let variable = marked.or(rest.split_once("global variable").map(|parts| parts.1));
    let block = rest.split_once("-byte region").and_then(|parts| parts.0.rsplit(' ').next());

    let object = match (variable.and_then(|text| text.split('\'').nth(1)), block) {
        (Some(name), _) => format!(" of `{name}`"),
        (None, Some(size)) => format!(" of a block of {size} bytes"),
        (None, None) => String::new(),
    };
    Some(format!("{verb} out of the bounds{object} ({kind})"))
}

/// Describes a failed assertion, an exception or a panic, in the runtime's own words.
fn runtime_error(stderr: &str) -> Option<String> {
    if let Some((_, phrase)) = PASCAL_ERRORS.iter().find(|(code, _)| stderr.contains(code)) {
        return Some((*phrase).into());
    }

    // The standard library's assertions follow a very long function name, which we drop.
    if let Some((_, rest)) = stderr.split_once(": Assertion ") {
        let assertion = rest.lines().next()?.trim_end_matches('.');
        let meaning = LIBRARY_ASSERTIONS.iter().find(|(phrase, _)| assertion.contains(phrase));
        return Some(meaning.map_or(format!("the assertion {assertion}"), |row| row.1.into()));
    }

    let (own, report) = stderr.split_once(ASAN_MARKER).unzip();
    let aborted = || report.map(|_| "the program aborted".into());
    let cause = crash_cause(own.unwrap_or(stderr).as_bytes()).or_else(aborted)?;

    let after = |phrase: &str| cause.split_once(phrase).map(|parts| parts.1);
    let panic = after(" panicked at ").and_then(|rest| Some(rest.split_once(": ")?.1));
    let exception =
        after("Exception in thread \"").and_then(|rest| Some(rest.split_once("\" ")?.1));
    let thrown = after("after throwing an instance of ")
        .map(|rest| format!("throws {}", rest.replace(" what(): ", ":")));
    Some(thrown.unwrap_or_else(|| panic.or(exception).unwrap_or(&cause).into()))
}

/// Returns the source location that each line of a report names. The report is searched once for
/// each file name.
fn locations_in<'a>(report: &str, own_files: &[&'a SourceFile]) -> Vec<Option<Location<'a>>> {
    let ends: Vec<_> =
        report.match_indices('\n').map(|found| found.0).chain([report.len()]).collect();
    let mut locations = vec![None; ends.len()];

    for &file in own_files {
        let names = [file.path().display().to_string(), files::name(file.path())];
        for (at, name) in names.iter().flat_map(|name| report.match_indices(name)) {
            let line = ends.partition_point(|&end| end < at);
            let start = line.checked_sub(1).map_or(0, |above| ends[above] + 1);
            if let (None, Some(after)) = (locations[line], report.get(at + name.len()..ends[line]))
            {
                locations[line] =
                    number_beside(&report[start..at], after).map(|number| (file, number));
            }
        }
    }
    locations
}

/// Extracts a line number from the text before and after a file's name.
fn number_beside(before: &str, after: &str) -> Option<usize> {
    let before = before.trim_end_matches("./");
    if before.ends_with(|c: char| c.is_alphanumeric() || "_-/".contains(c)) {
        return None;
    }

    let follows =
        [":line ", ":", "\", line "].iter().find_map(|separator| after.strip_prefix(separator));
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

/// Returns the stack frames that are in the program's own files, under the headings that say which
/// stack they belong to.
fn own_frames(report: &str, locations: &[Option<Location>], own_files: &[&SourceFile]) -> String {
    let mut kept = String::new();
    // The rest of the report says where a variable was declared, and is not a stack.
    let lines =
        report.lines().map(str::trim).take_while(|line| !line.contains("is located in stack"));
    for (line, location) in lines.zip(locations) {
        let is_heading = ["allocated by", "freed by", "previously allocated by"]
            .iter()
            .any(|start| line.starts_with(start));
        let call = line.strip_prefix('#').and_then(|frame| frame.split_once(" in "));

        match call.filter(|_| location.is_some() || own_files.is_empty()) {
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
        let files: Vec<_> =
            (0..500).map(|number| SourceFile::new(format!("f{number}.c"), "")).collect();
        let report = ":1\n".repeat(80_000) + "a.out: f499.c:7: main: Assertion `x' failed.";
        let found = CrashReport::parse(report.as_bytes(), &Vec::from_iter(&files), true).unwrap();
        assert_eq!(found.message, "f499.c:7: the assertion `x' failed");
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn a_place_is_only_ever_one_of_the_programs_own(
            report in "(: runtime error: |ERROR: AddressSanitizer: |\nError: |#0 0x1 in f |a\\.c|/usr/a\\.c|ba\\.c|:7| of |가| |\n){0,14}",
        ) {
            let file = SourceFile::new("a.c", "");
            let found = CrashReport::parse(report.as_bytes(), &[&file], true).map(|found| found.message);
            let own = report.replace("/usr/a.c", "").replace("ba.c", "");
            prop_assert!(!found.unwrap_or_default().starts_with("a.c:7: ") || own.contains("a.c"));
        }
    }
}
