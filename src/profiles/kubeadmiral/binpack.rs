//! KubeAdmiral's strategy `Binpack`: fill clusters one after another, in rank order.

use std::cmp::Ordering;

use super::auto_migration::MigrationInfo;
use super::planner::{Bidder, Caution, Split, at_most};
use crate::fleet::{Demand, Records, Replicas, Target, TargetId};
use crate::scheduler::parts::placement::held;

/// Whether nothing should change, because pods are still finding their places and no incumbent has to give any up.
pub fn waits(view: &Records, demand: &Demand, stuck: &MigrationInfo, selected: &[&Target], bidders: &[Bidder]) -> bool {
    let current = |target: TargetId| held(view, demand, target).map_or(0, |it| it.replicas.unwrap_or(demand.replicas));
    let unsettled =
        stuck.admitted.iter().any(|(at, admitted)| admitted != stuck.capacity.get(at).unwrap_or_else(|| current(at)));
    let dropped = view.placement(demand).any(|binding| selected.iter().all(|target| target.id != binding.target));
    unsettled && !dropped && bidders.iter().all(|bidder| bidder.limited.is_none_or(|limit| bidder.current <= limit))
}

/// `admitted` is how many replicas have found room on each bidder.
pub fn pack(total: Replicas, bidders: &[Bidder], admitted: &[Replicas], caution: Caution) -> Split {
    let all: Vec<usize> = (0..bidders.len()).collect();
    let mut ideal = fill(total, bidders, &all);
    if !caution.avoid_disruption {
        return ideal;
    }
    if !caution.keep_unschedulable {
        let settled: Vec<Replicas> =
            bidders.iter().zip(admitted).map(|(it, count)| at_most(*count, it.limited)).collect();
        let homeless = total - settled.iter().sum::<Replicas>();
        if homeless == 0 {
            return Split { plan: settled, overflow: vec![0; bidders.len()], unplaced: 0 };
        }
        ideal.overflow.iter_mut().for_each(|overflow| *overflow = (*overflow).min(homeless).max(0));
    }
    let base: Vec<Replicas> = bidders.iter().map(Bidder::base).collect();
    let held: Replicas = base.iter().sum();
    let direction = ideal.plan.iter().sum::<Replicas>().cmp(&held);
    let mover = |at: &usize| match (direction, &bidders[*at]) {
        (Ordering::Greater, &Bidder { min, max, limited, .. }) => {
            Bidder { min, max: max.map(|max| max - base[*at]), limited, ..Bidder::default() }
        }
        _ => Bidder { max: Some(base[*at]), ..Bidder::default() },
    };
    let movers: Vec<Bidder> = all.iter().map(mover).collect();
    let mut order: Vec<usize> = all.iter().copied().filter(|at| ideal.plan[*at].cmp(&base[*at]) == direction).collect();
    if direction == Ordering::Less {
        order.reverse();
    }
    let sign = direction as i64;
    let moved = fill((total - held) * sign, &movers, &order);
    Split { plan: base.iter().zip(moved.plan).map(|(base, moved)| base + moved * sign).collect(), ..ideal }
}

fn fill(total: Replicas, bidders: &[Bidder], order: &[usize]) -> Split {
    let mut split = Split::of_minimums(total, bidders, order);
    for &at in order {
        let (taken, overflow) = bidders[at].accept(split.plan[at] + split.unplaced);
        split.unplaced -= taken - split.plan[at];
        split.plan[at] = taken;
        split.overflow[at] = split.overflow[at].max(overflow);
    }
    split
}
