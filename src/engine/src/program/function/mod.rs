//! Makes drivers and starter code from a function's signature.
//!
//! Everything that is particular to a language is in the template that its row names. A driver is
//! the template's fixed code, which reads tokens and writes JSON, followed by the call. The
//! [`Adapter`] in it completes that call once it has seen the submission.

mod adapter;
mod messages;
mod template;
mod text;

use std::collections::BTreeSet;

use tribunal_base::error::{Context, Result};
use tribunal_shape::Signature;

pub(crate) use adapter::Adapter;

use super::{Driver, Drivers, Language, Languages, SourceFile};
use template::Template;

/// The file that a student starts from in one language.
pub struct Starter {
    pub language: String,
    pub name: String,
    pub text: String,
}

/// Returns each language that has a template. A dialect is left out, since it uses its base's.
fn templates(languages: &Languages) -> Result<Vec<(&Language, Template)>> {
    let mut found = Vec::new();
    for language in languages.all() {
        let Some(name) = &language.function else { continue };
        if languages.lineage(language).nth(1).is_some_and(|base| base.function == language.function)
        {
            continue;
        }

        let template = Template::load(name).with_context(|| in_language(language))?;
        // A row that is `like` another language inherits a template that is of no use to it.
        if language.has_extension(&tribunal_base::files::extension(template.submission.as_ref())) {
            found.push((language, template));
        }
    }
    found.sort_by_key(|(language, _)| &language.id);
    Ok(found)
}

fn in_language(language: &Language) -> String {
    format!("the `function` template of the language [{}]", language.id)
}

pub fn drivers(signature: &Signature, languages: &Languages) -> Result<Drivers> {
    let mut drivers = Drivers::default();
    for (language, template) in templates(languages)? {
        let made =
            template.call(signature).and_then(|call| Ok((call, template.adapter(signature)?)));
        let (call, adapter) = made.with_context(|| in_language(language))?;

        let class = tribunal_base::files::stem(template.submission.as_ref());
        let driver = Driver {
            files: vec![SourceFile::new(&template.driver, template.code + &call)],
            start: Some(template.driver),
            submission: Some(template.submission),
            wanted: adapter.names.iter().cloned().chain([class]).collect(),
            imports: BTreeSet::new(),
            adapter: Some(adapter),
        };
        drivers.0.insert(language.id.clone(), driver);
    }
    Ok(drivers)
}

pub fn starters(signature: &Signature, languages: &Languages) -> Result<Vec<Starter>> {
    let starter = |(language, template): (&Language, Template)| {
        let text = template.starter(signature).with_context(|| in_language(language))?;
        Ok(Starter { language: language.id.clone(), name: template.submission, text })
    };
    templates(languages)?.into_iter().map(starter).collect()
}
