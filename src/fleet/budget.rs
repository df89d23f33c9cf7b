//! Disruption budgets, counted in bindings.

use std::str::FromStr;

use super::{Binding, BindingId, Demand, Mode, ParseError, Records, Replicas};

/// A number, or a percentage of some total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOrPercent {
    Count(i64),
    /// In hundredths of a percent.
    Percent(i64),
}

impl IntOrPercent {
    /// Percentages round up, as in Kubernetes.
    pub fn of(self, total: i64) -> i64 {
        match self {
            Self::Count(count) => count,
            Self::Percent(hundredths) => ((i128::from(hundredths) * i128::from(total) + 9999) / 10_000) as i64,
        }
    }
}

impl std::fmt::Display for IntOrPercent {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Count(count) => write!(out, "{count}"),
            Self::Percent(hundredths) => write!(out, "{}%", *hundredths as f64 / 100.0),
        }
    }
}

impl FromStr for IntOrPercent {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => (percent.trim().parse::<f64>().ok())
                .filter(|percent| (0.0..=100.0).contains(percent))
                .map(|percent| Self::Percent((percent * 100.0).round() as i64)),
            None => text.trim().parse::<u32>().ok().map(|count| Self::Count(count.into())),
        };
        share.ok_or_else(|| ParseError::new(r#"write a whole number, or a percentage from "0%" to "100%""#))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    MinAvailable(IntOrPercent),
    MaxUnavailable(IntOrPercent),
}

impl Budget {
    /// How many of the demand's bindings have to stay available.
    pub fn required(self, records: &Records, demand: &Demand) -> i64 {
        let width = records.expected_bindings(demand);
        match self {
            Self::MinAvailable(share) => share.of(width),
            Self::MaxUnavailable(share) => width - share.of(width),
        }
    }
}

impl Records {
    /// How many bindings the demand has when it is whole. An evicted binding counts until it is made good.
    pub fn expected_bindings(&self, demand: &Demand) -> i64 {
        let live = self.placement(demand).count() as i64;
        let before = i64::from(demand.bindings_before_evictions);
        match (demand.policy.mode, demand.clusters) {
            (Mode::Duplicate, Some(clusters)) => clusters.into(),
            (Mode::Duplicate, None) if before > live => {
                let homes = self.targets().filter(|it| !it.is_terminating() && demand.policy.mismatch(it).is_none());
                live.max(before.min(homes.count() as i64))
            }
            (Mode::Duplicate, None) => live,
            (Mode::Divide, _) => {
                let assigned: Replicas = self.placement(demand).map(|binding| binding.share(demand)).sum();
                let widest = demand.clusters.map_or(demand.replicas, i64::from).min(demand.replicas);
                if assigned >= demand.wanted() { live } else { before.min(widest).max(live) }
            }
        }
    }

    /// Whether, by these records, all of the binding's replicas run on a ready target.
    pub fn is_available(&self, demand: &Demand, binding: &Binding) -> bool {
        binding.status.running >= binding.share(demand).max(1)
            && self.target(binding.target).is_some_and(|target| target.is_ready())
    }

    /// Whether, by these records, the demand keeps to its budget without that binding.
    pub fn can_spare(&self, demand: &Demand, binding: BindingId) -> bool {
        demand.policy.budget.is_none_or(|budget| {
            let others = self.placement(demand).filter(|other| other.id != binding && self.is_available(demand, other));
            others.count() as i64 >= budget.required(self, demand)
        })
    }
}
