//! The clusters on which a demand that goes everywhere wants a copy.

use std::collections::BTreeSet;

use crate::checks::reading::{eligibility, fit, room, spread, wants};
use crate::fleet::{Demand, Name, TargetId};
use crate::world::Truth;

pub fn is_ruled_out(truth: Truth<'_>, demand: &Demand, id: TargetId) -> bool {
    truth.hub.target(id).is_some_and(|target| !eligibility::may_stay(&demand.policy, target))
}

/// The clusters on which a demand that goes everywhere wants a copy.
pub fn wanted_on(truth: Truth<'_>, demand: &Demand) -> Vec<TargetId> {
    among(
        truth,
        demand,
        truth.hub.targets().filter(|it| eligibility::is_matching(&demand.policy, it)).map(|it| it.id),
        |_, _| {},
    )
}

/// Whether a matching target holds a copy or could take one. If it is open and has none, `on_vacancy` is told if one fits.
pub fn is_wanted_on(truth: Truth<'_>, demand: &Demand, id: TargetId, on_vacancy: impl FnOnce(bool)) -> bool {
    let condition = &truth.members.get(id).condition;
    if wants::replicas_on(truth, demand, id).total() > 0 {
        return !condition.crashed && eligibility::missing_api(&demand.policy, &condition.apis).is_none();
    }
    if !truth.hub.target(id).is_some_and(|it| fit::is_truly_open(truth, demand, it)) {
        return false;
    }
    let fits = room::truly_on_member(truth, demand.id, id) >= demand.replicas;
    on_vacancy(fits);
    fits
}

/// Those that hold a copy or could take one. `on_vacancy` is told whether a copy fits on each open one that has none.
pub fn among(
    truth: Truth<'_>,
    demand: &Demand,
    matching: impl Iterator<Item = TargetId>,
    mut on_vacancy: impl FnMut(TargetId, bool),
) -> Vec<TargetId> {
    let (policy, record) = (&demand.policy, |id: &TargetId| truth.hub.target(*id));
    let is_wanted = |id: &TargetId| is_wanted_on(truth, demand, *id, |fits| on_vacancy(*id, fits));
    let mut targets: Vec<TargetId> = matching.filter(is_wanted).collect();
    if policy.rules.alternatives.is_some() {
        let is_in = |alternative, id: &TargetId| record(id).is_some_and(|it| eligibility::is_in(alternative, it));
        let first_usable = || eligibility::alternatives(policy).find(|it| targets.iter().any(|id| is_in(*it, id)));
        let alternative = wants::alternative_in_use(truth, demand).or_else(first_usable).flatten();
        targets.retain(|id| is_in(alternative, id));
    }
    // A spread that counts values leaves the choice of them to the scheduler.
    for limit in spread::limits(truth, demand).iter().filter(|it| it.min_values.or(it.max_values).is_some()) {
        let with_copies = targets.iter().filter(|id| wants::replicas_on(truth, demand, **id).total() > 0);
        let in_use: BTreeSet<&Name> = with_copies.filter_map(|id| record(id)?.spec.labels.get(&limit.by)).collect();
        targets.retain(|id| {
            record(id).and_then(|it| it.spec.labels.get(&limit.by)).is_some_and(|value| in_use.contains(value))
        });
    }
    targets
}
