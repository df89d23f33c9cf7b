//! `simulate import DUMP...`

use serde_json::json;
use std::io::IsTerminal;
use std::path::Path;

use super::args::ImportArgs;
use super::exit::{CommandError, Status};
use super::inputs::{self, Depth};
use super::{files, output};
use crate::experiment::{already_so, imported_hub};
use crate::import::{self, Dump, MAX_DUMP_MIB};
use crate::keys::{Diagnostic, read_file, read_text};
use crate::profiles::registry;
use crate::report::sentence;
use crate::scenario::{AlreadySo, Scenario};

pub fn import(args: &ImportArgs) -> Result<Status, CommandError> {
    args.destination.probe()?;
    if args.dumps.is_empty() && std::io::stdin().is_terminal() {
        return Err(Diagnostic::new("there is nothing to import")
            .help("name a dump, or pipe `kubectl get -o yaml` in")
            .into());
    }
    let systems = registry().importers();
    let mut dump = Dump::new(systems.iter().map(|(_, importer)| &importer.dump).collect());
    let (standard_input, files): (Vec<_>, Vec<_>) = args.dumps.iter().partition(|path| *path == Path::new("-"));
    if files.is_empty() || !standard_input.is_empty() {
        dump.add("standard input", &read_text(std::io::stdin(), "standard input", MAX_DUMP_MIB)?)?;
    }
    for argument in files {
        for path in inputs::expand(argument, &["yaml", "yml", "json"], Depth::Subfolders)? {
            args.destination
                .file()
                .map_or(Ok(()), |output| files::require_not_among(output, std::slice::from_ref(&path)))?;
            dump.add(&path.display().to_string(), &read_file(&path, MAX_DUMP_MIB)?)?;
        }
    }
    let mut imported = import::import(&dump, &systems, args.system)?;
    drop(dump);
    // What an API server would have refused is refused here, and not at the first run.
    let plan = |tables: &str| Scenario::parse(tables, Path::new("fleet"), registry()).and_then(|it| it.plan(None, &[]));
    let whole = plan(&imported.tables).map_err(|error| imported.blame(&error))?;
    let hub = imported.tables_before_edits().map_or(Some(whole), |tables| plan(tables).ok());
    let (findings, moves) = hub.map(|hub| imported_hub::play_hub(hub, imported.unborn())).unwrap_or_default();
    for finding in &findings {
        let AlreadySo { kind, cause, subject, target, replicas, ends } = already_so::entry(finding);
        let keys = json!({
                "kind": kind, "cause": cause, "subject": subject, "target": target,
                "replicas": (replicas > 0).then_some(replicas), "ends": ends.then_some(true),
        });
        imported.add_table(&sentence(finding), "[[already_so]]", &keys);
        imported.note_already_so(&format!("{kind}: {}", finding.cause), &subject);
    }
    moves.iter().for_each(|it| imported.note_already_so("replicas are about to move", &it.subject));
    args.destination.write(&imported.toml())?;
    imported.summary().iter().for_each(|line| output::inform(line));
    Ok(Status::Passed)
}
