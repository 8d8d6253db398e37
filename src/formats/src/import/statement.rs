//! Takes a package's statements, with the pictures that they show.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tribunal_base::error::Result;
use tribunal_base::remedy::Remedy;
use tribunal_base::{archive, files};
use tribunal_engine::problem::pictures;

use super::draft::Draft;

pub(crate) struct Statement {
    /// A code such as `ko`.
    pub language: String,
    pub text: String,
    /// Where its pictures are named from, if it came with any files.
    pub folder: Option<PathBuf>,
}

impl Draft<'_> {
    pub(crate) fn read_statement(&mut self, language: &str, path: &Path) -> Result<Statement> {
        if self.settings.decoded(&self.bytes(path)?).1 {
            let remedy = self.engine.wording()(&Remedy::NameEncoding);
            self.leave(path, &format!("its characters that are not UTF-8; {remedy}"));
        }
        Ok(Statement {
            language: language.into(),
            text: self.text(path)?,
            folder: Some(files::parent(path).into()),
        })
    }

    /// English, or else the first, is the default.
    pub(crate) fn statements(&mut self, mut statements: Vec<Statement>) -> Result<()> {
        statements.sort_by_key(|it| it.language != "en");
        for (index, Statement { language, text, folder }) in statements.into_iter().enumerate() {
            let code: String = language.chars().filter(char::is_ascii_alphanumeric).collect();
            let name =
                if index == 0 { "statement.md".into() } else { format!("statement.{code}.md") };

            let text = self.with_constants(text);
            let text = match folder {
                Some(folder) => self.with_pictures(&text, &folder)?,
                None => text,
            };
            self.write(&name, text.as_bytes())?;
        }
        Ok(())
    }

    /// Copies the pictures to where the text looks for them. One that it names from further up is
    /// moved, and the text follows.
    fn with_pictures(&mut self, text: &str, folder: &Path) -> Result<String> {
        let mut moved = HashMap::new();
        for (written, file) in pictures::shown_in(text, folder) {
            let Some((bytes, file)) = file.and_then(|it| Some((self.bytes(&it).ok()?, it))) else {
                self.left.push(format!("the picture {written}: it is not in the package"));
                continue;
            };

            let within = file.strip_prefix(folder).ok().and_then(archive::inside);
            let within = within.filter(|it| !it.starts_with("tests"));
            let mut name =
                within.as_ref().map_or(files::name(&file), |it| it.to_string_lossy().into_owned());

            // Each language may have a picture of its own under one name.
            let holds_another = |name: &str| {
                std::fs::read(self.staged.path().join(name)).is_ok_and(|it| it != bytes)
            };
            if within.is_none() || holds_another(&name) {
                let free = (1..).map(|number| {
                    format!("pictures/{number}-{}", files::name(&file).replace(' ', "-"))
                });
                name = free.into_iter().find(|it| !holds_another(it)).expect("endless");
                moved.insert(written, name.clone());
            }

            self.write(&name, &bytes[..])?;
            let real = file.canonicalize()?;
            self.settle(&real);
        }
        Ok(pictures::renamed(text, &moved))
    }
}
