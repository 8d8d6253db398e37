//! Checks a Full Board input on stdin against the format and the path guarantee.
//!
//! Exits with 0 when it is valid, or with 3 and a one-line reason on stderr.

mod paths;

use paths::{PATH_LIMIT, count_paths};
use std::io;
use std::process::ExitCode;

const MAX_SIDE: usize = 30;
const MAX_BOARDS: usize = 1000;
const INVALID: u8 = 3;

fn parse_side(word: &str) -> Option<usize> {
    let side = word.parse().ok()?;
    let plain = !word.starts_with(['0', '+']);
    (plain && side <= MAX_SIDE).then_some(side)
}

fn parse_size(line: &str) -> Option<(usize, usize)> {
    let (height, width) = line.split_once(' ')?;
    Some((parse_side(height)?, parse_side(width)?))
}

fn parse_boards(input: &str) -> Result<Vec<Vec<&str>>, String> {
    let mut boards = Vec::new();
    let mut lines = input.lines().zip(1..);
    while let Some((header, first)) = lines.next() {
        let (height, width) = parse_size(header)
            .ok_or_else(|| format!("line {first}: expected `N M`, each from 1 to {MAX_SIDE}"))?;

        let mut rows = Vec::new();
        for (row, line) in lines.by_ref().take(height) {
            if row.len() != width || row.contains(|symbol| symbol != '.' && symbol != '*') {
                return Err(format!("line {line}: expected a row of `.` and `*`, {width} wide"));
            }
            rows.push(row);
        }

        if rows.len() < height {
            return Err(format!("line {first}: the input ends inside this board"));
        }
        if !rows.iter().any(|row| row.contains('.')) {
            return Err(format!("line {first}: this board has no empty cell"));
        }
        boards.push(rows);
    }
    Ok(boards)
}

fn validate(input: &str) -> Result<(), String> {
    let boards = parse_boards(input)?;
    if !(1..=MAX_BOARDS).contains(&boards.len()) {
        return Err(format!("expected 1 to {MAX_BOARDS} boards, found {}", boards.len()));
    }

    let mut allowance = PATH_LIMIT;
    for (rows, board) in boards.iter().zip(1..) {
        allowance -= count_paths(rows, allowance)
            .ok_or_else(|| format!("board {board} takes the input past {PATH_LIMIT} paths"))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let input = io::read_to_string(io::stdin()).map_err(|error| error.to_string());
    match input.and_then(|input| validate(&input)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            eprintln!("{reason}");
            ExitCode::from(INVALID)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::validate;

    #[test]
    fn accepts_either_line_end_and_a_missing_last_one() {
        for input in ["1 1\n.\n2 2\n.*\n..\n", "1 2\r\n.*\r\n", "1 1\n."] {
            assert_eq!(validate(input), Ok(()), "{input:?}");
        }
    }

    #[test]
    fn says_what_is_wrong_with_the_format() {
        for (input, reason) in [
            ("", "found 0"),
            ("0 1\n", "line 1: expected `N M`"),
            ("1 31\n", "line 1: expected `N M`"),
            ("+1 1\n.\n", "line 1: expected `N M`"),
            ("1 1\n.\n\n", "line 3: expected `N M`"),
            ("1 2\n.\n", "line 2: expected a row"),
            ("1 2\n.#\n", "line 2: expected a row"),
            ("2 1\n.\n", "ends inside"),
            ("1 1\n*\n", "no empty cell"),
            (&"1 1\n.\n".repeat(1001), "found 1001"),
        ] {
            let error = validate(input).unwrap_err();
            assert!(error.contains(reason), "{input:?}: {error}");
        }
    }

    #[test]
    fn sums_paths_over_the_whole_input() {
        // 57 boards of 17,544 paths are 8 too many.
        let empty = format!("30 30\n{}", format!("{}\n", ".".repeat(30)).repeat(30));
        assert_eq!(validate(&empty.repeat(56)), Ok(()));
        assert!(validate(&empty.repeat(57)).unwrap_err().starts_with("board 57 "));
    }
}
