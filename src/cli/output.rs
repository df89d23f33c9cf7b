//! Standard output, standard error, and files that are either whole or not there.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::exit::Stop;
use crate::report::printable;
use crate::scenario::Diagnostic;

pub fn diagnose(diagnostic: &Diagnostic) {
    // With standard error gone, there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{}\n", diagnostic.render(true));
}

pub fn warn(message: &str) {
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}warning{style:#}: {}", printable(message));
}

/// Colours are dropped unless this is a terminal that wants them. A reader that has left, like `head`, is no error.
pub fn print(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Stop> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match render(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Stop::broken("cannot write the report", error)),
        _ => Ok(()),
    }
}

enum Destination {
    /// Renamed into place once it is whole.
    Draft(NamedTempFile),
    /// A pipe or a device, which a rename would replace.
    Direct(File),
}

/// Opened before the work begins, so that a bad path wastes none of it.
pub struct OutputFile {
    path: PathBuf,
    destination: Destination,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<Self, Stop> {
        let open = || -> io::Result<Self> {
            if path.exists() && !path.is_file() {
                return Ok(Self { path: path.to_owned(), destination: Destination::Direct(File::create(path)?) });
            }
            let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
            Ok(Self { path, destination: Destination::Draft(draft) })
        };
        open().map_err(|error| cannot_write(path, &error))
    }

    pub fn write(mut self, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Stop> {
        let file = match &mut self.destination {
            Destination::Draft(draft) => draft.as_file_mut(),
            Destination::Direct(file) => file,
        };
        let mut out = BufWriter::new(file);
        let written = render(&mut out).and_then(|()| out.flush());
        drop(out);
        let kept = written.and_then(|()| match self.destination {
            Destination::Draft(draft) => draft.persist(&self.path).map(drop).map_err(|failure| failure.error),
            Destination::Direct(_) => Ok(()),
        });
        match kept {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot_write(&self.path, &error)),
            _ => Ok(()),
        }
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Stop {
    Stop::broken(format_args!("cannot write {}", path.display()), error)
}

/// Refuses an output path that is one of the inputs.
pub fn require_apart(output: &Path, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
    let is_input = |path: PathBuf| inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == path));
    if output.canonicalize().is_ok_and(is_input)
        || (output.exists() && output.extension().is_some_and(|it| it == "toml"))
    {
        return Err(Diagnostic::new(format!("{} is a scenario and would be overwritten", output.display()))
            .help("name another file"));
    }
    Ok(())
}
