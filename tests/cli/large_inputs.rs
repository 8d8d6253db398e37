//! Very deep, long or wide inputs are read correctly or refused, and never crash the process.

use crate::test_dir::TestDir;

const DOUBLE: &str =
    "#include <stdio.h>\nint main() { long n; scanf(\"%ld\", &n); printf(\"%ld\\n\", 2 * n); }\n";

fn with_config(config: &str) -> TestDir {
    let dir = TestDir::new();
    dir.file("deep/problem.toml", format!("title = \"Deep\"\n{config}"));
    dir.file("deep/tests/a/1.in", "1\n").file("deep/tests/a/1.out", "2\n");
    dir
}

#[test]
fn deep_settings_are_refused() {
    let tables = format!("{{{}a = ", "a.".repeat(78)).repeat(78) + "1" + &"}".repeat(78);
    let shape = |text: &str| format!("input.shape = \"n: 1..5; {text}\"\n");
    let group =
        format!("[[groups]]\nname = \"a\"\npoints = 1\nwhere = \"{}m<n\"", "m<n,".repeat(4000));

    for (config, words) in [
        (format!("a = {tables}"), "nested over 32 deep"),
        (format!("a = {}", "[".repeat(100_000)), "nested over 32 deep"),
        (format!("pinned = \"{}{}\"", "{a,b".repeat(70), "}".repeat(70)), "nested too deeply"),
        (shape(&format!("m: {}n", "(".repeat(9000))), "too long"),
        (shape(&format!("m: {}n", "n+".repeat(5000))), "too long"),
        (shape(&"repeat n {".repeat(1000)), "nested 12 deep"),
        (shape(&format!("s: string(n) matching 'a{}'", "+".repeat(240))), "nested"),
        (shape(&format!("matrix(n, n) of 1..n{}", " diagonal n".repeat(1400))), "one diagonal"),
        (shape("m: 1..n") + &group, "over 100 conditions"),
    ] {
        with_config(&config).run("show ./deep").exits(2).says(words);
    }
}

#[test]
fn a_deep_pattern_in_an_answer_is_refused() {
    let dir = with_config("compare.mode = \"regex\"");
    dir.file("a.c", DOUBLE).file("deep/tests/a/1.out", format!("2{}\n", "+".repeat(31)));
    dir.run("grade ./deep a.c").exits(0);

    dir.file("deep/tests/a/1.out", format!("2{}\n", "+".repeat(248)));
    dir.run("verify ./deep").exits(2).says("nested");
}

#[test]
fn deep_or_crowded_packages_are_refused() {
    let attributes: String = (0..50_000).map(|index| format!(" a{index}=''")).collect();
    for (name, text, words) in [
        ("problem.yaml", "- ".repeat(100_000), "correct the YAML"),
        ("problem.yaml", "[".repeat(100_000), "correct the YAML"),
        ("problem.xml", "<a>".repeat(100_000) + &"</a>".repeat(100_000), "no <judging>"),
        ("problem.xml", format!("<a{attributes}/>"), "over 256"),
    ] {
        let dir = TestDir::new();
        dir.file(&format!("package/{name}"), text);
        dir.file("package/data/secret/1.in", "1").file("package/data/secret/1.ans", "1");
        dir.run("import package").exits(2).says(words);
    }
}

#[test]
fn deep_folders_are_refused() {
    let dir = with_config("");
    let name = |depth| "a/".repeat(depth) + "a.c";
    dir.file(&format!("near/{}", name(100)), DOUBLE).file(&format!("far/{}", name(101)), DOUBLE);
    dir.run("grade ./deep near").exits(0);
    dir.run("grade ./deep far").exits(2).says("over 100 deep");

    dir.zip("class.zip", &[(&name(1900), DOUBLE.as_bytes())]);
    dir.run("batch class.zip --problem ./deep --out marks").exits(2).says("over 100 folders deep");
}

#[test]
fn a_long_line_over_many_short_ones_is_one_answer() {
    let dir = TestDir::new();
    let answer = "ab ".repeat(30_000) + "ab\n" + &"1\n".repeat(30_000);
    dir.file("page.txt", format!("Long\nSample Input 1\n1\nSample Output 1\n{answer}"));
    dir.run("import page.txt --id long").exits(0);
    assert!(dir.read("problems/long/tests/sample/1.out") == answer);
}

#[test]
fn a_roster_may_be_wide_and_long_but_not_both() {
    let dir = with_config("");
    dir.file("class/ann/a.c", DOUBLE);
    let batch = |roster: String| {
        dir.file("roster.csv", roster);
        dir.run("batch class --problem ./deep --roster roster.csv --out marks")
    };

    batch(format!("name,id\nann,1\n{},2\n", "a ".repeat(30_000))).exits(0);
    batch(format!("Identifier,Grade,Full name{}\n1,,ann\n", ",x".repeat(20_000))).exits(0);
    batch("name,id\n".to_owned() + &"a,1\n".repeat(5000) + &",".repeat(5000))
        .exits(2)
        .says("cells");
}
