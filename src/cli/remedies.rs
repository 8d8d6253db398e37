//! The command line's words for each remedy.
//!
//! The core knows no flag's name. Each text must read well after a message and a semicolon.

use tribunal_base::remedy::Remedy;

pub fn words(remedy: &Remedy) -> String {
    let fixed = match remedy {
        Remedy::AcceptLoss => "correct the package, or add --accept-loss to import it all the same",
        Remedy::AllowReading => "add --allow-read PATH",
        Remedy::CheckProblemsFolder => "check --problems-dir and TRIBUNAL_PROBLEMS_DIR",
        Remedy::ChooseCache => "set TRIBUNAL_CACHE to a writable folder",
        Remedy::ChooseCaseName => "choose another --name, or leave it out",
        Remedy::ChooseGroup => "give one of these with --group",
        Remedy::ChooseLanguage => "name its language with --lang",
        Remedy::ChooseLanguageOrCommand => {
            "name its language with --lang, or give a command after `--`"
        }
        Remedy::ChooseOneProblem => "give one --problem",
        Remedy::ChooseOutputFolder => "or choose another --out",
        Remedy::ChooseProblemId => "give a name with --id",
        Remedy::GiveAnswer => "or give the answer with --expected",
        Remedy::GiveBruteForce => "or name a program to compare with, as in --against brute.py",

        Remedy::GiveCommand => "to run a command, put `--` before it",
        Remedy::NameEncoding => "name the encoding, as in --encoding euc-kr",
        Remedy::OverruleOfficialAnswer => "or replace the answer with `tribunal regen --force`",
        Remedy::RunWithoutSandbox => {
            "`--sandbox none` runs programs with all your own rights, so use it only for code you trust"
        }
        Remedy::SaveCounterexample => "add one, with `tribunal stress --save` for example",

        Remedy::CopyBuiltIn(id) => {
            return format!("make your own copy with `tribunal new {id} --from {id}`");
        }
        Remedy::TryLanguage(id) => return format!("try --lang {id}"),
    };
    fixed.into()
}

/// For people who reach the grader through a server, and have no flags.
pub fn site_words(remedy: &Remedy) -> String {
    match [Remedy::ChooseLanguage, Remedy::ChooseLanguageOrCommand].contains(remedy) {
        true => "choose its language".into(),
        false => words(remedy),
    }
}
