//! `failed_scale_up` and `lost_replicas`: a demand runs less than it wants for longer than a deadline.

mod cause;
mod fit_cache;
mod missing;

use std::collections::BTreeSet;

use self::fit_cache::FitCache;
use self::missing::{KINDS, MissingReplicas};
use crate::checks::alarms::Alarms;
use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::fleet::{
    Change, Demand, DemandId, Detail, Duration, Finding, FindingKind, IdMap, Subject, TargetId, Time, Verb,
};
use crate::trace::{Fact, MemberEvent};

/// A period in which a missing replica fitted, the control plane had no fault, and no new fault hit the demand's targets.
#[derive(Clone, Copy)]
struct Opportunity {
    since: Time,
    /// Replicas are alike, so one that is missing after a loss may rightly be waiting for failover.
    after_loss: bool,
}

#[derive(Default)]
struct DemandState {
    missing: MissingReplicas,
    fits_since: Option<Time>,
    opportunity: Option<Opportunity>,
    last_cycle: Option<Time>,
    alarm: Option<Time>,
}

impl DemandState {
    fn avoidable_at(&self, kind: FindingKind, context: &DetectorContext<'_>) -> Option<Time> {
        let Opportunity { since, after_loss } = self.opportunity?;
        let deadline = missing::deadline(kind, context.deadlines);
        Some(since + if after_loss { deadline.max(context.deadlines.recovery) } else { deadline })
    }
}

#[derive(Default)]
pub struct Shortfalls {
    demands: IdMap<DemandId, DemandState>,
    short: BTreeSet<DemandId>,
    dirty: Vec<DemandId>,
    fit_cache: FitCache,
    fault_free_since: Option<Time>,
    alarms: Alarms<DemandId>,
    episodes: Episodes<(DemandId, FindingKind)>,
    pub scale_up_times: Vec<Duration>,
}

/// Whether an action on one of the demand's targets is a fault for that demand.
fn is_fault_for(verb: Verb, context: &DetectorContext<'_>, demand: &Demand, target: TargetId) -> bool {
    let (truth, policy) = (context.truth, &demand.policy);
    let record = truth.hub.target(target);
    match verb {
        Verb::Uncordon | Verb::Heal | Verb::Recover | Verb::Untaint => false,
        Verb::Label => record.is_some_and(|record| !policy.selects(record)),
        Verb::Taint => record.is_some_and(|record| !policy.admits(record)),
        Verb::SetApis => !truth.members.get(target).condition.apis.serve(&policy.apis),
        Verb::Resize => truth.members.room(demand.id, target) <= 0,
        _ => true,
    }
}

impl Shortfalls {
    pub fn undecided(&self, end: Time) -> Vec<DemandId> {
        let waits = |id: &DemandId| self.demands[*id].missing.batches().iter().any(|batch| batch.due > end);
        self.short.iter().copied().filter(waits).collect()
    }

    fn reset_opportunity(&mut self, demands: impl Iterator<Item = DemandId>) {
        for id in demands {
            if self.demands[id].opportunity.take().is_some() {
                self.dirty.push(id);
            }
        }
    }

    fn review(&mut self, id: DemandId, context: &DetectorContext<'_>) {
        let (truth, state) = (context.truth, &mut self.demands[id]);
        let Some(demand) = truth.hub.active_demand(id).filter(|_| !state.missing.batches().is_empty()) else {
            if self.short.remove(&id) {
                self.fit_cache.forget(id);
                (state.fits_since, state.opportunity) = (None, None);
                KINDS.into_iter().for_each(|kind| self.episodes.end((id, kind), truth.now));
            }
            return;
        };
        self.short.insert(id);
        let fits = self.fit_cache.check(demand, truth);
        state.fits_since = fits.then(|| state.fits_since.unwrap_or(truth.now));
        let after_loss = state.missing.batches().iter().any(|batch| batch.kind == FindingKind::LostReplicas)
            || truth.hub.placement(demand).any(|binding| truth.members.get(binding.target).condition.crashed);
        state.opportunity = (fits && truth.fault_free_since.is_some()).then_some(match state.opportunity {
            Some(opportunity) => Opportunity { after_loss: opportunity.after_loss || after_loss, ..opportunity },
            None => Opportunity { since: truth.now, after_loss },
        });
        self.judge(demand, truth.now, context);
    }

    /// Raises, worsens or ends the demand's findings, and sets its next alarm.
    fn judge(&mut self, demand: &Demand, now: Time, context: &DetectorContext<'_>) {
        let (id, hub) = (demand.id, context.truth.hub);
        let state = &mut self.demands[id];
        for kind in KINDS {
            let Some(since) = state.missing.overdue(kind, now).map(|batch| batch.since).min() else {
                self.episodes.end((id, kind), now);
                continue;
            };
            if self.episodes.get((id, kind)).is_none() {
                let cycle_ran = state.last_cycle >= Some(since).max(state.fits_since);
                let (diagnosis, status) =
                    (cause::diagnose(context.truth, demand, cycle_ran), context.statuses.status(id));
                let mut finding = Finding::new(kind, diagnosis.cause, hub.demand_name(id), since);
                finding.target = diagnosis.stuck.map(|(target, _)| hub.target_name(target).clone());
                let (have, want, on_target) =
                    (Some(status.met), Some(status.wanted), diagnosis.stuck.map(|(_, count)| count));
                finding.detail = Detail { have, want, on_target, about: diagnosis.api, ..Detail::default() };
                self.episodes.raise((id, kind), finding);
            }
            if let Some(finding) = self.episodes.get((id, kind)) {
                finding.missing = finding.missing.max(state.missing.overdue(kind, now).map(|batch| batch.count).sum());
                finding.avoidable |= state.avoidable_at(kind, context).is_some_and(|at| at <= now);
            }
        }
        let times =
            state.missing.batches().iter().flat_map(|batch| [Some(batch.due), state.avoidable_at(batch.kind, context)]);
        let next = times.flatten().filter(|at| *at > now).min();
        if let Some(next) = next.filter(|next| state.alarm.is_none_or(|alarm| *next < alarm)) {
            state.alarm = Some(next);
            self.alarms.set(next, id);
        }
    }
}

impl Detector for Shortfalls {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let hub = context.truth.hub;
        for fact in facts {
            if !self.short.is_empty() {
                self.fit_cache.add_affected(fact, context.truth, &mut self.dirty);
            }
            match fact {
                Fact::Decided { demand, .. } => self.demands[*demand].last_cycle = Some(context.truth.now),
                Fact::Action { verb, subject: Some(Subject::Target(target)), ended: false } => {
                    let is_affected = |id: &DemandId| {
                        hub.active_demand(*id).is_some_and(|it| is_fault_for(*verb, context, it, *target))
                    };
                    self.reset_opportunity(hub.demands_on(*target).filter(is_affected));
                }
                Fact::Member { target, event: MemberEvent::Destroyed, .. } => {
                    self.reset_opportunity(hub.demands_on(*target))
                }
                Fact::Action { verb: Verb::Restore, subject: Some(Subject::Demand(id)), .. } => {
                    self.reset_opportunity([*id].into_iter())
                }
                Fact::Write { change: Change::Binding { old: Some(old), new, .. }, .. }
                    if new.is_evicted() && !old.is_deleting() =>
                {
                    self.reset_opportunity([new.demand].into_iter());
                }
                _ => {}
            }
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        let mut dirty = std::mem::take(&mut self.dirty);
        for change in context.statuses.changes() {
            self.demands[change.demand].missing.record(
                change,
                context.truth.now,
                context.deadlines,
                &mut self.scale_up_times,
            );
            dirty.push(change.demand);
        }
        if std::mem::replace(&mut self.fault_free_since, context.truth.fault_free_since) != self.fault_free_since {
            self.short.iter().for_each(|id| self.demands[*id].opportunity = None);
            dirty.extend(&self.short);
        }
        dirty.sort_unstable();
        dirty.dedup();
        dirty.drain(..).for_each(|id| self.review(id, context));
        self.dirty = dirty;
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        while let Some((now, id)) = self.alarms.pop_due(until) {
            if self.demands[id].alarm.take_if(|alarm| *alarm == now).is_some()
                && let Some(demand) = context.truth.hub.active_demand(id)
            {
                self.judge(demand, now, context);
            }
        }
    }

    fn finish(&mut self, _end: Time) -> Vec<Finding> {
        self.episodes.take()
    }
}
