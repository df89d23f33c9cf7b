//! Whether a demand keeps to its disruption budget, by the hub's records.

use crate::fleet::{Binding, BindingId, Budget, Demand, Mode, Records, Replicas};

/// How many of the demand's bindings have to stay available.
pub fn required(budget: Budget, records: &Records, demand: &Demand) -> i64 {
    let expected = expected_bindings(records, demand);
    match budget {
        Budget::MinAvailable(least) => least.of(expected),
        Budget::MaxUnavailable(most) => expected - most.of(expected),
    }
}

/// How many bindings the demand has when it is fully placed. An evicted binding counts until it is replaced.
pub fn expected_bindings(records: &Records, demand: &Demand) -> i64 {
    let shares = records.placement(demand).map(|binding| binding.share(demand));
    expected_bindings_of(records, demand, shares.clone().count() as i64, shares.sum())
}

/// As [`expected_bindings`], given how many bindings serve it, and their replicas.
pub fn expected_bindings_of(records: &Records, demand: &Demand, live: i64, assigned: Replicas) -> i64 {
    let before = i64::from(demand.bindings_before_evictions);
    match (demand.policy.mode, demand.clusters) {
        (Mode::Duplicate, Some(clusters)) => clusters.into(),
        (Mode::Duplicate, None) if before > live => {
            let matching = records.targets().filter(|it| !it.is_terminating() && demand.policy.mismatch(it).is_none());
            live.max(before.min(matching.count() as i64))
        }
        (Mode::Duplicate, None) => live,
        (Mode::Divide, _) => {
            let most = demand.clusters.map_or(demand.replicas, i64::from).min(demand.replicas);
            if assigned >= demand.wanted() { live } else { before.min(most).max(live) }
        }
    }
}

/// Whether all of the binding's replicas are reported running its revision on a ready target.
pub fn is_available(records: &Records, demand: &Demand, binding: &Binding) -> bool {
    binding.status.running >= binding.share(demand).max(1)
        && binding.shows_its_revision()
        && records.target(binding.target).is_some_and(|target| target.is_ready())
}

/// Whether the demand keeps to its budget without that binding.
pub fn can_spare(records: &Records, demand: &Demand, binding: BindingId) -> bool {
    demand.policy.budget.is_none_or(|budget| {
        let others =
            records.placement(demand).filter(|other| other.id != binding && is_available(records, demand, other));
        others.count() as i64 >= required(budget, records, demand)
    })
}
