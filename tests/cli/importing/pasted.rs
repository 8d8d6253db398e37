//! Statements that were copied from a judge's page.

use crate::test_dir::TestDir;

/// Each input, and then its answer.
fn stored(dir: &TestDir) -> Vec<String> {
    let files = dir.snapshot("problems/p/tests").into_iter();
    files.map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
fn a_pasted_statement_yields_exactly_its_samples() {
    for text in [
        "두 배\n시간 제한\t메모리 제한\n3 초\t128 MB\n입력\n출력\n예제 입력 1 복사\n\n1 2\n#.\n\n예제 출력 1 복사\n\n3\n\n예제 입력 2\nnote\n예제 출력 2\n-1\n\n풀이\n\n99",
        "\u{feff}Twice\r\nTime Limit: 3,000 ms / Memory Limit: 131072 KB\r\n### Sample Input 1\r\n```\r\n1 2\r\n#.\r\n```\r\nSAMPLE OUTPUT 1:\r\n3\r\n\r\nThe sum is three here.\r\nSample Input #2\r\nnote\r\nSample Output #2\r\n-1",
        "A. Twice\ntime limit per test3 seconds\nmemory limit per test128 megabytes\nInput\nOutput\nExamples\nInputCopy\n1 2\n#.\nOutputCopy\n3\nInput\nCopy\nnote\nOutput\nCopy\n-1\nNote\nNone.",
    ] {
        let dir = TestDir::new();
        dir.file("p.txt", text).run("import p.txt").exits(0).says("3 s and 128 MiB");
        assert_eq!(stored(&dir), ["1 2\n#.\n", "3\n", "note\n", "-1\n"]);
    }
    let dir = TestDir::new();
    dir.file("p.txt", "T\nSample Input\n1\nSample Output\nSolution #1:\n2\n\n1+1=2 です。")
        .run("import p.txt")
        .says("the prose");
    assert_eq!(dir.read("problems/p/tests/sample/1.out"), "Solution #1:\n2\n");
    TestDir::new()
        .file("p.txt", "T\nSample Input\n1")
        .run("import p.txt")
        .exits(2)
        .says("line 2 has no output");
}

#[test]
fn each_judges_page_is_read() {
    for (judge, text) in [
        (
            "AtCoder",
            "A - Sum\nTime Limit: 3 sec / Memory Limit: 128 MiB\nSample Input 1\nCopy\n1 2\nSample Output 1\nCopy\n3\nWe have 1+2=3, so print 3.\n",
        ),
        (
            "SPOJ",
            "SUM - Sum\nExample\nInput:\n1 2\n\nOutput:\n3\n\nExplanation: one and two\nAdded by:\tsetter\nTime limit:\t3s\nSource limit:\t50000B\nMemory limit:\t128MB\n",
        ),
        (
            "USACO",
            "Sum\ntime limit 3 seconds, memory limit 128 MB\nSAMPLE INPUT:\n1 2\nSAMPLE OUTPUT:\n3\nThe cows add the two numbers.\n\nSCORING:\nInputs 2-4: small\n",
        ),
        (
            "Kattis",
            "Sum\nSample Input 1\tSample Output 1\n1 2\n\t\n3\nCPU Time limit\n3 seconds\nMemory limit\n128 MB\n",
        ),
        (
            "Luogu",
            "P1 求和\n时间限制\n3.00s\n内存限制\n128.00MB\n输入输出样例\n输入 #1复制\n\n1 2\n输出 #1复制\n\n3\n说明/提示\n一加二等于三。\n",
        ),
        (
            "Hydro",
            "#P1. 求和\n传统题 3000ms 128MiB\n输入数据 1\n1 2\nCopy\n输出数据 1\n3\nCopy\n数据范围\n很小。\n",
        ),
        (
            "Hydro's source",
            "# 求和\n3000ms 128MiB\n```input1\n1 2\n```\n\n```output1\n3\n```\n一加二等于三。\n",
        ),
    ] {
        let dir = TestDir::new();
        dir.file("p.txt", text).run("import p.txt").exits(0).says("3 s and 128 MiB");
        assert_eq!(stored(&dir), ["1 2\n", "3\n"], "{judge}");
    }
}

#[test]
fn an_uncertain_end_is_shown_and_a_certain_one_is_not() {
    let import = |answer: &str| {
        TestDir::new()
            .type_in("import -", format!("T\nSample Input\n1\nSample Output\n{answer}").as_bytes())
    };

    import("2\n3\n").exits(0).omits("uncertain");
    import("2\n3\nThe first line is the count.")
        .exits(0)
        .says("uncertain: took `2⏎3`, and not the prose from `The first");
    import("2\nbecause one doubled").exits(0).says("uncertain: took `2⏎because one doubled`");
}

#[test]
fn limits_are_read_as_written_or_not_at_all() {
    let page = |limits: &str| format!("T\n{limits}\nSample Input\n1\nSample Output\n2\n");
    for limits in [
        "Time limit: 1,5 s\nMemory limit: 65 536 KB",
        "Time limit 1\u{202F}500 ms, memory limit 64 MB",
    ] {
        TestDir::new().file("p", page(limits)).run("import p").exits(0).says("1.5 s and 64 MiB");
    }
    TestDir::new()
        .file("p", page("Time limit: 2 fortnights"))
        .loses("`2 fortnights` is not one amount");
}

#[test]
fn a_paste_in_another_encoding_needs_its_name() {
    for (label, text) in [
        ("windows-1252", "Café\nSample Input\n1\nSample Output\né\n"),
        ("euc-kr", "합\n예제 입력 1\n1\n예제 출력 1\n둘\n"),
    ] {
        let dir = TestDir::new();
        dir.file(
            "p.txt",
            encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text).0,
        );

        dir.run("import p.txt").exits(2).says("not text in UTF-8").says("--encoding");
        dir.run(&format!("import p.txt --encoding {label}")).exits(0);
        assert!(text.ends_with(&stored(&dir)[1]) && !stored(&dir)[1].is_ascii());
    }
}

#[test]
fn an_end_that_could_be_part_of_the_answer_is_shown() {
    for answer in ["YES\nSolution\n1 2", "3\nSubmit\nStatistics", "cut\ncopy", "ok\nwarning: low"] {
        let page = format!("T\nSample Input\n1\nSample Output\n{answer}\n");
        TestDir::new().file("p.txt", page).run("import p.txt").exits(0).says("is uncertain");
    }

    let dir = TestDir::new();
    dir.file("p.txt", "T\nExample\nInput: 1 2\nOutput: 3\n").run("import p.txt").exits(0);
    assert_eq!(stored(&dir), ["1 2\n", "3\n"]);
}

#[test]
fn a_pages_file_names_are_taken_whole() {
    for names in [
        "Input file\ninput.txt\nOutput file\noutput.txt",
        "ввод\ninput.txt\nвывод\noutput.txt",
        "Input file: input.txt\nOutput file: output.txt",
        "inputinput.txt\noutputoutput.txt",
    ] {
        let dir = TestDir::new();
        dir.file("p.txt", format!("T\n{names}\nSample Input\n1\nSample Output\n2\n"))
            .run("import p.txt")
            .exits(0);
        dir.run("show p").says("input file: input.txt").says("output file: output.txt");
    }
}
