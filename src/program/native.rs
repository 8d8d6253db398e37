//! Tells from a file's first bytes whether this machine can run it as it is.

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

/// For a binary program: what it is, if that is something which cannot run here.
pub fn obstacle(bytes: &[u8], extension: &str) -> Option<String> {
    let field = |at: usize| Some(u16::from_le_bytes(bytes.get(at..at + 2)?.try_into().ok()?));
    let (is_elf, is_apple) = (bytes.starts_with(b"\x7fELF"), cfg!(target_vendor = "apple"));
    let here = std::env::consts::ARCH;
    if bytes.starts_with(b"MZ") {
        return Some("a Windows executable".into());
    }
    if extension == "class" {
        return Some("a compiled Java class".into());
    }
    if !is_elf || is_apple {
        return (is_elf == is_apple)
            .then(|| format!("a {} executable", if is_elf { "Linux" } else { "macOS" }));
    }
    let (Some(kind), Some(machine), true) = (field(16), field(18), bytes.len() >= 64) else {
        return Some("a truncated executable".into());
    };
    match ELF_MACHINES.iter().find(|(code, _)| *code == machine).map_or("unknown", |(_, name)| name)
    {
        built_for if built_for != here => {
            Some(format!("built for another architecture ({built_for}, and this is {here})"))
        }
        _ if !matches!(kind, 2 | 3) => Some("an object file that has not been linked".into()),
        _ => None,
    }
}

/// The words of a `#!` line, without a leading `env` and its flags.
pub fn shebang(bytes: &[u8]) -> Option<Vec<String>> {
    let start = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1024)]).0;
    let mut words: Vec<_> = start
        .strip_prefix("#!")?
        .split(['\n', '\r'])
        .next()?
        .split_whitespace()
        .map(String::from)
        .collect();
    if words.first()?.ends_with("/env") {
        let skipped = 1 + words[1..].iter().take_while(|word| word.starts_with('-')).count();
        words.drain(..skipped);
    }
    Some(words).filter(|words| !words.is_empty())
}
