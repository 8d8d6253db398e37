//! The problems that are compiled into the binary. `build.rs` lists their files.

use tribunal_engine::problem::BuiltIn;

pub static PROBLEMS: BuiltIn = BuiltIn {
    digest: env!("BUILT_IN_DIGEST"),
    files: include!(concat!(env!("OUT_DIR"), "/built_in_files.rs")),
};
