//! Tells from a file's first bytes whether this machine can run it as it is.
//!
//! The bytes may be anything and may end anywhere, so no read assumes a length.

const MACH_O: [[u8; 4]; 3] =
    [[0xCF, 0xFA, 0xED, 0xFE], [0xCE, 0xFA, 0xED, 0xFE], [0xCA, 0xFE, 0xBA, 0xBE]];
const ELF_MACHINES: [(u16, &str); 6] = [
    (3, "x86"),
    (40, "arm"),
    (62, "x86_64"),
    (183, "aarch64"),
    (243, "riscv64"),
    (21, "powerpc64"),
];

pub fn is_binary_program(bytes: &[u8]) -> bool {
    let is_windows = bytes.starts_with(b"MZ") && bytes.iter().take(256).any(|&byte| byte == 0);
    bytes.starts_with(b"\x7fELF")
        || is_windows
        || MACH_O.iter().any(|magic| bytes.starts_with(magic))
}

/// Describes a binary program if it cannot run on this machine.
pub fn obstacle(bytes: &[u8], extension: &str) -> Option<String> {
    if bytes.starts_with(b"MZ") {
        return Some("a Windows executable".into());
    }
    if extension == "class" {
        return Some("a compiled Java class".into());
    }

    let is_elf = bytes.starts_with(b"\x7fELF");
    if cfg!(target_vendor = "apple") {
        is_elf.then(|| "a Linux executable".into())
    } else if is_elf {
        elf_obstacle(bytes)
    } else {
        Some("a macOS executable".into())
    }
}

fn elf_obstacle(bytes: &[u8]) -> Option<String> {
    const EXECUTABLE: u16 = 2;
    const SHARED_OBJECT: u16 = 3;

    let Some(header) = bytes.first_chunk::<64>() else {
        return Some("a truncated executable".into());
    };
    let kind = u16::from_le_bytes([header[16], header[17]]);
    let machine = u16::from_le_bytes([header[18], header[19]]);

    let known = ELF_MACHINES.iter().find(|(code, _)| *code == machine);
    let built_for = known.map_or("unknown", |(_, name)| name);
    let here = std::env::consts::ARCH;
    if built_for != here {
        return Some(format!("built for another architecture ({built_for}, and this is {here})"));
    }

    let is_linked = matches!(kind, EXECUTABLE | SHARED_OBJECT);
    (!is_linked).then(|| "an object file that has not been linked".into())
}

/// The words of a `#!` line, without a leading `env` and its flags.
pub(crate) fn shebang(bytes: &[u8]) -> Option<Vec<String>> {
    let start = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1024)]).0;
    let line = start.strip_prefix("#!")?.split(['\n', '\r']).next()?;

    let mut words: Vec<_> = line.split_whitespace().map(String::from).collect();
    if words.first()?.ends_with("/env") {
        let skipped = 1 + words[1..].iter().take_while(|word| word.starts_with('-')).count();
        words.drain(..skipped);
    }
    Some(words).filter(|words| !words.is_empty())
}
