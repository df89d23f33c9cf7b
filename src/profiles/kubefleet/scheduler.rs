//! KubeFleet: sort the `bindings` -> `filter` -> rank by `spread` and `affinity` -> pick, one write a binding.
//!
//! Every chosen cluster gets the whole workload. A binding that is current is never filtered or scored again.

use std::cmp::Reverse;

use super::binding_choice::Score;
use super::bindings::Bindings;
use super::filter::Filter;
use super::keys::KubeFleetSettings;
use super::pick::Pick;
use super::spread::Domains;
use super::triggers::{Fulfilled, Triggers};
use super::{affinity, group};
use crate::fleet::{
    Demand, DemandId, FilterCache, Outcome, ProfileData, Records, Rejection, Scope, Target, TargetId, Time,
};
use crate::profile::{Settings, Terminating};
use crate::scheduler::parts::each_target::EachTarget;
use crate::scheduler::parts::filter::{candidates, candidates_in};
use crate::scheduler::{Cycle, Decision, Recheck, Scheduler, WakeEvent};

#[derive(Clone)]
pub struct KubeFleetScheduler {
    filter: Filter,
    filter_cache: FilterCache,
    triggers: Triggers,
    each_target: EachTarget,
}

/// How a cycle leaves the placement's `Scheduled` condition.
enum Progress {
    Done {
        fulfilled: bool,
    },
    /// It needs another cycle at once.
    Unfinished,
    Unreported,
}

impl KubeFleetScheduler {
    pub fn new(own: &KubeFleetSettings, shared: &Settings) -> Self {
        Self {
            filter: Filter::new(&shared.safeguards, shared.timing.unready),
            filter_cache: FilterCache::default(),
            triggers: Triggers::new(own.wake_on),
            each_target: EachTarget::default(),
        }
    }

    fn pick_all(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        // Time can make a cluster ineligible, but that only keeps new bindings from it.
        self.each_target.decide(cycle, |cycle, scope| {
            let (view, demand, now) = (cycle.view, cycle.demand, cycle.now);
            let passed = candidates_in(cycle, scope, |target| self.filter.rejection(&demand.policy, target, now));
            let mut bindings = Bindings::sort(view, demand, self.filter.terminating, scope);
            bindings.pick(passed.iter().map(|target| (target.id, Some(Score::default()))));
            conclude(demand, bindings, Progress::Done { fulfilled: true })
        })
    }

    fn pick_fixed(&self, cycle: &mut Cycle<'_>, names: &[TargetId]) -> Decision {
        let mut bindings = Bindings::sort(cycle.view, cycle.demand, self.filter.terminating, &Scope::All);
        if names.is_empty() {
            return conclude(cycle.demand, bindings, Progress::Unreported);
        }
        let (policy, now) = (&cycle.demand.policy, cycle.now);
        let passed = candidates(cycle, |target| match policy.lists(target.id) {
            true => self.filter.ineligibility(target, now),
            false => Some(Rejection::NotListed),
        });
        bindings.pick(passed.iter().map(|target| (target.id, None)));
        conclude(cycle.demand, bindings, Progress::Done { fulfilled: passed.len() == names.len() })
    }

    fn pick_best(&mut self, cycle: &mut Cycle<'_>, count: usize) -> Decision {
        let mut bindings = Bindings::sort(cycle.view, cycle.demand, self.filter.terminating, &Scope::All);
        let (view, policy, now) = (cycle.view, &cycle.demand.policy, cycle.now);
        let Some(needed) = count.checked_sub(bindings.current.len()).filter(|needed| *needed > 0) else {
            bindings.shrink_to(count);
            return conclude(cycle.demand, bindings, Progress::Done { fulfilled: true });
        };
        let domains = Domains::new(view, policy, &bindings.current);
        let skewed =
            |it: &Target| (!bindings.is_current(it.id) && domains.score(it).is_none()).then_some(Rejection::Skew);
        let mut passed = match cycle.notes.are_wanted() || !policy.spread.is_empty() {
            true => candidates(cycle, |it| self.filter.rejection(policy, it, now).or_else(|| skewed(it))),
            false => self.filter.passing(&mut self.filter_cache, view, policy, now),
        };
        if !bindings.current.is_empty() {
            passed.retain(|target| !bindings.is_current(target.id));
        }
        let mut ranked = Vec::with_capacity(passed.len());
        for (target, affinity) in passed.iter().zip(affinity::scores(view, policy, &passed)) {
            let score = Score { spread: domains.score(target).unwrap_or(0), affinity };
            cycle.notes.figure(target.id, "spread", score.spread.into());
            cycle.notes.figure(target.id, "affinity", score.affinity.into());
            // A full tie goes to the greatest name.
            ranked.push(Reverse((score, bindings.is_obsolete(target.id), view.rank(target.id), target.id)));
        }
        // Each pick changes the spread scores of the rest.
        let batch = if policy.spread.is_empty() { needed } else { 1 }.min(ranked.len());
        if batch < ranked.len() {
            ranked.select_nth_unstable(batch);
        }
        ranked[..batch].sort_unstable();
        bindings.pick(ranked[..batch].iter().map(|Reverse((score, .., target))| (*target, Some(*score))));
        if !policy.spread.is_empty() && batch == 1 && needed > 1 {
            return conclude(cycle.demand, bindings, Progress::Unfinished);
        }
        conclude(cycle.demand, bindings, Progress::Done { fulfilled: batch == needed })
    }
}

impl Scheduler for KubeFleetScheduler {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>) {
        self.triggers.wake(&self.filter, view, event, now, woken);
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        let demand = cycle.demand;
        if let Some(leader) = group::leader(cycle.view, demand.id) {
            let mut bindings = Bindings::sort(cycle.view, demand, Terminating::Ignore, &Scope::All);
            bindings.follow(leader);
            return Decision::new(
                if bindings.is_empty() { Outcome::NothingFits } else { Outcome::Placed },
                bindings.into_edits(),
            );
        }
        match Pick::of(demand) {
            Pick::All => self.pick_all(cycle),
            Pick::Fixed(names) => self.pick_fixed(cycle, names),
            Pick::Best(count) => self.pick_best(cycle, count as usize),
        }
    }
}

fn conclude(demand: &Demand, bindings: Bindings<'_>, progress: Progress) -> Decision {
    let short = if bindings.is_empty() { Outcome::NothingFits } else { Outcome::Partial };
    let whole =
        matches!(progress, Progress::Done { fulfilled: true }) && (!bindings.is_empty() || demand.wanted() == 0);
    let mut decision = Decision::new(if whole { Outcome::Placed } else { short }, bindings.into_edits());
    match progress {
        Progress::Done { fulfilled } => {
            decision.memo = Some(Fulfilled::new(demand, fulfilled))
                .filter(|it| demand.memo.get() != Some(it))
                .map(ProfileData::new);
        }
        Progress::Unfinished => decision.again = Recheck::Now,
        Progress::Unreported => {}
    }
    decision
}
