//! `simulate import DUMP...`

use std::io::IsTerminal;
use std::path::PathBuf;

use super::args::ImportArgs;
use super::exit::{CommandError, Status};
use super::{dumps, files, output};
use crate::experiment::imported_hub;
use crate::keys::Diagnostic;
use crate::profiles::registry;

pub fn import(args: &ImportArgs) -> Result<Status, CommandError> {
    args.destination.probe()?;
    if args.dumps.is_empty() && std::io::stdin().is_terminal() {
        return Err(Diagnostic::new("there is nothing to import")
            .help("name a dump, or pipe `kubectl get -o yaml` in")
            .into());
    }
    let standard_input = [PathBuf::from("-")];
    let (dump, paths) = dumps::read(if args.dumps.is_empty() { &standard_input } else { &args.dumps }, false)?;
    args.destination.file().map_or(Ok(()), |output| files::require_not_among(output, &paths))?;
    let imported = imported_hub::import(dump, args.system, registry())?;
    args.destination.write(&imported.toml())?;
    imported.summary().iter().for_each(|line| output::inform(line));
    Ok(Status::Passed)
}
