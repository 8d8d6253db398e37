//! Judges a list of presses by playing it. It speaks the testlib protocol: it gets the paths of
//! the input, the output and the answer, and exits with 0, 1 for wrong, or 3 for its own failure.

use std::process::ExitCode;

/// How many presses a reply takes, `None` for `-1`, or what is wrong with it.
fn play(rows: &[&str], reply: &str) -> Result<Option<usize>, String> {
    if reply == "-1" {
        return Ok(None);
    }
    if reply.len() > 10 {
        return Err("expected one word of at most 10 presses".into());
    }

    let symbol = |(row, column): (usize, usize)| rows.get(row)?.as_bytes().get(column);
    let cells = (0..rows.len()).flat_map(|row| (0..rows[row].len()).map(move |at| (row, at)));
    let mut coins: Vec<_> = cells.filter(|&cell| symbol(cell) == Some(&b'o')).collect();

    for (done, letter) in reply.chars().enumerate() {
        if coins.len() < 2 {
            return Err(format!("a coin falls at press {done}, before the last"));
        }

        for (row, column) in &mut coins {
            let next = match letter {
                'L' => (*row, column.wrapping_sub(1)),
                'R' => (*row, *column + 1),
                'U' => (row.wrapping_sub(1), *column),
                'D' => (*row + 1, *column),
                other => return Err(format!("expected L, R, U or D, found {other:?}")),
            };
            if symbol(next) != Some(&b'#') {
                (*row, *column) = next;
            }
        }
        coins.retain(|&coin| symbol(coin).is_some());
    }

    match coins.len() {
        1 => Ok(Some(reply.len())),
        left => Err(format!("{left} coins are left on the board")),
    }
}

/// The exit code and the message.
fn judge(input: &str, output: &str, answer: &str) -> (u8, String) {
    let rows: Vec<_> = input.split_ascii_whitespace().skip(2).collect();
    match (play(&rows, answer.trim()), play(&rows, output.trim())) {
        (Err(fault), _) => (3, format!("in the stored answer, {fault}")),
        (_, Err(fault)) => (1, fault),
        (Ok(best), Ok(theirs)) if best == theirs => (0, String::new()),
        (Ok(Some(best)), Ok(theirs)) if theirs.is_none_or(|theirs| theirs > best) => {
            (1, format!("the shortest list has length {best}"))
        }
        _ => (3, "the output beats the stored answer".into()),
    }
}

fn main() -> std::io::Result<ExitCode> {
    let read = |path| Ok(String::from_utf8_lossy(&std::fs::read(path)?).into_owned());
    let texts = std::env::args().skip(1).map(read).collect::<std::io::Result<Vec<_>>>()?;

    let (code, message) = judge(&texts[0], &texts[1], &texts[2]);
    eprintln!("{message}");
    Ok(code.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn accepts_every_shortest_list_and_nothing_else() {
        let code = |output, answer| super::judge("1 4\n.oo.\n", output, answer).0;
        assert_eq!(["LL", "RR\n"].map(|output| code(output, "LL")), [0; 2]);
        assert_eq!(
            ["", "L", "U", "LLL", "RLLL", "-1", "L L"].map(|output| code(output, "LL")),
            [1; 7]
        );
        assert_eq!([code("LL", "-1"), code("LL", "RLLL"), code("LL", "U")], [3; 3]);
    }
}
