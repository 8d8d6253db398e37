//! How long one person's short submission takes while another has filled the machine.

use std::time::Duration;

use crate::bench_dir::{BenchDir, timed};
use crate::row;
use crate::site::Site;

const SHORT: &str = "read n; echo $((2 * n))";
const ENDLESS: &str = "while :; do :; done";
const CONSTANT: &str =
    "#![allow(long_running_const_eval)] const A: u8 = loop {}; fn main() { print!(\"{A}\") }";

pub fn overtaking(dir: &BenchDir) {
    dir.problem("short", "", 10);
    dir.problem("sixty", "", 60);
    dir.problem("slow", "limits.time = 30", 60);

    for (trouble, problem, name, text) in [
        ("endless loops on 60 cases of 2 s", "sixty", "a.sh", ENDLESS),
        ("endless loops on 60 cases of 30 s", "slow", "a.sh", ENDLESS),
        ("`sleep 999`", "slow", "a.sh", "sleep 999"),
        ("Rust that loops in a constant", "sixty", "a.rs", CONSTANT),
    ] {
        let site = Site::new(dir, "--jobs 2");
        let people = site.solvers(dir, 2);
        (0..100).for_each(|copy| {
            _ = people[0].submit(problem, name, &(text.to_owned() + &"\n".repeat(copy)))
        });

        // The pauses differ, so that some submissions arrive while a case is being run again alone.
        let wait = |pause: u64| {
            std::thread::sleep(Duration::from_millis(pause));
            timed(&|| assert_eq!(people[1].verdict(people[1].submit("short", "a.sh", SHORT)), "AC"))
        };
        let longest = [300, 1100, 700, 2300, 1500, 3100].map(wait).into_iter().fold(0.0, f64::max);
        row(&format!("longest wait behind {trouble}, in s"), longest, ..=8.0);
    }
}
