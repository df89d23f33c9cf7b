//! `--output` and `--force`, for the commands that write one file.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::CommandError;
use super::files::OutputFile;
use super::output;
use crate::keys::Diagnostic;

#[derive(Debug, Args)]
pub struct Destination {
    /// Where to write it [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, short)]
    pub force: bool,
}

impl Destination {
    pub fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn probe(&self) -> Result<(), CommandError> {
        match self.file() {
            Some(path) if !self.force && path.is_file() && path.metadata().is_ok_and(|it| it.len() > 0) => {
                Err(Diagnostic::new(format!("{} exists already", path.display()))
                    .help("name another file, or add --force")
                    .into())
            }
            other => other.map_or(Ok(()), OutputFile::probe),
        }
    }

    pub fn write(&self, text: &str) -> Result<(), CommandError> {
        let render = |out: &mut dyn Write| out.write_all(text.as_bytes());
        self.file().map_or_else(|| output::print(render), |path| OutputFile::filled(path, render)?.keep())
    }
}
