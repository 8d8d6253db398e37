//! The queue: what it costs, how it scales with slots, and how many jobs it carries.

use std::cell::Cell;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::bench_dir::{BenchDir, timed};
use crate::site::{Daemon, Site, class, program};
use crate::{DOUBLE, installed, note, row};

struct Nats {
    server: Daemon,
    flag: String,
}

impl Nats {
    fn start(dir: &BenchDir) -> Option<Self> {
        let _ = std::fs::remove_dir_all(dir.path("nats"));
        let line = format!("{} -js -sd nats -a 127.0.0.1 -p -1", installed("nats-server")?);
        let mut server = Daemon(dir.command(&line).stderr(Stdio::piped()).spawn().unwrap());

        let mut lines =
            BufReader::new(server.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let address =
            lines.find_map(|line| Some(line.split_once("client connections on ")?.1.to_owned()))?;
        Some(Self { server, flag: format!("--queue nats://{address}") })
    }

    /// Starts workers, each with an empty cache of its own.
    fn workers(&self, dir: &BenchDir, count: usize, slots: usize) -> Vec<Daemon> {
        let start = |at| {
            let cache = dir.path(&format!("worker-{at}"));
            let _ = std::fs::remove_dir_all(&cache);
            let mut command = dir.command(&format!("tribunal worker {} --jobs {slots}", self.flag));
            Daemon::start(command.env("TRIBUNAL_CACHE", cache)).0
        };
        (0..count).map(start).collect()
    }
}

fn batch(dir: &BenchDir, flags: &str) -> f64 {
    timed(&|| dir.run(&format!("tribunal batch class --out marks --force {flags}")))
}

pub fn pair(dir: &BenchDir) {
    let Some(nats) = Nats::start(dir) else { return };
    dir.problem("ten", "", 10);
    class(dir, "ten.c", &Vec::from_iter((0..300).map(|number| program(DOUBLE, number))));

    let (mut local, mut queued) = (0.0, 0.0);
    for _ in 0..3 {
        dir.empty_cache();
        local += batch(dir, "--jobs 2");
        let _workers = nats.workers(dir, 2, 1);
        queued += batch(dir, &nats.flag);
    }
    row("300 C programs on two workers, against `--jobs 2`", queued / local, ..=1.1);
}

pub fn sleepers(dir: &BenchDir) {
    let Some(nats) = Nats::start(dir) else { return };
    dir.problem("one", "", 1);

    let rate = |workers, slots| {
        let count = 10 * workers * slots;
        class(dir, "one.sh", &vec!["sleep 1; echo 0".to_owned(); count]);
        let _workers = nats.workers(dir, workers, slots);
        count as f64 / batch(dir, &nats.flag)
    };
    let alone = rate(1, 1);
    row("sleepers on four workers of 8 slots, against one slot", rate(4, 8) / alone, 28.0..);
}

/// Measures how many jobs the queue carries when each costs a worker as little as possible.
pub fn rate(dir: &BenchDir) {
    const JOBS: usize = 3000;
    let Some(nats) = Nats::start(dir) else { return };
    dir.problem("ten", "", 10);
    let source = program(DOUBLE, 0);
    let _workers = nats.workers(dir, 2, 4);
    let each = |cpu_seconds: f64| JOBS as f64 / cpu_seconds;

    class(dir, "ten.c", &vec![source.clone(); JOBS]);
    let cpu = Cell::new(0.0);
    let wall = timed(&|| {
        cpu.set(
            dir.json_and_cpu(&format!("tribunal batch class --out marks --force {}", nats.flag)).1,
        )
    });
    note("jobs a second through `batch`, all on this machine", each(wall), "");
    note("for each second of `batch`'s own CPU", each(cpu.get()), "");
    note("for each second of NATS's", each(nats.server.cpu_seconds()), "");

    let site = Site::new(dir, &format!("{} --jobs 0", nats.flag));
    let (admin, before) = (site.admin(dir), [&site.server, &nats.server].map(Daemon::cpu_seconds));
    let (ids, storing) = (std::cell::RefCell::new(Vec::new()), Cell::new(0.0));
    let wall = timed(&|| {
        storing.set(timed(&|| {
            ids.borrow_mut().extend((0..JOBS).map(|_| admin.submit("ten", "a.c", &source)))
        }));
        ids.borrow().iter().rev().for_each(|id| assert_eq!(admin.verdict(*id), "AC"));
    });
    note("jobs a second through `serve`, all on this machine", each(wall), "");
    note("submissions a second that it stores meanwhile", each(storing.get()), "");
    note(
        "jobs for each second of the server's own CPU",
        each(site.server.cpu_seconds() - before[0]),
        "",
    );
    note(
        "for each second of NATS's, with an event for each case",
        each(nats.server.cpu_seconds() - before[1]),
        "",
    );
}
