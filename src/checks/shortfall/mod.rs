//! `failed_scale_up` and `lost_replicas`: a demand runs less than it wants for longer than a deadline.

mod cause;
mod ledger;
mod witness;

use std::collections::BTreeSet;

use self::ledger::{KINDS, Ledger};
use self::witness::Witnesses;
use super::alarms::Alarms;
use super::episodes::Episodes;
use super::{Detector, Scene};
use crate::fleet::{
    Change, Demand, DemandId, Detail, Duration, Finding, FindingKind, IdMap, Subject, TargetId, Time, Verb,
};
use crate::trace::{Fact, MemberEvent};

/// An unbroken time of calm in which a missing replica fitted, and no new fault hit the demand's targets.
#[derive(Clone, Copy)]
struct Chance {
    since: Time,
    /// Replicas are alike, so one that is missing after a loss may rightly be waiting for failover.
    after_loss: bool,
}

#[derive(Default)]
struct Account {
    ledger: Ledger,
    fits_since: Option<Time>,
    chance: Option<Chance>,
    last_cycle: Option<Time>,
    alarm: Option<Time>,
}

impl Account {
    fn avoidable_at(&self, kind: FindingKind, scene: &Scene<'_>) -> Option<Time> {
        let Chance { since, after_loss } = self.chance?;
        let deadline = ledger::deadline(kind, scene.deadlines);
        Some(since + if after_loss { deadline.max(scene.deadlines.recovery) } else { deadline })
    }
}

#[derive(Default)]
pub struct Shortfalls {
    accounts: IdMap<DemandId, Account>,
    short: BTreeSet<DemandId>,
    doubted: Vec<DemandId>,
    witnesses: Witnesses,
    calm_since: Option<Time>,
    alarms: Alarms<DemandId>,
    episodes: Episodes<(DemandId, FindingKind)>,
    pub scale_up_times: Vec<Duration>,
}

/// Whether an action on one of the demand's targets is a fault for that demand.
fn hurts(verb: Verb, scene: &Scene<'_>, demand: &Demand, target: TargetId) -> bool {
    let (truth, policy) = (scene.truth, &demand.policy);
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
        let waits = |id: &DemandId| self.accounts[*id].ledger.debts().iter().any(|debt| debt.due > end);
        self.short.iter().copied().filter(waits).collect()
    }

    fn start_over(&mut self, demands: impl Iterator<Item = DemandId>) {
        for id in demands {
            if self.accounts[id].chance.take().is_some() {
                self.doubted.push(id);
            }
        }
    }

    fn review(&mut self, id: DemandId, scene: &Scene<'_>) {
        let (truth, account) = (scene.truth, &mut self.accounts[id]);
        let Some(demand) = truth.hub.active_demand(id).filter(|_| !account.ledger.debts().is_empty()) else {
            if self.short.remove(&id) {
                self.witnesses.dismiss(id);
                (account.fits_since, account.chance) = (None, None);
                KINDS.into_iter().for_each(|kind| self.episodes.end((id, kind), truth.now));
            }
            return;
        };
        self.short.insert(id);
        let fits = self.witnesses.check(demand, truth);
        account.fits_since = fits.then(|| account.fits_since.unwrap_or(truth.now));
        let after_loss = account.ledger.debts().iter().any(|debt| debt.kind == FindingKind::LostReplicas)
            || truth.hub.placement(demand).any(|binding| truth.members.get(binding.target).condition.crashed);
        account.chance = (fits && truth.calm_since.is_some()).then_some(match account.chance {
            Some(chance) => Chance { after_loss: chance.after_loss || after_loss, ..chance },
            None => Chance { since: truth.now, after_loss },
        });
        self.judge(demand, truth.now, scene);
    }

    /// Raises, worsens or ends the demand's findings, and sets its next alarm.
    fn judge(&mut self, demand: &Demand, now: Time, scene: &Scene<'_>) {
        let (id, hub) = (demand.id, scene.truth.hub);
        let account = &mut self.accounts[id];
        for kind in KINDS {
            let Some(since) = account.ledger.overdue(kind, now).map(|debt| debt.since).min() else {
                self.episodes.end((id, kind), now);
                continue;
            };
            if self.episodes.get((id, kind)).is_none() {
                let looked = account.last_cycle >= Some(since).max(account.fits_since);
                let (diagnosis, level) = (cause::diagnose(scene.truth, demand, looked), scene.supply.level(id));
                let mut finding = Finding::new(kind, diagnosis.cause, hub.demand_name(id), since);
                finding.target = diagnosis.stuck.map(|(target, _)| hub.target_name(target).clone());
                let (have, want, on_target) =
                    (Some(level.met), Some(level.wanted), diagnosis.stuck.map(|(_, count)| count));
                finding.detail = Detail { have, want, on_target, about: diagnosis.api, ..Detail::default() };
                self.episodes.raise((id, kind), finding);
            }
            if let Some(finding) = self.episodes.get((id, kind)) {
                finding.missing = finding.missing.max(account.ledger.overdue(kind, now).map(|debt| debt.count).sum());
                finding.avoidable |= account.avoidable_at(kind, scene).is_some_and(|at| at <= now);
            }
        }
        let times =
            account.ledger.debts().iter().flat_map(|debt| [Some(debt.due), account.avoidable_at(debt.kind, scene)]);
        let next = times.flatten().filter(|at| *at > now).min();
        if let Some(next) = next.filter(|next| account.alarm.is_none_or(|alarm| *next < alarm)) {
            account.alarm = Some(next);
            self.alarms.set(next, id);
        }
    }
}

impl Detector for Shortfalls {
    fn observe(&mut self, facts: &[Fact], scene: &Scene<'_>) {
        let hub = scene.truth.hub;
        for fact in facts {
            if !self.short.is_empty() {
                self.witnesses.doubt(fact, scene.truth, &mut self.doubted);
            }
            match fact {
                Fact::Decided { demand, .. } => self.accounts[*demand].last_cycle = Some(scene.truth.now),
                Fact::Action { verb, subject: Some(Subject::Target(target)), ended: false } => {
                    let is_hurt =
                        |id: &DemandId| hub.active_demand(*id).is_some_and(|it| hurts(*verb, scene, it, *target));
                    self.start_over(hub.demands_on(*target).filter(is_hurt));
                }
                Fact::Member { target, event: MemberEvent::Destroyed, .. } => self.start_over(hub.demands_on(*target)),
                Fact::Action { verb: Verb::Restore, subject: Some(Subject::Demand(id)), .. } => {
                    self.start_over([*id].into_iter())
                }
                Fact::Write { change: Change::Binding { old: Some(old), new, .. }, .. }
                    if new.is_evicted() && !old.is_deleting() =>
                {
                    self.start_over([new.demand].into_iter());
                }
                _ => {}
            }
        }
    }

    fn settle(&mut self, scene: &Scene<'_>) {
        let mut doubted = std::mem::take(&mut self.doubted);
        for shift in scene.supply.shifts() {
            self.accounts[shift.demand].ledger.book(shift, scene.truth.now, scene.deadlines, &mut self.scale_up_times);
            doubted.push(shift.demand);
        }
        if std::mem::replace(&mut self.calm_since, scene.truth.calm_since) != self.calm_since {
            self.short.iter().for_each(|id| self.accounts[*id].chance = None);
            doubted.extend(&self.short);
        }
        doubted.sort_unstable();
        doubted.dedup();
        doubted.drain(..).for_each(|id| self.review(id, scene));
        self.doubted = doubted;
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    fn advance(&mut self, until: Time, scene: &Scene<'_>) {
        while let Some((now, id)) = self.alarms.ring(until) {
            if self.accounts[id].alarm.take_if(|alarm| *alarm == now).is_some()
                && let Some(demand) = scene.truth.hub.active_demand(id)
            {
                self.judge(demand, now, scene);
            }
        }
    }

    fn finish(&mut self, _end: Time) -> Vec<Finding> {
        self.episodes.take()
    }
}
