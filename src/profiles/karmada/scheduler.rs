//! Karmada: `triggers` -> for each affinity in turn: `filter` -> `estimate` and rank -> `select` -> `assign`.
//!
//! It reserves nothing between passes, and never places part of a workload.

use super::candidate::Candidate;
use super::filter::Filter;
use super::keys::KarmadaSettings;
use super::options::{Affinity, Options};
use super::triggers::{self, LastPass, is_due};
use super::{assign, estimate, problems, select};
use crate::fleet::{
    Binding, Change, Demand, DemandId, Duration, Mode, Notes, Outcome, ProfileData, Records, Scope, Time, visits,
};
use crate::profile::Safeguards;
use crate::scheduler::parts::each_target::EachTarget;
use crate::scheduler::parts::filter::candidates_in;
use crate::scheduler::parts::placement::{self, Placement};
use crate::scheduler::{Cycle, Decision, Edit, Recheck, Scheduler, WakeEvent};

const PARKED: Duration = Duration::minutes(5);
const PARKING_CHECK: Duration = Duration::seconds(30);

#[derive(Clone)]
pub struct KarmadaScheduler {
    pipeline: Pipeline,
    each_target: EachTarget,
}

#[derive(Clone)]
struct Pipeline {
    filter: Filter,
    keep_empty: bool,
    /// Only the priority queue parks a binding. The other retries it like any failure.
    parks: bool,
}

impl KarmadaScheduler {
    pub fn new(settings: &KarmadaSettings, safeguards: &Safeguards) -> Self {
        let (filter, keep_empty, parks) =
            (Filter::new(settings, safeguards), settings.keep_empty, settings.priority_queue);
        Self { pipeline: Pipeline { filter, keep_empty, parks }, each_target: EachTarget::default() }
    }
}

impl Pipeline {
    /// Whether a duplicate that has its choice of clusters is whole, on clusters that it may stay on. Another pass could
    /// choose otherwise, since free capacity has changed since the last.
    fn is_settled(&self, view: &Records, demand: &Demand) -> bool {
        let has_choice = demand.clusters.is_some() || demand.policy.spread.iter().any(|it| *it.by == *"region");
        let stays = |it: &Binding| {
            let target = view.target(it.target).filter(|_| it.share(demand) == demand.replicas);
            target.is_some_and(|target| self.filter.rejection(view, demand, None, target).is_none())
        };
        demand.policy.mode == Mode::Duplicate
            && has_choice
            && demand.memo.get::<LastPass>().is_some_and(|it| !it.is_edited(demand) && !it.is_fresh(demand))
            && view.placement(demand).all(stays)
    }

    fn attempt<'a>(
        &self,
        cycle: &mut Cycle<'a>,
        scope: &Scope,
        affinity: Option<&Affinity>,
        fresh: bool,
    ) -> Result<Placement, Outcome> {
        let (view, demand) = (cycle.view, cycle.demand);
        let choose = |cycle: &mut Cycle<'a>, scope: &Scope| {
            let feasible = candidates_in(cycle, scope, |target| self.filter.rejection(view, demand, affinity, target));
            if feasible.is_empty() {
                return Err(Outcome::NothingFits);
            }
            select::select(demand, Candidate::ranked(cycle, affinity, &feasible)).map_err(Outcome::Failed)
        };
        // Every change of any cluster brings a pass, and most of them leave the workload where it is.
        let holders = select::holders(view, demand).filter(|_| affinity.is_none() && !cycle.notes.are_wanted());
        let selected = match holders.and_then(|holders| choose(cycle, &holders).ok()) {
            Some(kept) => {
                let is_same = |all: Vec<Candidate<'_>>| all.iter().map(|it| it.rank).eq(kept.iter().map(|it| it.rank));
                debug_assert!(visits::uncounted(|| choose(cycle, scope).is_ok_and(is_same)), "a cluster was left out");
                kept
            }
            None => choose(cycle, scope)?,
        };
        let counts = assign::assign(cycle, &selected, fresh).map_err(Outcome::Failed)?;
        let keep_zeros = self.keep_empty || !estimate::is_workload(view, demand);
        let entries = selected.iter().zip(counts).filter(|(_, count)| *count > 0 || keep_zeros);
        Ok(entries.map(|(candidate, count)| (candidate.target.id, Some(count))).collect())
    }

    /// Tries the affinities from the one in force onward. If all fail, the first one's failure counts.
    fn pass(&self, cycle: &mut Cycle<'_>, scope: &Scope, record: &mut LastPass) -> Result<Placement, Outcome> {
        let (affinities, fresh) = (&Options::of(&cycle.demand.policy).affinities, record.is_fresh(cycle.demand));
        let start = affinities.iter().position(|it| !fresh && Some(&it.name) == record.affinity.as_ref()).unwrap_or(0);
        let failure = match self.attempt(cycle, scope, affinities.get(start), fresh) {
            Ok(placement) => {
                record.affinity = affinities.get(start).map(|it| it.name.clone()).or(record.affinity.take());
                return Ok(placement);
            }
            Err(failure) => failure,
        };
        for affinity in affinities.iter().skip(start + 1) {
            let wanted = cycle.notes.are_wanted();
            let first_notes = std::mem::replace(cycle.notes, Notes::new(wanted));
            if let Ok(placement) = self.attempt(cycle, scope, Some(affinity), fresh) {
                record.affinity = Some(affinity.name.clone());
                return Ok(placement);
            }
            *cycle.notes = first_notes;
        }
        Err(failure)
    }

    fn decide(&self, cycle: &mut Cycle<'_>, scope: &Scope) -> Decision {
        let (view, demand) = (cycle.view, cycle.demand);
        let saved = demand.memo.get::<LastPass>();
        let mut record = saved.cloned().unwrap_or_else(|| LastPass::first(view, demand));
        let mut decision = Decision::default();
        if record.is_edited(demand)
            || is_due(view, demand, &record)
            || self.filter.excludes_a_used_cluster(view, demand)
        {
            decision = match self.pass(cycle, scope, &mut record) {
                Ok(placement) => {
                    record.written(demand, true);
                    Decision::new(
                        placement::outcome(demand, &placement),
                        placement::replace_in(view, demand, scope, placement),
                    )
                }
                Err(Outcome::Failed(problems::NOT_ENOUGH_ROOM)) if self.parks => {
                    record.succeeded = false;
                    let at = (cycle.now + PARKED).next_multiple(PARKING_CHECK);
                    // If this cycle ran at a check of the parked bindings, each later wait is as long as this one.
                    let repeats = at - cycle.now == PARKED + PARKING_CHECK;
                    Decision { again: Recheck::At(at), repeats, ..Decision::error(problems::NOT_ENOUGH_ROOM) }
                }
                Err(Outcome::Failed(problem)) => {
                    record.succeeded = false;
                    Decision { repeats: true, ..Decision::error(problem) }
                }
                Err(nothing_fits) => {
                    record.written(demand, false);
                    Decision::new(nothing_fits, placement::replace_in(view, demand, scope, Placement::new()))
                }
            };
        }
        let tasks = scope.bindings(view, demand.id).filter(|binding| record.succeeded && binding.is_unacknowledged());
        decision.edits.extend(tasks.map(|&binding| Edit::Acknowledge { binding }));
        Decision { memo: (saved != Some(&record)).then(|| ProfileData::new(record)), ..decision }
    }
}

impl Scheduler for KarmadaScheduler {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>) {
        // The run begins with a hub that has been running, and not with a restart that wakes everything.
        match event {
            WakeEvent::Change(Change::Target { old: None, .. }) if now == Time::ZERO => {}
            WakeEvent::Change(Change::Demand { old: None, new, .. })
                if now == Time::ZERO && self.pipeline.is_settled(view, new) => {}
            WakeEvent::Change(Change::Binding { new, gone: true, .. }) if self.pipeline.filter.has_task(new) => {
                woken.push(new.demand)
            }
            _ => triggers::wake(view, event, woken),
        }
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        let policy = &cycle.demand.policy;
        match cycle.demand.goes_everywhere() && policy.spread.is_empty() && Options::of(policy).affinities.is_empty() {
            true => self.each_target.decide(cycle, |cycle, scope| self.pipeline.decide(cycle, scope)),
            false => self.pipeline.decide(cycle, &Scope::All),
        }
    }
}
