//! Six classic problems. In each, a large input that shows a planted bug shrinks to a few values,
//! and `stress` finds the bug from the shape alone.

use crate::test_dir::{TestDir, c};

/// Checks that `--shrink` and `stress` both reach a small failing input. `solver` has its bug only
/// when it is given an argument.
fn shrinks(shape: &str, solver: &str, large: String, most_values: usize) {
    let dir = TestDir::new();
    dir.problem(&format!("reference = \"solver.c\"\n[input]\nshape = '''\n{shape}\n'''"));
    let support = "#define FOR(i, n) for (int i = 0; i < (n); i++)\n\
        #define READ ({ long n_; scanf(\"%ld\", &n_); n_; })\nint bug = argc > 1;\n";
    dir.file("problems/p/solver.c", c(&format!("{support}{solver}")));
    dir.tool("cc -w -O1 problems/p/solver.c -o solver");
    assert!(large.len() > 2000);
    dir.type_in("add p", large.as_bytes()).exits(0);
    for command in ["grade p --shrink", "stress p --seed 1 --budget 2m"] {
        let ran = dir.run(&format!("{command} --format json -- ./solver wrong"));
        let found = ran.exits(1).json()["counterexample"].clone();
        let input = found["input"].as_str().unwrap();
        assert!(input.split_whitespace().count() <= most_values && input.len() < 60, "{found}");
        assert_eq!(found["verdict"], "WA");
        dir.type_in("add p", input.as_bytes()).exits(0);
    }
}

/// Returns a number that looks random, but is the same on every run.
fn number(index: usize, below: usize) -> usize {
    (index * index * 7919 + index * 104_729 + 13) % 1_000_003 % below
}

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn longest_increasing_subsequence_that_lets_equal_values_in() {
    let values = joined(2000, " ", |at| (number(at, 300) as i64 * 1000 - 150_000).to_string());
    shrinks(
        "n: 1..2000\na[n]: -10^9..10^9",
        r#"int n = READ, len = 0; long tail[2001];
           FOR(i, n) { long a = READ; int at = 0; while (at < len && tail[at] < a + bug) at++;
                       tail[at] = a; len += at == len; }
           printf("%d", len);"#,
        format!("2000\n{values}"),
        3,
    );
}

#[test]
fn counting_occurrences_that_skips_overlaps() {
    let text = joined(1500, "", |at| ["x", "y", "z"][number(at, 3)].into());
    shrinks(
        "s: string(1..5000) of \"a-z\"\np: string(1..len(s)) of \"a-z\"",
        r#"static char s[5001], p[5001]; scanf("%s %s", s, p); int count = 0;
           for (char *at = s; (at = strstr(at, p)); at += bug ? strlen(p) : 1) count++;
           printf("%d", count);"#,
        format!("{text}xyxyx{text}\nxyx"),
        2,
    );
}

#[test]
fn range_sums_that_overflow() {
    let values = joined(500, " ", |at| (number(at, 1000) * 999_999).to_string());
    let queries =
        joined(300, "\n", |at| format!("{} {}", 1 + number(at, 250), 250 + number(at + 9, 250)));
    shrinks(
        "n: 1..500, q: 1..500\na[n]: 0..10^9\nrepeat q { l: 1..n, r: l..n }",
        r#"int n = READ, q = READ; long sums[501] = {0}; FOR(i, n) sums[i + 1] = sums[i] + READ;
           FOR(i, q) { int l = READ; long sum = sums[READ] - sums[l - 1]; printf("%ld\n", bug ? (int)sum : sum); }"#,
        format!("500 300\n{values}\n{queries}"),
        8,
    );
}

#[test]
fn tree_diameter_measured_from_the_root() {
    let edges = joined(799, "\n", |at| format!("{} {}", 1 + number(at, at + 1), at + 2));
    shrinks(
        "n: 1..800\ntree(n) { u, v }",
        r#"int n = READ, u[800], v[800], far = 1, depth[801]; FOR(i, n - 1) u[i] = READ, v[i] = READ;
           FOR(sweep, 2 - bug) {
               memset(depth, -1, sizeof depth); depth[far] = 0;
               FOR(d, n) FOR(i, n - 1) {
                   if (depth[u[i]] == d && depth[v[i]] < 0) depth[far = v[i]] = d + 1;
                   if (depth[v[i]] == d && depth[u[i]] < 0) depth[far = u[i]] = d + 1;
               }
           }
           printf("%d", depth[far]);"#,
        format!("800\n{edges}"),
        5,
    );
}

#[test]
fn shortest_paths_that_keep_the_first_distance_found() {
    let edge = |at: usize| {
        format!("{} {} {}", 1 + at % 200, 1 + (at % 200 + 1 + at / 200) % 200, 1 + number(at, 1000))
    };
    shrinks(
        "n: 2..200, m: n-1..min(600, n*(n-1)/2)\ngraph(n, m) simple connected { u, v, w: 1..1000 }",
        r#"int n = READ, m = READ, e[600][3], far = 1e9, d[201]; FOR(i, m) FOR(j, 3) e[i][j] = READ;
           FOR(i, n) d[i + 1] = i ? far : 0;
           FOR(round, n) FOR(i, m) FOR(side, 2) {
               int to = e[i][side], new = d[e[i][!side]] + e[i][2];
               if (new < d[to] && (!bug || d[to] == far)) d[to] = new;
           }
           FOR(i, n) printf("%d\n", d[i + 1]);"#,
        format!("200 600\n{}", joined(600, "\n", edge)),
        11,
    );
}

#[test]
fn many_cases_whose_counts_are_not_cleared() {
    let case = |at: usize| {
        format!("20\n{}", joined(20, " ", |place| (1 + number(at * 20 + place, 20)).to_string()))
    };
    shrinks(
        "t: 1..1000\nrepeat t {\n n: 1..2000\n a[n]: 1..n\n}\nsum n <= 2000",
        r#"static char seen[2001];
           for (int t = READ; t--;) { int n = READ, kinds = 0; if (!bug) memset(seen, 0, n + 1);
               FOR(i, n) { int a = READ; kinds += !seen[a]; seen[a] = 1; } printf("%d\n", kinds); }"#,
        format!("100\n{}", joined(100, "\n", case)),
        5,
    );
}
