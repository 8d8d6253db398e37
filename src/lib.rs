//! Tribunal, an online-judge style grader. The command line and the file formats are its public
//! interface; `docs/architecture.md` explains the modules.

// Some of the core is there for the server alone.
#![cfg_attr(not(feature = "server"), allow(dead_code, unused_imports))]

mod assignment;
mod author;
mod base;
mod batch;
mod cache;
mod cli;
mod compare;
mod doctor;
mod engine;
mod export;
mod harden;
mod import;
mod inputs;
mod judge;
mod mutation;
mod problem;
mod program;
#[cfg(feature = "server")]
mod queue;
mod report;
mod sandbox;
mod scheduler;
#[cfg(feature = "server")]
mod service;
mod shape;
#[cfg(feature = "server")]
mod store;
mod stress;
#[cfg(feature = "server")]
mod web;

/// Runs the command line of this process.
pub fn main() -> std::process::ExitCode {
    sandbox::enter();
    cli::main()
}

/// Property tests draw the same inputs on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
