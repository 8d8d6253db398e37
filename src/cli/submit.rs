//! `submit`: has a server grade a submission, and prints what `grade` would.

use std::path::PathBuf;

use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_engine::judge::Grade;
use tribunal_engine::problem::is_sample;
use tribunal_engine::program::{Lookup, Source};
use tribunal_report::grade::{LiveReport, closing_line};
use tribunal_report::terminal::{self, Progress};
use tribunal_server::service::Upload;
use tribunal_server::store::SubmittedFile;
use tribunal_server::web::client::Client;

use super::grade::Format;
use super::{Context, Status};

/// Send a submission to a server, and show its grade
#[derive(clap::Args)]
#[command(after_help = "Examples:
  export TRIBUNAL_TOKEN=...    from your account's page
  tribunal submit two-coins solution.cpp --server https://judge.example.org
  tribunal submit two-coins project/ --assignment week3 --format json")]
pub struct Args {
    /// The problem's id or alias on the server
    problem: String,
    /// A source file, a notebook, or a folder or a zip of source files
    submission: PathBuf,
    /// The server's address
    #[arg(long, value_name = "URL", env = "TRIBUNAL_SERVER", hide_env_values = true)]
    server: String,
    /// Your API token. Prefer the environment variable, since other users of this machine can see
    /// flags
    #[arg(long, env = "TRIBUNAL_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The assignment to submit to [default: the one that is open now]
    #[arg(long, value_name = "ID")]
    assignment: Option<String>,
    /// The program's language, such as cpp17 or pypy [default: from the file's extension]
    #[arg(long, value_name = "ID")]
    lang: Option<String>,
    /// List every case, even when many fail
    #[arg(short, long)]
    verbose: bool,
    /// How to print the result
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let missing =
            "there is no token; make one on your account's page, and put it in TRIBUNAL_TOKEN";
        let token = self
            .token
            .as_deref()
            .filter(|token| !token.is_empty())
            .or_fault(Fault::Call, missing)?;
        let client = Client::new(&self.server, token)?;

        let languages = context.languages()?;
        let name = self.submission.to_string_lossy();
        let mut source = Source {
            lang: self.lang.clone(),
            ..Source::read_unzipped(&self.submission, &name, &languages)?
        };
        Lookup::new(Vec::new(), &|_| false).add_to(&mut source, &self.submission, &languages)?;
        let id = client.submit(&self.problem, self.assignment.as_deref(), upload(&source)?)?;

        let progress = Progress::new(&format!(
            "submission {id} is stored, and will be graded even if you stop waiting"
        ));
        let mut last_reason = None;
        let mut grade = loop {
            let status = client.wait(id)?;
            if let Some(grade) = status.grade {
                status.note.inspect(|note| terminal::warn(note));
                break Grade { submission: source.name, ..grade };
            }
            if status.waiting != last_reason {
                status
                    .waiting
                    .as_ref()
                    .inspect(|reason| terminal::warn(&format!("waiting: {reason}")));
                last_reason = status.waiting;
            }
        };
        drop(progress);

        // The server shows an admin the secret cases, but students see what Gradescope is given.
        let has_secret_details =
            grade.cases.iter().any(|case| !is_sample(&case.name) && case.cpu_ms.is_some());
        if self.format == Format::Gradescope && has_secret_details {
            grade.hide_secrets_and_hints();
        }

        let language = languages
            .by_id(&grade.language)
            .ok()
            .flatten()
            .map_or(&grade.language, |language| &language.name);
        let mut live =
            LiveReport::new(&grade.problem, &grade.submission, grade.sandbox, self.verbose);
        let text = || {
            live.replay(&grade, language.clone()) + &live.findings(&grade) + &closing_line(&grade)
        };
        terminal::print(&self.format.render(&grade, true, text)?)?;
        Ok(Status::from(grade.verdict))
    }
}

fn upload(source: &Source) -> Result<Upload> {
    let mut files = Vec::new();
    for file in source.files() {
        let (name, content) =
            (file.name.to_string_lossy().into(), file.content.bytes()?.into_owned());
        files.push(SubmittedFile { name, content });
    }
    Ok(Upload { files, language: source.lang.clone() })
}
