//! Wrong solutions to Top Few. The program's argument picks the mistake.

pub fn top_few(mut values: Vec<i64>, k: i64) -> Vec<i64> {
    values.sort_unstable();
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "drops-repeats" => values.dedup(),
        "sorts-as-text" => values.sort_by_key(i64::to_string),
        _ => values.sort_by_key(|&value| value as i32),
    }
    values.into_iter().rev().take(k as usize).collect()
}
