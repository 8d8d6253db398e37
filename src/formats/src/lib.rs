//! Imports other judges' problem packages, and exports problems in their formats.
//!
//! # Importing
//!
//! [`import::import_path`] does all that `tribunal import PATH` does, without printing. It takes a
//! folder, a zip or a text file, and writes a problem for each package that it finds there.
//!
//! ```standalone_crate
//! # use std::fs;
//! # use tribunal_base::{cancel::Cancel, error::Result, fault};
//! # use tribunal_engine::{Engine, problem::{BuiltIn, Catalog}};
//! use tribunal_formats::import::{Settings, import_path};
//!
//! # fn main() -> Result<()> {
//! # tribunal_sandbox::enter();
//! # let temp = tempfile::tempdir()?;
//! # let path = |name: &str| temp.path().join(name);
//! # let engine = &Engine::new(tribunal_engine::Settings::detect(Some(&path("cache")))?)?;
//! # let none = &BuiltIn { digest: "", files: &[] };
//! # let catalog = &Catalog::new(Some(path("problems")), none, Err(fault!(Call, "unused")));
//! # let cancel = &Cancel::default();
//! fs::create_dir(path("upload"))?;
//! fs::write(path("upload/metadata.yaml"), "title: Double a number")?;
//! fs::write(path("upload/sample_1.in"), "21\n")?;
//! fs::write(path("upload/sample_1.out"), "42\n")?;
//! fs::write(path("testlib.h"), "// This is not a part of the upload.")?;
//!
//! for (id, is_untrusted) in [("uploaded", true), ("local", false)] {
//!     let settings = Settings { id: Some(id.into()), is_untrusted, ..Settings::default() };
//!     let outcome = import_path(&path("upload"), &settings, catalog, engine, cancel, |_| ())?;
//!     assert_eq!((outcome.imported[0].cases, outcome.failed.len()), (1, 0));
//! }
//! assert!(path("problems/local/testlib.h").exists());
//! assert!(!path("problems/uploaded/testlib.h").exists());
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
