//! Refuses a run that has more bindings than memory is likely to hold.

use rustc_hash::FxHashMap;

use crate::fleet::{Mode, PolicyId, Time};
use crate::scenario::{Plan, PlannedDemand};

/// They take about 1 GiB.
pub const DEFAULT_MAX_BINDINGS: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooManyBindings {
    #[error("it asks for {asked} bindings at the start, above the limit of {limit}")]
    AtStart { asked: usize, limit: usize },
    #[error("at {at} it goes above the limit of {limit} bindings")]
    Later { at: Time, limit: usize },
}

/// Finds what is plain from the plan. How widely a workload is divided shows only in the run.
pub fn require_few_bindings(plan: &Plan, limit: usize) -> Result<(), TooManyBindings> {
    if plan.demands.len().saturating_mul(plan.targets.len().max(1)) <= limit {
        return Ok(());
    }
    let mut admitting: FxHashMap<PolicyId, usize> = FxHashMap::default();
    let mut asked: usize = 0;
    for PlannedDemand { record: demand, placed, .. } in plan.demands.iter().filter(|it| it.arrives == Time::ZERO) {
        let present = plan.targets.iter().filter(|it| it.joins == Some(Time::ZERO));
        let count = || present.filter(|it| demand.policy.admits(&it.record)).count();
        let copies = match (demand.policy.mode, demand.clusters) {
            _ if demand.wanted() == 0 => 0,
            (Mode::Divide, _) | (_, Some(1)) => 1,
            (Mode::Duplicate, most) => (*admitting.entry(demand.policy.id).or_insert_with(count))
                .min(most.map_or(usize::MAX, |it| it as usize)),
        };
        asked += copies.max(placed.iter().count());
    }
    if asked > limit { Err(TooManyBindings::AtStart { asked, limit }) } else { Ok(()) }
}
