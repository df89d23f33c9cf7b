//! `disruption`: the control plane's own removals left a workload running less than it both had and wants.
//!
//! It is raised when sync removes the replicas. Whether it was avoidable is decided earlier, when the binding is lowered.

use rustc_hash::FxHashMap;

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::fit;
use crate::fleet::{Binding, Cause, Change, Demand, DemandId, Finding, FindingKind, Replicas, TargetId, Time};
use crate::trace::{ChangedBy, Fact};

/// How a binding was lowered. Of several lowerings that sync has not acted on yet, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Lowering {
    /// By the hub's records, it did no harm.
    Harmless,
    Harmful,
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
    lowerings: FxHashMap<(DemandId, TargetId), Lowering>,
    removals: Vec<Removal>,
    episodes: Episodes<DemandId>,
}

/// What a binding keeps running. One that is only marked for retirement still does.
fn kept(binding: &Binding, demand: &Demand) -> Replicas {
    if binding.is_deleting() || binding.owner != demand.incarnation { 0 } else { binding.share(demand) }
}

fn lowering(lowered: &Binding, demand: &Demand, context: &DetectorContext<'_>) -> Lowering {
    let (hub, recent_views) = (context.truth.hub, context.recent_views);
    if lowered.is_evicted() {
        return Lowering::Evicted;
    }
    if recent_views.running(lowered).any(|running| demand.counted_replicas(running) <= kept(lowered, demand)) {
        return Lowering::Harmless;
    }
    let left = hub
        .bindings(demand.id)
        .iter()
        .map(|it| demand.counted_replicas(recent_views.most_running(hub, it).min(kept(it, demand))));
    let mut wanted = demand.wanted();
    if demand.goes_everywhere() {
        let hosts_copy = |it: &&Binding| {
            hub.target(it.target)
                .is_some_and(|at| at.is_ready() && !at.is_terminating() && demand.policy.mismatch(at).is_none())
        };
        wanted = wanted.max(demand.replicas * hub.placement(demand).filter(hosts_copy).count() as Replicas);
    }
    let wanted = recent_views.earlier_wanted(demand).map_or(wanted, |earlier| earlier.min(wanted));
    if left.sum::<Replicas>() + recent_views.just_evicted(demand.id) >= wanted {
        Lowering::Harmless
    } else {
        Lowering::Harmful
    }
}

impl Disruptions {
    fn note_write(&mut self, old: Option<&Binding>, new: &Binding, context: &DetectorContext<'_>) {
        let key = (new.demand, new.target);
        let Some(demand) = context.truth.hub.active_demand(new.demand) else { return };
        let before = old.map_or(0, |old| kept(old, demand));
        if kept(new, demand) < before {
            let lowering = lowering(new, demand, context);
            self.lowerings.entry(key).and_modify(|earlier| *earlier = lowering.max(*earlier)).or_insert(lowering);
        }
    }

    fn note_removal(
        &mut self,
        id: DemandId,
        target: TargetId,
        [before, after]: [Replicas; 2],
        context: &DetectorContext<'_>,
    ) {
        let lowering = self.lowerings.get(&(id, target)).copied();
        let Some(demand) = context.truth.hub.active_demand(id).filter(|_| lowering != Some(Lowering::Evicted)) else {
            return;
        };
        // With no binding lowered, sync followed the demand's own count or emptied the target of its own accord.
        let still_wanted =
            || context.truth.hub.bindings_on(id, target).iter().any(|binding| kept(binding, demand) > after);
        let by_sync_alone = || still_wanted() && context.recent_views.earlier_wanted(demand).is_none();
        let avoidable = lowering.map_or_else(by_sync_alone, |lowering| lowering == Lowering::Harmful);
        let stopped = demand.counted_replicas(before) - demand.counted_replicas(after);
        self.removals.extend((stopped > 0).then_some(Removal { demand: id, target, stopped, avoidable }));
    }
}

impl Detector for Disruptions {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        for fact in facts {
            match fact {
                Fact::Write { change: Change::Binding { old, new, .. }, .. } => {
                    self.note_write(old.as_ref(), new, context)
                }
                Fact::Replicas { demand, target, before, after, changed_by } => {
                    if *changed_by == ChangedBy::Sync && after.running < before.running {
                        self.note_removal(*demand, *target, [before.running, after.running], context);
                    }
                    // Sync may be behind: a lowering counts until the copy is as small as its binding.
                    let hub = context.truth.hub;
                    let bound = |demand: &Demand| {
                        hub.bindings_on(demand.id, *target).iter().map(|it| kept(it, demand)).sum::<Replicas>()
                    };
                    // A call that was sent before an eviction can land after it, and is not its end.
                    let applied_for = context.truth.members.copy(*demand, *target).map(|copy| copy.binding);
                    let is_evicted = || {
                        applied_for.and_then(|id| hub.binding(*demand, *target, id)).is_none_or(|it| it.is_evicted())
                    };
                    let caught_up =
                        || hub.active_demand(*demand).is_some_and(|it| after.total() == bound(it)) && !is_evicted();
                    if after.total() == 0 || (*changed_by == ChangedBy::Sync && caught_up()) {
                        self.lowerings.remove(&(*demand, *target));
                    }
                }
                _ => {}
            }
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        let (hub, now) = (context.truth.hub, context.truth.now);
        for change in context.statuses.changes() {
            let restored = |finding: &Finding| {
                finding.detail.want.is_some_and(|had| change.after.running >= had.min(change.after.wanted))
            };
            if self.episodes.get(change.demand).is_some_and(|finding| restored(finding)) {
                self.episodes.end(change.demand, now);
            }
        }
        for Removal { demand: id, target, stopped, avoidable } in self.removals.drain(..) {
            let changes = context.statuses.changes();
            let Some(change) = changes.get(changes.partition_point(|change| change.demand < id)) else { continue };
            // The copy of an earlier demand of that name never counted as running.
            let had = (change.after.running + stopped).min(change.before.running).min(change.after.wanted);
            let Some(demand) = hub.active_demand(id).filter(|_| change.after.running < had) else { continue };
            let is_coming = |it: &Binding| {
                it.target != target && it.share(demand) > fit::replicas_on(context.truth, demand, it.target).running
            };
            let cause =
                if hub.placement(demand).any(is_coming) { Cause::ReplacementNotRunning } else { Cause::NoReplacement };
            let had = self
                .episodes
                .get(id)
                .and_then(|open| open.detail.want)
                .map_or(had, |earlier| earlier.min(change.after.wanted).max(had));
            let mut finding =
                Finding::new(FindingKind::Disruption, cause, hub.demand_name(id), now).on(hub.target_name(target));
            (finding.avoidable, finding.missing) = (avoidable, had - change.after.running);
            finding.detail.want = Some(had);
            self.episodes.raise(id, finding);
        }
    }

    fn finish(&mut self, _end: Time) -> Vec<Finding> {
        self.episodes.take()
    }
}
