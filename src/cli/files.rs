//! Reading files, and writing ones that are either whole or not there.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::TempPath;

use super::args::Destination;
use super::exit::Stop;
use super::output;
use crate::keys::Diagnostic;

static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Has [`discard_drafts`] remove it.
pub fn note_draft(path: &Path) {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
}

/// For when this process is about to exit without dropping anything.
pub fn discard_drafts() {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(|path| drop(fs::remove_file(path)));
}

/// Nothing is at its path until it is kept.
pub struct OutputFile {
    path: PathBuf,
    out: BufWriter<File>,
    /// Absent for a pipe or a device, which a rename would replace.
    draft: Option<TempPath>,
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Stop {
    Stop::broken(format_args!("cannot write {}", path.display()), error)
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self, Stop> {
        let open = || -> io::Result<Self> {
            if path.exists() && !path.is_file() {
                return Ok(Self { path: path.to_owned(), out: BufWriter::new(File::create(path)?), draft: None });
            }
            let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            let (file, draft) = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?.into_parts();
            note_draft(&draft);
            Ok(Self { path, out: BufWriter::new(file), draft: Some(draft) })
        };
        open().map_err(|error| cannot_write(path, &error))
    }

    /// Finds a bad path before any work is wasted on it.
    pub fn probe(path: &Path) -> Result<(), Stop> {
        if path.is_dir() || path.is_file() || !path.exists() { Self::create(path).map(drop) } else { Ok(()) }
    }

    /// Written, but not kept yet.
    pub fn filled(path: &Path, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self, Stop> {
        let mut file = Self::create(path)?;
        match render(&mut file).and_then(|()| file.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(path, &error)),
            _ => Ok(file),
        }
    }

    pub fn keep(mut self) -> Result<(), Stop> {
        let Some(draft) = self.draft.take() else { return Ok(()) };
        let stored = self.out.flush().and_then(|()| self.out.get_ref().sync_all());
        stored
            .and_then(|()| draft.persist(&self.path).map_err(|failure| failure.error))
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

pub fn require_not_among(output: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let is_input = |path: PathBuf| inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == path));
    if output.canonicalize().is_ok_and(is_input) { Err(would_overwrite(output, "an input")) } else { Ok(()) }
}

/// Refuses a report's path that is one of the inputs, or any other scenario.
pub fn require_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    if output.exists() && output.extension().is_some_and(|it| it == "toml") {
        return Err(would_overwrite(output, "a scenario"));
    }
    require_not_among(output, inputs)
}

/// Whether the two would be one file, even if it is not there yet.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    resolved(one) == resolved(other) && (one.is_file() || !one.exists())
}

impl Destination {
    pub fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn probe(&self) -> Result<(), Stop> {
        match self.file() {
            Some(path) if !self.force && path.is_file() && path.metadata().is_ok_and(|it| it.len() > 0) => {
                Err(Diagnostic::new(format!("{} exists already", path.display()))
                    .help("name another file, or add --force")
                    .into())
            }
            other => other.map_or(Ok(()), OutputFile::probe),
        }
    }

    pub fn write(&self, text: &str) -> Result<(), Stop> {
        let render = |out: &mut dyn Write| out.write_all(text.as_bytes());
        self.file().map_or_else(|| output::print(render), |path| OutputFile::filled(path, render)?.keep())
    }
}
