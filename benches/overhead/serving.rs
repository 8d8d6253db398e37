//! `serve`: what it adds to a wait, and how it bears a backlog, a crowd and a long history.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{scope, sleep};
use std::time::Duration;

use serde_json::Value;

use crate::bench_dir::{BenchDir, interleaved, peak_kib, timed};
use crate::site::{MB, Person, Site, class, multiply, program};
use crate::{DOUBLE, note, row};

pub fn idle(dir: &BenchDir) {
    dir.problem("ten", "", 10);
    let first_page = || drop(Site::new(dir, "").person(Value::Null).get("/sign-in"));
    dir.empty_cache();
    row("seconds to the first page, with no data and no cache", timed(&first_page), ..1.0);

    let site = Site::new(dir, "");
    let (people, source) = (site.solvers(dir, 2), program(DOUBLE, 0));
    dir.file("a.c", &source, 1);
    let submit = || assert_eq!(people[0].verdict(people[0].submit("ten", "a.c", &source)), "AC");
    let times = interleaved(101, &[&|| dir.run("tribunal grade ten a.c"), &submit]);
    row(
        "ms from submitting to the verdict, beyond `grade`",
        (times[1] - times[0]) * 1000.0,
        ..=30.0,
    );

    let slow = |number| {
        program(&format!("for (volatile long i = 0; i < 30000000; i++); {DOUBLE}"), number)
    };
    (0..50).for_each(|number| _ = people[0].submit("ten", "a.c", &slow(number)));
    let unstarted =
        || people[0].json("/submissions")["submissions"].to_string().matches("\"queued\"").count();
    let id = people[1].submit("ten", "a.c", &slow(99));
    let before = unstarted();
    while people[1].json(&format!("/submissions/{id}"))["status"] == "queued" {
        sleep(Duration::from_millis(1));
    }
    row(
        "of one person's 50, those that start before another's",
        (before - unstarted()) as f64,
        ..=1.0,
    );
}

pub fn backlog(dir: &BenchDir) {
    dir.problem("ten", "", 10);
    let sources: Vec<_> = (0..1000).map(|number| program(DOUBLE, number)).collect();
    class(dir, "ten.c", &sources);

    let (mut batch, mut served) = (0.0, 0.0);
    for _ in 0..2 {
        dir.empty_cache();
        batch += timed(&|| dir.run("tribunal batch class --out marks --force"));

        dir.empty_cache();
        let site = Site::new(dir, "");
        let admin = site.admin(dir);
        served += timed(&|| {
            let ids: Vec<_> =
                sources.iter().map(|source| admin.submit("ten", "a.c", source)).collect();
            ids.into_iter().rev().for_each(|id| assert_eq!(admin.verdict(id), "AC"));
        });
    }
    row("1,000 queued C programs, against `batch`", served / batch, ..=1.15);
}

pub fn crowd(dir: &BenchDir) {
    const PEOPLE: usize = 300;
    dir.problem("timed", "limits.time = 0.25", 3);
    dir.file("cup.toml", "scoreboard = 'icpc'\n[[problems]]\nid = 'timed'\n", 1);

    // The submissions are a mix of right, wrong and crashing ones, with a few that are slow or too
    // slow.
    let spin = |ms: u32| format!("extern long clock(); while (clock() < {ms}000); {DOUBLE}");
    let bodies = [
        DOUBLE,
        "puts(\"7\");",
        "return 3;",
        DOUBLE,
        &spin(150),
        DOUBLE,
        "",
        DOUBLE,
        DOUBLE,
        &spin(400),
    ];
    let alone = bodies.map(|body| {
        dir.file("a.c", &program(body, 0), 1);
        dir.json_and_cpu("tribunal grade timed a.c").0["verdict"].take()
    });

    let site = Site::new(dir, "--assignment cup.toml");
    let people: Vec<_> = site.solvers(dir, 2 * PEOPLE).into_iter().map(Person::signed_in).collect();
    let (waits, is_over) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let open = |person: &Person, path: &str| {
        let wait = timed(&|| drop(person.get(path)));
        waits.lock().unwrap().push(wait * 1000.0);
    };

    let watch = |at: usize| {
        sleep(Duration::from_millis(17 * at as u64));
        let pages =
            ["/assignments/cup/scoreboard", "/", "/assignments/cup/scoreboard", "/problems/timed"];
        for path in pages.iter().cycle().skip(at).take_while(|_| !is_over.load(SeqCst)) {
            open(&people[PEOPLE + at], path);
            sleep(Duration::from_secs(5));
        }
    };
    let submit = |at: usize| {
        sleep(Duration::from_millis(200 * at as u64));
        let id = people[at].submit("timed", "a.c", &program(bodies[at % bodies.len()], at + 1));
        open(&people[at], &format!("/submissions/{id}"));
        people[at].get(&format!("/submissions/{id}/events"));
        open(&people[at], &format!("/submissions/{id}"));
        alone[at % bodies.len()] != people[at].verdict(id)
    };

    let differing = scope(|scope| {
        (0..PEOPLE).for_each(|at| _ = scope.spawn(move || watch(at)));
        let submitters: Vec<_> = (0..PEOPLE).map(|at| scope.spawn(move || submit(at))).collect();
        let ends: Vec<_> = submitters.into_iter().map(|submitter| submitter.join()).collect();
        is_over.store(true, SeqCst);
        ends.into_iter().filter(|end| !matches!(end, Ok(false))).count()
    });

    let mut waits = waits.into_inner().unwrap();
    waits.sort_by(f64::total_cmp);
    row("of 300 submissions, refused, lost or judged otherwise", differing as f64, ..=0.0);
    row(
        "ms for a page at the 99th percentile, as 300 watch",
        waits[waits.len() * 99 / 100],
        ..=200.0,
    );
    note("the server's peak, in MB", peak_kib(site.server.0.id()).unwrap() / MB, "");
}

/// 100,000 submissions by 1,000 people to the ten problems of one contest.
const CONTEST: &str = "
    INSERT INTO users (id, name, key, is_admin, password_hash)
        SELECT i + 10, 'u' || i, 'u' || i, 0, '' FROM numbers WHERE i <= 1000;
    CREATE TEMP TABLE wanted AS SELECT i, iif(i % 999, 12 + i % 999, 2) AS user, assignment, problem
        FROM numbers JOIN assigned ON position = i / 1000 % 10 WHERE i <= 100000;";

pub fn history(dir: &BenchDir) {
    (0..10).for_each(|at| dir.problem(&format!("h{at}"), "", 10));
    let problems: String = (0..10).map(|at| format!("[[problems]]\nid = 'h{at}'\n")).collect();
    dir.file("cup.toml", &format!("scoreboard = 'icpc'\n{problems}"), 1);

    let site = Site::new(dir, "--assignment cup.toml");
    let [admin, solver] = [site.admin(dir), site.solvers(dir, 1).remove(0)].map(Person::signed_in);
    solver.verdict(solver.submit("h0", "a.c", &program(DOUBLE, 0)));
    drop(site);
    multiply(dir, CONTEST);

    let site = Site::start(dir, "--assignment cup.toml");
    let [admin, solver] = [admin, solver].map(|person| person.at(&site));
    let filters = [
        "",
        "verdict=AC",
        "problem=h3&verdict=RE",
        "assignment=cup&verdict=JE",
        "user=u7&problem=h1",
        "before=500",
        "assignment=cup&problem=zz",
    ];
    let lists = filters
        .map(|filter| [format!("/submissions?{filter}"), format!("/api/v1/submissions?{filter}")])
        .concat();
    let lists: Vec<_> = lists.iter().map(String::as_str).chain(["/"]).collect();
    row(
        "ms for the slowest list, of 100,000 submissions",
        admin.slowest_ms(&lists).max(solver.slowest_ms(&lists)),
        ..=100.0,
    );

    let boards = ["/assignments/cup/scoreboard", "/api/v1/assignments/cup/scoreboard"];
    row("ms for the scoreboard, of 1,000 people", solver.slowest_ms(&boards), ..=100.0);
    note(
        "ms for the admin's page or the gradebook",
        admin.slowest_ms(&["/admin", "/admin/assignments/cup"]),
        "",
    );
    row("the server's peak, in MB", peak_kib(site.server.0.id()).unwrap() / MB, ..100.0);
}
