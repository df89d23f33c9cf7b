//! How many of a demand's bindings its disruption budget keeps available.

use super::{eligibility, wants};
use crate::fleet::{Binding, BindingStatus, Budget, Demand, IntOrPercent, Mode, Records, Replicas};
use crate::world::Truth;

/// How many bindings it has when it is fully placed. An evicted one counts until it is replaced.
pub fn full_count(hub: &Records, demand: &Demand) -> i64 {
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

pub fn count(amount: IntOrPercent, full: i64) -> i64 {
    match amount {
        IntOrPercent::Count(count) => count,
        IntOrPercent::Percent(hundredths) => (full * hundredths + 9999) / 10_000,
    }
}

pub fn is_available(truth: Truth<'_>, demand: &Demand, binding: &Binding) -> bool {
    let copy = wants::copy_on(truth, demand, binding.target).filter(|copy| !copy.is_updating());
    copy.is_some_and(|copy| copy.as_assigned().running >= binding.share(demand).max(1))
}

pub fn seems_available(hub: &Records, demand: &Demand, binding: &Binding) -> bool {
    let BindingStatus { running, revision, is_updating, .. } = binding.status;
    let is_whole =
        running > 0 && running >= binding.share(demand) && revision == binding.revision.number && !is_updating;
    is_whole && hub.target(binding.target).is_some_and(|target| target.is_ready())
}

pub fn required(hub: &Records, demand: &Demand) -> Option<i64> {
    let (budget, full) = (demand.policy.budget?, full_count(hub, demand));
    Some(match budget {
        Budget::MinAvailable(least) => count(least, full),
        Budget::MaxUnavailable(most) => full - count(most, full),
    })
}

/// How many more bindings the hub's records show to be available than the budget requires. Absent if there is none.
pub fn seeming_spare(hub: &Records, demand: &Demand) -> Option<i64> {
    let required = required(hub, demand)?;
    Some(hub.placement(demand).filter(|it| seems_available(hub, demand, it)).count() as i64 - required)
}

/// Whether the budget allows evicting the binding, given its demand's [`seeming_spare`].
pub fn seems_to_allow(spare: Option<i64>, hub: &Records, demand: &Demand, binding: &Binding) -> bool {
    spare.is_none_or(|spare| spare >= i64::from(binding.serves(demand) && seems_available(hub, demand, binding)))
}
