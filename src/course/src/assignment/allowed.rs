//! Says in which language a student's program is graded, or why it may not be.

use tribunal_engine::program::{Drivers, Language, Languages};

pub struct Allowed<'a> {
    pub languages: &'a Languages,
    /// Each is used for the files that have its extensions.
    pub dialects: &'a [Language],
    /// The assignment's. With none, all are allowed.
    pub only: &'a [Language],
}

impl Allowed<'_> {
    /// The language of a file with this extension, and whether it is to be insisted on. The error
    /// says why it is not graded in that.
    pub fn language_for(
        &self,
        extension: &str,
        drivers: &Drivers,
    ) -> Result<(Option<&Language>, bool), String> {
        let served = drivers.for_extension(extension, self.languages).map(|(language, _)| language);
        let usual = served.or(self.languages.by_extension(extension));
        let is_like = |it: &&Language| usual.is_some_and(|usual| usual.extensions == it.extensions);

        // Of several dialects that are allowed, the usual one is taken.
        let is_usual_allowed = self.only.iter().any(|it| Some(&it.id) == usual.map(|it| &it.id));
        let dialect = self.dialects.iter().find(|it| it.has_extension(extension) || is_like(it));
        let chosen = dialect.or(self.only.iter().find(is_like).filter(|_| !is_usual_allowed));
        let name = usual.map_or("a script".into(), |it| format!("in {}", it.name));

        let is_script = usual.is_none_or(|it| it.gives_way && it.is_interpreted());
        let allows = |it: &Language| is_like(&it) || (is_script && it.extensions.is_empty());
        if !self.only.is_empty() && !self.only.iter().any(allows) {
            let ids: Vec<_> = self.only.iter().map(|it| it.id.as_str()).collect();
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
