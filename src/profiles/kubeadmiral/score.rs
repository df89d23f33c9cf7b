//! KubeAdmiral's four scores, each out of 100, summed.

use super::resources::{gpus, resource_totals};
use crate::fleet::{Effect, Policy, ResourceId, Target};
use crate::scheduler::Cycle;
use crate::scheduler::parts::filter::ImpliedTaints;

struct Usage {
    weight: i64,
    used: i64,
    capacity: i64,
}

pub fn totals(cycle: &mut Cycle<'_>, implied_taints: &ImpliedTaints, clusters: &[&Target]) -> Vec<i64> {
    let (policy, gpus) = (&cycle.demand.policy, gpus(cycle.view, cycle.demand));
    let taints = out_of_100(clusters, |it| implied_taints.untolerated(policy, it, Effect::PreferNoSchedule) as i64);
    let affinity = out_of_100(clusters, |it| preferred(policy, it));
    let total = |(index, target): (usize, &&Target)| {
        let usage = |(resource, weight, request): (ResourceId, i64, i64)| {
            let totals = resource_totals(target, resource);
            Usage {
                weight,
                used: (totals.allocatable - totals.available).saturating_add(request),
                capacity: totals.allocatable,
            }
        };
        let [cpu, memory] = [ResourceId::CPU, ResourceId::MEMORY].map(|resource| usage((resource, 1, 0)));
        let of = |usage: &[Usage]| least_allocated(usage) + balanced(usage);
        let resources = match gpus {
            Some((gpu, request)) => of(&[cpu, memory, usage((gpu, 4, request))]),
            None => of(&[cpu, memory]),
        };
        let total = 100 - taints[index] + affinity[index] + resources;
        cycle.notes.figure(target.id, "score", total);
        total
    };
    clusters.iter().enumerate().map(total).collect()
}

/// Scaled so that the largest is 100.
fn out_of_100(clusters: &[&Target], measure: impl Fn(&Target) -> i64) -> Vec<i64> {
    let mut values: Vec<i64> = clusters.iter().map(|target| measure(target)).collect();
    let largest = values.iter().copied().max().unwrap_or(0).max(0);
    values.iter_mut().for_each(|value| *value = (100 * *value).checked_div(largest).unwrap_or(0));
    values
}

fn preferred(policy: &Policy, target: &Target) -> i64 {
    policy.prefer.iter().filter(|it| !it.term.is_empty() && it.term.matches(target)).map(|it| it.weight).sum()
}

fn least_allocated(usage: &[Usage]) -> i64 {
    let percent_free = |it: &Usage| match it.capacity {
        capacity if capacity == 0 || it.used > capacity => 0,
        capacity => (capacity - it.used).saturating_mul(100) / capacity,
    };
    usage.iter().map(|it| percent_free(it) * it.weight).sum::<i64>() / usage.iter().map(|it| it.weight).sum::<i64>()
}

fn balanced(usage: &[Usage]) -> i64 {
    let fraction = |it: &Usage| if it.capacity == 0 { 1.0 } else { it.used as f64 / it.capacity as f64 };
    let fractions = || usage.iter().map(fraction);
    let deviation = match usage {
        _ if usage.iter().any(|it| it.used >= it.capacity || it.capacity == 0) => return 0,
        [one, other] => ((fraction(one) - fraction(other)) / 2.0).abs(),
        _ => {
            let mean = fractions().sum::<f64>() / 3.0;
            (fractions().map(|it| (it - mean) * (it - mean)).sum::<f64>() / 3.0).sqrt()
        }
    };
    ((1.0 - deviation) * 100.0) as i64
}
