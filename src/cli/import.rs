//! `simulate import DUMP...`

use std::io::IsTerminal;
use std::path::Path;

use super::args::ImportArgs;
use super::exit::{Status, Stop};
use super::inputs::{self, Depth};
use super::{files, output};
use crate::import::{self, Dump, Imported, LARGEST_MIB};
use crate::scenario::{Diagnostic, read_text};

pub fn import(args: &ImportArgs) -> Result<Status, Stop> {
    args.destination.probe()?;
    if args.dumps.is_empty() && std::io::stdin().is_terminal() {
        return Err(Diagnostic::new("there is nothing to import")
            .help("name a dump, or pipe `kubectl get -o yaml` in")
            .into());
    }
    let mut dump = Dump::default();
    let (standard_input, files): (Vec<_>, Vec<_>) = args.dumps.iter().partition(|path| *path == Path::new("-"));
    if files.is_empty() || !standard_input.is_empty() {
        dump.add("standard input", &read_text(std::io::stdin(), "standard input", LARGEST_MIB)?)?;
    }
    for argument in files {
        for path in inputs::expand(argument, &["yaml", "yml", "json"], Depth::Subfolders)? {
            args.destination
                .file()
                .map_or(Ok(()), |output| files::require_not_among(output, std::slice::from_ref(&path)))?;
            dump.add(&path.display().to_string(), &files::read(&path, LARGEST_MIB)?)?;
        }
    }
    let Imported { toml, summary } = import::import(&dump, args.system)?;
    args.destination.write(&toml)?;
    summary.iter().for_each(|line| output::tell(line));
    Ok(Status::Passed)
}
