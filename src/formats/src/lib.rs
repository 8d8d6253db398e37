//! Imports other judges' problem packages, and exports problems in their formats.
//!
//! # Importing
//!
//! [`import::import_path`] does all that `tribunal import PATH` does, without printing. It takes a
//! folder, a zip or a text file, and writes a problem for each package that it finds there.
//!
//! ```no_run
//! # use tribunal_base::{cancel::Cancel, error::Result};
//! # use tribunal_engine::{Engine, problem::Catalog};
//! use tribunal_formats::import::{Settings, import_path};
//!
//! # fn example(catalog: &Catalog, engine: &std::sync::Arc<Engine>, cancel: &Cancel) -> Result<()> {
//! let settings = Settings { is_untrusted: true, ..Settings::default() };
//! let outcome = import_path("upload.zip".as_ref(), &settings, catalog, engine, cancel, |_| ())?;
//! for problem in &outcome.imported {
//!     println!("{} has {} cases; check {:?}", problem.problem, problem.cases, problem.checks);
//! }
//! for failure in &outcome.failed {
//!     println!("{} was not imported: {}", failure.from, failure.error);
//! }
//! # Ok(())
//! # }
//! ```
//!
//! A package's programs are built and run only through the engine, so at its sandbox level.
//!
//! # Modules
//!
//! | Module | Job |
//! |---|---|
//! | [`import`] | Turns a package into a problem folder, and reports what it left out |
//! | [`export`] | Writes a problem as a Kattis package, as pairs of files, or for students |
//! | [`report`] | Formats the result of either for a terminal |

#![forbid(unsafe_code)]

pub mod export;
pub mod import;
pub mod report;
mod shared;
