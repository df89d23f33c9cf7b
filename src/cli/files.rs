//! Writes files so that each is either whole or not there, and never over an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::exit::CommandError;
use super::temp_files;

use crate::keys::Diagnostic;

/// Is written to a temporary file, which [`Self::keep`] renames.
pub struct OutputFile {
    path: PathBuf,
    out: BufWriter<File>,
    /// Absent for a pipe or a device, which a rename would replace.
    temp: Option<TempPath>,
}

pub fn cannot_write(path: &Path, error: &io::Error) -> CommandError {
    CommandError::broken(format_args!("cannot write {}", path.display()), error)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self, CommandError> {
        let open = || -> io::Result<Self> {
            if path.exists() && !path.is_file() {
                return Ok(Self { path: path.to_owned(), out: BufWriter::new(File::create(path)?), temp: None });
            }
            let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            fs::create_dir_all(folder_of(&path))?;
            let (file, temp) = temp_files::create_in(folder_of(&path))?;
            Ok(Self { path, out: BufWriter::new(file), temp: Some(temp) })
        };
        open().map_err(|error| cannot_write(path, &error))
    }

    /// Finds a bad path before any work is wasted on it, and clears what a killed run left beside it.
    pub fn probe(path: &Path) -> Result<(), CommandError> {
        temp_files::remove_leftovers(folder_of(&resolved(path).unwrap_or_default()));
        if path.is_dir() || path.is_file() || !path.exists() { Self::create(path).map(drop) } else { Ok(()) }
    }

    /// Written, but not kept yet.
    pub fn filled(path: &Path, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self, CommandError> {
        let mut file = Self::create(path)?;
        match render(&mut file).and_then(|()| file.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(path, &error)),
            _ => Ok(file),
        }
    }

    pub fn keep(mut self) -> Result<(), CommandError> {
        let Some(temp) = self.temp.take() else { return Ok(()) };
        let stored = self.out.flush().and_then(|()| self.out.get_ref().sync_all());
        stored
            .and_then(|()| temp.persist(&self.path).map_err(|failure| failure.error))
            .map_err(|error| cannot_write(&self.path, &error))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn would_overwrite(output: &Path, what: &str) -> Diagnostic {
    Diagnostic::new(format!("{} is {what} and would be overwritten", output.display())).help("name another file")
}

/// Equal for two paths that lead to the same place, even if nothing is there yet.
fn resolved(path: &Path) -> Option<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path)).ok()
}

/// The input that writing to `output` would replace.
pub fn replaced_input<'a>(output: &Path, inputs: &'a [PathBuf]) -> Option<&'a PathBuf> {
    inputs.iter().find(|input| output.exists() && resolved(input) == resolved(output))
}

pub fn require_not_among(output: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    replaced_input(output, inputs).map_or(Ok(()), |_| Err(would_overwrite(output, "an input")))
}

/// Refuses a report's path that is one of the inputs, or any other scenario.
pub fn require_no_input_or_scenario(output: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    if output.exists() && output.extension().is_some_and(|it| it == "toml") {
        return Err(would_overwrite(output, "a scenario"));
    }
    require_not_among(output, inputs)
}

/// Whether the two would be one regular file. A device such as `/dev/null` can take several outputs.
pub fn is_same(one: &Path, other: &Path) -> bool {
    resolved(one) == resolved(other) && (one.is_file() || !one.exists())
}
