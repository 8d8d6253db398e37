//! Kattis packages whose cases BAPCtools would make from `generators.yaml`.

use super::WRONG_FROM_THREE;
use super::kattis::kattis;
use crate::adding::DOUBLE;
use crate::test_dir::{TestDir, c};

const METADATA: &str = "problem_format_version: 2025-09\nlimits: {time_limit: 5}\n";

/// It has one sample, a generator `say.sh` that prints its arguments, and these rules.
fn ungenerated(rules: &str) -> TestDir {
    let dir = TestDir::new();
    dir.file("p/problem.yaml", METADATA).file("p/submissions/accepted/a.c", c(DOUBLE));
    dir.doubles("p/data/sample/#.in", "p/data/sample/#.ans", &[1]);
    dir.file("p/generators/generators.yaml", rules).file("p/generators/say.sh", "echo \"$@\"");
    dir
}

fn with_secret(entries: &str) -> TestDir {
    ungenerated(&format!("data:\n  secret:\n    data: {entries}"))
}

impl TestDir {
    /// Each secret case's name and input.
    fn secret_inputs(&self) -> Vec<String> {
        let inputs =
            self.snapshot("problems/p/tests/secret").into_iter().filter_map(|(path, bytes)| {
                let name = path.to_str()?.strip_suffix(".in")?.rsplit("secret/").next()?.to_owned();
                Some(format!("{name}: {}", String::from_utf8_lossy(&bytes).trim_end()))
            });
        let mut inputs: Vec<_> = inputs.collect();
        inputs.sort();
        inputs
    }
}

#[test]
fn declared_cases_are_made_and_reject_a_constant() {
    let dir = with_secret(
        "
      - text: {in: '20'}
      - answered: {in: 007, ans: no}
      - copied: {copy: manual/one}
      - old: manual/two.in
      - '': 'say.sh 5 \"a  b\" #c {name}'
      - written: write.sh",
    );
    dir.file("p/generators/manual/one.in", "30\n").file("p/generators/manual/two.in", "40\n");
    dir.file("p/generators/manual/two.ans", "eighty\n");
    dir.file(
        "p/generators/write.sh",
        "echo noise; echo 6 > testcase.in; echo twelve > testcase.ans",
    );
    let before = dir.snapshot("p");

    dir.run("import p").exits(0).says("took 7 cases");
    assert_eq!(
        dir.secret_inputs(),
        [
            "1-text: 20",
            "2-answered: 007",
            "3-copied: 30",
            "4-old: 40",
            "5: 5 a  b #c testcase",
            "6-written: 6"
        ]
    );
    let answers = ["1-text", "2-answered", "3-copied", "4-old", "5", "6-written"]
        .map(|case| dir.read(&format!("problems/p/tests/secret/{case}.out")));
    assert_eq!(answers.concat(), "40\nno\n60\neighty\n10\ntwelve\n");
    dir.grade("-- echo 2").is("WA");
    assert_eq!(dir.snapshot("p"), before);
}

#[test]
fn seeds_and_counts_are_those_of_bapctools() {
    let dir = ungenerated(
        "data:
  secret:
    data:
      plain: say.sh {seed}
      marked: say.sh {seed:2}
      salted: {generate: 'say.sh {seed}', random_salt: '1.50'}
      many: {generate: 'say.sh {seed} {count}', count: 2}
      run: {generate: 'say.sh {count} {{most}}', count: 9..=10}
      picked: {generate: 'say.sh {count}', count: [-3, 100]}
      text: {in: '8 {{most}}'}
      again: {generate: 'odd.sh {seed} again', retries: 2}",
    );
    dir.file("p/problem.yaml", format!("{METADATA}constants: {{most: 77}}"));
    dir.file("p/generators/odd.sh", "[ $1 != 748054774 ] && echo $1");

    // Each seed is the SHA-512 of the salt, the count less one and the line, modulo 2^31.
    dir.run("import p").exits(0);
    assert_eq!(
        dir.secret_inputs(),
        [
            "again: 748054775",
            "many-1: 1105987537 1",
            "many-2: 701895047 2",
            "marked: 1146445255",
            "picked--3: -3",
            "picked-100: 100",
            "plain: 1940288092",
            "run-09: 9 77",
            "run-10: 10 77",
            "salted: 939613211",
            "text: 8 {{most}}",
        ]
    );
}

#[test]
fn folders_have_their_settings_solutions_and_included_cases() {
    let dir = ungenerated(
        "solution: /submissions/accepted/a.c
generators:
  sum: [parts/add.c, parts/step.h]
data:
  secret:
    data:
      - small:
          test_group.yaml: {max_score: 30}
          data: [{two: sum 1}]
      - large:
          test_group.yaml: {max_score: 70}
          solution: /generators/twice.sh
          include: [small]
          data: [{nine: {generate: sum 8, yaml: {hint: Think big}}}]
  invalid_input:
    data: [{word: {in: x, count: 8}}]",
    );
    dir.file("p/problem.yaml", format!("{METADATA}type: scoring"));
    dir.file("p/generators/parts/step.h", "#define STEP 1");
    dir.file("p/generators/parts/add.c", c("#include \"step.h\"\nint main(int n, char **words) { printf(\"%d\\n\", atoi(words[1]) + STEP); }"));
    dir.file("p/generators/twice.sh", "read n; echo \" $((2 * n))\"");

    dir.run("import p").exits(0);
    assert_eq!(
        dir.secret_inputs(),
        ["1-small/01-two: 2", "2-large/01-two: 2", "2-large/02-nine: 9"]
    );
    assert_eq!(dir.read("problems/p/tests/secret/2-large/02-nine.out"), " 18\n");
    assert!(dir.read("problems/p/problem.toml").contains("Think big"));
    assert_eq!(dir.file("w.c", c(WRONG_FROM_THREE)).score_of("w.c"), 30.0);
}

#[test]
fn stored_cases_stay_as_they_are_under_any_numbers() {
    for stored in [["1-a", "2-b"], ["07-a", "08-b"]] {
        let dir = with_secret("[{a: gone.sh}, {b: {in: '9'}}]");
        for (name, number) in stored.iter().zip([5, 6]) {
            dir.doubles(
                &format!("p/data/secret/{name}.in"),
                &format!("p/data/secret/{name}.ans"),
                &[number],
            );
        }
        dir.run("import p").exits(0);
        assert_eq!(dir.secret_inputs(), [format!("{}: 5", stored[0]), format!("{}: 6", stored[1])]);
    }

    let dir = with_secret("{a: gone.sh, b: say.sh 9, c: }");
    dir.doubles("p/data/secret/a.in", "p/data/secret/a.ans", &[5])
        .file("p/data/secret/c.in", "4\n");
    dir.run("import p").exits(0);
    assert_eq!(dir.secret_inputs(), ["a: 5", "b: 9", "c: 4"]);
    assert_eq!(dir.read("problems/p/tests/secret/c.out"), "8\n");
}

#[test]
fn a_case_that_cannot_be_made_is_lost() {
    for (entries, words) in [
        ("{a: gone.sh}", "generators/gone.sh"),
        ("{a: fails.sh}", "the generator fails.sh"),
        ("{a: quiet.sh}", "wrote no input"),
        ("{a: broken.c}", "does not compile"),
        ("{a: say.sh 'x}", "leaves a quote open"),
        ("{a: {copy: gone}}", "no generators/gone.in"),
        ("{a: }", "no `in`, `copy` or `generate`"),
        ("{a: {conjure: x}}", "`conjure`"),
        ("{a: {in: '5', solution: }}", "`solution` is empty"),
        ("{a: {in: '5', solution: /generators/fails.sh}}", "the solution"),
        ("{a: {in: '5', count: 101}}", "1 to 100 numbers"),
        ("{a: {include: [b]}}", "names no earlier entry"),
        ("{../a: {in: '5'}}", "has a slash"),
        ("{a: ../../outside.sh}", "leads outside"),
        ("[", "cannot be read"),
        (&format!("{}{{}}{}", "{a: {data: ".repeat(20), "}}".repeat(20)), "folders deep"),
    ] {
        let dir = with_secret(entries);
        dir.file("p/generators/fails.sh", "exit 1").file("p/generators/quiet.sh", "true");
        dir.file("p/generators/broken.c", "?").loses(words);
    }

    let dir = with_secret("{a: {copy: ../../private}}");
    dir.file("private.in", "classified").refuses("leads outside");
}

#[test]
fn cases_that_are_missing_in_other_ways_are_lost() {
    let dir = kattis(METADATA);
    dir.tool("rm -r p/data/secret");
    dir.run("import p --id samples").exits(0).says("only the samples");
    dir.file("p/data/generator.sh", "").loses("data/secret holds none");

    kattis(METADATA).file("p/data/secret/a/2.ans", "4").loses("has no .in file");
    kattis(METADATA)
        .file("p/data/secret/a/1.in", "version https://git-lfs.github.com/spec/v1\nsize 9\n")
        .loses("Git LFS");

    let dir = kattis(&format!("{METADATA}type: scoring"));
    for group in ["a", "b", "c"] {
        dir.file(&format!("p/data/secret/{group}/test_group.yaml"), "max_score: 10");
    }
    dir.loses("data/secret/c: it has settings and no cases");
}
