//! A whole class, at its usual size and at ten times that.

use crate::bench_dir::{BenchDir, timed};
use crate::waiting::JAVA_DOUBLE;
use crate::{DOUBLE, has_baseline, installed, note, row};

const CPP: &str = "#include <bits/stdc++.h>\nusing namespace std;
int main() { vector<long> v(1); cin >> v[0]; sort(v.begin(), v.end()); cout << 2 * v[0] << endl; }";
const RUST: &str = r#"fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    println!("{}", 2 * text.trim().parse::<i64>().unwrap());
}"#;

/// Writes a student's file. Every student's differs, so that no build is reused for another.
fn hand_in(dir: &BenchDir, class: &str, student: usize, file: &str, source: &str) {
    let mark = if file.ends_with(".py") || file.ends_with(".sh") { "#" } else { "//" };
    dir.file(&format!("{class}/s{student}/{file}"), &format!("{source}\n{mark} {student}\n"), 1);
}

fn batch(binary: &str, class: &str, problem: &str) -> String {
    format!("{binary} batch {class} --problem {problem} --out marks-{binary}-{class}-{problem}")
}

pub fn mixed(dir: &BenchDir) {
    if !has_baseline() || ["g++", "javac", "python3"].iter().any(|tool| installed(tool).is_none()) {
        return;
    }
    dir.problem("double", "limits = { time = 1, language_bonus = true }", 20);

    let c = format!("#include <stdio.h>\nint main() {{ {DOUBLE} }}");
    for student in 0..300 {
        let (file, source) = match student % 20 {
            0..8 => ("double.cpp", CPP),
            8..13 => ("double.py", "print(2 * int(input()))"),
            13..16 => ("double.java", JAVA_DOUBLE),
            16..18 => ("double.c", c.as_str()),
            _ => ("double.rs", RUST),
        };
        // A seventh of the submissions are wrong, and a seventh of those do not compile.
        let source = match student % 49 {
            0 => source.replacen("2 *", "2 ) *", 1),
            wrong if wrong % 7 == 0 => source.replacen("2 *", "3 *", 1),
            _ => source.into(),
        };
        hand_in(dir, "mixed", student, file, &source);
    }

    dir.empty_caches();
    let [before, now] = ["baseline", "tribunal"]
        .map(|binary| timed(&|| dir.run(&batch(binary, "mixed", "double"))));
    let [theirs, ours] = ["baseline", "tribunal"].map(|binary| {
        std::fs::read(dir.path(&format!("marks-{binary}-mixed-double/gradebook.csv"))).unwrap()
    });
    assert!(theirs == ours, "the two gave different marks");

    note("300 students in five languages by the baseline, in s", before, "");
    row("the same, against that", now / before, ..=0.35);
    note(
        "and again with nothing changed, in s",
        timed(&|| dir.run(&batch("tribunal", "mixed", "double"))),
        "",
    );
}

pub fn scale(dir: &BenchDir) {
    let against_a_tenth = |what: &str, [small, large]: [String; 2]| {
        let [small, large] = [small, large].map(|line| {
            let peak = std::cell::Cell::new(0.0);
            (timed(&|| peak.set(dir.peak_memory(&line))), peak.get())
        });
        row(&format!("{what}, against a tenth of them"), large.0 / small.0, ..=11.0);
        note("  the grader's peak for the tenth, in MiB", small.1, "");
        note("  and for all", large.1, "");
    };

    dir.problem("five", "", 5);
    against_a_tenth(
        "3,000 submissions",
        [300, 3000].map(|count| {
            let class = format!("of-{count}");
            let script = "#!/bin/sh\nread n; echo $((2 * n))";
            (0..count).for_each(|student| hand_in(dir, &class, student, "five.sh", script));
            batch("tribunal", &class, "five")
        }),
    );

    against_a_tenth(
        "5,000 cases for 3 students",
        [500, 5000].map(|count| {
            let (id, script) = (format!("cases-{count}"), "#!/bin/sh\nread n; echo $((2 * n))");
            dir.problem(&id, "", count);
            (0..3).for_each(|student| hand_in(dir, &id, student, &format!("{id}.sh"), script));
            batch("tribunal", &id, &id)
        }),
    );

    dir.problem("wide", "limits.time = 20", 1);
    dir.file("problems/wide/tests/0.in", "123456789\n", 20_000_000);
    dir.file("problems/wide/tests/0.out", "20000000\n", 1);
    against_a_tenth(
        "100 submissions on a 200 MB input",
        [10, 100].map(|count| {
            let class = format!("readers-{count}");
            (0..count)
                .for_each(|student| hand_in(dir, &class, student, "wide.sh", "#!/bin/sh\nwc -l"));
            batch("tribunal", &class, "wide")
        }),
    );
}
