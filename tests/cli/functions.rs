//! `[function]`: one signature, with a driver and starter code for each language.

use crate::test_dir::TestDir;

#[test]
fn a_faulty_signature_is_refused_at_its_line() {
    let dir = TestDir::new();
    for (keys, complaint) in [
        ("name = 'top few'\nreturns = 'int'", "such as top_few"),
        ("name = 'f'\nreturns = 'float'", "`float` is not a type"),
        ("name = 'f'\nreturns = '{int: int}'", "keys are strings"),
        ("name = 'f'\nreturns = '[[[[[[[int]]]]]]]'", "nested 5 deep"),
        ("name = 'f'\nreturns = 'int'\nparams = ['k']", "a name and a type"),
        ("name = 'f'\nreturns = 'int'\nparams = ['a_b: int', 'aB: int']", "already a parameter"),
        ("name = 'f'\nreturns = 'int'\n[compare]\nmode = 'exact'", "compared as values"),
        ("name = 'f'\nreturns = 'int'\n[compare]\nany_order = true", "returns a list"),
        ("name = 'f'\nreturns = 'int'\n[files]\ninput = 'a'", "only takes arguments"),
    ] {
        dir.file("p/problem.toml", format!("title = 'F'\n[function]\n{keys}"));
        dir.run("show ./p").exits(2).says("problem.toml:").says(complaint);
    }
}
