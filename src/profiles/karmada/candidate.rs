//! A feasible cluster, with what Karmada ranks and divides by.

use std::cmp::Reverse;

use super::estimate;
use super::options::{Affinity, Options, Strategy};
use crate::fleet::{Replicas, Target};
use crate::scheduler::Cycle;
use crate::scheduler::parts::placement::binding_on;

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub target: &'a Target,
    /// Its place in name order.
    pub rank: u32,
    /// 0, or the overflow group that it is in.
    pub tier: usize,
    pub is_holder: bool,
    pub previous: Replicas,
    pub estimate: Replicas,
}

impl<'a> Candidate<'a> {
    /// Best first, where that matters.
    pub fn ranked(cycle: &mut Cycle<'_>, affinity: Option<&Affinity>, feasible: &[&'a Target]) -> Vec<Self> {
        let (view, demand) = (cycle.view, cycle.demand);
        let request = view.scheduler_request(demand.id);
        let candidate = |&target: &&'a Target| {
            let previous = binding_on(view, demand, target.id).map(|binding| binding.share(demand));
            let estimate = match demand.replicas {
                0 => estimate::UNLIMITED,
                _ => estimate::estimate(view, target, &request),
            };
            if estimate < estimate::UNLIMITED {
                cycle.notes.figure(target.id, "estimate", estimate);
            }
            let tier = affinity.and_then(|affinity| affinity.tier(target)).unwrap_or(0);
            Self {
                target,
                rank: view.rank(target.id),
                tier,
                is_holder: previous.is_some(),
                previous: previous.unwrap_or(0),
                estimate,
            }
        };
        let mut ranked: Vec<Self> = feasible.iter().map(candidate).collect();
        // Without these, every candidate is selected and none comes before another.
        if demand.clusters.is_some()
            || !demand.policy.spread.is_empty()
            || Options::strategy(&demand.policy) == Some(Strategy::Aggregated)
        {
            ranked.sort_unstable_by_key(Self::order);
        }
        ranked
    }

    pub fn order(&self) -> (usize, bool, Reverse<Replicas>, u32) {
        (self.tier, !self.is_holder, Reverse(self.capacity()), self.rank)
    }

    pub fn capacity(&self) -> Replicas {
        self.estimate + self.previous
    }
}

pub fn capacity(candidates: &[Candidate<'_>]) -> Replicas {
    candidates.iter().map(Candidate::capacity).sum()
}
