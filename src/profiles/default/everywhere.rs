//! Which targets a decision about a demand that goes everywhere has to look at.
//!
//! While a healthy target keeps a whole copy, each other target depends on the rest only by the demand's [`Stage`].

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, TargetState};
use crate::fleet::{Demand, DemandId, Records, Scope, SpecId, TargetId, Time, WIDE, Worklist};
use crate::scheduler::Recheck;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Some copy that stays is running.
    Running,
    /// None is yet, so those that have to go are held.
    Holding,
    /// None is, and none has to go.
    Starting,
}

/// With the targets that show it. Absent if no healthy target keeps a whole copy.
fn stage(demand: &Demand, candidates: &[Candidate]) -> Option<(Stage, [TargetId; 2])> {
    let find = |test: &dyn Fn(&Candidate) -> bool| candidates.iter().find(|it| test(it)).map(|it| it.target);
    let whole = find(&|it| it.keeps_in_full(demand))?;
    let running = || Some((Stage::Running, find(&Candidate::stays_and_runs)?));
    let holding = || Some((Stage::Holding, find(&|it| it.placed > if it.chosen { it.limit } else { 0 })?));
    let (stage, other) = running().or_else(holding).unwrap_or((Stage::Starting, whole));
    Some((stage, [whole, other]))
}

/// When the replicas on each settled target have to go, if they have such a time.
#[derive(Clone, Default)]
struct Timers {
    by_target: FxHashMap<TargetId, Time>,
    by_time: BTreeSet<(Time, TargetId)>,
}

impl Timers {
    fn set(&mut self, target: TargetId, at: Time) {
        if self.by_target.get(&target).is_none_or(|earlier| at < *earlier) {
            self.cancel(target);
            self.by_target.insert(target, at);
            self.by_time.insert((at, target));
        }
    }

    fn cancel(&mut self, target: TargetId) {
        self.by_target.remove(&target).into_iter().for_each(|at| _ = self.by_time.remove(&(at, target)));
    }
}

#[derive(Clone, Default)]
pub struct Scopes {
    worklist: Worklist,
    /// Of the wide demands, as of their last decision.
    stages: FxHashMap<DemandId, Stage>,
    timers: FxHashMap<DemandId, Timers>,
}

impl Scopes {
    pub fn begin(&mut self, view: &Records, demand: &Demand, now: Time) -> Scope {
        let due = self.timers.get(&demand.id).into_iter().flat_map(|it| it.by_time.iter().take_while(|it| it.0 <= now));
        due.for_each(|(_, target)| self.worklist.revisit(demand.id, *target));
        self.worklist.begin(view, SpecId::of(demand))
    }

    /// The decision has looked at those targets, and [`Self::finish`] sets their timers anew.
    pub fn cancel_timers(&mut self, id: DemandId, scope: &Scope) {
        match (scope, self.timers.get_mut(&id)) {
            (Scope::Only(targets), Some(timers)) => targets.iter().for_each(|target| timers.cancel(*target)),
            _ => _ = self.timers.remove(&id),
        }
    }

    /// The earlier of the demand's next timer, and of when the targets in scope need another look.
    pub fn next_recheck(&self, id: DemandId, in_scope: Recheck) -> Recheck {
        match (self.timers.get(&id).and_then(|it| it.by_time.first()), in_scope) {
            (None, _) => in_scope,
            (Some((at, _)), Recheck::At(other)) => Recheck::At(other.min(*at)),
            (Some((at, _)), _) => Recheck::At(*at),
        }
    }

    /// Whether the targets that were left out of these candidates are still settled.
    pub fn is_enough(&self, demand: &Demand, candidates: &[Candidate]) -> bool {
        stage(demand, candidates).is_some_and(|(stage, _)| self.stages.get(&demand.id) == Some(&stage))
    }

    pub fn finish(&mut self, view: &Records, demand: &Demand, candidates: &[Candidate], lacking_room: &[TargetId]) {
        let is_wide = view.binding_count_of(demand.id) >= WIDE;
        let Some((stage, witnesses)) = is_wide.then(|| stage(demand, candidates)).flatten() else { return };
        // Room for another size than the one that is held can run out while the target is not overcommitted.
        let holds_newest =
            |id: TargetId| view.bindings_on(demand.id, id).iter().all(|it| it.sizes() == demand.revision.size.into());
        let is_settled = |it: &Candidate| {
            it.is_settled(view, demand)
                && (it.state != TargetState::Leaving || stage == Stage::Holding)
                && holds_newest(it.target)
        };
        let unsettled = candidates.iter().filter(|it| !is_settled(it)).map(|it| it.target);
        self.worklist.finish(view, SpecId::of(demand), unsettled.chain(lacking_room.iter().copied()).chain(witnesses));
        self.stages.insert(demand.id, stage);
        for (it, at) in candidates.iter().filter_map(|it| Some((it, it.leaves_at?))).filter(|(it, _)| is_settled(it)) {
            self.timers.entry(demand.id).or_default().set(it.target, at);
        }
    }
}
