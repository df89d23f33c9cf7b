//! Follows each short demand's deadlines, and for how long it has had a place to go.

use std::collections::BTreeSet;

use super::attribution::{Moment, Shortfall};
use super::cause::{self, BeyondHelp};
use super::fit_cache::FitCache;
use super::missing::{self, KINDS};
use crate::checks::alarms::Alarms;
use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::reading::fit::Fit;
use crate::checks::reading::{eligibility, reports, room};
use crate::fleet::{
    Change, Demand, DemandId, Duration, Finding, FindingKind, IdMap, Replicas, Subject, TargetId, Time, Verb, visits,
};
use crate::trace::{Counts, Fact, MemberEvent, MemberState};

/// A period in which a missing replica fitted, the control plane had no fault, and no new fault hit the demand's targets.
#[derive(Clone, Copy)]
struct Opportunity {
    since: Time,
    /// Replicas are alike, so one that is missing after a loss may rightly be waiting for failover.
    after_loss: bool,
}

#[derive(Clone, Copy)]
enum LastCycle {
    Played(Time),
    /// The last of them may lie ahead.
    Skipped {
        last: Time,
        period: Duration,
    },
}

impl LastCycle {
    fn as_of(self, now: Time) -> Time {
        match self {
            Self::Played(at) => at,
            Self::Skipped { last, period } => {
                let ahead = (last - now).as_millis().max(0).unsigned_abs().div_ceil(period.as_millis().unsigned_abs());
                last - period.times(ahead as i64)
            }
        }
    }
}

#[derive(Clone, Default)]
struct DemandState {
    shortfall: Shortfall,
    /// Whether it is in [`Shortfalls::short`], which is slower to ask.
    is_short: bool,
    /// Whether fewer replicas have been missing since its last review. If not, no finding can have ended.
    is_less_short: bool,
    fits_since: Option<Time>,
    fits_on: Option<TargetId>,
    opportunity: Option<Opportunity>,
    last_cycle: Option<LastCycle>,
    /// The target on which its running replicas changed last.
    changed_on: Option<TargetId>,
    /// The targets on which its replicas have stalled during this shortfall. Nobody could know the first time.
    stalled_on: Vec<TargetId>,
    beyond_help: Replicas,
    alarm: Option<Time>,
}

impl DemandState {
    fn avoidable_at(&self, kind: FindingKind, context: &DetectorContext<'_>) -> Option<Time> {
        let Opportunity { since, after_loss } = self.opportunity?;
        let deadline = missing::deadline(kind, context.deadlines);
        Some(since + if after_loss { deadline.max(context.deadlines.recovery) } else { deadline })
    }
}

#[derive(Clone, Default)]
pub struct Shortfalls {
    demands: IdMap<DemandId, DemandState>,
    short: BTreeSet<DemandId>,
    dirty: Vec<DemandId>,
    fit_cache: FitCache,
    beyond_help: BeyondHelp,
    member_states: IdMap<TargetId, MemberState>,
    /// The members on which replicas may be waiting for a failover.
    troubled: BTreeSet<TargetId>,
    fault_free_since: Option<Time>,
    alarms: Alarms<DemandId>,
    findings: Vec<Finding>,
    pub scale_up_times: Vec<Duration>,
}

/// Whether an action on one of the demand's targets is a fault for that demand.
fn is_fault_for(verb: Verb, context: &DetectorContext<'_>, demand: &Demand, target: TargetId) -> bool {
    let (truth, policy) = (context.truth, &demand.policy);
    let record = truth.hub.target(target);
    match verb {
        Verb::Uncordon | Verb::Heal | Verb::Recover | Verb::Untaint | Verb::RefuseDeletes => false,
        Verb::Label => record.is_some_and(|record| !eligibility::is_selected(policy, record)),
        Verb::Taint => record.is_some_and(|record| !eligibility::may_come(policy, record)),
        Verb::SetApis => eligibility::missing_api(policy, &truth.members.get(target).condition.apis).is_some(),
        Verb::Misreport => {
            reports::misleads(truth, demand, target)
                || truth.members.get(target).condition.misreport.iter().any(|it| it.capacity.iter().next().is_some())
        }
        Verb::Resize => room::on_member(truth, demand.id, target) == 0,
        _ => true,
    }
}

impl Shortfalls {
    pub fn not_due(&self, end: Time) -> Vec<DemandId> {
        let waits = |id: &DemandId| self.demands[*id].shortfall.missing.0.iter().any(|batch| batch.due > end);
        self.short.iter().copied().filter(waits).collect()
    }

    fn reset_opportunity(&mut self, demands: impl Iterator<Item = DemandId>) {
        for id in demands {
            if self.demands[id].opportunity.take().is_some() {
                self.dirty.push(id);
            }
        }
    }

    fn review(&mut self, id: DemandId, now: Time, context: &DetectorContext<'_>) {
        let (truth, state) = (context.truth, &mut self.demands[id]);
        debug_assert_eq!(state.is_short, self.short.contains(&id));
        if std::mem::take(&mut state.is_less_short) {
            state.shortfall.end_findings(now, &mut self.findings);
        }
        debug_assert!(!state.shortfall.has_empty_finding());
        let Some(demand) = truth.hub.active_demand(id).filter(|_| !state.shortfall.missing.0.is_empty()) else {
            state.stalled_on.clear();
            if std::mem::take(&mut state.is_short) {
                self.short.remove(&id);
                self.fit_cache.forget(id);
                (state.fits_since, state.opportunity) = (None, None);
                state.beyond_help = 0;
            }
            return;
        };
        if !std::mem::replace(&mut state.is_short, true) {
            self.short.insert(id);
        }
        let fit = self.fit_cache.check(demand, truth, context.statuses);

        state.fits_on = if let Some(Fit::On(target)) = fit { Some(target) } else { None };
        state.fits_since = fit.map(|_| state.fits_since.unwrap_or(now));
        let awaits_failover = |target: TargetId| {
            let condition = &truth.members.get(target).condition;
            let stalls = || condition.can_stall() && truth.members.counts(id, target).pending > 0;
            condition.crashed || stalls() || (condition.partitioned && fit == Some(Fit::ByMoving))
        };
        let is_bound = |target: TargetId| truth.hub.bindings_on(id, target).iter().any(|it| it.serves(demand));
        let after_loss = state.shortfall.missing.0.iter().any(|batch| batch.kind == FindingKind::LostReplicas)
            || match self.troubled.len() < truth.hub.binding_count_of(id) {
                true => self.troubled.iter().any(|target| is_bound(*target) && awaits_failover(*target)),
                false => truth.hub.placement(demand).any(|binding| awaits_failover(binding.target)),
            };
        let held = self.beyond_help.replicas(truth, demand);
        // Those that can be helped at last need their time to start.
        if held < std::mem::replace(&mut state.beyond_help, held) {
            state.opportunity = None;
        }
        let is_excused = held >= context.statuses.status(id).updates_aside().missing().max(1);
        state.opportunity = fit.and(truth.fault_free_since).filter(|_| !is_excused).map(|_| match state.opportunity {
            Some(opportunity) => Opportunity { after_loss: opportunity.after_loss || after_loss, ..opportunity },
            None => Opportunity { since: now, after_loss },
        });
        self.judge(demand, now, context);
    }

    /// Raises or worsens the demand's findings, and sets its next alarm.
    fn judge(&mut self, demand: &Demand, now: Time, context: &DetectorContext<'_>) {
        let (id, truth) = (demand.id, context.truth);
        let state = &mut self.demands[id];
        let avoidable_at = KINDS.map(|kind| (kind, state.avoidable_at(kind, context)));
        let is_avoidable =
            |kind: FindingKind| avoidable_at.iter().any(|(it, at)| *it == kind && at.is_some_and(|at| at <= now));
        let overdue = state.shortfall.newly_overdue(now);
        if overdue.is_some()
            || KINDS.iter().any(|it| is_avoidable(*it) && state.shortfall.has_unavoidable(*it, &self.findings))
        {
            let first_missing = state.shortfall.missing.0.iter().map(|batch| batch.since).min();
            let status = context.statuses.status(id).updates_aside();
            let reasons = cause::reasons(
                truth,
                demand,
                status,
                context.statuses.short_on(demand),
                state.last_cycle.map(|it| it.as_of(now)) >= first_missing.max(state.fits_since),
            );
            let (hub, subject) = (truth.hub, truth.hub.demand_name(id));
            let (fits_since, fits_on) = (state.fits_since, state.fits_on);
            let moment = &mut Moment {
                now,
                hub,
                subject,
                status,
                fits_since,
                fits_on,
                reasons: &reasons,
                findings: &mut self.findings,
            };
            while let Some(position) = state.shortfall.newly_overdue(now) {
                state.shortfall.report(position, is_avoidable(state.shortfall.missing.0[position].kind), moment);
            }
            if let Some(Opportunity { since, .. }) = state.opportunity {
                KINDS
                    .into_iter()
                    .filter(|it| is_avoidable(*it))
                    .for_each(|kind| state.shortfall.blame(kind, since, moment));
            }
        }
        let batches = state.shortfall.missing.0.iter();
        let times = batches.flat_map(|batch| [Some(batch.due), state.avoidable_at(batch.kind, context)]);
        let next = times.flatten().filter(|at| *at > now).min();
        if let Some(next) = next.filter(|next| state.alarm.is_none_or(|alarm| *next < alarm)) {
            state.alarm = Some(next);
            self.alarms.set(next, id);
        }
        // Whom to blame depends on the whole fleet.
        if !KINDS.iter().any(|it| is_avoidable(*it) && state.shortfall.has_unavoidable(*it, &self.findings)) {
            self.fit_cache.rest(demand, truth);
        }
    }

    fn sample(&mut self, now: Time, context: &DetectorContext<'_>) {
        let truth = context.truth;
        let is_due = self.fit_cache.next_sample() == Some(now);
        self.fit_cache.sample(now, truth).into_iter().for_each(|id| self.review(id, now, context));
        let resting = self.short.iter().filter(|id| self.fit_cache.is_resting(**id));
        let is_current = |it: &Demand| {
            self.fit_cache.is_current(it, truth)
                && self.demands[it.id].beyond_help == BeyondHelp::default().replicas(truth, it)
        };
        let mut resting = resting.filter_map(|id| truth.hub.active_demand(*id));
        debug_assert!(!is_due || visits::uncounted(|| resting.all(|it| is_current(it))));
    }
}

impl Detector for Shortfalls {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let hub = context.truth.hub;
        self.fit_cache.observe(facts);
        for fact in facts {
            if let Fact::Member { target, .. } = fact {
                let condition = &context.truth.members.get(*target).condition;
                match condition.crashed || condition.partitioned || condition.can_stall() {
                    true => self.troubled.insert(*target),
                    false => self.troubled.remove(target),
                };
            }
            if !self.short.is_empty() {
                self.fit_cache.add_affected(fact, context.truth, &mut self.dirty);
            }
            if let Fact::Replicas { demand, target, after: Counts { pending: 1.., .. }, .. } = fact
                && context.truth.members.get(*target).condition.can_stall()
                && !self.demands[*demand].stalled_on.contains(target)
            {
                self.demands[*demand].stalled_on.push(*target);
                self.demands[*demand].opportunity = None;
                self.dirty.push(*demand);
            }
            // Until it could be reached, nobody could see that its replicas stall.
            if let Fact::Member { target, state, .. } = fact
                && std::mem::replace(&mut self.member_states[*target], *state) != *state
                && *state == MemberState::Degraded
            {
                self.reset_opportunity(hub.demands_on(*target));
            }
            match fact {
                Fact::Replicas { demand, target, before, after, .. } if before.running != after.running => {
                    self.demands[*demand].changed_on = Some(*target)
                }
                Fact::Decided { demand, .. } => {
                    self.demands[*demand].last_cycle = Some(LastCycle::Played(context.truth.now))
                }
                Fact::CyclesSkipped { demand, last, period } => {
                    self.demands[*demand].last_cycle = Some(LastCycle::Skipped { last: *last, period: *period })
                }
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
        let (mut dirty, now) = (std::mem::take(&mut self.dirty), context.truth.now);
        for change in context.statuses.changes() {
            let state = &mut self.demands[change.demand];
            let change = change.updates_aside();
            state.is_less_short |= change.after.missing() < change.before.missing();
            state.shortfall.missing.record(
                &change,
                state.changed_on.take(),
                now,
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
        dirty.drain(..).for_each(|id| self.review(id, now, context));
        self.dirty = dirty;
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next().into_iter().chain(self.fit_cache.next_sample()).min()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        while let Some(now) = self.next_alarm().filter(|at| *at <= until) {
            self.sample(now, context);
            if let Some((_, id)) = self.alarms.pop_due(now)
                && self.demands[id].alarm.take_if(|alarm| *alarm == now).is_some()
            {
                self.review(id, now, context);
            }
        }
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }
}
