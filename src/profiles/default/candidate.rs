//! One target, as one decision sees it.

use std::cmp::Reverse;

use super::filter::Filter;
use crate::fleet::{
    Amount, Binding, BindingId, Demand, Health, Mode, Records, Rejection, Replicas, ResourceId, Target, TargetId, Time,
    UNBOUNDED,
};
use crate::scheduler::{Edit, Recheck};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TargetState {
    /// May keep its replicas and get more.
    Open,
    /// Its replicas have lately failed to start. It gets more only as a last resort.
    Stalled,
    /// Keeps its replicas, but gets no more.
    Closed,
    /// As `Closed`, but the first to give replicas up.
    Terminating,
    /// Unready, or without an API for the moment. As `Terminating`, until its replicas have to go.
    Unhealthy,
    /// Keeps its replicas only until they are replaced.
    #[default]
    Leaving,
}

impl TargetState {
    pub fn is_terminating_or_unhealthy(self) -> bool {
        matches!(self, Self::Terminating | Self::Unhealthy)
    }
}

/// Smaller is better: most free capacity, then fewest replicas, then smallest name.
pub type Preference = (Reverse<i64>, Replicas, u32);

#[derive(Clone, Copy, Debug, Default)]
pub struct Candidate {
    pub target: TargetId,
    pub rank: u32,
    pub binding: Option<BindingId>,
    pub state: TargetState,
    pub ready: bool,
    /// When its replicas have to go if nothing changes.
    pub leaves_at: Option<Time>,
    /// Whether it keeps going down, and has been down for long enough in all to be failed over.
    pub is_flapping: bool,
    /// Whether some of its replicas have stalled for as long as a failover takes.
    pub has_stalled: bool,
    /// Assigned replicas that run or may be about to. The others are known not to, and can go at once.
    pub placed: Replicas,
    /// Beside `placed`, those on an unready target that may have started since its last report, and those that
    /// have stalled for too long.
    pub unconfirmed: Replicas,
    /// Those of `placed` that are reported running.
    pub running: Replicas,
    /// Whether it ran in full until an update stopped some of it.
    pub is_updating: bool,
    /// Those of `placed` that need no replacement.
    pub keep: Replicas,
    /// The most that it may have after this decision.
    pub limit: Replicas,
    /// How many replicas fit, counting this demand's own.
    pub room: Replicas,
    /// Whether more room would raise the limit.
    pub lacks_room: bool,
    /// Its free capacity, not counting what this demand takes.
    pub free: i64,
    /// Other demands' replicas there.
    pub other_replicas: Replicas,
    pub chosen: bool,
    /// What it should have after this decision.
    pub desired: Replicas,
}

impl Candidate {
    /// A target that admits the demand and holds none of it.
    pub fn unused(view: &Records, demand: &Demand, target: &Target) -> Self {
        let own: Replicas = view.bindings_on(demand.id, target.id).iter().map(Binding::room_held).sum();
        let room = view.room_for(demand.id, target).clamp(0, UNBOUNDED);
        let allowed = match demand.policy.mode {
            Mode::Divide => demand.policy.max_assigned(target.id).min(demand.replicas),
            Mode::Duplicate => demand.replicas,
        };
        Self {
            target: target.id,
            rank: view.rank(target.id),
            state: TargetState::Open,
            ready: target.is_ready(),
            limit: room.min(allowed),
            room,
            lacks_room: room < allowed,
            free: if room == UNBOUNDED { free_without_requests(view, demand, target) } else { room },
            other_replicas: view.assigned_replicas(target.id) - own,
            ..Self::default()
        }
    }

    pub fn of_binding(filter: &Filter, view: &Records, demand: &Demand, binding: &Binding, now: Time) -> Self {
        let gone = Self { target: binding.target, binding: Some(binding.id), ..Self::default() };
        let Some(target) = view.target(binding.target) else { return gone };
        let unused = Self::unused(view, demand, target);
        let (state, leaves_at) = state(filter, demand, target, now);
        let expected = demand.counted_replicas(placed_replicas(filter, view, demand, binding, target));
        let gives_up_at = stalled_since(binding, target).map(|since| since + filter.failover);
        let admitted = binding.status.applied - binding.status.pending;
        let has_stalled = gives_up_at.is_some_and(|at| at <= now);
        let placed = if has_stalled && !demand.goes_everywhere() { expected.min(admitted) } else { expected };
        let keep = match (state, demand.policy.mode) {
            (TargetState::Leaving, _) => 0,
            (_, Mode::Divide) => placed.min(demand.policy.max_kept(target.id)),
            (_, Mode::Duplicate) => placed,
        };
        let open = state == TargetState::Open;
        Self {
            binding: gone.binding,
            state,
            leaves_at: leaves_at.into_iter().chain(gives_up_at.filter(|at| now < *at)).min(),
            is_flapping: !demand.goes_everywhere() && filter.history.is_flapping(target, now),
            has_stalled,
            placed,
            unconfirmed: if matches!(target.health, Health::Unready { .. }) {
                demand.counted_replicas(binding.share(demand)) - placed
            } else {
                expected - placed
            },
            running: placed.min(binding.status.running),
            is_updating: !binding.shows_its_revision() && binding.status.running > 0 && binding.status.ran >= placed,
            keep,
            limit: if open { unused.limit.max(keep) } else { keep },
            lacks_room: open && unused.lacks_room,
            ..unused
        }
    }

    /// It keeps its replicas only until they are replaced.
    pub fn leave(&mut self) {
        (self.state, self.keep, self.limit, self.lacks_room) = (TargetState::Leaving, 0, 0, false);
    }

    pub fn preference(&self) -> Preference {
        (Reverse(self.free), self.other_replicas, self.rank)
    }

    /// Whether it is a healthy target that keeps a whole copy.
    pub fn keeps_in_full(&self, demand: &Demand) -> bool {
        let is_healthy = self.ready && !self.has_stalled && !self.state.is_terminating_or_unhealthy();
        self.chosen && is_healthy && self.keep >= demand.replicas
    }

    pub fn stays_and_runs(&self) -> bool {
        self.chosen && self.ready && self.running > 0
    }

    /// Whether the decision leaves it as it is, and none before `leaves_at` would differ just because time has passed.
    pub fn is_settled(&self, view: &Records, demand: &Demand) -> bool {
        // Since when it lacks an API is known from the history, which can change while the records do not.
        self.binding.is_some() && self.state != TargetState::Unhealthy && self.edit(view, demand).is_none()
    }

    /// The edit that brings its binding to `desired`.
    pub fn edit(&self, view: &Records, demand: &Demand) -> Option<Edit> {
        let replicas = Some(self.desired);
        match self.binding.and_then(|id| view.binding(demand.id, self.target, id)) {
            None if self.desired > 0 => Some(Edit::bind(self.target, replicas)),
            Some(&binding) if self.desired == 0 => Some(Edit::Unbind { binding }),
            Some(binding) if binding.replicas != replicas => Some(Edit::Resize { binding: *binding, replicas }),
            _ => None,
        }
    }
}

/// The first time at which some target's replicas have to go.
pub fn next_failover(candidates: &[Candidate]) -> Recheck {
    candidates
        .iter()
        .filter(|it| it.desired > 0)
        .filter_map(|it| it.leaves_at)
        .min()
        .map_or(Recheck::Never, Recheck::At)
}

/// Since when some of its replicas have been pending, although the target reports room for them.
fn stalled_since(binding: &Binding, target: &Target) -> Option<Time> {
    (binding.status.pending > 0 && target.is_ready()).then(|| target.report.stalled_since(binding.demand))?
}

/// Also returns when that state ends by itself.
fn state(filter: &Filter, demand: &Demand, target: &Target, now: Time) -> (TargetState, Option<Time>) {
    let until =
        |state: TargetState, end: Time| if now < end { (state, Some(end)) } else { (TargetState::Leaving, None) };
    // A copy on every cluster has nowhere to fail over to, so it waits for its cluster.
    let flapping_at = filter.history.flapping_at(target).filter(|_| !demand.goes_everywhere());
    let state = match (filter.eviction_reason(&demand.policy, target), target.health) {
        (Some(Rejection::MissingApi), _) if demand.goes_everywhere() => {
            let since = filter.history.lacks_apis_since(target.id, &demand.policy.apis);
            return until(TargetState::Unhealthy, since.unwrap_or(now) + filter.failover);
        }
        (Some(_), _) => TargetState::Leaving,
        _ if filter.why_closed(&demand.policy, target).is_none() => {
            match target.report.has_stalled && !demand.goes_everywhere() {
                true => TargetState::Stalled,
                false => TargetState::Open,
            }
        }
        (_, Health::Unready { .. }) if demand.goes_everywhere() => TargetState::Closed,
        (_, Health::Unready { since }) => {
            let failover = since + filter.failover;
            return until(TargetState::Unhealthy, flapping_at.map_or(failover, |at| at.min(failover)));
        }
        _ if filter.is_frozen(target) => TargetState::Terminating,
        _ => TargetState::Closed,
    };
    (state, flapping_at.filter(|at| now < *at))
}

fn placed_replicas(filter: &Filter, view: &Records, demand: &Demand, binding: &Binding, target: &Target) -> Replicas {
    let (assigned, status) = (binding.share(demand), binding.status);
    let admitted = status.applied - status.pending;
    if matches!(target.health, Health::Unready { .. }) {
        // Not `running`: a cluster that is back from a crash reports 0 a moment before it is marked ready.
        assigned.min(status.ran)
    } else if filter.is_frozen(target) || filter.lacks_api(&demand.policy, target) {
        // Nothing more can be delivered there.
        assigned.min(admitted)
    } else if status.pending > 0 {
        // If the target is not overcommitted, pending replicas are only waiting for another copy to be removed.
        let each = view.catalog().request(demand.id, binding.sizes());
        let spare = target.report.capacity.room(view.assigned(target.id), &each);
        assigned.min(admitted.max(assigned + spare))
    } else {
        assigned
    }
}

/// A demand that requests nothing fits anywhere without limit, so free CPU stands in for free capacity.
fn free_without_requests(view: &Records, demand: &Demand, target: &Target) -> i64 {
    let cpu = target.report.capacity.get(ResourceId::CPU);
    if cpu == Amount::UNLIMITED || view.request(demand.id).iter().any(|(resource, _)| resource != ResourceId::PODS) {
        return UNBOUNDED;
    }
    (i128::from(cpu.as_millis()) - view.assigned(target.id).millis(ResourceId::CPU)).clamp(1, UNBOUNDED.into()) as i64
}
