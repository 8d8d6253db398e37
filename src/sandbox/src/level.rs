//! The levels of isolation, and which of them work on this machine.
//!
//! A level counts as working only after its whole set-up has run, and isolation is never dropped
//! unless the user asks.

use std::fmt;

use serde::{Deserialize, Serialize};
use tribunal_base::error::{Result, fault};
use tribunal_base::remedy::Remedy;

use super::{Access, Inherited, Pages, Sandbox, os};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Namespaces,
    Landlock,
    None,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::None => "none",
        })
    }
}

impl Level {
    pub(crate) const ISOLATING: [Self; 2] = [Self::Namespaces, Self::Landlock];

    /// Goes through the whole set-up, since some systems allow its first steps and refuse a later.
    pub fn probe(self) -> Result<()> {
        let sandbox = Sandbox::start(self, &Access::default(), Pages::Any)?;
        sandbox.dry_run()?;

        // Nothing ran in it, so nobody need wait while it is taken down.
        let _ = std::thread::Builder::new().spawn(|| drop(sandbox));
        Ok(())
    }

    /// The level asked for, or else the strongest that works. Never `None` unless asked for.
    pub fn choose(wanted: Option<Self>) -> Result<Self> {
        if wanted == Some(Self::None) {
            return Ok(Self::None);
        }

        let mut reasons = String::new();
        for level in Self::ISOLATING {
            if wanted.is_none_or(|wanted| wanted == level) {
                match level.probe() {
                    Ok(()) => return Ok(level),
                    Err(error) => reasons += &format!("\n  {level}: {error}"),
                }
            }
        }

        let which =
            wanted.map_or("no sandbox works".into(), |level| format!("`{level}` does not work"));
        let error =
            fault!(Machine, "{which} on this machine:{reasons}\n`tribunal doctor` gives remedies");
        Err(error.with_remedy(Remedy::RunWithoutSandbox))
    }

    /// The promises that this level cannot keep on this machine.
    pub fn gaps(self) -> Vec<String> {
        let mut gaps = Vec::new();
        if self == Self::None {
            gaps.push(
                "nothing is isolated: a program has all your rights, and can read the answers"
                    .into(),
            );
        }
        gaps.extend(os::gaps(self).into_iter().map(String::from));
        gaps.extend(Inherited::now().warnings());
        gaps
    }
}
