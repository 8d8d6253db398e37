//! Lists the files of the built-in problems for `built_in.rs`, and computes a digest of them.

use std::fmt::Write;
use std::path::{Path, absolute};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut digest, mut list) = (blake3::Hasher::new(), String::new());
    for folder in ["problems", "reference"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let entry = entry?;
            let path = entry.path();
            if entry.file_type().is_file() {
                digest.update(path.as_os_str().as_encoded_bytes());
                digest.update(blake3::hash(&fs::read(path)?).as_bytes());
                writeln!(list, "({path:?}, include_bytes!({:?})),", absolute(path)?)?;
            }
        }
    }

    fs::write(Path::new(&env::var("OUT_DIR")?).join("built_in_files.rs"), format!("&[{list}]"))?;
    println!("cargo::rustc-env=BUILT_IN_DIGEST={}", &digest.finalize().to_hex()[..16]);
    Ok(())
}
