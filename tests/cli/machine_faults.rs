//! Tribunal either recovers from a fault of the machine or reports JE. The fault never counts
//! against a submission.
//!
//! Each fault is aimed at a file or a process that the test itself made.

use std::fs;
use std::process::Child;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};

use crate::test_dir::{Ran, TestDir, c, has, levels, skip, wait_until};

const OK: &str = r#"puts("ok");"#;

/// Returns the process and all its descendants, parents first.
fn tree(pid: Pid) -> Vec<Pid> {
    let threads =
        fs::read_dir(format!("/proc/{}/task", pid.as_raw_pid())).into_iter().flatten().flatten();
    let listed: String =
        threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    let children = listed.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
    [pid].into_iter().chain(children.flat_map(tree)).collect()
}

fn name_of(pid: Pid) -> String {
    fs::read_to_string(format!("/proc/{}/comm", pid.as_raw_pid())).unwrap_or_default().trim().into()
}

fn wait_for_program(grader: &Child) -> Pid {
    let find = || tree(Pid::from_child(grader)).into_iter().find(|pid| name_of(*pid) == "a.out");
    wait_until("the program runs", || find().is_some());
    find().unwrap()
}

fn pause(processes: &[Pid], time: Duration) {
    let send = |signal| processes.iter().for_each(|pid| _ = kill_process(*pid, signal));
    send(Signal::STOP);
    std::thread::sleep(time);
    send(Signal::CONT);
}

fn truncate_builds(dir: &TestDir) {
    let built = walkdir::WalkDir::new(dir.path("cache/builds")).into_iter().flatten();
    for file in
        built.filter(|entry| ["a.out", "program"].iter().any(|name| entry.file_name() == *name))
    {
        // The file is removed first, because it is read-only and may be running.
        let _ = fs::remove_file(file.path()).and_then(|()| fs::write(file.path(), "\x7fELF"));
    }
}

/// Returns a launcher that runs `script` as the owner of new user and mount namespaces.
pub fn with_own_mounts(script: &str) -> Option<[String; 6]> {
    (levels().contains(&"namespaces") && has("unshare")).then(|| {
        ["unshare", "-rm", "sh", "-c", &format!("{script} && exec \"$@\""), "sh"].map(Into::into)
    })
}

fn run_under(dir: &TestDir, launcher: &[String], line: &str) -> Ran {
    dir.run_under(&launcher.iter().map(String::as_str).collect::<Vec<_>>(), line)
}

#[test]
fn a_damaged_or_deleted_build_is_made_again() {
    let dir = TestDir::with_problem("[limits]\ntime = 20").with_own_cache();
    dir.grade_c(OK).is("AC");
    truncate_builds(&dir);
    dir.grade("a.c").is("AC");

    dir.case("secret/2", "2", "ok").file("a.c", c(&format!("sleep(1); {OK}")));
    for level in levels() {
        let grader = dir.start(&format!("grade p a.c --jobs 1 --format json --sandbox {level}"));
        wait_for_program(&grader);
        fs::remove_dir_all(dir.path("cache")).unwrap();
        assert_eq!(Ran::from(grader).verdicts(), "AC AC");
    }
}

#[test]
fn a_pause_past_the_wall_limit_costs_no_verdict() {
    let dir = TestDir::with_problem("[limits]\ntime = 2\nwall = 2");
    dir.case("secret/1", "", "ok\n".repeat(1 << 20));
    let flood = r#"usleep(500000); for (int i = 0; i < 1 << 20; i++) puts("ok");"#;

    // Ctrl-Z stops only the grader, while pausing a container stops all of its processes.
    for (is_whole, body, verdict) in
        [(false, flood, "AC"), (true, flood, "AC"), (false, "sleep(9);", "TLE")]
    {
        let grader = dir.file("a.c", c(body)).start("grade p a.c --jobs 1 --format json");
        wait_for_program(&grader);
        let processes = tree(Pid::from_child(&grader));
        pause(if is_whole { &processes } else { &processes[..1] }, Duration::from_secs(3));
        Ran::from(grader).is(verdict);
    }
}

#[test]
fn a_program_that_is_killed_from_outside_is_run_again() {
    let dir = TestDir::with_problem("[limits]\ntime = 20");
    let grader = dir.file("a.c", c(&format!("sleep(2); {OK}"))).start("grade p a.c --format json");
    kill_process(wait_for_program(&grader), Signal::KILL).unwrap();
    Ran::from(grader).is("AC");

    dir.grade_c("raise(SIGKILL);").is("RE");
}

#[test]
fn an_inherited_hard_limit_is_named_and_is_no_verdict() {
    let dir = TestDir::with_problem("[limits]\ntime = 20\nmemory = 1024");
    let deep = "int f(int n) { volatile char a[99]; a[0] = 0; return n ? f(n - 1) + a[0] : 0; }";

    for (flag, value, source) in [
        ("s", 8192, format!("{deep} int main() {{ f(1000000); {OK} }}")),
        ("v", 500_000, format!("FILL(600 << 20); {OK}")),
        ("d", 500_000, format!("FILL(600 << 20); {OK}")),
        ("t", 1, format!("SPIN(2500); {OK}")),
        ("f", 4096, format!(r#"write(creat("f", 0600), 0, 0); ftruncate(3, 9 << 20); {OK}"#)),
    ] {
        let under = |kind: &str, line: &str| {
            dir.run_under(
                &["sh", "-c", &format!("ulimit -{kind}{flag} {value}; exec \"$@\""), "sh"],
                line,
            )
        };
        let named = format!("ulimit -{flag}");
        dir.grade_c(&source).is("AC");

        let ran = under("", "grade p a.c --format json");
        assert!(ran.is("JE").stdout.contains(&named), "{}", ran.all());
        under("S", "grade p a.c --format json").is("AC").omits("ulimit");
        under("", "grade p --format json -- echo no").is("WA");
        under("", "doctor").exits(0).says(&named);
    }
}

#[test]
fn a_mark_given_under_a_hard_limit_is_not_kept_without_it() {
    let dir = TestDir::with_problem("[limits]\nmemory = 1024");
    dir.file("class/ann/p.c", c(r#"char *volatile p = malloc(600 << 20); puts(p ? "ok" : "no");"#));
    let verdict = |launcher: &[&str]| {
        dir.run_under(launcher, "batch class --out marks").exits(0);
        let results: serde_json::Value =
            serde_json::from_str(&dir.read("marks/results.json")).unwrap();
        results["results"][0]["grade"]["verdict"].clone()
    };

    assert_eq!(verdict(&["sh", "-c", "ulimit -v 500000; exec \"$@\"", "sh"]), "WA");
    assert_eq!(verdict(&[]), "AC");
}

#[test]
fn a_program_cannot_plead_a_full_disk_where_there_is_room() {
    let dir = TestDir::with_problem("");
    dir.file("a.c", c(r#"fputs("No space left on device", stderr); return 1;"#));
    for level in levels() {
        dir.grade(&format!("a.c --sandbox {level}")).is("RE");
    }
}

#[test]
fn a_working_folder_that_is_taken_away_is_no_verdict() {
    if !levels().contains(&"landlock") {
        return skip("the landlock level");
    }
    let dir = TestDir::with_problem("[limits]\ntime = 20");
    let temporary = dir.file("tmp/.keep", "").at("tmp");
    let dir = dir.with_env("TMPDIR", &temporary);
    let waits =
        r#"creat("began", 0600); while (!access(getenv("HOME"), F_OK)) usleep(1000); return 1;"#;

    let grader = dir.file("a.c", c(waits)).start("grade p a.c --sandbox landlock --format json");
    wait_until("the program runs", || {
        walkdir::WalkDir::new(&temporary)
            .into_iter()
            .flatten()
            .any(|entry| entry.file_name() == "began")
    });
    fs::rename(&temporary, dir.path("gone")).unwrap();
    Ran::from(grader).is("JE").says("set TMPDIR");
}

#[test]
fn a_full_temporary_folder_is_no_verdict() {
    let dir = TestDir::with_problem("").with_own_cache();
    let small = dir.file("small/.keep", "").at("small");
    let Some(launcher) = with_own_mounts(&format!(
        "mount -t tmpfs -o size=1m tmpfs {small} && export TMPDIR={small}"
    )) else {
        return;
    };
    if !levels().contains(&"landlock") {
        return;
    }
    let grade = || run_under(&dir, &launcher, "grade p a.c --sandbox landlock --format json");

    dir.file(
        "a.c",
        c(&format!("char big[4 << 20] = {{1}}; int main() {{ {OK} return big[getchar()]; }}")),
    );
    grade().exits(3).says("was full");

    let writing =
        r#"static char b[2 << 20]; if (write(creat("f", 0600), b, sizeof b) < sizeof b) return 1;"#;
    dir.file("a.c", c(&format!("{writing} {OK}")));
    grade().is("JE").says("was full");
    dir.grade("a.c --sandbox landlock").is("AC");
}

#[test]
fn a_cache_that_cannot_be_written_is_replaced_or_is_the_machines_fault() {
    let dir = TestDir::with_problem("");
    let (cache, temporary) =
        (dir.file("plain-file", "").at("plain-file/cache"), dir.file("tmp/.keep", "").at("tmp"));
    let dir = dir.with_env("TRIBUNAL_CACHE", &cache).with_env("TMPDIR", &temporary);
    dir.grade_c(OK).is("AC").says("cannot write to the cache");

    if levels().contains(&"namespaces") {
        dir.with_env("TMPDIR", &cache).grade("a.c").exits(3).says("TRIBUNAL_CACHE");
    }
}

#[test]
fn a_kernel_that_cannot_measure_is_refused() {
    let dir = TestDir::with_problem("");
    let real = dir.file("real/.keep", "").at("real");

    for (own_files, lacking) in
        [("touch 1/children && echo 'VmSize: 9 kB' > 1/status", "RssAnon"), ("true", "children")]
    {
        let fake = format!(
            "mount --rbind /proc {real} && mount -t tmpfs tmpfs /proc && (cd /proc && mkdir 1 && \
             ln -s {real}/self self && ln -s 1 thread-self && {own_files})"
        );
        let Some(launcher) = with_own_mounts(&fake) else { return };
        run_under(&dir, &launcher, "grade p -- echo ok").exits(3).says(lacking);
        run_under(&dir, &launcher, "grade p --format json --sandbox none -- echo ok")
            .is("JE")
            .says(lacking);
    }
}

/// Writes a class whose programs run long enough for a fault to hit them. Returns the right marks.
fn class(dir: &TestDir) -> Vec<String> {
    let checker = r#"int a = fgetc(fopen(argv[2], "r")); return a != fgetc(fopen(argv[3], "r"));"#;
    dir.problem("checker.path = \"c.c\"\nlimits = { time = 1, wall = 1 }")
        .file("problems/p/c.c", c(checker));
    dir.case("secret/1", "a", "a").case("secret/2", "b", "b").case("secret/3", "c", "c");
    dir.case("secret/4", "d\n".repeat(400_000), "d");

    let kinds = [
        ("c", c("usleep(40000); putchar(getchar());"), "100"),
        ("c", c("usleep(40000); putchar('a');"), "25"),
        ("c", c("int n = getchar(); if (n == 'b') abort(); putchar(n);"), "75"),
        ("c", "not C".into(), "0"),
        ("sh", "#!/bin/sh\nsleep 0.04; head -c 1".into(), "100"),
    ];
    let student = |number: usize| {
        let (extension, source, mark) = &kinds[number % kinds.len()];
        dir.file(
            &format!("class/s{number}.{extension}"),
            format!("{source}{}", "\n".repeat(number)),
        );
        format!("s{number},{mark},{mark}")
    };
    (0..25).map(student).collect()
}

fn marks(dir: &TestDir) -> Vec<String> {
    dir.read("out/gradebook.csv").lines().skip(1).map(Into::into).collect()
}

fn wait_for_a_result(dir: &TestDir) {
    let is_result = |entry: fs::DirEntry| entry.file_name().len() == 40;
    wait_until("a result is saved", || {
        fs::read_dir(dir.path("out/.results")).into_iter().flatten().flatten().any(is_result)
    });
}

const BATCH: &str = "batch class --out out --problem p --partial";

#[test]
fn a_case_that_is_edited_during_a_batch_never_mixes_into_its_marks() {
    let dir = TestDir::new();
    let right = class(&dir);
    let grader = dir.start(BATCH);
    wait_for_a_result(&dir);
    dir.case("secret/1", "a", "z");
    Ran::from(grader).exits(0);
    assert_eq!(marks(&dir), right);

    dir.run(BATCH).exits(0).says("25 submissions graded now");
    assert_eq!(marks(&dir)[..2], ["s0,75,75", "s1,0,0"]);
}

fn inject(dir: &TestDir, grader: &Child, random: &mut ChaCha8Rng) {
    let processes = tree(Pid::from_child(grader));
    let large = dir.path("problems/p/tests/secret/4.in");

    match random.next_u32() % 7 {
        0 => drop(fs::remove_dir_all(dir.path("cache"))),
        1 => truncate_builds(dir),
        2 => pause(&processes[..1], Duration::from_millis(1200)),
        3 => pause(&processes, Duration::from_millis(1200)),
        4 => {
            let is_helper = |pid: &&Pid| name_of(**pid) == "exe";
            let helpers: Vec<_> = processes.iter().filter(is_helper).collect();
            if let Some(helper) = helpers.get(random.next_u32() as usize % helpers.len().max(1)) {
                let _ = kill_process(**helper, Signal::KILL);
            }
        }
        5 => {
            let original = fs::read(&large).unwrap();
            fs::write(&large, "x\n".repeat(400_000)).unwrap();
            std::thread::sleep(Duration::from_millis(100));
            fs::write(&large, original).unwrap();
        }
        _ => {
            fs::rename(dir.path("tmp"), dir.path("gone")).unwrap();
            std::thread::sleep(Duration::from_millis(50));
            fs::rename(dir.path("gone"), dir.path("tmp")).unwrap();
        }
    }
}

#[test]
fn random_faults_leave_right_marks_or_je_and_one_more_run_settles_them() {
    if levels().is_empty() {
        return skip("a sandbox");
    }
    let first_seed = std::env::var("TEST_SEED").map_or(1, |seed| seed.parse().unwrap());

    for (seed, level) in (first_seed..).zip(levels()) {
        let dir = TestDir::new().with_own_cache();
        let temporary = dir.file("tmp/.keep", "").at("tmp");
        let dir = dir.with_env("TMPDIR", &temporary);
        let right = class(&dir);
        let line = format!("{BATCH} --sandbox {level}");

        let mut grader = dir.start(&line);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut injected = 0;
        wait_for_a_result(&dir);
        while injected < 40 && grader.try_wait().unwrap().is_none() {
            inject(&dir, &grader, &mut random);
            injected += 1;
            std::thread::sleep(Duration::from_millis(u64::from(random.next_u32() % 200)));
        }

        let ran = Ran::from(grader);
        assert!(injected > 3 && marks(&dir).len() == right.len(), "seed {seed}: {}", ran.all());
        for (mark, right) in marks(&dir).iter().zip(&right) {
            assert!(mark == right || mark.ends_with(",JE,"), "seed {seed}: {mark}, not {right}");
        }
        ran.exits(if marks(&dir) == right { 0 } else { 3 });

        dir.run(&line).exits(0);
        assert_eq!(marks(&dir), right, "seed {seed}");
    }
}
