//! Programs that are a folder with their own `build` and `run` scripts, as Kattis packages have them.
//!
//! [`wrap`] makes one of any program, so that a few lines of shell can translate between one judge's
//! protocol and another's.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::unit::CompileUnit;
use super::{Build, Builder, Language, Languages, Source, SourceFile, java, native};
use crate::base::error::Result;
use crate::base::text::shell_word;
use crate::base::{clean, files};
use crate::scheduler::Client;

pub const BUILD: &str = "build";
pub const RUN: &str = "run";

/// What scripts may take for granted, besides the languages of their own files.
const USUAL_TOOLS: [&str; 3] = ["c", "cpp", "python"];
const BUILDING: &str = "chmod -R +x . && if [ -f build ]; then ./build; fi && \
    if [ ! -f run ]; then echo 'error: it has no `run`, and no `build` made one'; exit 1; fi";

pub fn is_script(name: &Path) -> bool {
    name == Path::new(BUILD) || name == Path::new(RUN)
}

impl Builder {
    pub(super) fn build_scripted(&self, source: &Source, client: &Client) -> Result<Build> {
        source.check()?;
        let mut files = BTreeMap::new();
        for file in source.files() {
            let mut bytes = file.content.bytes()?.into_owned();
            if is_script(files::name(file.path()).as_ref()) && !native::is_binary_program(&bytes) {
                clean::case_file(&std::mem::take(&mut bytes)[..]).read_to_end(&mut bytes)?;
            }
            files.insert(file.path().to_owned(), bytes);
        }

        let unit = CompileUnit {
            language: &self.shell_for(files.keys()),
            files,
            compiled: Vec::new(),
            flags: Vec::new(),
            main: RUN.into(),
            checked: RUN.into(),
            class: String::new(),
            renamed: None,
        };
        self.compile(&unit, client)
    }

    /// The shell as a language, with the installed toolchains that these files may need.
    fn shell_for<'a>(&self, names: impl Iterator<Item = &'a PathBuf>) -> Language {
        let own: Vec<_> =
            names.filter_map(|it| self.languages.by_extension(&files::extension(it))).collect();
        let usual = USUAL_TOOLS.into_iter().filter_map(|id| self.languages.by_id(id).ok()?);
        let installed = own.iter().copied().chain(usual).filter(|it| self.toolchain(it).is_ok());
        let needs = Vec::from_iter(installed.map(|it| it.id.clone()).collect::<BTreeSet<_>>());

        let mut shell = Language::default();
        shell.id = format!("sh with {}", needs.join(" "));
        shell.name = "shell".into();
        shell.tool = vec!["sh".into()];
        shell.needs = needs;
        shell.compile = ["{tool}", "-c", BUILDING].map(Into::into).into();
        // Through the shell, since a script may lack its `#!` line.
        shell.run = ["{tool}", "-c", r#"exec "$0" "$@""#, "{folder}/run"].map(Into::into).into();
        shell.uncaught = own.iter().find_map(|it| it.uncaught.clone());
        shell.links_dev = true;
        shell
    }
}

/// The files of a scripted program whose `run` is `body`, in which `program` starts `source`. They
/// need nothing of Tribunal's. `None` for a language that has no recipe here.
pub fn wrap(
    source: &Source,
    flags: &[String],
    body: &str,
    languages: &Languages,
) -> Result<Option<Vec<SourceFile>>> {
    let Some((build, start)) = recipe(source, flags, languages)? else { return Ok(None) };

    let inside = |file: &SourceFile| SourceFile {
        name: Path::new("source").join(file.path()).into(),
        ..file.clone()
    };
    let mut files: Vec<_> = source.files().into_iter().map(inside).collect();
    files.push(SourceFile::new(BUILD, format!("#!/bin/sh\ncd source || exit\n{build}\n")));
    files.push(SourceFile::new(
        RUN,
        format!(
            "#!/bin/sh\nhere=${{0%/*}}/source\nprogram() {{ {start} \"$@\"; }}\n\n{}\n",
            body.trim()
        ),
    ));

    // Its data must still be where it starts.
    let is_data = |file: &&SourceFile| {
        !languages.is_code(&files::extension(file.path())) && !is_script(file.path())
    };
    files.extend(source.files().into_iter().filter(is_data).cloned());
    Ok(Some(files))
}

/// The commands that build it in its folder, and that start it from anywhere.
fn recipe(
    source: &Source,
    flags: &[String],
    languages: &Languages,
) -> Result<Option<(String, String)>> {
    if source.is_scripted {
        return Ok(Some((BUILDING.into(), r#""$here/run""#.into())));
    }

    let own = source.files();
    let detected = own.iter().find_map(|it| languages.by_extension(&files::extension(it.path())));
    let chosen = source.lang.as_deref().map(|id| languages.by_id(id)).transpose()?;
    let Some(language) = chosen.unwrap_or(detected) else { return Ok(None) };

    let mut sources = own;
    sources.retain(|it| language.has_extension(&files::extension(it.path())));
    sources.sort_by_key(|it| {
        let is_main = files::stem(it.path()).trim_matches('_').eq_ignore_ascii_case("main");
        source.is_folder().then_some((Some(&it.name) != source.entry.as_ref(), !is_main))
    });
    sources.truncate(if source.is_folder() { usize::MAX } else { 1 });
    let Some(first) = sources.first() else { return Ok(None) };

    let word = |file: &&SourceFile| shell_word(&format!("./{}", file.path().display()));
    let (main, all) = (word(first), sources.iter().map(word).collect::<Vec<_>>().join(" "));
    let given = flags.iter().map(|flag| shell_word(flag) + " ").collect::<String>();
    let dialect = language.flags.join(" ");
    let native = |build: String| (build, r#""$here/a.out""#.to_owned());

    Ok(Some(match language.extensions[0].as_str() {
        "c" => native(format!("cc -O2 -I. {given}-o a.out {all} -lm")),
        "cpp" => {
            let rest = format!("-O2 -I. {given}-o a.out {all}");
            native(format!("c++ {dialect} {rest} 2>/dev/null ||\n  c++ -std=gnu++17 {rest}"))
        }
        "rs" => native(format!(
            "rustc -O {dialect} --crate-name=main --cap-lints=allow -o a.out {main}"
        )),
        "pas" => native(format!("fpc -O2 -oa.out {main}")),
        "java" => {
            let outline = java::outline(&String::from_utf8_lossy(&first.content.bytes()?));
            let class = outline.main_classes.into_iter().next().unwrap_or("Main".into());
            (
                format!("javac -d . {all}"),
                format!(r#"java -XX:+UseSerialGC -cp "$here" {}"#, shell_word(&class)),
            )
        }
        _ if language.is_interpreted() => {
            (String::new(), format!(r#"{} "$here"/{main}"#, language.tool[0]))
        }
        _ => return Ok(None),
    }))
}
