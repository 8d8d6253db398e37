//! Rebuilds when a built-in problem changes, and names the set by its content. Also chooses how the
//! binary is linked.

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

    // Relocating the server's code would add 5 ms to every command, as each sandbox starts it again.
    let is_static =
        std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    if std::env::var("TARGET")?.ends_with("-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    Ok(())
}
