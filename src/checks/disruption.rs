//! `disruption`: the control plane's own removals left a workload running less than it both had and wants.
//!
//! The harm shows when sync removes the replicas. The blame is settled earlier, when the binding is lowered.

use rustc_hash::FxHashMap;

use super::episodes::Episodes;
use super::{Detector, Scene, fit};
use crate::fleet::{Binding, Cause, Change, Demand, DemandId, Finding, FindingKind, Replicas, TargetId, Time};
use crate::trace::{ChangedBy, Fact};

/// Why a binding was lowered. Of several reasons that sync has not acted on yet, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Motive {
    /// By the hub's records, it did no harm.
    Sound,
    Rash,
    Evicted,
}

struct Removal {
    demand: DemandId,
    target: TargetId,
    stopped: Replicas,
    avoidable: bool,
}

#[derive(Default)]
pub struct Disruptions {
    motives: FxHashMap<(DemandId, TargetId), Motive>,
    removals: Vec<Removal>,
    episodes: Episodes<DemandId>,
}

/// What a binding keeps running. One that is only marked for retirement still does.
fn kept(binding: &Binding, demand: &Demand) -> Replicas {
    if binding.is_deleting() || binding.owner != demand.incarnation { 0 } else { binding.share(demand) }
}

fn motive(lowered: &Binding, demand: &Demand, scene: &Scene<'_>) -> Motive {
    let (hub, recent_views) = (scene.truth.hub, scene.recent_views);
    if lowered.is_evicted() {
        return Motive::Evicted;
    }
    if recent_views.running(lowered).any(|running| demand.useful(running) <= kept(lowered, demand)) {
        return Motive::Sound;
    }
    let left = hub
        .bindings(demand.id)
        .iter()
        .map(|it| demand.useful(recent_views.most_running(hub, it).min(kept(it, demand))));
    let mut wanted = demand.wanted();
    if demand.goes_everywhere() {
        let is_home = |it: &&Binding| {
            hub.target(it.target)
                .is_some_and(|at| at.is_ready() && !at.is_terminating() && demand.policy.mismatch(at).is_none())
        };
        wanted = wanted.max(demand.replicas * hub.placement(demand).filter(is_home).count() as Replicas);
    }
    let wanted = recent_views.earlier_wants(demand).map_or(wanted, |earlier| earlier.min(wanted));
    if left.sum::<Replicas>() + recent_views.just_evicted(demand.id) >= wanted { Motive::Sound } else { Motive::Rash }
}

impl Disruptions {
    fn note_write(&mut self, old: Option<&Binding>, new: &Binding, scene: &Scene<'_>) {
        let key = (new.demand, new.target);
        let Some(demand) = scene.truth.hub.active_demand(new.demand) else { return };
        let before = old.map_or(0, |old| kept(old, demand));
        if kept(new, demand) < before {
            let motive = motive(new, demand, scene);
            self.motives.entry(key).and_modify(|earlier| *earlier = motive.max(*earlier)).or_insert(motive);
        }
    }

    fn note_removal(&mut self, id: DemandId, target: TargetId, [before, after]: [Replicas; 2], scene: &Scene<'_>) {
        let motive = self.motives.get(&(id, target)).copied();
        let Some(demand) = scene.truth.hub.active_demand(id).filter(|_| motive != Some(Motive::Evicted)) else {
            return;
        };
        // With no binding lowered, sync followed the demand's own count or emptied the target of its own accord.
        let still_wanted =
            || scene.truth.hub.bindings_on(id, target).iter().any(|binding| kept(binding, demand) > after);
        let unprompted = || still_wanted() && scene.recent_views.earlier_wants(demand).is_none();
        let avoidable = motive.map_or_else(unprompted, |motive| motive == Motive::Rash);
        let stopped = demand.useful(before) - demand.useful(after);
        self.removals.extend((stopped > 0).then_some(Removal { demand: id, target, stopped, avoidable }));
    }
}

impl Detector for Disruptions {
    fn observe(&mut self, facts: &[Fact], scene: &Scene<'_>) {
        for fact in facts {
            match fact {
                Fact::Write { change: Change::Binding { old, new, .. }, .. } => {
                    self.note_write(old.as_ref(), new, scene)
                }
                Fact::Replicas { demand, target, before, after, changed_by } => {
                    if *changed_by == ChangedBy::Sync && after.running < before.running {
                        self.note_removal(*demand, *target, [before.running, after.running], scene);
                    }
                    // Sync may be behind: a motive stands until the copy is as small as its binding.
                    let hub = scene.truth.hub;
                    let bound = |demand: &Demand| {
                        hub.bindings_on(demand.id, *target).iter().map(|it| kept(it, demand)).sum::<Replicas>()
                    };
                    // A call that was sent before an eviction can land after it, and is not its end.
                    let applied_for = scene.truth.members.copy(*demand, *target).map(|copy| copy.binding);
                    let is_evicted = || {
                        applied_for.and_then(|id| hub.binding(*demand, *target, id)).is_none_or(|it| it.is_evicted())
                    };
                    let caught_up =
                        || hub.active_demand(*demand).is_some_and(|it| after.total() == bound(it)) && !is_evicted();
                    if after.total() == 0 || (*changed_by == ChangedBy::Sync && caught_up()) {
                        self.motives.remove(&(*demand, *target));
                    }
                }
                _ => {}
            }
        }
    }

    fn settle(&mut self, scene: &Scene<'_>) {
        let (hub, now) = (scene.truth.hub, scene.truth.now);
        for shift in scene.supply.shifts() {
            let restored = |finding: &Finding| {
                finding.detail.want.is_some_and(|had| shift.after.running >= had.min(shift.after.wanted))
            };
            if self.episodes.get(shift.demand).is_some_and(|finding| restored(finding)) {
                self.episodes.end(shift.demand, now);
            }
        }
        for Removal { demand: id, target, stopped, avoidable } in self.removals.drain(..) {
            let shifts = scene.supply.shifts();
            let Some(shift) = shifts.get(shifts.partition_point(|shift| shift.demand < id)) else { continue };
            // An earlier namesake's copy never counted as running.
            let had = (shift.after.running + stopped).min(shift.before.running).min(shift.after.wanted);
            let Some(demand) = hub.active_demand(id).filter(|_| shift.after.running < had) else { continue };
            let is_coming = |it: &Binding| {
                it.target != target && it.share(demand) > fit::own(scene.truth, demand, it.target).running
            };
            let cause =
                if hub.placement(demand).any(is_coming) { Cause::ReplacementNotRunning } else { Cause::NoReplacement };
            let had = self
                .episodes
                .get(id)
                .and_then(|open| open.detail.want)
                .map_or(had, |earlier| earlier.min(shift.after.wanted).max(had));
            let mut finding =
                Finding::new(FindingKind::Disruption, cause, hub.demand_name(id), now).on(hub.target_name(target));
            (finding.avoidable, finding.missing) = (avoidable, had - shift.after.running);
            finding.detail.want = Some(had);
            self.episodes.raise(id, finding);
        }
    }

    fn finish(&mut self, _end: Time) -> Vec<Finding> {
        self.episodes.take()
    }
}
