//! How each reader's CPU time grows with its input. At ten times the input, a linear one takes at
//! most ten times as long, and a quadratic one up to a hundred.

use std::fs::{self, File};
use std::io::Write;

use crate::bench_dir::{BenchDir, cpu_of_children};
use crate::row;

const SAMPLE: &str = "Title\nSample Input\n1\nSample Output\n";

/// Compares the CPU time at ten times the input with that at the usual size. `cpu` is given the
/// multiple.
fn ratio(what: &str, cpu: impl Fn(usize) -> f64) {
    let least = |times| (0..3).map(|_| cpu(times)).fold(f64::INFINITY, f64::min);
    row(what, least(10) / least(1), ..=15.0);
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Runs a command on the files that `write` puts in `read/`. It finds no compiler, and so ends when
/// it has read them.
fn command(dir: &BenchDir, what: &str, line: &str, write: impl Fn(usize)) {
    ratio(what, |times| {
        let _ = fs::remove_dir_all(dir.path("read"));
        write(times);

        let before = cpu_of_children();
        let status = dir.command(&format!("tribunal {line}")).env("PATH", "/none").status();
        assert!(status.unwrap().code().is_some(), "{what}: the process was killed");
        cpu_of_children() - before
    });
}

pub fn growth(dir: &BenchDir) {
    dir.problem("one", "", 1);
    sources(dir);
    pages(dir);
    rosters(dir);
    zips(dir);
    #[cfg(feature = "server")]
    statements(dir);
}

fn sources(dir: &BenchDir) {
    for (what, name, piece) in [
        ("a line of `mod`", "read/a.rs", "mod a "),
        ("a line of `import`", "read/a.py", "import "),
        ("lines of `#include`", "read/a.c", "#include \"a.h\"\n"),
        ("unclosed comments", "read/a.c", "/* "),
        ("nested classes", "read/a.java", "class A { void main("),
    ] {
        command(dir, &format!("source: {what}"), &format!("grade one {name}"), |times| {
            dir.file(name, piece, times * 100_000 / piece.len())
        });
    }

    command(dir, "source: files that all call one another", "grade one read", |times| {
        let calls = numbered(500, |index| format!(" f{index}();\n"));
        for at in 0..50 * times {
            dir.file(&format!("read/{at}.c"), &format!("int f{at}() {{\n{calls}}}\n"), 1);
        }
    });
    command(dir, "source: many headers and includes", "grade one read", |times| {
        (0..40 * times).for_each(|at| dir.file(&format!("read/{at}.h"), "", 1));
        let includes = numbered(5000 * times, |index| format!("#include \"{index}.h\"\n"));
        dir.file("read/a.c", &(includes + "int main() {}"), 1);
    });
}

fn pages(dir: &BenchDir) {
    let page = |what: &str, text: &dyn Fn(usize) -> String| {
        command(dir, what, "import read/page.txt --problems-dir read/problems", |times| {
            dir.file("read/page.txt", &text(times), 1)
        });
    };
    page("pasted page: a long line over many", &|times| {
        format!("{SAMPLE}{}{}", "ab ".repeat(5000 * times), "\n1".repeat(5000 * times))
    });
    page("pasted page: many samples", &|times| format!("{SAMPLE}1\n").repeat(200 * times));
}

fn rosters(dir: &BenchDir) {
    let roster = |what: &str, text: &dyn Fn(usize) -> String| {
        let line = "batch read/class --problem one --roster read/roster.csv --out read/marks";
        command(dir, what, line, |times| {
            dir.file("read/class/ann/a.c", "int main() {}", 1);
            dir.file("read/roster.csv", &text(times), 1);
        });
    };
    roster("roster: many rows", &|times| {
        numbered(3000 * times, |index| format!("Ann Lee,{index}\n"))
    });
    roster("roster: a long name", &|times| "a ".repeat(10_000 * times));
    roster("roster: many columns", &|times| {
        format!("Identifier,Grade,Full name{}\n1,,ann\n", ",x".repeat(3000 * times))
    });
}

fn zips(dir: &BenchDir) {
    command(dir, "zip: many cases", "import read/a.zip --problems-dir read/problems", |times| {
        fs::create_dir_all(dir.path("read")).unwrap();
        let mut zip = zip::ZipWriter::new(File::create(dir.path("read/a.zip")).unwrap());
        for (at, extension) in (0..200 * times).flat_map(|at| [(at, "in"), (at, "out")]) {
            let options = zip::write::SimpleFileOptions::default();
            zip.start_file(format!("{at}.{extension}"), options).unwrap();
            writeln!(zip, "{at}").unwrap();
        }
        zip.finish().unwrap();
    });
}

#[cfg(feature = "server")]
fn statements(dir: &BenchDir) {
    for (what, piece, count) in [
        ("statement: a line of formulas", "$a_i < 10^9$ ", 700),
        ("statement: many paragraphs", "Some *words* here.\n\n", 900),
        ("statement: nested quotes", ">", 1900),
        ("statement: unclosed tags", "<a ", 30_000),
    ] {
        ratio(what, |times| {
            dir.file("problems/one/statement.md", piece, count * times);
            let site = crate::site::Site::new(dir, "--hide-built-in");
            let reader = site.admin(dir).signed_in();

            // The clock of a running process is coarse, so the server is counted whole as it ends.
            let before = cpu_of_children();
            reader.get("/problems/one");
            drop(site);
            cpu_of_children() - before
        });
    }
}
