//! Takes a package's statements, with the pictures that they show.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tribunal_base::error::Result;
use tribunal_base::remedy::Remedy;
use tribunal_base::{archive, files};
use tribunal_engine::problem::pictures;

use super::draft::Draft;

pub(crate) struct Statement {
    /// The language's code, such as `ko`.
    pub language: String,
    pub text: String,
    /// The folder that its pictures' paths are relative to, if it came with any files.
    pub folder: Option<PathBuf>,
}

impl Draft<'_> {
    pub(crate) fn read_statement(&mut self, language: &str, path: &Path) -> Result<Statement> {
        if self.settings.decoded(&self.bytes(path)?).1 {
            let remedy = self.engine.wording()(&Remedy::NameEncoding);
            self.leave(path, &format!("its characters that are not UTF-8; {remedy}"));
        }
        let folder = Some(files::parent(path).into());
        Ok(Statement { language: language.into(), text: self.text(path)?, folder })
    }

    /// Takes the first of `names` that exists in `folder` as the only statement.
    pub(crate) fn take_loose_statement(&mut self, folder: &Path, names: &[&str]) -> Result<()> {
        let path = names.iter().map(|name| folder.join(name)).find(|path| path.exists());
        let statement = path.map(|path| self.read_statement("en", &path)).transpose()?;
        self.write_statements(Vec::from_iter(statement))
    }

    /// Writes the statements. The English one, or else the first, becomes the default.
    pub(crate) fn write_statements(&mut self, mut statements: Vec<Statement>) -> Result<()> {
        statements.sort_by_key(|statement| statement.language != "en");
        for (index, Statement { language, text, folder }) in statements.into_iter().enumerate() {
            let code: String = language.chars().filter(char::is_ascii_alphanumeric).collect();
            let name =
                if index == 0 { "statement.md".into() } else { format!("statement.{code}.md") };

            let text = self.constants.fill(text);
            let text = match folder {
                Some(folder) => self.with_pictures(&text, &folder)?,
                None => text,
            };
            self.write(&name, text.as_bytes())?;
        }
        Ok(())
    }

    /// Copies the pictures to where the text looks for them. A picture from outside the statement's
    /// folder is moved, and its path in the text is changed to match.
    fn with_pictures(&mut self, text: &str, folder: &Path) -> Result<String> {
        let mut moved = HashMap::new();
        for (written, file) in pictures::shown_in(text, folder) {
            let Some((bytes, file)) = file.and_then(|file| Some((self.bytes(&file).ok()?, file)))
            else {
                self.left.push(format!("the picture {written}: it is not in the package"));
                continue;
            };

            let within = file.strip_prefix(folder).ok().and_then(archive::inside);
            let within = within.filter(|path| !path.starts_with("tests"));
            let mut name = within
                .as_ref()
                .map_or(files::name(&file), |path| path.to_string_lossy().into_owned());

            // Statements in different languages may have different pictures with the same name.
            let holds_another = |name: &str| {
                std::fs::read(self.staged.path().join(name)).is_ok_and(|known| known != bytes)
            };
            if within.is_none() || holds_another(&name) {
                let mut free = (1..).map(|number| {
                    format!("pictures/{number}-{}", files::name(&file).replace(' ', "-"))
                });
                name = free.find(|name| !holds_another(name)).expect("the numbers never end");
                moved.insert(written, name.clone());
            }

            self.write(&name, &bytes[..])?;
            let real = file.canonicalize()?;
            self.mark_handled(&real);
        }
        Ok(pictures::renamed(text, &moved))
    }
}
