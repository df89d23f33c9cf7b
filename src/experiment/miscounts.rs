//! Finds the cycles whose bindings are wrong whatever the fleet looks like. One such fault shows as many kinds of finding.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::checks::reading::{eligibility, wants};
use crate::fleet::{
    Actor, Binding, Change, ControllerName, Demand, DemandId, Health, Mode, Outcome, RecordKind, Records, Replicas,
    TargetId, Time,
};
use crate::trace::Backlog;

/// Baselines keep these names.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Miscount {
    BoundTwice,
    /// It replaced a binding with another on the same target.
    Rebound,
    /// It gave several clusters all the replicas that it should divide.
    Undivided,
    TooMany,
    TooFew,
}

/// A cycle whose writes are not all stored yet.
struct OpenCycle {
    before: Vec<Binding>,
    outcome: Outcome,
    writes_left: usize,
}

/// What a cycle left behind.
struct JudgedCycle {
    at: Time,
    miscount: Option<Miscount>,
    targets: Vec<TargetId>,
}

#[derive(Default)]
pub struct Miscounts {
    open: FxHashMap<DemandId, OpenCycle>,
    /// In time order, from a demand's first miscount on.
    judged: FxHashMap<DemandId, Vec<JudgedCycle>>,
    last_edits: FxHashMap<DemandId, (RecordKind, Time)>,
}

/// A replacement may rightly be assigned on top of the wanted count.
pub fn needs_no_replacement(hub: &Records, demand: &Demand, binding: &Binding) -> bool {
    binding.status.pending == 0
        && (binding.status.running == binding.status.applied || binding.status.applied == 0)
        && hub.target(binding.target).is_some_and(|target| {
            eligibility::may_stay(&demand.policy, target)
                && eligibility::missing_api(&demand.policy, &target.report.apis).is_none()
                && target.health == Health::Ready
                && !target.is_terminating()
                && !target.spec.draining
        })
}

/// A count that is wrong again is put down to the demand's `earlier` miscount.
fn judge(hub: &Records, demand: &Demand, cycle: &OpenCycle, earlier: Option<Miscount>) -> Option<Miscount> {
    let (after, count) = (hub.placement(demand), |binding: &Binding| wants::assigned(binding, demand));
    let before: FxHashMap<TargetId, &Binding> = cycle.before.iter().map(|it| (it.target, it)).collect();
    if !after.clone().map(|it| it.target).all_unique() {
        return Some(Miscount::BoundTwice);
    }
    if before.len() == cycle.before.len()
        && after.clone().any(|it| before.get(&it.target).is_some_and(|old| old.id != it.id))
    {
        return Some(Miscount::Rebound);
    }
    if demand.policy.mode != Mode::Divide {
        return None;
    }
    let (wanted, settled) = (wants::total(demand), after.clone().filter(|it| needs_no_replacement(hub, demand, it)));
    let has_raised = after.clone().any(|it| count(it) > before.get(&it.target).map_or(0, |old| count(old)));
    match (after.map(count).sum::<Replicas>().cmp(&wanted), earlier) {
        (Ordering::Greater | Ordering::Less, Some(Miscount::Undivided | Miscount::TooFew))
        | (Ordering::Greater, Some(Miscount::TooMany | Miscount::BoundTwice)) => earlier,
        (Ordering::Greater, _)
            if has_raised && wanted > 1 && settled.clone().filter(|it| count(it) == wanted).count() > 1 =>
        {
            Some(Miscount::Undivided)
        }
        (Ordering::Greater, _) if has_raised && settled.map(count).sum::<Replicas>() > wanted => {
            Some(Miscount::TooMany)
        }
        (Ordering::Less, _) if cycle.outcome == Outcome::Placed => Some(Miscount::TooFew),
        _ => None,
    }
}

impl Miscounts {
    /// A cycle is only held to the demand as it saw it.
    pub fn on_cycle(&mut self, id: DemandId, backlog: &Backlog, cycle: (Outcome, usize), hub: &Records) {
        if self.last_edits.get(&id).is_some_and(|(kind, at)| backlog.may_hold(*kind, *at)) {
            self.open.remove(&id);
            return;
        }
        let (outcome, writes_left) = cycle;
        let before = hub.active_demand(id).into_iter().flat_map(|it| hub.placement(it)).copied().collect();
        self.open.insert(id, OpenCycle { before, outcome, writes_left });
    }

    pub fn on_write(&mut self, at: Time, by: Actor, change: &Change) {
        match change {
            Change::Binding { new, .. } if by == Actor::Controller(ControllerName::SCHEDULER) => {
                self.open.entry(new.demand).and_modify(|it| it.writes_left = it.writes_left.saturating_sub(1));
            }
            Change::Demand { old, new, .. } if old.as_ref().is_none_or(|old| old.generation != new.generation) => {
                self.open.remove(&new.id);
                self.last_edits.insert(new.id, (change.kind(), at));
            }
            _ => {}
        }
    }

    /// Returns the demand if the last write of its cycle has just been stored.
    pub fn judge_if_stored<'a>(&mut self, at: Time, id: DemandId, hub: &'a Records) -> Option<&'a Demand> {
        self.open.get(&id).filter(|it| it.writes_left == 0)?;
        let (cycle, demand) = self.open.remove(&id).zip(hub.active_demand(id))?;
        let earlier = self.judged.get(&id).and_then(|all| all.first()?.miscount);
        let miscount = judge(hub, demand, &cycle, earlier);
        if miscount.or(earlier).is_some() {
            let targets = hub.placement(demand).map(|it| it.target).collect();
            self.judged.entry(id).or_default().push(JudgedCycle { at, miscount, targets });
        }
        Some(demand)
    }

    /// The cycles whose bindings were in force at some time from `from` to `to`.
    fn between(all: &[JudgedCycle], from: Time, to: Time) -> impl Iterator<Item = &JudgedCycle> {
        all[all.partition_point(|it| it.at < from).saturating_sub(1)..].iter().take_while(move |it| it.at <= to)
    }

    pub fn of_demand(&self, id: DemandId, from: Time, to: Time) -> Option<Miscount> {
        Self::between(self.judged.get(&id)?, from, to).find_map(|it| it.miscount)
    }

    /// The earliest that puts too much on the target.
    pub fn on_target(&self, id: TargetId, from: Time, to: Time) -> Option<Miscount> {
        let all = self.judged.iter().flat_map(|(of, all)| Self::between(all, from, to).map(move |it| (of, it)));
        let there =
            all.filter(|(_, it)| it.targets.contains(&id) && it.miscount.is_some_and(|it| it != Miscount::TooFew));
        there.min_by_key(|(of, it)| (it.at, **of))?.1.miscount
    }
}
