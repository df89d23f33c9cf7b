//! KubeAdmiral: `triggers` -> `filter` -> `score` -> select -> `divide`, stored as one placement.

use std::cmp::Reverse;

use super::filter::Filter;
use super::keys::{KubeAdmiralSettings, Trigger};
use super::options::Options;
use super::triggers::{Snapshot, Triggers};
use super::{divide, score};
use crate::fleet::{Binding, DemandId, Effect, Generation, Mode, Note, Outcome, Problem, Records, Target, Time};
use crate::profile::{PlacedUnder, Safeguards, Terminating};
use crate::scheduler::parts::filter::candidates;
use crate::scheduler::parts::placement::{self, Placement};
use crate::scheduler::{Cycle, Decision, Scheduler, WakeEvent};

#[derive(Clone)]
pub struct KubeAdmiralScheduler {
    filter: Filter,
    triggers: Triggers,
}

impl KubeAdmiralScheduler {
    pub fn new(settings: &KubeAdmiralSettings, safeguards: &Safeguards) -> Self {
        Self { filter: Filter::new(settings, safeguards), triggers: Triggers::default() }
    }

    fn schedule(&self, cycle: &mut Cycle<'_>, options: &Options) -> Result<Decision, Problem> {
        let (view, demand, now) = (cycle.view, cycle.demand, cycle.now);
        if options.sticky && view.placement(demand).next().is_some() {
            return Ok(Decision::new(Outcome::Placed, Vec::new()));
        }
        let feasible = candidates(cycle, |target| self.filter.rejection(view, demand, target, now));
        if feasible.is_empty() {
            return Ok(Decision::new(Outcome::NothingFits, placement::replace(view, demand, Placement::new())));
        }
        let selected = self.select(cycle, options, feasible);
        let placement: Placement = match demand.policy.mode {
            Mode::Duplicate => selected.iter().map(|target| (target.id, None)).collect(),
            Mode::Divide => divide::divide(cycle, &self.filter, options, &selected)?,
        };
        Ok(Decision::new(placement::outcome(demand, &placement), placement::replace(view, demand, placement)))
    }

    /// Best first. Clusters in use get no bonus.
    fn select<'a>(&self, cycle: &mut Cycle<'_>, options: &Options, all: Vec<&'a Target>) -> Vec<&'a Target> {
        let by_priority =
            !options.priorities.is_empty() || (options.binpack && cycle.demand.policy.mode == Mode::Divide);
        // Only a limit on clusters, and Binpack, depend on the order.
        let is_ordered = by_priority || cycle.demand.clusters.is_some();
        if !is_ordered && !cycle.notes.are_wanted() {
            return all;
        }
        let scores = score::totals(cycle, &self.filter.implied_taints, &all);
        let key = |target: &Target, score: i64| {
            let last = self.filter.terminating == Terminating::Cap && target.is_terminating();
            (last, Reverse(if by_priority { options.priorities.get(target.id).unwrap_or(0) } else { score }))
        };
        let mut ranked: Vec<_> =
            all.into_iter().zip(scores).map(|(target, score)| (key(target, score), target)).collect();
        if is_ordered {
            ranked.sort_by_key(|(key, _)| *key);
        }
        ranked.truncate(cycle.demand.clusters.map_or(usize::MAX, |most| most as usize));
        ranked.iter().for_each(|(_, target)| cycle.notes.add(target.id, || Note::Selected));
        ranked.into_iter().map(|(_, target)| target).collect()
    }
}

impl Scheduler for KubeAdmiralScheduler {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, _now: Time, woken: &mut Vec<DemandId>) {
        self.triggers.wake(view, event, woken);
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        let (view, demand) = (cycle.view, cycle.demand);
        let (options, present) = (Options::of(demand), self.triggers.snapshot(view, demand));
        let is_expelled = |held: &Binding| {
            view.target(held.target)
                .is_some_and(|it| self.filter.implied_taints.untolerated(&demand.policy, it, Effect::NoExecute) > 0)
        };
        // Whether what was placed before the run began stands as it is.
        let is_settled = || {
            let is_whole = match demand.memo.get::<PlacedUnder>() {
                Some(PlacedUnder::EarlierPolicy) if options.is_rescheduled_by(Trigger::PolicyChanged) => false,
                Some(PlacedUnder::ThisPolicy) if demand.generation == Generation::default() => true,
                _ => placement::is_fully_placed(view, demand),
            };
            is_whole && (options.reschedule_when.is_none() || !view.placement(demand).any(is_expelled))
        };
        let decision = match demand.memo.get::<Snapshot>() {
            Some(saved) if !saved.is_outdated_by(&present, options, &self.filter.implied_taints) => {
                return Decision::default();
            }
            None if is_settled() => Ok(Decision::default()),
            _ => self.schedule(cycle, options),
        };
        decision.map_or_else(Decision::error, |decision| Decision { memo: Some(present.into()), ..decision })
    }
}
