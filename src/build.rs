//! Rebuilds when a built-in problem changes, and names the set by its content.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut digest = blake3::Hasher::new();
    for folder in ["problems", "reference"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                digest.update(entry.path().as_os_str().as_encoded_bytes());
                digest.update(blake3::hash(&std::fs::read(entry.path())?).as_bytes());
            }
        }
    }
    let digest = digest.finalize().to_hex();
    println!("cargo::rustc-env=BUILT_IN_DIGEST={}", &digest[..16]);
    Ok(())
}
