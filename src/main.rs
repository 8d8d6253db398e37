//! Tribunal, an online-judge style grader. `docs/architecture.md` explains the crates behind it.

#![forbid(unsafe_code)]

mod built_in;
mod cli;

fn main() -> std::process::ExitCode {
    tribunal_sandbox::enter();
    cli::main()
}
