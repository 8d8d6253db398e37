//! A try at Two Coins that passes every sample and still has a bug.

type Coin = (i32, i32);

fn fewest(board: &[&str], coins: [Coin; 2], pressed: i32) -> Option<i32> {
    let at = |(row, column): Coin| board.get(row as usize)?.as_bytes().get(column as usize);
    match coins.iter().filter(|&&coin| at(coin).is_none()).count() {
        _ if pressed >= 10 => return None,
        1 => return Some(pressed),
        2 => return None,
        _ => {}
    }
    let press = |(down, right): Coin| {
        let step = |coin: Coin| (coin.0 + down, coin.1 + right);
        let moved = coins.map(|coin| if at(step(coin)) == Some(&b'#') { coin } else { step(coin) });
        fewest(board, moved, pressed + 1)
    };
    [(0, 1), (0, -1), (1, 0), (-1, 0)].into_iter().filter_map(press).min()
}

fn main() {
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    let board: Vec<_> = input.split_whitespace().skip(2).collect();
    let mut coins = Vec::new();
    for (row, text) in (0..).zip(&board) {
        coins.extend(text.match_indices('o').map(|(column, _)| (row, column as i32)));
    }
    println!("{}", fewest(&board, [coins[0], coins[1]], 0).unwrap_or(-1));
}
