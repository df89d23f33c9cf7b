//! KubeAdmiral's replica planner, the strategy `Spread`.

use std::cmp::{Ordering, Reverse};

use crate::fleet::Replicas;

/// One cluster's part in a division.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClusterInput {
    /// Orders equal weights.
    pub hash: u32,
    pub weight: i64,
    pub min: Replicas,
    pub max: Option<Replicas>,
    /// A `max` that was given for all clusters at once does not bind a scale-up that avoids disruption.
    pub max_is_shared: bool,
    pub current: Replicas,
    /// What seems to fit. More than this is overflow.
    pub estimated: Option<Replicas>,
    pub limited: Option<Replicas>,
}

#[derive(Clone, Copy, Debug)]
pub struct PlannerOptions {
    pub avoid_disruption: bool,
    pub keep_unschedulable: bool,
}

/// In the order of the inputs.
#[derive(Clone, Debug)]
pub struct Split {
    pub plan: Vec<Replicas>,
    /// Assigned on top of the plan, although believed not to fit.
    pub overflow: Vec<Replicas>,
    pub unplaced: Replicas,
}

/// 32-bit FNV-1 of the cluster's name and then the workload's key.
pub fn hash(cluster: &str, key: &str) -> u32 {
    cluster
        .bytes()
        .chain(key.bytes())
        .fold(2_166_136_261, |hash: u32, byte| hash.wrapping_mul(16_777_619) ^ u32::from(byte))
}

pub(super) fn at_most(count: Replicas, limit: Option<Replicas>) -> Replicas {
    limit.map_or(count, |limit| count.min(limit))
}

impl ClusterInput {
    /// What it keeps of its current count when disruption is avoided.
    pub(super) fn base(&self) -> Replicas {
        at_most(at_most(self.current, self.limited), self.estimated)
    }

    /// How many of the offered replicas it takes, and how many of the rest are overflow.
    pub(super) fn accept(&self, offered: Replicas) -> (Replicas, Replicas) {
        let allowed = at_most(at_most(offered, self.max), self.limited);
        let taken = at_most(allowed, self.estimated);
        (taken, allowed - taken)
    }
}

impl Split {
    /// Assigns the minimums, in that order. `max` is not consulted.
    pub(super) fn of_minimums(total: Replicas, inputs: &[ClusterInput], order: &[usize]) -> Self {
        let mut split = Self { plan: vec![0; inputs.len()], overflow: vec![0; inputs.len()], unplaced: total };
        for &at in order {
            let wanted = at_most(inputs[at].min.min(split.unplaced), inputs[at].limited);
            split.plan[at] = at_most(wanted, inputs[at].estimated);
            split.overflow[at] = wanted - split.plan[at];
            split.unplaced -= split.plan[at];
        }
        split
    }
}

pub fn spread(total: Replicas, inputs: &[ClusterInput], planner_options: PlannerOptions) -> Split {
    let mut ideal = distribute(total, inputs);
    if !planner_options.avoid_disruption {
        return ideal;
    }
    if !planner_options.keep_unschedulable {
        ideal.overflow.iter_mut().for_each(|overflow| *overflow = (*overflow).min(ideal.unplaced).max(0));
    }
    // With nothing to keep and no limit, the moves would add up to the ideal plan.
    let is_fresh =
        |(input, planned): (&ClusterInput, &Replicas)| input.base() == 0 && input.max.is_none() && *planned >= 0;
    if inputs.iter().zip(&ideal.plan).all(is_fresh) {
        return ideal;
    }
    let base: Vec<Replicas> = inputs.iter().map(ClusterInput::base).collect();
    let gap = ideal.plan.iter().sum::<Replicas>() - base.iter().sum::<Replicas>();
    let to_move = |at: usize| ClusterInput {
        hash: inputs[at].hash,
        weight: (ideal.plan[at] - base[at]) * gap.signum(),
        max: match gap.cmp(&0) {
            Ordering::Greater => inputs[at].max.filter(|_| !inputs[at].max_is_shared).map(|max| max - base[at]),
            _ => Some(base[at]),
        },
        ..ClusterInput::default()
    };
    let places: Vec<usize> = (0..inputs.len()).filter(|at| (ideal.plan[*at] - base[*at]) * gap.signum() > 0).collect();
    let movers: Vec<ClusterInput> = places.iter().copied().map(to_move).collect();
    let (moved, mut plan) = (distribute(gap.abs(), &movers), base);
    places.into_iter().zip(moved.plan).for_each(|(at, moved)| plan[at] += moved * gap.signum());
    Split { plan, ..ideal }
}

/// Shares round up, so the clusters late in the order get less than their exact share.
fn distribute(total: Replicas, inputs: &[ClusterInput]) -> Split {
    let mut order: Vec<(Reverse<i64>, u32, u32)> =
        inputs.iter().zip(0..).map(|(it, at)| (Reverse(it.weight), it.hash, at)).collect();
    // With no limits each takes at least one, so only that many get any.
    let is_unlimited = |it: &ClusterInput| it.min == 0 && it.max.or(it.estimated).or(it.limited).is_none();
    let mut left_out: i64 = 0;
    if let Some(most) = usize::try_from(total).ok().filter(|most| *most < order.len())
        && inputs.iter().all(|it| is_unlimited(it) && (0..1 << 32).contains(&it.weight))
    {
        order.select_nth_unstable(most);
        left_out = order.drain(most..).map(|(Reverse(weight), ..)| weight).sum();
    }
    order.sort_unstable();
    let mut open: Vec<usize> = order.iter().map(|(.., at)| *at as usize).collect();
    let mut split = Split::of_minimums(total, inputs, &open);
    let mut grew = true;
    while grew && split.unplaced > 0 {
        let (pool, weight) = (split.unplaced, left_out + open.iter().map(|at| inputs[*at].weight).sum::<i64>());
        if weight <= 0 {
            break;
        }
        grew = false;
        open.retain(|&at| {
            let offer =
                (pool.saturating_mul(inputs[at].weight).saturating_add(weight - 1) / weight).min(split.unplaced);
            let offered = split.plan[at] + offer;
            let (taken, overflow) = inputs[at].accept(offered);
            grew |= taken > split.plan[at];
            split.unplaced -= taken - split.plan[at];
            split.plan[at] = taken;
            split.overflow[at] += overflow;
            taken == offered
        });
    }
    split
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Stream, SubjectKey};

    #[test]
    fn a_maximum_that_is_never_reached_changes_no_plan() {
        // It turns off the shortcuts for clusters without limits.
        for case in 0..2000 {
            let mut random = Stream::new(case, "planner").open(SubjectKey::default(), 0);
            let (count, total, most_current) = (random.between(1, 20), random.between(0, 30), random.between(0, 2));
            let input = |_| ClusterInput {
                hash: random.between(0, 50) as u32,
                weight: random.between(0, 9),
                current: random.between(0, most_current),
                ..ClusterInput::default()
            };
            let free: Vec<ClusterInput> = (0..count).map(input).collect();
            let capped: Vec<ClusterInput> = free.iter().map(|it| ClusterInput { max: Some(1000), ..*it }).collect();
            let options = PlannerOptions { avoid_disruption: case % 2 == 0, keep_unschedulable: false };
            assert_eq!(spread(total, &free, options).plan, spread(total, &capped, options).plan, "{total} on {free:?}");
        }
    }
}
