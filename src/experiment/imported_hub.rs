//! Imports a hub, and plays it once to see what is already so.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use super::already_so;
use super::run::RunConfig;
use crate::fleet::{DemandId, Duration, Finding, Name, Replicas, TargetId};
use crate::import::{self, Dump, Imported};
use crate::keys::Diagnostic;
use crate::profile::Registry;
use crate::report::sentence;
use crate::results::{Move, RunResult};
use crate::scenario::{AlreadySo, Plan, Scenario};

pub fn empty_dump(registry: &Registry) -> Dump {
    Dump::new(registry.importers().iter().map(|(_, importer)| &importer.dump).collect())
}

/// What an API server would have refused is refused here, and not at the first run.
pub fn plan(imported: &Imported, registry: &'static Registry) -> Result<Plan, Diagnostic> {
    plan_tables(&imported.tables, registry).map_err(|error| imported.blame(&error))
}

fn plan_tables(tables: &str, registry: &'static Registry) -> Result<Plan, Diagnostic> {
    Scenario::parse(tables, Path::new("fleet"), registry)?.plan(None, &[])
}

/// `system` is a profile's name, for a dump that has the objects of several.
pub fn import(dump: Dump, system: Option<&str>, registry: &'static Registry) -> Result<Imported, Diagnostic> {
    let mut imported = import::import(&dump, &registry.importers(), system)?;
    drop(dump);
    let whole = plan(&imported, registry)?;
    let hub = imported.tables_before_edits().map_or(Some(whole), |tables| plan_tables(tables, registry).ok());
    let Course { findings, moves, stopping } = hub.and_then(|hub| play(hub, imported.unborn())).unwrap_or_default();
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
    stopping.iter().for_each(|it| imported.note_already_so("a copy is about to be removed", it));
    Ok(imported)
}

/// What becomes of a fleet if nothing is done to it.
#[derive(Default)]
struct Course {
    findings: Vec<Finding>,
    moves: Vec<Move>,
    /// The demands that lose a copy, with no move or finding to show it.
    stopping: Vec<Name>,
}

impl Course {
    fn new(plan: &Plan, result: RunResult) -> Self {
        let findings: Vec<Finding> = result.findings.into_iter().map(|it| it.finding).collect();
        let shown: BTreeSet<&Name> =
            findings.iter().map(|it| &it.subject).chain(result.moves.iter().map(|it| &it.subject)).collect();
        let stopping = plan.demands.iter().filter_map(|demand| {
            let entry = &plan.catalog.demands[demand.record.id];
            let runs_on = |id: TargetId| {
                result.end.running.get(&entry.name).is_some_and(|on| on.contains_key(&plan.catalog.targets[id].name))
            };
            let is_lost =
                |(id, count): (TargetId, Replicas)| entry.overrides.get(id).unwrap_or(count) > 0 && !runs_on(id);
            (!shown.contains(&entry.name) && demand.placed.iter().any(is_lost)).then(|| entry.name.clone())
        });
        Self { stopping: stopping.collect(), findings, moves: result.moves }
    }
}

/// `unborn` names the demands that are only manifests so far.
fn play(mut plan: Plan, unborn: &BTreeSet<String>) -> Option<Course> {
    let (catalog, never) = (&plan.catalog, plan.end + Duration::millis(1));
    let is_unborn = |id: DemandId| unborn.contains(&*catalog.demands[id].name);
    plan.demands.iter_mut().filter(|it| is_unborn(it.record.id)).for_each(|it| it.arrives = never);
    if plan.demands.iter().all(|it| it.arrives == never) {
        return None;
    }
    // A hub with more bindings than a run may have is refused when it is run.
    let result = RunConfig { moves_from_start: true, ..RunConfig::new(&plan) }.run();
    Some(Course::new(&plan, result.ok()?))
}
