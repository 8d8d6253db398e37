//! Finds testlib's verdict line in what a checker wrote to standard error.
//!
//! Debugging output may come before that line, and a message may quote the submission's output. So
//! a line counts only if it agrees with the exit code, which the submission cannot forge.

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

/// Returns the N of a checker's `_pc(N)`, which exits with N as its code. `is_possible` says
/// whether the checker's source can report a percentage at all.
pub(crate) fn percentage(
    code: i32,
    stderr_text: &str,
    is_possible: bool,
    maximum: f64,
) -> Option<&str> {
    let verdict_prefix =
        PREFIXES.iter().find(|(verdict_code, _)| *verdict_code == code).map(|(_, prefix)| prefix);
    if verdict_prefix.is_some() && !is_possible {
        return None;
    }

    // If the exit code is also a verdict, a percentage that follows that verdict's prefix is a
    // quotation.
    let is_quoted = |at: usize| match verdict_prefix {
        None => false,
        Some(_) if code == 0 => {
            stderr_text[..at].rsplit('\n').next().is_some_and(|line| line.starts_with("ok "))
        }
        Some(prefix) => stderr_text[..at].contains(prefix),
    };

    // A percentage may start in the middle of a line, after debugging output with no line break. We
    // take the lowest, so that forging one gains nothing.
    let claims = stderr_text.match_indices(PARTIAL).filter_map(|(at, _)| {
        let written = stderr_text[at + PARTIAL.len()..].split_once(')')?.0;
        let number = written.parse::<u32>().ok().filter(|number| number % 256 == code as u32)?;
        // If the exit code is also a verdict, a percentage that is out of range must not override
        // it.
        let is_credible = verdict_prefix.is_none() || f64::from(number) <= maximum;
        (is_credible && !is_quoted(at)).then_some((number, written))
    });
    claims.min().map(|(_, written)| written)
}

/// Returns the numbers that lines of the form `points N` give, without consecutive repeats.
pub fn points(stderr_text: &str) -> Vec<&str> {
    let after = stderr_text.lines().filter_map(|line| line.trim_start().strip_prefix("points "));
    let mut numbers: Vec<_> = after.filter_map(|rest| rest.split_whitespace().next()).collect();

    if numbers.iter().any(|word| word.parse::<f64>().is_ok()) {
        numbers.retain(|word| word.parse::<f64>().is_ok());
    }
    numbers.dedup();
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_of_the_output_hides_no_real_claim() {
        for echo in
            ["ok partially correct (0)", "partially correct (256)", "partially correct (-256)"]
        {
            let stderr_text = format!("{echo}\npartially correct (0) x");
            assert_eq!(percentage(0, &stderr_text, true, 100.0), Some("0"), "{echo}");
        }
        assert_eq!(percentage(0, "ok read partially correct (0)", true, 100.0), None);
    }
}
