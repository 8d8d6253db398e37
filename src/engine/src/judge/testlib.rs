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
pub(crate) fn percentage(code: i32, said: &str, is_possible: bool, most: f64) -> Option<&str> {
    let own_line = PREFIXES.iter().find(|(own, _)| *own == code).map(|(_, prefix)| prefix);
    if own_line.is_some() && !is_possible {
        return None;
    }

    // Where the code is also a verdict, its own line shows a claim to be a quotation.
    let is_quoted = |at: usize| match own_line {
        None => false,
        Some(_) if code == 0 => {
            said[..at].rsplit('\n').next().is_some_and(|line| line.starts_with("ok "))
        }
        Some(prefix) => said[..at].contains(prefix),
    };

    // One may lack its own line, after debugging that did not end one. The least cannot be a gain.
    let claims = said.match_indices(PARTIAL).filter_map(|(at, _)| {
        let written = said[at + PARTIAL.len()..].split_once(')')?.0;
        let number = written.parse::<u32>().ok().filter(|it| it % 256 == code as u32)?;
        // Where the code is also a verdict, a claim that is out of range must not spoil that.
        let is_credible = own_line.is_none() || f64::from(number) <= most;
        (is_credible && !is_quoted(at)).then_some((number, written))
    });
    claims.min().map(|(_, written)| written)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_of_the_output_hides_no_real_claim() {
        for echo in
            ["ok partially correct (0)", "partially correct (256)", "partially correct (-256)"]
        {
            let said = format!("{echo}\npartially correct (0) x");
            assert_eq!(percentage(0, &said, true, 100.0), Some("0"), "{echo}");
        }
        assert_eq!(percentage(0, "ok read partially correct (0)", true, 100.0), None);
    }
}
