//! Hides the coin and answers questions. It speaks the Kattis protocol: it gets the input's path,
//! talks on its standard streams, and exits with 42 to accept or 43 to reject.

use std::io::{self, BufRead, Write};
use std::process::ExitCode;

const QUESTIONS: usize = 2;

/// The error is the reason for rejecting.
fn talk(hidden: [i64; 4], heard: impl BufRead, mut said: impl Write) -> Result<(), String> {
    let [height, width, row, column] = hidden;
    // A program that has already gone is judged by what it said.
    let _ = writeln!(said, "{height} {width}");

    let lines = heard.lines().map_while(Result::ok).filter(|line| !line.trim().is_empty());
    for (asked, line) in lines.enumerate() {
        let words: Vec<_> = line.split_whitespace().collect();
        let number =
            |at: usize, most| words.get(at)?.parse().ok().filter(|n| (1..=most).contains(n));
        let (3, Some(their_row), Some(their_column)) =
            (words.len(), number(1, height), number(2, width))
        else {
            return Err("expected `?` or `!`, and a row and a column on the board".into());
        };

        let distance: i64 = (row - their_row).abs() + (column - their_column).abs();
        match words[0] {
            "?" if asked < QUESTIONS => {
                let _ = writeln!(said, "{distance}");
            }
            "?" => return Err(format!("only {QUESTIONS} questions are allowed")),
            "!" if distance == 0 => return Ok(()),
            "!" => return Err(format!("the coin is at {row} {column}")),
            _ => return Err("a line must start with `?` or `!`".into()),
        }
    }

    Err("the program ended without an answer".into())
}

fn main() -> io::Result<ExitCode> {
    let input = std::fs::read_to_string(std::env::args().nth(1).expect("the input's path"))?;
    let numbers: Vec<i64> = input.split_whitespace().flat_map(str::parse).collect();

    match talk(numbers.try_into().expect("four numbers"), io::stdin().lock(), io::stdout()) {
        Ok(()) => Ok(42.into()),
        Err(reason) => {
            eprintln!("{reason}");
            Ok(43.into())
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn answers_two_questions_and_accepts_only_the_right_cell() {
        let mut said = Vec::new();
        assert!(super::talk([3, 4, 2, 3], &b"? 1 1\n? 3 4\n! 2 3\n"[..], &mut said).is_ok());
        assert_eq!(said, b"3 4\n3\n2\n");

        for heard in ["", "! 2 2", "? 0 1", "? 1 5", "x 2 3", "? 1 1\n? 1 1\n? 1 1\n! 2 3"] {
            assert!(super::talk([3, 4, 2, 3], heard.as_bytes(), Vec::new()).is_err(), "{heard}");
        }
    }
}
