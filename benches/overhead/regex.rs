//! Times the `regex` compare mode on a case in which every line has a different pattern.

use crate::bench_dir::{BenchDir, interleaved};
use crate::row;

const LINES: usize = 2000;

pub fn distinct_lines(dir: &BenchDir) {
    dir.compile("echo", "for (int c; (c = getchar()) != EOF;) putchar(c);");

    // Each `@` stands for the number of the line.
    for (kind, pattern, line) in [
        ("plain text", "Case @: done", "Case @: done"),
        ("wildcards", r".*@: \d+\.\d+", "Case @: 3.14"),
        ("word classes", r"\w+ @: \w+ \d+", "Case @: total 42"),
        ("Korean words", r"\w+ @: \w+ \d+", "사례 @: 합계 42"),
    ] {
        dir.problem("patterns", "compare.mode = \"regex\"", 0);
        for (extension, template) in [("in", line), ("out", pattern)] {
            let numbered = |number: usize| template.replace('@', &number.to_string()) + "\n";
            let text: String = (0..LINES).map(numbered).collect();
            dir.file(&format!("problems/patterns/tests/1.{extension}"), &text, 1);
        }

        let times = interleaved(5, &[&|| dir.run("tribunal grade patterns echo")]);
        row(&format!("2,000 lines of {kind}, in s"), times[0], ..1.0);
    }
}
