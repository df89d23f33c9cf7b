//! Why a demand is short, read from the state of the world.

use std::cmp::Reverse;

use crate::checks::fit;
use crate::fleet::{Binding, Cause, Demand, Name, Replicas, TargetId};
use crate::world::Truth;

pub struct Diagnosis {
    pub cause: Cause,
    /// The target to which replicas are assigned but on which they do not run, and how many.
    pub stuck: Option<(TargetId, Replicas)>,
    pub api: Option<Name>,
}

/// `cycle_ran` is whether a scheduling cycle has run since there was both a shortfall and a place for it.
pub fn diagnose(truth: Truth<'_>, demand: &Demand, cycle_ran: bool) -> Diagnosis {
    let fits = fit::find(truth, demand).is_some();
    let only_lacks_room = || {
        let usable = |id: TargetId| fit::allowed_more(truth, demand, id) > 0 && fit::has_slot(truth, demand, id);
        !fits && truth.hub.targets().any(|target| fit::is_eligible(truth, demand, target) && usable(target.id))
    };
    let stuck = truth.hub.placement(demand).filter_map(|binding| {
        let count = demand.counted_replicas(intended(binding, demand))
            - fit::replicas_on(truth, demand, binding.target).running;
        (count > 0).then(|| (binding, count, obstacle(truth, demand, binding)))
    });
    let is_transient = |cause: Cause| matches!(cause, Cause::StillStarting | Cause::NotDelivered);
    let worst = stuck
        .min_by_key(|(binding, count, cause)| (is_transient(*cause), Reverse(*count), truth.hub.rank(binding.target)));
    let assigned: Replicas = truth.hub.placement(demand).map(|binding| intended(binding, demand)).sum();
    let unassigned = |cause: Cause| Diagnosis { cause, stuck: None, api: None };
    match worst.filter(|(_, _, cause)| !is_transient(*cause) || assigned >= demand.wanted()) {
        // Replicas stay on an unreachable cluster when all others are full. Then the cause is lack of room.
        Some((_, _, Cause::Unreachable)) | None if only_lacks_room() => unassigned(Cause::NoCapacity),
        Some((binding, count, cause)) => {
            let api = truth.members.get(binding.target).condition.apis.first_missing(&demand.policy.apis);
            Diagnosis {
                cause,
                stuck: Some((binding.target, count)),
                api: api.filter(|_| cause == Cause::MissingApi).cloned(),
            }
        }
        None if !fits => unassigned(Cause::NoEligibleTarget),
        None => unassigned(if cycle_ran { Cause::NotPlaced } else { Cause::NeverWoken }),
    }
}

/// How many replicas the scheduler assigned to it, whether or not a rollout has let that through.
fn intended(binding: &Binding, demand: &Demand) -> Replicas {
    binding.replicas.unwrap_or(demand.replicas).max(0)
}

fn obstacle(truth: Truth<'_>, demand: &Demand, binding: &Binding) -> Cause {
    let (member, own) = (truth.members.get(binding.target), fit::replicas_on(truth, demand, binding.target));
    match truth.hub.target(binding.target) {
        None => Cause::TargetGone,
        Some(target) if target.is_terminating() => Cause::TerminatingCluster,
        Some(_) if !member.exists() && truth.members.machines().contains(&binding.target) => Cause::StillStarting,
        Some(_) if !member.exists() => Cause::NotDelivered,
        Some(_) if !member.is_reachable() => Cause::Unreachable,
        Some(_) if own.pending > 0 => Cause::NoCapacity,
        Some(_) if own.total() >= intended(binding, demand) => Cause::StillStarting,
        Some(_) if !member.condition.apis.serve(&demand.policy.apis) => Cause::MissingApi,
        Some(_) => Cause::NotDelivered,
    }
}
