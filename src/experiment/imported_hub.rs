//! Plays a hub that has just been imported, to see what is already so.

use std::collections::BTreeSet;

use super::run::RunConfig;
use crate::fleet::{DemandId, Duration, Finding};
use crate::results::Move;
use crate::scenario::Plan;

/// What becomes of the fleet if nothing is done to it. `unborn` names the demands that are only manifests so far.
pub fn play_hub(mut plan: Plan, unborn: &BTreeSet<String>) -> (Vec<Finding>, Vec<Move>) {
    let (catalog, never) = (&plan.catalog, plan.end + Duration::millis(1));
    let is_unborn = |id: DemandId| unborn.contains(&*catalog.demands[id].name);
    plan.demands.iter_mut().filter(|it| is_unborn(it.record.id)).for_each(|it| it.arrives = never);
    if plan.demands.iter().all(|it| it.arrives == never) {
        return Default::default();
    }
    // A hub with more bindings than a run may have is refused when it is run.
    let result = RunConfig { moves_from_start: true, ..RunConfig::new(&plan) }.run();
    result.map(|it| (it.findings.into_iter().map(|it| it.finding).collect(), it.moves)).unwrap_or_default()
}
