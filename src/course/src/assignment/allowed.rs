//! Says in which language a student's program is graded, or why it may not be.

use tribunal_engine::program::{Drivers, Language, Languages};

pub struct Allowed<'a> {
    pub languages: &'a Languages,
    /// Languages that the teacher named. Each is used for the files that have its extensions.
    pub dialects: &'a [Language],
    /// The languages that the assignment allows. If it names none, all are allowed.
    pub only: &'a [Language],
}

impl Allowed<'_> {
    /// Returns the language for a file with this extension, and whether the engine must use it
    /// instead of detecting one. The error says why the file cannot be graded.
    pub fn language_for(
        &self,
        extension: &str,
        drivers: &Drivers,
    ) -> Result<(Option<&Language>, bool), String> {
        let served = drivers.for_extension(extension, self.languages).map(|(language, _)| language);
        let usual = served.or(self.languages.by_extension(extension));
        let is_like = |language: &&Language| {
            usual.is_some_and(|usual| usual.extensions == language.extensions)
        };

        // Of several dialects that are allowed, the usual one is taken.
        let is_usual_allowed =
            self.only.iter().any(|allowed| Some(&allowed.id) == usual.map(|language| &language.id));
        let dialect = self
            .dialects
            .iter()
            .find(|language| language.has_extension(extension) || is_like(language));
        let chosen = dialect.or(self.only.iter().find(is_like).filter(|_| !is_usual_allowed));
        let name = usual.map_or("a script".into(), |language| format!("in {}", language.name));

        let is_script =
            usual.is_none_or(|language| language.gives_way && language.is_interpreted());
        let allows = |language: &Language| {
            is_like(&language) || (is_script && language.extensions.is_empty())
        };
        if !self.only.is_empty() && !self.only.iter().any(allows) {
            let ids: Vec<_> = self.only.iter().map(|language| language.id.as_str()).collect();
            return Err(format!("it is {name}, and the assignment allows only {}", ids.join(", ")));
        }
        if !drivers.is_empty() && served.is_none() {
            return Err(format!(
                "it is {name}, and the problem has a driver only for {}",
                drivers.ids()
            ));
        }

        Ok((chosen.or(usual), chosen.is_some()))
    }
}
