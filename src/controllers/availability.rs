//! Whether a demand keeps to its disruption budget, by the hub's records.

use crate::fleet::{Binding, Budget, Demand, FilterCache, Mode, Records, Replicas, Tail, Target, TargetSums};

/// Of the bindings that serve a demand.
#[derive(Clone, Copy, Debug)]
pub struct Availability {
    pub available: i64,
    /// See [`expected_bindings`].
    pub expected: i64,
}

impl Availability {
    /// How many have to stay available.
    pub fn required(self, budget: Budget) -> i64 {
        match budget {
            Budget::MinAvailable(least) => least.of(self.expected),
            Budget::MaxUnavailable(most) => self.expected - most.of(self.expected),
        }
    }

    /// Whether the demand keeps to its budget without that binding.
    pub fn can_spare(self, records: &Records, demand: &Demand, binding: &Binding) -> bool {
        let others = self.available - i64::from(binding.serves(demand) && is_available(records, demand, binding));
        demand.policy.budget.is_none_or(|budget| others >= self.required(budget))
    }
}

/// Spares each eviction of a wide demand a count of all its bindings. It serves one set of records for its whole life.
#[derive(Clone, Default)]
pub struct AvailabilityCache {
    sums: TargetSums<3>,
    matching: FilterCache,
}

impl AvailabilityCache {
    pub fn get(&mut self, records: &Records, demand: &Demand) -> Availability {
        let part = |it: &Binding| match it.serves(demand) {
            true => [1, it.share(demand), is_available(records, demand, it).into()],
            false => [0; 3],
        };
        let [live, assigned, available] = self.sums.over_bindings(records, demand.id, &Tail::default(), part);
        Availability { available, expected: expected_bindings(records, demand, live, assigned, &mut self.matching) }
    }
}

/// How many bindings the demand has when it is fully placed. An evicted binding counts until it is replaced.
///
/// `live` bindings serve it now, with `assigned` replicas.
pub fn expected_bindings(
    records: &Records,
    demand: &Demand,
    live: i64,
    assigned: Replicas,
    matching: &mut FilterCache,
) -> i64 {
    let before = i64::from(demand.bindings_before_evictions);
    match (demand.policy.mode, demand.clusters) {
        (Mode::Duplicate, Some(clusters)) => clusters.into(),
        (Mode::Duplicate, None) if before > live => {
            let matches = |it: &Target| !it.is_terminating() && demand.policy.mismatch(it).is_none();
            live.max(before.min(matching.count(records, demand.policy.id, matches) as i64))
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
