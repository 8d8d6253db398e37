//! Warm Spell: the highest mean of at least K consecutive values.
//!
//! A run of 2K or more values splits into two runs of at least K, and one of
//! them has a mean no lower. So only lengths below 2K matter, and prefix sums
//! give each mean at once: O(NK) time and O(N) memory.

use std::io;

pub fn solve(values: &[i64], shortest: usize) -> f64 {
    let mut sums = vec![0];
    for value in values {
        sums.push(sums[sums.len() - 1] + value);
    }

    let best_sum = |len: usize| sums.windows(len + 1).map(|run| run[len] - run[0]).max();
    let means = (shortest..2 * shortest).filter_map(|len| Some(best_sum(len)? as f64 / len as f64));
    means.fold(f64::MIN, f64::max)
}

fn main() -> io::Result<()> {
    let input = io::read_to_string(io::stdin())?;
    let numbers: Vec<i64> = input.split_ascii_whitespace().flat_map(str::parse).collect();
    println!("{:.9}", solve(&numbers[2..], numbers[1] as usize));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::solve;

    #[test]
    fn the_best_run_may_be_longer_than_the_shortest_allowed() {
        assert_eq!(solve(&[5, -1, 5, -9], 2), 3.0);
        assert_eq!(solve(&[-4, -2], 1), -2.0);
    }
}
