//! The stories of a report's failures, as numbered files under `--out`.

use std::path::{Path, PathBuf};

use super::exit::CommandError;
use super::files::{self, OutputFile};
use crate::results::{FailureGroup, Results};

fn name(number: usize) -> String {
    format!("failures/{number}.toml")
}

/// Gives each failure its file, and returns how many there are.
pub fn write(
    folder: &Path,
    inputs: &[PathBuf],
    results: &mut Results,
    outputs: &mut Vec<OutputFile>,
) -> Result<usize, CommandError> {
    let mut count: usize = 0;
    for groups in results.groups.iter_mut().flat_map(|all| all.chunk_by_mut(FailureGroup::shares_story)) {
        let Some(story) = &groups[0].story else { continue };
        count += 1;
        let path = folder.join(name(count));
        files::require_not_among(&path, inputs)?;
        outputs.push(OutputFile::filled(&path, |out| out.write_all(story.as_bytes()))?);
        groups.iter_mut().for_each(|group| group.file = Some(name(count)));
    }
    Ok(count)
}

/// Removes those of an earlier report, which would look like part of this one. A report without groups leaves them.
pub fn remove_after(folder: &Path, count: usize, inputs: &[PathBuf], results: &Results) {
    let old = (count + 1..).map(|number| folder.join(name(number))).take_while(|path| path.is_file());
    let stale = old.filter(|path| results.groups.is_some() && files::replaced_input(path, inputs).is_none());
    stale.for_each(|path| drop(std::fs::remove_file(path)));
}
