//! Finds testlib's verdict line in what a checker wrote to standard error.
//!
//! Debugging may come before that line, and a message may quote the submission's output. So a line
//! counts only if it agrees with the exit code, which the submission cannot forge.

/// How testlib starts the line for each exit code that is a verdict of its own.
const PREFIXES: [(i32, &str); 7] = [
    (0, "ok"),
    (1, "wrong answer"),
    (2, "wrong output format"),
    (3, "FAIL"),
    (4, "wrong output format"),
    (7, "points "),
    (8, "unexpected eof"),
];
const PARTIAL: &str = "partially correct (";

/// The N of `_pc(N)`, which exits with N itself. `is_possible` says whether the checker's source
/// could give one at all.
pub fn percentage(code: i32, said: &str, is_possible: bool) -> Option<&str> {
    // The last may lack its own line, after debugging that did not end one.
    let mut claims = said.match_indices(PARTIAL).filter_map(|(at, _)| {
        let number = said[at + PARTIAL.len()..].split_once(')')?.0;
        (number.parse::<i32>().ok()? % 256 == code).then_some((at, number))
    });
    let (at, number) = claims.next()?;

    let Some((_, prefix)) = PREFIXES.iter().find(|(own, _)| *own == code) else {
        return Some(number);
    };
    // Where the code is also a verdict, its own line shows the claim to be a quotation.
    let is_quoted = match code {
        0 => said[..at].rsplit('\n').next().is_some_and(|line| line.starts_with("ok ")),
        _ => said[..at].contains(prefix),
    };
    (is_possible && !is_quoted).then_some(number)
}

/// Each different number that a line gives as the points.
pub fn points(said: &str) -> Vec<&str> {
    let after = said.lines().filter_map(|line| line.trim_start().strip_prefix("points "));
    let mut numbers: Vec<_> = after.filter_map(|rest| rest.split_whitespace().next()).collect();

    if numbers.iter().any(|word| word.parse::<f64>().is_ok()) {
        numbers.retain(|word| word.parse::<f64>().is_ok());
    }
    numbers.dedup();
    numbers
}
