//! `disruption`: the control plane's own removals left a workload running less than it both had and wants.
//!
//! It is raised when sync removes the replicas. Whether it was avoidable is decided earlier, when the binding is lowered.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::api_gaps::ApiGaps;
use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::reading::{eligibility, wants};
use crate::checks::replica_status::ReplicaStatus;
use crate::fleet::{
    Binding, Cause, Change, Demand, DemandId, Duration, Finding, FindingKind, Mode, Replicas, Target, TargetId, Time,
};
use crate::trace::{ChangedBy, Fact};
use crate::world::Truth;

/// How a binding was lowered. Of several lowerings that sync has not acted on yet, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Lowering {
    /// By the hub's records, it did no harm.
    Harmless,
    Harmful,
    Evicted,
}

#[derive(Clone)]
struct Removal {
    demand: DemandId,
    target: TargetId,
    stopped: Replicas,
    avoidable: bool,
}

#[derive(Clone)]
pub struct Disruptions {
    api_gaps: ApiGaps,
    lowerings: FxHashMap<(DemandId, TargetId), Lowering>,
    /// Copies that a member started again after a crash, although their binding had gone. They were lost already.
    written_off: FxHashSet<(DemandId, TargetId)>,
    /// When a binding was made for a copy that had none. Sync may already have sent that copy's removal.
    rebound_at: FxHashMap<(DemandId, TargetId), Time>,
    removals: Vec<Removal>,
    episodes: Episodes<DemandId>,
}

/// What a binding keeps running. One that is only marked for retirement still does.
fn kept(binding: &Binding, demand: &Demand) -> Replicas {
    if binding.is_deleting() || binding.owner != demand.incarnation { 0 } else { binding.share(demand) }
}

/// What was last found to be left of a demand. One write may lower thousands of its bindings.
#[derive(Default)]
struct Left {
    demand: DemandId,
    is_any_running: OnceCell<bool>,
    running: OnceCell<Replicas>,
    /// If it goes everywhere: its bindings on ready clusters that it is meant for.
    wanted_copies: OnceCell<Replicas>,
}

fn lowering(lowered: &Binding, demand: &Demand, known: &mut Option<Left>, context: &DetectorContext<'_>) -> Lowering {
    let (hub, recent_views) = (context.truth.hub, context.recent_views);
    if lowered.is_evicted() {
        return Lowering::Evicted;
    }
    if recent_views.running(lowered).any(|running| wants::counted(demand, running) <= kept(lowered, demand)) {
        return Lowering::Harmless;
    }
    let most_running = |it: &Binding| wants::counted(demand, recent_views.most_running(hub, it, kept(it, demand)));
    let left = || hub.bindings(demand.id).iter().map(most_running);
    if let (Mode::Duplicate, Some(clusters)) = (demand.policy.mode, demand.clusters) {
        // Of a duplicate, only as many copies count as it asks for.
        let lost = recent_views.running(lowered).min().map_or(0, |running| wants::counted(demand, running));
        if left().filter(|running| *running >= lost).count() >= clusters as usize {
            return Lowering::Harmless;
        }
    }
    known.take_if(|it| it.demand != demand.id);
    let known = known.get_or_insert_with(|| Left { demand: demand.id, ..Left::default() });
    let is_everywhere = wants::is_everywhere(demand);
    let is_wanted_on = |target: &Target| eligibility::is_matching(&demand.policy, target);
    let is_ruled_out = |target: &Target| {
        !is_wanted_on(target) || eligibility::missing_api(&demand.policy, &target.report.apis).is_some()
    };
    let runs_elsewhere = || *known.is_any_running.get_or_init(|| left().any(|running| running > 0));
    if is_everywhere && recent_views.target(hub, lowered.target).any(|it| is_ruled_out(it)) && runs_elsewhere() {
        return Lowering::Harmless;
    }
    let is_wanted =
        |it: &&Binding| it.serves(demand) && hub.target(it.target).is_some_and(|it| it.is_ready() && is_wanted_on(it));
    let mut wanted = wants::total(demand);
    if is_everywhere {
        let wanted_copies =
            *known.wanted_copies.get_or_init(|| hub.bindings(demand.id).iter().filter(is_wanted).count() as Replicas);
        let is_counted = hub.binding(demand.id, lowered.target, lowered.id).filter(is_wanted).is_some();
        // Nothing replaces such a copy, so it is wanted on its own cluster even while that is unready.
        let own = hub.target(lowered.target).is_some_and(|it| is_wanted_on(it));
        wanted = wanted.max(demand.replicas * (wanted_copies - Replicas::from(is_counted) + Replicas::from(own)));
    }
    let wanted = recent_views.earlier_wanted(demand).map_or(wanted, |earlier| earlier.min(wanted));
    let running = *known.running.get_or_init(|| left().sum());
    if running + recent_views.just_evicted(demand.id) >= wanted { Lowering::Harmless } else { Lowering::Harmful }
}

/// Of a duplicate's copies, only as many count as it asks for.
fn useful(demand: &Demand, status: ReplicaStatus) -> Replicas {
    let status = status.updates_aside();
    if wants::is_everywhere(demand) { status.running } else { status.met }
}

impl Disruptions {
    /// `api_gap` is how long a copy that is meant for every cluster should outlast a missing API.
    pub fn new(api_gap: Duration) -> Self {
        let (lowerings, written_off, rebound_at, removals, episodes) = Default::default();
        Self { api_gaps: ApiGaps::new(api_gap), lowerings, written_off, rebound_at, removals, episodes }
    }

    fn note_write(
        &mut self,
        old: Option<&Binding>,
        new: &Binding,
        left: &mut Option<Left>,
        context: &DetectorContext<'_>,
    ) {
        let key = (new.demand, new.target);
        if old.is_none() {
            self.written_off.remove(&key);
            let Truth { hub, members, now, .. } = context.truth;
            if members.copy(new.demand, new.target).is_some() && hub.bindings_on(new.demand, new.target).len() == 1 {
                self.rebound_at.insert(key, now);
            }
        }
        let Some(demand) = context.truth.hub.active_demand(new.demand) else { return };
        let before = old.map_or(0, |old| kept(old, demand));
        if kept(new, demand) < before {
            let lowering = lowering(new, demand, left, context);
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
        let was_just_unbound =
            || self.rebound_at.get(&(id, target)).is_some_and(|at| context.truth.now - *at <= context.max_view_age());
        let by_sync_alone =
            || still_wanted() && !was_just_unbound() && context.recent_views.earlier_wanted(demand).is_none();
        let avoidable = lowering.map_or_else(by_sync_alone, |lowering| lowering == Lowering::Harmful);
        if avoidable {
            // A copy that was unbound may hide this removal, so its own is no longer excused.
            let since = context.truth.now - context.max_view_age();
            self.written_off.retain(|(demand, _)| *demand != id);
            self.rebound_at.retain(|(demand, _), at| *demand != id && *at >= since);
        }
        let stopped = wants::counted(demand, before) - wants::counted(demand, after);
        self.removals.extend((stopped > 0).then_some(Removal { demand: id, target, stopped, avoidable }));
    }
}

impl Detector for Disruptions {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let mut left: Option<Left> = None;
        for fact in facts {
            match fact {
                Fact::Write { change: Change::Binding { old, new, .. }, .. } => {
                    self.note_write(old.as_ref(), new, &mut left, context)
                }
                Fact::Member { target, .. } => {
                    for (demand, finding) in self.api_gaps.closed_soon(*target, context) {
                        self.episodes.raise(demand, finding);
                    }
                }
                // A new copy gets its revision before its replicas. That does not empty it.
                Fact::Replicas { before, changed_by: ChangedBy::Release, .. } if before.total() == 0 => {}
                Fact::Replicas { demand, target, before, after, changed_by } => {
                    let (key, hub) = ((*demand, *target), context.truth.hub);
                    if before.admitted() == 0
                        && *changed_by == ChangedBy::Member
                        && hub.bindings_on(*demand, *target).is_empty()
                    {
                        self.written_off.insert(key);
                    }
                    let is_written_off = if after.total() == 0 {
                        self.written_off.remove(&key)
                    } else {
                        self.written_off.contains(&key)
                    };
                    if *changed_by == ChangedBy::Sync && after.running < before.running && !is_written_off {
                        self.note_removal(*demand, *target, [before.running, after.running], context);
                    }
                    // Sync may be behind: a lowering counts until the copy is as small as its binding.
                    let bound = |demand: &Demand| {
                        hub.bindings_on(demand.id, *target).iter().map(|it| kept(it, demand)).sum::<Replicas>()
                    };
                    // A call that was sent before an eviction can land after it, and is not its end.
                    let is_evicted = || {
                        let applied_for = context.truth.members.copy(*demand, *target).map(|copy| copy.binding);
                        applied_for.and_then(|id| hub.binding(*demand, *target, id)).is_none_or(|it| it.is_evicted())
                    };
                    let caught_up =
                        || hub.active_demand(*demand).is_some_and(|it| after.total() == bound(it)) && !is_evicted();
                    if self.lowerings.contains_key(&key)
                        && (after.total() == 0 || (*changed_by == ChangedBy::Sync && caught_up()))
                    {
                        self.lowerings.remove(&key);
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
                finding.detail.want.is_some_and(|had| {
                    hub.active_demand(change.demand)
                        .is_none_or(|it| useful(it, change.after) >= had.min(change.after.wanted))
                })
            };
            if self.episodes.get(change.demand).is_some_and(|finding| restored(finding)) {
                self.episodes.end(change.demand, now);
            }
        }
        for Removal { demand: id, target, stopped, avoidable } in self.removals.drain(..) {
            let changes = context.statuses.changes();
            let Some(change) = changes.get(changes.partition_point(|change| change.demand < id)) else { continue };
            let Some(demand) = hub.active_demand(id) else { continue };
            let (before, after) = (useful(demand, change.before), useful(demand, change.after));
            if let Some(record) = hub.target(target).filter(|_| wants::is_everywhere(demand) && after > 0) {
                // Its copy is meant to go with its cluster, however the others fare.
                if !eligibility::may_stay(&demand.policy, record)
                    || (!record.is_terminating() && self.api_gaps.removed(demand, target, stopped, before, context))
                {
                    continue;
                }
            }
            // The copy of an earlier demand of that name never counted as running.
            let had = (after + stopped).min(before).min(change.after.wanted);
            if after >= had {
                continue;
            }
            let is_coming = |it: &Binding| {
                it.target != target && it.share(demand) > wants::replicas_on(context.truth, demand, it.target).running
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
            (finding.avoidable, finding.missing) = (avoidable, had - after);
            finding.detail.want = Some(had);
            self.episodes.raise(id, finding);
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
