//! Measures the release binary as a whole process against its baselines, and prints ratios.
//! `cargo bench -- WORD` runs only the parts whose names hold the word.

mod lab;

use std::ops::RangeBounds;

use lab::{Lab, interleaved, succeed};

const DOUBLE: &str = r#"long n; scanf("%ld", &n); printf("%ld\n", 2 * n);"#;

fn main() {
    let parts = [
        ("tiny-cases", tiny_cases as fn(&Lab)),
        ("cold-start", cold_start),
        ("large-output", large_output),
        ("jobs", jobs),
        ("many-cases", many_cases),
        ("stress", stress),
        ("solver", solver),
    ];
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let lab = Lab::new();
    lab.program("double", DOUBLE);
    for (name, part) in parts.into_iter().filter(|(name, _)| name.contains(&wanted)) {
        println!("{name}");
        part(&lab);
    }
}

fn note(what: &str, figure: f64, remark: &str) {
    println!("  {what:<58}{figure:>8.2}  {remark}");
}

fn row(what: &str, figure: f64, target: impl RangeBounds<f64> + std::fmt::Debug) {
    note(
        what,
        figure,
        &format!(
            "{} the target {target:?}",
            if target.contains(&figure) { "meets" } else { "MISSES" }
        ),
    );
}

fn installed(tool: &str) -> Option<String> {
    let found = which::which(tool)
        .inspect_err(|_| println!("  {tool} is not on PATH, so it is not measured"));
    Some(found.ok()?.to_string_lossy().into_owned())
}

fn tiny_cases(lab: &Lab) {
    const CASES: usize = 1000;
    lab.problem("tiny", "", CASES);
    let double = lab.path("double").to_string_lossy().into_owned();
    let floor = || lab.spawn_loop(&double, "tiny", CASES);
    let ours =
        |level: &str| lab.run(&format!("tribunal grade tiny double --jobs 1 --sandbox {level}"));
    let times = interleaved(9, &[&floor, &|| ours("namespaces"), &|| ours("landlock")]);
    note("a bare spawn, in ms", times[0] * 1000.0 / CASES as f64, "");
    row("tribunal at `namespaces`, in bare spawns a case", times[1] / times[0], ..=2.0);
    row("tribunal at `landlock`", times[2] / times[0], ..=2.0);
    let peer = |name: &str, work: &dyn Fn()| {
        let times = interleaved(3, &[&floor, work]);
        note(name, times[1] / times[0], "");
    };
    if installed("oj").is_some() {
        peer("oj test, with no sandbox", &|| lab.run("oj test -c ./double -d problems/tiny/tests"));
    }
    if let Some(bwrap) = installed("bwrap") {
        let line = format!(
            "{bwrap} --unshare-all --ro-bind {double} /a --proc /proc --dev /dev --tmpfs /tmp /a"
        );
        peer("bubblewrap, running only", &|| lab.spawn_loop(&line, "tiny", CASES));
    }
    if let Some(isolate) = installed("isolate").map(|path| format!("{path} --box-id 987 --silent"))
    {
        let made = lab
            .command(&format!("{isolate} --init"))
            .stdout(std::process::Stdio::piped())
            .output()
            .unwrap();
        assert!(made.status.success(), "isolate is not set up for this user");
        std::fs::copy(&double, format!("{}/box/a", String::from_utf8_lossy(&made.stdout).trim()))
            .unwrap();
        peer("isolate, running only", &|| {
            lab.spawn_loop(&format!("{isolate} --run a"), "tiny", CASES)
        });
        lab.run(&format!("{isolate} --cleanup"));
    }
}

fn cold_start(lab: &Lab) {
    lab.problem("five", "", 5);
    let double = lab.path("double").to_string_lossy().into_owned();
    let ours = |submission: &str| lab.run(&format!("tribunal grade five {submission}"));
    let times = interleaved(
        101,
        &[&|| lab.spawn_loop(&double, "five", 5), &|| ours("double"), &|| ours("double.c")],
    );
    row("five cases of an executable, in bare spawns", times[1] / (times[0] / 5.0), ..=30.0);
    row("five cases of cached source", times[2] / (times[0] / 5.0), ..=30.0);
    if installed("oj").is_some() {
        let times = interleaved(
            9,
            &[&|| lab.run("oj test -c ./double -d problems/five/tests"), &|| ours("double")],
        );
        row("times faster than oj test", times[0] / times[1], 20.0..);
    }
}

fn large_output(lab: &Lab) {
    const LINE: &str = "123456 7890 12345 6";
    let body = format!(
        r#"static char block[99999]; char *end = block;
           for (int i = 0; i < 2500; i++) end += sprintf(end, argc > 1 ? "{LINE}%s\n" : "{LINE}\n", argc > 2 ? "0" : "\r");
           for (int i = 0; i < 2000; i++) fwrite(block, 1, end - block, stdout);"#
    );
    lab.program("flood", &body);
    lab.problem("large", "limits = { time = 20, output = 200 }", 1);
    lab.file("problems/large/tests/0.out", &format!("{LINE}\n"), 5_000_000);
    let grade = "tribunal grade large -- ./flood";
    let piped = || lab.run("sh -c './flood | cmp - problems/large/tests/0.out'");
    let times =
        interleaved(11, &[&piped, &|| lab.run(grade), &|| lab.run(&format!("{grade} crlf"))]);
    row("100 MB of identical output, against a pipe into cmp", times[1] / times[0], ..=1.0);
    row("with CRLF line ends, against the same", times[2] / times[0], ..=3.0);
    row("the grader's peak when it is right, in MiB", lab.peak_memory(grade), ..32.0);
    row("and when it is wrong", lab.peak_memory(&format!("{grade} all wrong")), ..32.0);
}

fn jobs(lab: &Lab) {
    lab.program("busy", &format!("for (volatile long i = 0; i < 100000000; i++); {DOUBLE}"));
    lab.problem("sixteen", "", 16);
    let ours = |jobs: u32| lab.run(&format!("tribunal grade sixteen busy --jobs {jobs}"));
    let times = interleaved(5, &[&|| ours(1), &|| ours(2)]);
    row("CPU-bound cases, times faster with two jobs", times[0] / times[1], 1.8..);
}

fn many_cases(lab: &Lab) {
    lab.problem("1000", "", 1000);
    lab.problem("10000", "", 10_000);
    let ours = |id: &str| lab.run(&format!("tribunal grade {id} double --jobs 1"));
    let times = interleaved(5, &[&|| ours("1000"), &|| ours("10000")]);
    row("10,000 cases against 1,000", times[1] / times[0], ..=11.0);
}

fn stress(lab: &Lab) {
    lab.problem(
        "shaped",
        "reference = \"double\"\ninput.shape = \"n: 1..20\\na[n]: 1..10^9\"",
        1000,
    );
    let double = lab.path("double").to_string_lossy().into_owned();
    std::fs::copy(&double, lab.path("problems/shaped/double")).unwrap();
    let tried = std::cell::RefCell::new(Vec::new());
    let search = || {
        let mut command = lab
            .command("tribunal stress shaped double --jobs 1 --seed 1 --budget 1s --format json");
        let printed = command.stdout(std::process::Stdio::piped()).output().unwrap().stdout;
        tried.borrow_mut().push(
            serde_json::from_slice::<serde_json::Value>(&printed).unwrap()["tried"]
                .as_f64()
                .unwrap(),
        );
    };
    let times = interleaved(5, &[&|| lab.spawn_loop(&double, "shaped", 1000), &search]);
    let mean_tried = tried.borrow().iter().sum::<f64>() / tried.borrow().len() as f64;
    row("bare spawns for each input tried", (times[1] / mean_tried) / (times[0] / 1000.0), ..=5.0);
}

fn solver(lab: &Lab) {
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for (name, source) in [
        ("solver", "full-board.rs"),
        ("brute", "full-board/brute.rs"),
        ("generator", "full-board/generator.rs"),
    ] {
        succeed(
            lab.command(&format!("rustc -O --edition 2021 -o {name}"))
                .arg(checkout.join("reference").join(source)),
        );
    }
    // Boards that nobody chose: the first seeds, each with as many paths as the problem allows.
    let each = "for seed in 1 2 3 4 5; do for stop in 12 25 40 60; do ./generator rolled 30 30 $stop 1000000 $seed; done; done";
    lab.run(&format!("sh -c '{each} > boards'"));
    let solve = |name: &str| lab.run(&format!("sh -c './{name} < boards > {name}.out'"));
    let times = interleaved(3, &[&|| solve("brute"), &|| solve("solver")]);
    lab.run("cmp brute.out solver.out");
    row("full-board, times faster than plain backtracking", times[0] / times[1], 20.0..);
}
