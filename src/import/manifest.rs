//! The `problem.toml` that an import writes.

use serde::Serialize;

use crate::base::units::MIB;
use crate::base::verdict::Verdict;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares tables whose keys are left out while they have their default.
macro_rules! tables {
    ($($name:ident { $($key:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Clone, Default, PartialEq, Serialize)]
        pub struct $name {
            $(#[serde(skip_serializing_if = "is_default")] pub $key: $kind,)*
        }
    )*};
}

tables! {
    Manifest {
        format: u32,
        title: String,
        source: Option<String>,
        pinned: Vec<String>,
        reference: Option<Program>,
        limits: Limits,
        compare: Compare,
        checker: Option<Program>,
        interactor: Option<Program>,
        files: Files,
        input: Input,
        groups: Vec<Group>,
        solutions: Vec<Program>,
        generate: Vec<Program>,
    }
    Limits {
        time: Option<String>,
        memory: Option<String>,
        output: Option<String>,
        language_bonus: bool,
    }
    Compare {
        mode: &'static str,
        ignore_case: bool,
        absolute_tolerance: Option<f64>,
        relative_tolerance: Option<f64>,
    }
    Files { input: Option<String>, output: Option<String> }
    Input { validator: Vec<Program>, generator: Vec<Program> }
    Group { name: String, points: Option<f64>, score: &'static str, requires: Vec<String> }
    Program {
        case: String,
        path: String,
        args: Vec<String>,
        lang: Option<String>,
        protocol: &'static str,
        max_points: Option<f64>,
        expect: Vec<Verdict>,
        allow: Vec<Verdict>,
    }
}

pub fn seconds(seconds: f64) -> String {
    format!("{seconds}s")
}

pub fn mebibytes(count: f64) -> String {
    format!("{count}MiB")
}

pub fn bytes(count: f64) -> String {
    mebibytes(count / MIB as f64)
}
