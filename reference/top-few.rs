//! Top Few: the `k` largest values, largest first, in O(N log N) time.

pub fn top_few(mut values: Vec<i64>, k: i64) -> Vec<i64> {
    values.sort_unstable_by(|a, b| b.cmp(a));
    values.truncate(k as usize);
    values
}

#[cfg(test)]
mod tests {
    use super::top_few;

    #[test]
    fn it_agrees_with_taking_the_largest_again_and_again() {
        for code in 0..81 {
            let values: Vec<i64> = (0..4).map(|place| code / 3i64.pow(place) % 3 - 1).collect();
            let (mut left, mut taken) = (values.clone(), Vec::new());
            while let Some(largest) = (0..left.len()).max_by_key(|&at| left[at]) {
                taken.push(left.remove(largest));
                assert_eq!(top_few(values.clone(), taken.len() as i64), taken);
            }
        }
    }
}
