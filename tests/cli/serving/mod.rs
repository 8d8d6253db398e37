//! `serve`, `user`, `submit` and `backup`, against a server that each test starts on loopback.

mod access;
mod accounts;
mod durability;
mod fairness;
mod journeys;
mod marks;
mod proxying;
mod reloading;
mod server;
mod submitting;

use jiff::{SignedDuration, Timestamp};

pub use fairness::{overtake, with_long_cases};
pub use server::{Person, Reply, Server};
pub use submitting::steady;

use crate::test_dir::TestDir;

/// The test submissions are shell scripts, so that they need no compiler.
pub const RIGHT: &str = "read n; echo $((2 * n))";
pub const WRONG: &str = "read n; echo $((n < 3 ? 2 * n : 0))";

/// Makes a problem `p` that asks for twice a number. [`WRONG`] fails only its last case.
pub fn twice(config: &str) -> TestDir {
    let dir = TestDir::new();
    dir.problem(&format!("limits.time = 20\n{config}"));
    dir.case("sample/1", "1\n", "2\n").case("secret/a", "2\n", "4\n").case(
        "secret/zebra",
        "31337\n",
        "62674\n",
    );
    dir
}

fn in_minutes(minutes: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_mins(minutes)
}

/// Returns the text of an assignment with the one problem `p`.
fn assignment(settings: &str) -> String {
    format!("{settings}\n[[problems]]\nid = 'p'\npoints = 30\n")
}
