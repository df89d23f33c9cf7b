//! KubeAdmiral's strategy `Binpack`: fill clusters one after another, in rank order.

use std::cmp::Ordering;

use super::auto_migration::MigrationInfo;
use super::planner::{ClusterInput, PlannerOptions, Split, at_most};
use crate::fleet::{Demand, Records, Replicas, Target, TargetId};
use crate::scheduler::parts::placement::binding_on;

/// Whether nothing should change, because pods are still being scheduled and no cluster in use has to give any up.
pub fn waits(
    view: &Records,
    demand: &Demand,
    stuck: &MigrationInfo,
    selected: &[&Target],
    inputs: &[ClusterInput],
) -> bool {
    let current =
        |target: TargetId| binding_on(view, demand, target).map_or(0, |it| it.replicas.unwrap_or(demand.replicas));
    let is_placing =
        stuck.admitted.iter().any(|(at, admitted)| admitted != stuck.capacity.get(at).unwrap_or_else(|| current(at)));
    let dropped = view.placement(demand).any(|binding| selected.iter().all(|target| target.id != binding.target));
    is_placing && !dropped && inputs.iter().all(|cluster| cluster.limited.is_none_or(|limit| cluster.current <= limit))
}

/// `admitted` is how many replicas have found room on each cluster.
pub fn pack(total: Replicas, inputs: &[ClusterInput], admitted: &[Replicas], planner_options: PlannerOptions) -> Split {
    let all: Vec<usize> = (0..inputs.len()).collect();
    let mut ideal = fill(total, inputs, &all);
    if !planner_options.avoid_disruption {
        return ideal;
    }
    if !planner_options.keep_unschedulable {
        let settled: Vec<Replicas> =
            inputs.iter().zip(admitted).map(|(it, count)| at_most(*count, it.limited)).collect();
        let unplaced = total - settled.iter().sum::<Replicas>();
        if unplaced == 0 {
            return Split { plan: settled, overflow: vec![0; inputs.len()], unplaced: 0 };
        }
        ideal.overflow.iter_mut().for_each(|overflow| *overflow = (*overflow).min(unplaced).max(0));
    }
    let base: Vec<Replicas> = inputs.iter().map(ClusterInput::base).collect();
    let held: Replicas = base.iter().sum();
    let direction = ideal.plan.iter().sum::<Replicas>().cmp(&held);
    let to_move = |at: &usize| match (direction, &inputs[*at]) {
        (Ordering::Greater, &ClusterInput { min, max, limited, .. }) => {
            ClusterInput { min, max: max.map(|max| max - base[*at]), limited, ..ClusterInput::default() }
        }
        _ => ClusterInput { max: Some(base[*at]), ..ClusterInput::default() },
    };
    let movers: Vec<ClusterInput> = all.iter().map(to_move).collect();
    let mut order: Vec<usize> = all.iter().copied().filter(|at| ideal.plan[*at].cmp(&base[*at]) == direction).collect();
    if direction == Ordering::Less {
        order.reverse();
    }
    let sign = direction as i64;
    let moved = fill((total - held) * sign, &movers, &order);
    Split { plan: base.iter().zip(moved.plan).map(|(base, moved)| base + moved * sign).collect(), ..ideal }
}

fn fill(total: Replicas, inputs: &[ClusterInput], order: &[usize]) -> Split {
    let mut split = Split::of_minimums(total, inputs, order);
    for &at in order {
        let (taken, overflow) = inputs[at].accept(split.plan[at] + split.unplaced);
        split.unplaced -= taken - split.plan[at];
        split.plan[at] = taken;
        split.overflow[at] = split.overflow[at].max(overflow);
    }
    split
}
