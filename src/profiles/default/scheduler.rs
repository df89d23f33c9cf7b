//! The `default` scheduler.
//!
//! A decision looks at each binding (`candidate`), picks the targets (`choose`), and sets a desired count for each
//! (`divide`). It removes the other replicas only once their replacements run (`retire`).

use smallvec::SmallVec;

use super::candidate::{Candidate, TargetState};
use super::everywhere::Scopes;
use super::filter::Filter;
use super::history::TargetHistory;
use super::steady::SteadyDivisions;
use super::waits::{Wait, Waits};
use super::{candidate, choose, divide, last_resort, notes, requests, retire, shortlist};
use crate::fleet::{
    Binding, Change, Demand, DemandId, DemandKind, FilterCache, Mode, Outcome, PerTarget, ProfileData, Records,
    Replicas, Scope, Target, TargetId, Time, visits,
};
use crate::profile::Settings;
use crate::scheduler::{Cycle, Decision, Edit, Scheduler, WakeEvent};

#[derive(Clone)]
pub struct DefaultScheduler {
    filter: Filter,
    filter_cache: FilterCache,
    scopes: Scopes,
    steady: SteadyDivisions,
    waits: Waits,
    /// Kept between decisions to spare its allocation.
    candidates: Vec<Candidate>,
    /// The targets that lacked only the room in the last division. Unless the demand goes everywhere, just the first.
    lacking_room: Vec<TargetId>,
    /// Whether the last division left out a target because it is flapping.
    has_avoided_flapping: bool,
}

/// The memo: the inputs of the last finished division. A change to any of them starts a rebalance.
struct LastDivision {
    weights: PerTarget,
    min: PerTarget,
    rebalances: u32,
}

impl LastDivision {
    fn is_outdated(demand: &Demand) -> bool {
        let differs = |memo: &Self| {
            memo.weights != demand.policy.weights
                || memo.min != demand.policy.min
                || memo.rebalances != demand.rebalances
        };
        demand.memo.get().is_some_and(differs)
    }

    fn of(Demand { policy, rebalances, .. }: &Demand) -> ProfileData {
        ProfileData::new(Self { weights: policy.weights.clone(), min: policy.min.clone(), rebalances: *rebalances })
    }
}

/// Whether a target from which the demand was just evicted may have it back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evicted {
    Avoid,
    /// It may have this many replicas.
    UpTo(Replicas),
}

/// Whether targets that keep going down may have replicas.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flapping {
    Avoid,
    Allow,
}

/// What becomes of replicas that would not fit where they are once they are updated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outgrown {
    Move,
    Stay,
}

/// What one try at a division allows.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    scope: &'a Scope,
    evicted: Evicted,
    flapping: Flapping,
    outgrown: Outgrown,
}

impl DefaultScheduler {
    pub fn new(settings: &Settings) -> Self {
        let Settings { safeguards, timing } = *settings;
        let filter = Filter { safeguards, failover: timing.failover, history: TargetHistory::new(&timing) };
        Self {
            filter,
            filter_cache: FilterCache::default(),
            scopes: Scopes::default(),
            steady: SteadyDivisions::default(),
            waits: Waits::default(),
            candidates: Vec::new(),
            lacking_room: Vec::new(),
            has_avoided_flapping: false,
        }
    }

    /// Fills `self.candidates` with a desired count for each target. Returns whether some target lacked only the room.
    fn set_desired(&mut self, view: &Records, demand: &Demand, now: Time, attempt: Attempt<'_>) -> bool {
        let Attempt { scope, evicted, flapping, outgrown } = attempt;
        let placement = || scope.bindings(view, demand.id).filter(|it| it.serves(demand));
        let (filter, candidates) = (&self.filter, &mut self.candidates);
        let rebalance = LastDivision::is_outdated(demand);
        candidates.clear();
        candidates.extend(placement().map(|binding| Candidate::of_binding(filter, view, demand, binding, now)));
        for candidate in candidates.iter_mut().filter(|_| rebalance && demand.policy.mode == Mode::Divide) {
            let most = demand.policy.max_assigned(candidate.target);
            (candidate.keep, candidate.limit) = (candidate.keep.min(most), candidate.limit.min(most));
        }
        for (candidate, binding) in candidates.iter_mut().zip(placement()) {
            if outgrown == Outgrown::Move && candidate.state == TargetState::Open && view.is_outgrown(demand, binding) {
                (candidate.keep, candidate.limit) =
                    (candidate.keep.min(candidate.room), candidate.limit.min(candidate.room));
            }
        }
        let avoids_flapping = flapping == Flapping::Avoid;
        self.has_avoided_flapping = avoids_flapping && candidates.iter().any(|it| it.is_flapping);
        candidates.iter_mut().filter(|it| avoids_flapping && it.is_flapping).for_each(Candidate::leave);
        choose::current_targets(view, demand, candidates);
        if rebalance || choose::needs_new_targets(demand, candidates) {
            let barred =
                |binding: &Binding| binding.serves(demand) || (binding.is_evicted() && evicted == Evicted::Avoid);
            let admits = |target: &Target| filter.admits(&demand.policy, target);
            let taken: SmallVec<[TargetId; 8]> =
                scope.bindings(view, demand.id).filter(|it| barred(it)).map(|it| it.target).collect();
            let is_avoided = |id: TargetId| avoids_flapping && filter.history.is_flapping_by_id(view, id, now);
            let is_unused = |id: TargetId| {
                taken.binary_search(&id).is_err() && {
                    self.has_avoided_flapping |= is_avoided(id);
                    !is_avoided(id) && (!filter.history.has_stalled(id) || demand.goes_everywhere())
                }
            };
            match scope {
                Scope::All => {
                    let admitted = self.filter_cache.passing(view, demand.policy.id, admits);
                    shortlist::add_unused(view, demand, admitted, is_unused, candidates)
                }
                Scope::Only(targets) => {
                    let admitted = targets.iter().copied().filter(|id| view.target(*id).is_some_and(|it| admits(it)));
                    shortlist::add_unused(view, demand, admitted, is_unused, candidates)
                }
            }
            if let Evicted::UpTo(most) = evicted {
                let was_left = |candidate: &Candidate| {
                    view.bindings_on(demand.id, candidate.target).iter().any(Binding::is_evicted)
                };
                let returning =
                    candidates.iter_mut().filter(|candidate| candidate.binding.is_none() && was_left(candidate));
                returning.for_each(|candidate| candidate.limit = candidate.limit.min(most));
            }
            choose::new_targets(view, demand, candidates);
        }
        self.lacking_room.clear();
        let lacking = candidates.iter().filter(|it| it.lacks_room).map(|it| it.target);
        self.lacking_room.extend(lacking.take(if demand.goes_everywhere() { usize::MAX } else { 1 }));
        candidates.retain(|candidate| candidate.chosen || candidate.binding.is_some());
        match demand.policy.mode {
            Mode::Divide => divide::set_desired(view, demand, candidates, rebalance),
            Mode::Duplicate => candidates
                .iter_mut()
                .filter(|candidate| candidate.chosen)
                .for_each(|candidate| candidate.desired = candidate.limit),
        }
        !self.lacking_room.is_empty()
    }

    fn planned(&self) -> Replicas {
        self.candidates.iter().map(|candidate| candidate.desired).sum()
    }

    fn place_everywhere(&mut self, view: &Records, demand: &Demand, now: Time) -> (Decision, Wait) {
        let mut scope = self.scopes.begin(view, demand, now);
        let mut result = self.place(view, demand, now, &scope);
        if scope != Scope::All && !self.scopes.is_enough(demand, &self.candidates) {
            scope = Scope::All;
            result = self.place(view, demand, now, &scope);
        }
        self.scopes.cancel_timers(demand.id, &scope);
        result.0.again = self.scopes.next_recheck(demand.id, result.0.again);
        self.scopes.finish(view, demand, &self.candidates, &self.lacking_room);
        debug_assert!(scope == Scope::All || self.is_as_in_full(&result, view, demand, now));
        result
    }

    fn place_on_some(&mut self, view: &Records, demand: &Demand, now: Time) -> (Decision, Wait) {
        let has_current_division = demand.memo.get::<LastDivision>().is_some() && !LastDivision::is_outdated(demand);
        let steady = has_current_division.then(|| self.steady.decide(&self.filter, view, demand, now)).flatten();
        debug_assert!(steady.iter().all(|it| self.is_as_in_full(it, view, demand, now)));
        steady.unwrap_or_else(|| self.place(view, demand, now, &Scope::All))
    }

    /// For debug builds: whether a decision that looks at every target is the same.
    fn is_as_in_full(&mut self, result: &(Decision, Wait), view: &Records, demand: &Demand, now: Time) -> bool {
        let parts = |(it, wait): (Decision, Wait)| (it.outcome, it.edits, it.again, it.memo.is_some(), wait);
        parts(result.clone()) == parts(visits::uncounted(|| self.place(view, demand, now, &Scope::All)))
    }

    fn place(&mut self, view: &Records, demand: &Demand, now: Time, scope: &Scope) -> (Decision, Wait) {
        let anywhere = Evicted::UpTo(demand.replicas);
        let (evicted, flapping) =
            if demand.goes_everywhere() { (anywhere, Flapping::Allow) } else { (Evicted::Avoid, Flapping::Avoid) };
        let is_outgrown = !demand.goes_everywhere() && view.placement(demand).any(|it| view.is_outgrown(demand, it));
        let mut attempt =
            Attempt { scope, evicted, flapping, outgrown: if is_outgrown { Outgrown::Move } else { Outgrown::Stay } };
        let mut lacks_room = self.set_desired(view, demand, now, attempt);
        // Replicas that run are worth more than their update.
        let stays_outgrown = is_outgrown && self.planned() < demand.wanted();
        if stays_outgrown {
            attempt.outgrown = Outgrown::Stay;
            lacks_room = self.set_desired(view, demand, now, attempt);
        }
        if self.has_avoided_flapping && self.planned() < demand.wanted() {
            attempt.flapping = Flapping::Allow;
            lacks_room = self.set_desired(view, demand, now, attempt);
        }
        if scope.bindings(view, demand.id).any(Binding::is_evicted) {
            // Only what fits nowhere else goes back, unless a limit on clusters makes that too little.
            for evicted in [Evicted::UpTo(demand.wanted() - self.planned()), anywhere] {
                if self.planned() < demand.wanted() {
                    lacks_room =
                        self.set_desired(view, demand, now, Attempt { evicted, flapping: Flapping::Allow, ..attempt });
                }
            }
        }
        let mut planned = self.planned();
        let short = planned < demand.wanted();
        let replacing = retire::hold_until_replaced(demand, &mut self.candidates);
        retire::keep_unconfirmed(demand, &mut self.candidates);
        if short && !demand.goes_everywhere() && self.filter.history.stalled().next().is_some() {
            planned += last_resort::assign_the_rest(&self.filter, view, demand, &mut self.candidates);
            lacks_room = true;
        }
        let target = short || stays_outgrown || (demand.goes_everywhere() && demand.wanted() > 0);
        let wait = Wait { target, room: stays_outgrown || (lacks_room && target), replacing };

        let remember = demand.kind() == DemandKind::Workload
            && (demand.memo.get::<LastDivision>().is_none() || (LastDivision::is_outdated(demand) && !replacing));
        let decision = Decision {
            repeats: false,
            outcome: match planned {
                _ if planned >= demand.wanted() => Outcome::Placed,
                0 => Outcome::NothingFits,
                _ => Outcome::Partial,
            },
            edits: self.candidates.iter().filter_map(|candidate| candidate.edit(view, demand)).collect(),
            again: candidate::next_failover(&self.candidates),
            memo: remember.then(|| LastDivision::of(demand)),
        };
        (decision, wait)
    }
}

impl Scheduler for DefaultScheduler {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, _now: Time, woken: &mut Vec<DemandId>) {
        if let WakeEvent::Change(Change::Target { old, new, .. }) = event {
            self.steady.observe(view, old.as_deref(), new);
            if self.filter.history.observe(old.as_deref(), new) {
                woken.extend(view.demands_on(new.id));
            }
        }
        self.waits.wake(&self.filter, view, event, woken);
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        if cycle.notes.are_wanted() {
            notes::take(&self.filter, cycle);
        }
        let (view, demand, now) = (cycle.view, cycle.demand, cycle.now);
        let (decision, wait) = match demand.kind() {
            DemandKind::Request => {
                let (decision, replacing) = requests::decide(&self.filter, cycle);
                (decision, Wait { replacing, ..Wait::default() })
            }
            _ if demand.goes_everywhere() => self.place_everywhere(view, demand, now),
            _ => self.place_on_some(view, demand, now),
        };
        self.waits.set(demand, wait);
        decision
    }

    fn release(&mut self, view: &Records, demand: &Demand) -> Vec<Edit> {
        self.waits.set(demand, Wait::default());
        self.steady.forget(demand.id);
        if demand.kind() == DemandKind::Request {
            requests::release_claims(&self.filter, view, demand, &[])
        } else {
            Vec::new()
        }
    }
}
