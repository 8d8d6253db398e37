//! Sums the values in O(N) time. The sum needs 64 bits.

fn solve(values: &[i64]) -> i64 {
    values.iter().sum()
}

fn main() {
    let input = std::io::read_to_string(std::io::stdin()).expect("the input is text");
    let numbers = input.split_whitespace().map(|word| word.parse().expect("an integer"));
    let values: Vec<i64> = numbers.skip(1).collect();
    println!("{}", solve(&values));
}
