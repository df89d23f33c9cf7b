//! The short demands whose place a change anywhere could take or give, and which of them a sample can skip.
//!
//! One rests while a sample would find what the last review found. Any change to it, its copies, their targets or its
//! bindings wakes it. The bindings of others wake nobody, so none rests on an answer that depends on promised room.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use crate::checks::reading::{eligibility, fit, room, wants};
use crate::checks::recheck::Timer;
use crate::fleet::{Demand, DemandId, IdMap, Mode, PolicyId, Replicas, ResourceRequests, TargetId, Time, WIDE, visits};
use crate::trace::Fact;
use crate::world::{MemberCopy, Truth};

#[derive(Clone, Default)]
enum State {
    #[default]
    Unsampled,
    Awake,
    /// It fits on a target, and is reviewed when that fills.
    Placeable,
    /// It fits nowhere, and will not until room is freed or some target changes.
    Unplaceable,
    /// It has all the clusters that it may have, and fits by moving. It could have more on those targets.
    Movable(PolicyId, SmallVec<[TargetId; 3]>),
}

/// The resting demands of one policy that fit by moving. While the largest of each of their needs fits, they all do.
#[derive(Clone, Default)]
struct Movable {
    demands: BTreeSet<DemandId>,
    request: ResourceRequests,
    replicas: Replicas,
    clusters: usize,
}

#[derive(Clone, Default)]
struct Waiting {
    demands: BTreeSet<DemandId>,
    /// The least that any of them asks of each resource. Unless this fits, none of them does.
    request: ResourceRequests,
}

#[derive(Clone, Default)]
pub struct Sampling {
    timer: Timer,
    states: IdMap<DemandId, State>,
    count: usize,
    /// It has each one that is awake, and may have others.
    awake: Vec<DemandId>,
    /// The same for those that are unplaceable.
    unplaceable: Vec<DemandId>,
    movable: BTreeMap<PolicyId, Movable>,
    waiting: IdMap<TargetId, Waiting>,
    /// Where the members' log ended, and whether any member's room depended on promises then.
    last_look: (usize, bool),
}

/// Whether no report matters to it, and no release is under way on its copies. A wide one has too many to find that out.
fn is_steady(truth: Truth<'_>, demand: &Demand) -> bool {
    let is_done =
        |copy: &MemberCopy| !copy.is_updating() && [copy.size, copy.revision.size] == [demand.revision.size; 2];
    let are_done = || truth.members.copy_count(demand.id) < WIDE && truth.members.copies(demand.id).iter().all(is_done);
    !eligibility::tests_reports(&demand.policy) && (demand.revision.number.released().is_none() || are_done())
}

fn may_rest(truth: Truth<'_>, demand: &Demand) -> bool {
    is_steady(truth, demand) && fit::has_independent_targets(truth, demand)
}

impl Movable {
    fn all_fit(&self, truth: Truth<'_>) -> bool {
        let Some(demand) = self.demands.first().and_then(|id| truth.hub.active_demand(*id)) else { return false };
        let roomy = truth.hub.targets().filter(|target| {
            let member = truth.members.get(target.id);
            room::beside(&member.condition.capacity, &member.used, &self.request) >= self.replicas
                && !room::depends_on_promises(truth, target.id)
                && !target.report.has_stalled
                && fit::is_open(truth, demand, target)
        });
        roomy.take(self.clusters).count() == self.clusters
    }
}

impl Sampling {
    pub fn observe(&mut self, fact: &Fact, now: Time) {
        if self.count > 0 {
            self.timer.observe(fact, now);
        }
    }

    pub fn due(&self) -> Option<Time> {
        self.timer.due()
    }

    pub fn set(&mut self, id: DemandId, is_sampled: bool) {
        let earlier = std::mem::replace(&mut self.states[id], if is_sampled { State::Awake } else { State::Unsampled });
        self.count = self.count + usize::from(is_sampled) - usize::from(!matches!(earlier, State::Unsampled));
        if is_sampled && !matches!(earlier, State::Awake) {
            self.awake.push(id);
        }
        if let State::Movable(policy, targets) = earlier {
            targets.iter().for_each(|target| _ = self.waiting[*target].demands.remove(&id));
            if self.movable.get_mut(&policy).is_some_and(|it| it.demands.remove(&id) && it.demands.is_empty()) {
                self.movable.remove(&policy);
            }
        }
    }

    fn is_awake(&self, id: DemandId) -> bool {
        matches!(self.states[id], State::Awake)
    }

    pub fn is_resting(&self, id: DemandId) -> bool {
        !matches!(self.states[id], State::Unsampled | State::Awake)
    }

    /// Returns whether it had been resting as one that fits by moving.
    pub fn wake(&mut self, id: DemandId) -> bool {
        let was_movable = matches!(self.states[id], State::Movable(..));
        if self.is_resting(id) {
            self.set(id, true);
        }
        was_movable
    }

    pub fn rest_placeable(&mut self, truth: Truth<'_>, demand: &Demand, on: TargetId) {
        if self.is_awake(demand.id) && may_rest(truth, demand) && !room::depends_on_promises(truth, on) {
            self.states[demand.id] = State::Placeable;
        }
    }

    fn does_any_room_depend_on_promises(&mut self, truth: Truth<'_>) -> bool {
        let (members, (as_of, answer)) = (truth.members, &mut self.last_look);
        if (members.has_had_release || members.has_misbehaved) && *as_of != members.log().end() {
            *as_of = members.log().end();
            *answer = truth.hub.target_ids().iter().any(|id| room::depends_on_promises(truth, *id));
        }
        *answer
    }

    pub fn rest_unplaceable(&mut self, truth: Truth<'_>, demand: &Demand) {
        if self.is_awake(demand.id) && is_steady(truth, demand) && !self.does_any_room_depend_on_promises(truth) {
            self.states[demand.id] = State::Unplaceable;
            self.unplaceable.push(demand.id);
        }
    }

    pub fn wake_unplaceable(&mut self) {
        while let Some(id) = self.unplaceable.pop() {
            if matches!(self.states[id], State::Unplaceable) {
                self.set(id, true);
            }
        }
    }

    /// For one that has all the clusters that it may have. Returns whether it rests.
    pub fn rest_movable(&mut self, truth: Truth<'_>, demand: &Demand) -> bool {
        let (id, policy) = (demand.id, &demand.policy);
        let entry = &truth.hub.catalog().demands[id];
        let is_even = policy.mode == Mode::Duplicate || (policy.max.is_empty() && policy.weights.is_empty());
        if !(self.is_awake(id) && may_rest(truth, demand) && is_even && entry.request_overrides.is_empty()) {
            return false;
        }
        let partial = wants::copies(truth, demand).filter(|(it, counts)| counts.running < wants::max_on(demand, it.id));
        let targets: SmallVec<[TargetId; 3]> = partial.map(|(it, _)| it.id).collect();
        if targets.iter().any(|target| room::depends_on_promises(truth, *target)) {
            return false;
        }
        let own = truth.hub.request(id);
        let all = self.movable.entry(policy.id).or_default();
        all.demands.insert(id);
        all.request = all.request.most(&own);
        all.replicas = all.replicas.max(demand.replicas);
        all.clusters = all.clusters.max(wants::max_clusters(demand));
        for target in &targets {
            let Waiting { demands, request } = &mut self.waiting[*target];
            *request = if demands.is_empty() { (*own).clone() } else { request.least(&own) };
            demands.insert(id);
        }
        self.states[id] = State::Movable(policy.id, targets);
        true
    }

    /// Those that rest and might now fit on the target.
    pub fn waiting_for(&self, truth: Truth<'_>, target: TargetId) -> impl Iterator<Item = &DemandId> {
        let Waiting { demands, request } = &self.waiting[target];
        let has_room = !demands.is_empty() && room::has_any_on(truth, target, request);
        has_room.then_some(demands).into_iter().flatten()
    }

    /// Those to review, in order, if a sample is due at that time.
    pub fn take_at(&mut self, now: Time, truth: Truth<'_>) -> Vec<DemandId> {
        if !self.timer.fires(now) {
            return Vec::new();
        }
        visits::add(self.awake.len());
        self.awake.retain(|id| matches!(self.states[*id], State::Awake));
        self.awake.sort_unstable();
        self.awake.dedup();
        let mut due = self.awake.clone();
        due.extend(self.movable.values().filter(|it| !it.all_fit(truth)).flat_map(|it| &it.demands));
        due.sort_unstable();
        due
    }
}
