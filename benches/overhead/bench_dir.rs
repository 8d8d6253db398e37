//! A temporary folder to measure in, and the interleaved timing.
//!
//! Tribunal runs with the folder's own cache, so that no earlier run helps it. `run` and
//! `spawn_loop` panic when a command fails, so that a failure is not timed as a success.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub struct BenchDir(tempfile::TempDir);

/// Returns how many seconds the work takes.
pub fn timed(work: &dyn Fn()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

/// Returns the median seconds of each piece of work. The pieces take turns, so that noise affects
/// all of them alike.
pub fn interleaved(rounds: usize, works: &[&dyn Fn()]) -> Vec<f64> {
    let mut times = vec![Vec::new(); works.len()];
    for _ in 0..=rounds {
        for (work, times) in works.iter().zip(&mut times) {
            times.push(timed(work));
        }
    }

    // The first round only fills the caches.
    times
        .iter_mut()
        .map(|times| *times[1..].select_nth_unstable_by(rounds / 2, f64::total_cmp).1)
        .collect()
}

pub fn peak_kib(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok())
}

/// Returns the CPU seconds of all the child processes that have been waited for.
pub fn cpu_of_children() -> f64 {
    // SAFETY: `rusage` is plain integers, and the pointer is to a live local.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

pub fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?} failed");
}

impl BenchDir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, text: &str, times: usize) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let mut file = BufWriter::new(File::create(self.path(name)).unwrap());
        (0..times).for_each(|_| file.write_all(text.as_bytes()).unwrap());
    }

    /// Builds a static executable from the body of `main`, and leaves its C file beside it.
    pub fn compile(&self, name: &str, body: &str) {
        let code = format!("#include <stdio.h>\nint main(int argc, char **argv) {{ {body} }}");
        self.file(&format!("{name}.c"), &code, 1);
        self.run(&format!("cc -w -O2 -static {name}.c -o {name}"));
    }

    /// Writes a problem whose cases ask for twice a number.
    pub fn problem(&self, id: &str, config: &str, cases: usize) {
        self.file(&format!("problems/{id}/problem.toml"), &format!("title = \"\"\n{config}"), 1);

        for number in 0..cases {
            let case = format!("problems/{id}/tests/{number}");
            self.file(&format!("{case}.in"), &format!("{number}\n"), 1);
            self.file(&format!("{case}.out"), &format!("{}\n", 2 * number), 1);
        }
    }

    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let executable = match words[0].as_str() {
            "tribunal" => env!("CARGO_BIN_EXE_tribunal"),
            other => other,
        };

        let mut command = Command::new(executable);
        command
            .args(&words[1..])
            .current_dir(self.path(""))
            .env("TRIBUNAL_CACHE", self.path("cache"));
        // Cargo's library path would send every dynamic program through its folders first.
        command.env_remove("LD_LIBRARY_PATH").stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) {
        succeed(&mut self.command(line));
    }

    pub fn empty_cache(&self) {
        if self.path("cache").exists() {
            fs::remove_dir_all(self.path("cache")).unwrap();
        }
    }

    /// Runs a command, and returns its JSON output and the CPU seconds of all its processes.
    pub fn json_and_cpu(&self, line: &str) -> (serde_json::Value, f64) {
        let before = cpu_of_children();
        let mut command = self.command(&format!("{line} --format json"));
        let printed = command.stdout(Stdio::piped()).output().unwrap().stdout;
        (serde_json::from_slice(&printed).unwrap(), cpu_of_children() - before)
    }

    /// Starts a command and waits for it, once for each input of a problem, and checks nothing.
    pub fn spawn_loop(&self, line: &str, id: &str, cases: usize) {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().stdout(File::create("/dev/null").unwrap());

        for number in 0..cases {
            let input = self.path(&format!("problems/{id}/tests/{number}.in"));
            succeed(command.stdin(File::open(input).unwrap()));
        }
    }

    /// Runs a command, and returns its own peak memory in MiB, as last seen before it ended.
    pub fn peak_memory(&self, line: &str) -> f64 {
        let mut child = self.command(line).spawn().unwrap();
        let mut kib = 0.0;

        while child.try_wait().unwrap().is_none() {
            kib = peak_kib(child.id()).unwrap_or(kib);
            std::thread::sleep(Duration::from_micros(500));
        }
        kib / 1024.0
    }
}
