//! Makes another judge's checker follow testlib's protocol, by wrapping it in a shell script.
//!
//! In each script `$1`, `$2` and `$3` are the input, the output and the answer, and `$4` is the
//! case's points where they are needed. Exit code 3 means that the checker itself failed.

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_engine::problem::{CheckerEntry, ProgramEntry, read_program};
use tribunal_engine::program::{Source, scripted};

use super::draft::Draft;
use crate::shared::wrap;

/// A CMS checker prints the share of the points that was earned.
pub const CMS: &str = r#"
share=$(program "$1" "$3" "$2") || exit 3
echo "points $share" >&2
exit 7"#;

/// A HUSTOJ or QDUOJ checker rejects with any exit code but 0, unless a signal caused it.
pub(crate) const HUSTOJ: &str = r#"
program "$1" "$3" "$2" >&2 && exit
[ $? -lt 128 ] && exit 1
exit 3"#;

pub(crate) const QDUOJ: &str = r#"
program "$1" "$2" >&2 && exit
[ $? -lt 128 ] && exit 1
exit 3"#;

/// A Lemon checker writes the points and a message to two files.
pub(crate) const LEMON: &str = r#"
program "$1" "$2" "$3" "$4" score message || exit 3
awk -v most="$4" 'NF { printf "points %.17g\n", int($1) / most; exit }' score >&2
cat message >&2 2>/dev/null
exit 7"#;

/// A SYZOJ checker finds its files by name, and prints a percentage, which earns whole points.
pub(crate) const SYZOJ: &str = r#"
cp "$2" user_out && : > code || exit 3
percent=$(program) || exit 3
awk -v percent="$percent" -v most="$4" 'BEGIN {
  if (percent == "") print "points none"
  else printf "points %.17g\n", percent == 100 ? 1 : int(percent * most / 100) / most
}' >&2
exit 7"#;

/// Hydro reads testlib's points as a share up to 1 and as a percentage above that, and gives whole
/// points. It reads them from the message, since `_pc` exits with any code.
pub(crate) const HYDRO_POINTS: &str = r#"
program "$1" "$2" "$3" 2> said
code=$?
awk -v most="$4" 'NR == 1 && sub(/^(points |partially correct [(])/, "") {
  share = $1 + 0
  if (share > 1) share /= 100
  $1 = sprintf("points %.17g", share == 1 ? 1 : int(most * share) / most)
  is_partial = 1
}
{ print }
END { exit is_partial }' said >&2 || exit 7
exit $code"#;

impl Draft<'_> {
    /// Reads a program that has been copied.
    pub fn source(&self, entry: &ProgramEntry) -> Result<Source> {
        let folder = self.staged.path().canonicalize()?;
        read_program(&folder.join(&entry.path), entry, &folder, self.engine.languages())
    }

    /// Writes the adapter, with its own copy of `source`, as the folder `role-adapter`.
    pub(crate) fn adapt(
        &mut self,
        role: &str,
        source: &Source,
        flags: &[String],
        body: &str,
    ) -> Result<CheckerEntry> {
        let path = format!("{role}-adapter");
        for file in wrap(source, flags, body, self.engine)? {
            self.write(&format!("{path}/{}", file.path().display()), &*file.content.bytes()?)?;
        }
        Ok(CheckerEntry { path, main: Some(scripted::RUN.into()), ..CheckerEntry::default() })
    }

    pub(crate) fn adapted_checker(&mut self, path: &Path, body: &str) -> Result<CheckerEntry> {
        let entry = self.needed_program(path, "judges the answers")?;
        self.adapt("checker", &self.source(&entry)?, &[], body)
    }
}
