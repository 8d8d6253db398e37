//! `backup`: copies a server's data while it runs.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;
use tribunal_base::error::{Result, ensure};
use tribunal_base::staging::StagedFolder;
use tribunal_base::{files, text};

use super::Status;
use super::options::Output;
use super::user::DataFolder;

/// Copy a server's data into a new folder, even while the server runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal backup --out backups/monday
  tribunal serve --data backups/monday    run a server from the copy")]
pub struct Args {
    /// The folder to create for the copy
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    data: DataFolder,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let (store, path) = (self.data.open_existing()?, text::line(&self.out.to_string_lossy()));
        let already_exists = format!("{path} exists already; choose another --out");
        ensure!(self.out.symlink_metadata().is_err(), Call, "{already_exists}");

        let staged = StagedFolder::inside(files::parent(&self.out))?;
        std::fs::set_permissions(staged.path(), Permissions::from_mode(0o700))?;
        store.copy_into(staged.path())?;
        ensure!(staged.publish(&self.out)?, Call, "{already_exists}");

        self.output
            .print(json!({ "path": path }), || format!("copied the server's data into {path}\n"))?;
        Ok(Status::Done)
    }
}
