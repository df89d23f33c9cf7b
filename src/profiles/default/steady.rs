//! The decisions about a widely divided workload that change nothing, made from sums that one binding can update.
//!
//! During an outage each report of a replacement brings such a decision.

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, TargetState};
use super::filter::Filter;
use super::waits::Wait;
use crate::fleet::{
    Binding, Demand, DemandId, Mode, Outcome, Part, Records, SpecId, Tail, Target, TargetSums, Time, WIDE,
};
use crate::scheduler::{Decision, Recheck};

/// The part of a binding that forces a full decision.
const NEEDS_DECISION: [i64; 5] = [0, 0, 0, 0, 1];

/// Each binding is listed by the time at which it would count differently if nothing else changed.
#[derive(Clone, Default)]
pub struct SteadyDivisions {
    sums: TargetSums<5, Time>,
    /// The targets whose heartbeat has changed, and with it perhaps their history of outages.
    heartbeats: Tail,
    target_changes: usize,
    /// Each wide demand's spec, and `target_changes`, at its last decision.
    last_decisions: FxHashMap<DemandId, (SpecId, usize)>,
}

fn part(filter: &Filter, view: &Records, demand: &Demand, binding: &Binding, now: Time) -> Part<5, Time> {
    if !binding.serves(demand) {
        return [0; 5].into();
    }
    // These depend on the room that other demands take.
    if binding.status.pending > 0 || binding.revision.size != demand.revision.size {
        return NEEDS_DECISION.into();
    }
    let it = Candidate::of_binding(filter, view, demand, binding, now);
    // One that is leaving anyway counts the same whether or not it flaps.
    if it.is_flapping && it.state != TargetState::Leaving {
        return Part { counts: NEEDS_DECISION, key: Some(Time::LONG_AGO) };
    }
    let (kept, clusters, leaving) = (it.keep, i64::from(it.keep > 0), it.placed - it.keep);
    let confirmed = if it.ready { it.running } else { 0 };
    let to_decide = i64::from(binding.replicas != Some(it.placed) || it.placed == 0);
    Part { counts: [kept, clusters, leaving, confirmed, to_decide], key: it.leaves_at }
}

impl SteadyDivisions {
    pub fn observe(&mut self, view: &Records, old: Option<&Target>, new: &Target) {
        self.target_changes += 1;
        if old.is_none_or(|old| old.heartbeat != new.heartbeat) {
            self.heartbeats.push(new.id, view.target_count());
        }
    }

    pub fn forget(&mut self, id: DemandId) {
        self.sums.forget(id);
        self.last_decisions.remove(&id);
    }

    /// Absent unless the replicas that may stay are all that it wants, and the others have to wait for them to run.
    /// It is not for a demand that is due a rebalance.
    pub fn decide(&mut self, filter: &Filter, view: &Records, demand: &Demand, now: Time) -> Option<(Decision, Wait)> {
        let (id, spec, width) = (demand.id, SpecId::of(demand), view.binding_count_of(demand.id));
        if demand.policy.mode != Mode::Divide || width < WIDE {
            return None;
        }
        // After an edit or many changes in the fleet, the sums would be counted afresh, which saves nothing.
        let (last_spec, seen) = self.last_decisions.insert(id, (spec, self.target_changes))?;
        if last_spec != spec || self.target_changes - seen > width / 3 {
            return None;
        }
        self.sums.expire(id, now);
        let summary =
            self.sums.summary_of_bindings(view, id, &self.heartbeats, |it| part(filter, view, demand, it, now));
        let [kept, clusters, leaving, confirmed, to_decide] = summary.total;
        let is_steady = to_decide == 0
            && kept == demand.wanted()
            && demand.clusters.is_none_or(|most| clusters <= most.into())
            && (leaving == 0 || confirmed < demand.wanted());
        let again = summary.listed.first().map_or(Recheck::Never, |(at, _)| Recheck::At(*at));
        let decision = Decision { again, ..Decision::new(Outcome::Placed, Vec::new()) };
        is_steady.then(|| (decision, Wait { replacing: leaving > 0, ..Wait::default() }))
    }
}
