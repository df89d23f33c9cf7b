//! How many of a demand's bindings its disruption budget keeps available.

use super::{eligibility, wants};
use crate::fleet::{Binding, Budget, Demand, IntOrPercent, Mode, Records, Replicas};

/// How many bindings it has when it is fully placed. An evicted one counts until it is replaced.
fn full_count(hub: &Records, demand: &Demand) -> i64 {
    let (live, before) = (hub.placement(demand).count() as i64, i64::from(demand.bindings_before_evictions));
    let could_have = match (demand.policy.mode, demand.clusters) {
        (Mode::Duplicate, Some(clusters)) => return clusters.into(),
        _ if before <= live => return live,
        (Mode::Duplicate, None) => {
            hub.targets().filter(|it| !it.is_terminating() && eligibility::may_stay(&demand.policy, it)).count() as i64
        }
        _ if hub.placement(demand).map(|it| it.share(demand)).sum::<Replicas>() >= wants::total(demand) => live,
        (Mode::Divide, clusters) => demand.replicas.min(clusters.map_or(i64::MAX, i64::from)),
    };
    before.min(could_have).max(live)
}

pub fn required(hub: &Records, demand: &Demand) -> Option<i64> {
    let (budget, full) = (demand.policy.budget?, full_count(hub, demand));
    let count = |amount: IntOrPercent| match amount {
        IntOrPercent::Count(count) => count,
        IntOrPercent::Percent(hundredths) => (full * hundredths + 9999) / 10_000,
    };
    Some(match budget {
        Budget::MinAvailable(least) => count(least),
        Budget::MaxUnavailable(most) => full - count(most),
    })
}

/// Whether the hub's records show that the budget allows evicting the binding.
pub fn seems_to_allow(hub: &Records, demand: &Demand, binding: &Binding) -> bool {
    let seems_available = |other: &&Binding| {
        let is_whole = other.status.running > 0 && other.status.running >= other.share(demand);
        other.id != binding.id && is_whole && hub.target(other.target).is_some_and(|target| target.is_ready())
    };
    required(hub, demand)
        .is_none_or(|required| hub.placement(demand).filter(seems_available).count() as i64 >= required)
}
