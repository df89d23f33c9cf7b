//! The report of a maintenance drill: what moved where, and how low each demand dipped.

use std::collections::BTreeMap;

use crate::checks::Dip;
use crate::fleet::{DemandId, IdMap, Name, Replicas, TargetId, Verb};
use crate::results::{LowPoint, Move};
use crate::scenario::Plan;
use crate::world::Truth;

/// What runs where, by demand.
#[derive(Clone)]
pub struct PlacementSnapshot(Vec<(DemandId, TargetId, Replicas)>);

impl PlacementSnapshot {
    pub fn take(truth: Truth<'_>) -> Self {
        let copies = truth
            .hub
            .catalog()
            .demands
            .iter()
            .flat_map(|(id, _)| truth.members.copies(id).iter().map(move |it| (id, it)));
        Self(copies.map(|(id, copy)| (id, copy.target, copy.counts.running)).collect())
    }

    /// What runs at the start of a drill is what the scenario says, even if its first event is at time 0.
    pub fn as_placed(plan: &Plan) -> Self {
        let placed =
            plan.demands.iter().flat_map(|it| it.placed.iter().map(|(target, count)| (it.record.id, target, count)));
        Self(placed.collect())
    }

    pub fn moves_since(&self, truth: Truth<'_>) -> Vec<Move> {
        let mut changes: Vec<(DemandId, TargetId, Replicas)> = Self::take(truth).0;
        changes.extend(self.0.iter().map(|(id, target, count)| (*id, *target, -count)));
        changes.sort_unstable();
        let moved = |changes: &[(DemandId, TargetId, Replicas)]| {
            let net = changes
                .chunk_by(|one, other| one.1 == other.1)
                .map(|at| (at[0].1, at.iter().map(|it| it.2).sum::<Replicas>()));
            let side = |sign: i64| -> BTreeMap<Name, Replicas> {
                net.clone()
                    .filter(|(_, change)| change.signum() == sign)
                    .map(|(at, it)| (truth.hub.target_name(at).clone(), it.abs()))
                    .collect()
            };
            let (subject, from) =
                (truth.hub.demand_name(changes[0].0), Some(side(-1)).filter(|from| !from.is_empty())?);
            Some(Move { subject: subject.clone(), from, to: Some(side(1)).filter(|to| !to.is_empty())? })
        };
        changes.chunk_by(|one, other| one.0 == other.0).filter_map(moved).collect()
    }
}

/// Lowest share first.
pub fn low_points(dips: &IdMap<DemandId, Option<Dip>>, truth: Truth<'_>) -> Vec<LowPoint> {
    let dipped = dips.iter().filter_map(|(id, dip)| Some((id, dip.filter(|it| it.lowest_share.is_short())?)));
    let mut points: Vec<LowPoint> = dipped
        .map(|(id, it)| LowPoint {
            subject: truth.hub.demand_name(id).clone(),
            at: it.lowest_share.at,
            running: it.lowest_share.running,
            wanted: it.lowest_share.wanted,
            since: it.since,
            until: it.until,
            end: it.latest.running,
            lowest_until: it.lowest_until,
            recovered_at: (!it.latest.is_short()).then_some(it.latest_since),
        })
        .collect();
    let cross = |one: &LowPoint, other: &LowPoint| i128::from(one.running) * i128::from(other.wanted);
    points.sort_by(|one, other| cross(one, other).cmp(&cross(other, one)));
    points
}

pub fn is_drill(plan: &Plan) -> bool {
    let is_maintenance =
        plan.script.iter().any(|event| event.waves.is_some() || matches!(event.verb, Verb::Upgrade | Verb::Drain));
    is_maintenance || (!plan.script.is_empty() && plan.demands.iter().any(|demand| !demand.placed.is_empty()))
}
