//! Things that a user can do about a failure, where the way to do them depends on the front end.
//!
//! The core names a remedy and never a flag. Whoever drives it supplies the [`Wording`].

/// Turns a remedy into a clause in lower case, such as "choose another name".
pub type Wording = fn(&Remedy) -> String;

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    AcceptLoss,
    AllowReading,
    CheckProblemsFolder,
    ChooseCache,
    ChooseCaseName,
    ChooseGroup,
    ChooseLanguage,
    ChooseLanguageOrCommand,
    ChooseOneProblem,
    ChooseOutputFolder,
    ChooseProblemId,
    /// With the problem's id.
    CopyBuiltIn(String),
    GiveAnswer,
    GiveBruteForce,
    GiveCommand,
    NameEncoding,
    OverruleOfficialAnswer,
    RunWithoutSandbox,
    SaveCounterexample,
    /// With the language's id.
    TryLanguage(String),
}
