//! Tries every run of days. An argument names a mistake to make on the way.

use std::io;

fn main() -> io::Result<()> {
    let mistake = std::env::args().nth(1).unwrap_or_default();
    let input = io::read_to_string(io::stdin())?;
    let numbers: Vec<i64> = input.split_ascii_whitespace().flat_map(str::parse).collect();

    let mut best = if mistake == "best-starts-at-zero" { 0.0 } else { f64::MIN };
    for start in 2..numbers.len() {
        let mut sum = 0;
        for (len, value) in (1..).zip(&numbers[start..]) {
            sum += value;
            if mistake == "narrow-sum" {
                sum = i64::from(sum as i32);
            }
            if len == numbers[1] || (len > numbers[1] && mistake != "exactly-k") {
                best = best.max(sum as f64 / len as f64);
            }
        }
    }

    println!("{best:.*}", if mistake == "two-decimals" { 2 } else { 7 });
    Ok(())
}
