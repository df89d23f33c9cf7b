//! How many of a demand's bindings its disruption budget keeps available.

use super::{eligibility, wants};
use crate::fleet::{
    Binding, BindingStatus, Budget, Demand, FilterCache, IntOrPercent, Mode, Records, Replicas, Tail, TargetSums,
};
use crate::world::Truth;

/// How many bindings it has when it is fully placed. An evicted one counts until it is replaced.
///
/// `live` bindings serve it now, with `assigned` replicas.
pub fn full_count(hub: &Records, demand: &Demand, live: i64, assigned: Replicas, matching: &mut FilterCache) -> i64 {
    let before = i64::from(demand.bindings_before_evictions);
    let could_have = match (demand.policy.mode, demand.clusters) {
        (Mode::Duplicate, Some(clusters)) => return clusters.into(),
        _ if before <= live => return live,
        (Mode::Duplicate, None) => {
            matching.count(hub, demand.policy.id, |it| eligibility::is_matching(&demand.policy, it)) as i64
        }
        _ if assigned >= wants::total(demand) => live,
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

/// A budget as the hub's records show it.
#[derive(Clone, Copy, Debug)]
pub struct ReportedBudget {
    pub required: i64,
    /// How many more bindings than that seem to be available.
    pub spare: i64,
}

/// Spares a wide demand a count of all its bindings at each look.
#[derive(Clone, Default)]
pub struct Budgets {
    sums: TargetSums<3>,
    matching: FilterCache,
}

impl Budgets {
    /// Absent if the demand has none.
    pub fn get(&mut self, hub: &Records, demand: &Demand) -> Option<ReportedBudget> {
        let budget = demand.policy.budget?;
        let part = |it: &Binding| match it.serves(demand) {
            true => [1, it.share(demand), seems_available(hub, demand, it).into()],
            false => [0; 3],
        };
        let [live, assigned, available] = self.sums.over_bindings(hub, demand.id, &Tail::default(), part);
        let full = full_count(hub, demand, live, assigned, &mut self.matching);
        let required = match budget {
            Budget::MinAvailable(least) => count(least, full),
            Budget::MaxUnavailable(most) => full - count(most, full),
        };
        Some(ReportedBudget { required, spare: available - required })
    }
}

/// Whether the budget allows evicting the binding.
pub fn seems_to_allow(budget: Option<ReportedBudget>, hub: &Records, demand: &Demand, binding: &Binding) -> bool {
    budget.is_none_or(|it| it.spare >= i64::from(binding.serves(demand) && seems_available(hub, demand, binding)))
}
