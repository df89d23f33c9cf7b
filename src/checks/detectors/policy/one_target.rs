//! What can be said of a demand's policy from one target, so that a change there needs no search for all breaches.

use super::breaches::{self, Breach, Copy, History};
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

/// How one target bears on the excuse of a workload that runs everywhere.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// Its copy may stay, if only in part.
    pub stays: bool,
    /// Its copy has to go, and the scheduler has not dropped it.
    pub is_undropped: bool,
    /// More replicas are assigned there than run.
    pub is_awaited: bool,
}

/// With its copy's breaches, as yet without that excuse. Absent if their timing is not the plain one.
pub fn standing(truth: Truth<'_>, demand: &Demand, history: &History, id: TargetId) -> Option<(Standing, Vec<Breach>)> {
    let running = wants::replicas_on(truth, demand, id).running;
    let mut copy = truth.hub.target(id).and_then(|target| Copy::new(truth, demand, target, running));
    let mut found: Vec<Breach> = Vec::new();
    breaches::of_each_copy(truth, demand, history, copy.as_mut_slice(), &mut found);
    let mut placed = truth.hub.bindings_on(demand.id, id).iter().filter(|it| it.serves(demand));
    let standing = Standing {
        stays: copy.as_ref().is_some_and(|it| it.staying() > 0),
        is_undropped: copy.as_ref().is_some_and(|it| it.is_undropped(demand)),
        is_awaited: placed.any(|binding| breaches::is_awaited(truth, demand, binding, copy.as_ref())),
    };
    let is_hidden = wants::copy_on(truth, demand, id).is_some() && !truth.members.get(id).is_reachable();
    (!is_hidden && found.iter().all(|it| !it.is_api_gap)).then_some((standing, found))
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
