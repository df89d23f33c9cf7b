//! What can be said of a demand's policy from one target, so that a change there needs no search for all breaches.

use super::breaches::Copy;
use crate::checks::reading::{eligibility, wants};
use crate::fleet::{Demand, Mode, Replicas, TargetId};
use crate::world::Truth;

/// Whether a demand that broke nothing still does not, after a change on that target alone. It errs towards false.
/// `running` is what it runs in all.
pub fn is_still_clean(truth: Truth<'_>, demand: &Demand, running: Replicas, id: TargetId) -> bool {
    let (policy, most) = (&demand.policy, wants::max_clusters(demand));
    let in_use = || wants::copies(truth, demand).filter(|(_, counts)| counts.running > 0).count();
    let there = wants::replicas_on(truth, demand, id).running;
    policy.rules.alternatives.is_none()
        && policy.rules.spread.is_empty()
        && (truth.members.copy_count(demand.id) <= most || in_use() <= most)
        && (policy.mode == Mode::Duplicate || running <= wants::total(demand))
        && (there == 0 || (there <= wants::max_on(demand, id) && is_eligible(truth, demand, id)))
}

fn is_eligible(truth: Truth<'_>, demand: &Demand, id: TargetId) -> bool {
    truth.hub.target(id).is_some_and(|target| eligibility::may_stay(&demand.policy, target))
        && eligibility::missing_api(&demand.policy, &truth.members.get(id).condition.apis).is_none()
}

/// Whether a duplicate's copy runs too many. Absent if there may be more to say about it.
pub fn surplus_on(truth: Truth<'_>, demand: &Demand, id: TargetId) -> Option<bool> {
    let is_plain = is_eligible(truth, demand, id)
        && truth.members.get(id).is_reachable()
        && truth.hub.target(id).is_some_and(|it| !it.is_terminating())
        && truth.hub.bindings_on(demand.id, id).iter().any(|it| it.serves(demand));
    is_plain.then(|| wants::replicas_on(truth, demand, id).running > wants::max_on(demand, id))
}

/// How many replicas there count towards a division's total. Absent if there may be more to say about them.
pub fn allowed_on(truth: Truth<'_>, demand: &Demand, id: TargetId) -> Option<Replicas> {
    let running = wants::replicas_on(truth, demand, id).running;
    match truth.hub.target(id).and_then(|target| Copy::new(truth, demand, target, running)) {
        None => Some(0),
        Some(copy) => (!copy.is_outgoing() && running <= wants::max_on(demand, id) && is_eligible(truth, demand, id))
            .then_some(running),
    }
}
