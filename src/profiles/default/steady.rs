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

/// Each binding is listed by the time at which it would count differently if nothing else changed.
#[derive(Clone, Default)]
pub struct SteadyDivisions {
    sums: TargetSums<5, Time>,
    /// The targets whose history of outages has changed.
    outages: Tail,
    /// Of each wide demand's last decision.
    specs: FxHashMap<DemandId, SpecId>,
}

/// Replicas kept, targets that keep any, replicas that wait to be replaced, replicas confirmed, and bindings that need
/// a full decision.
fn part(filter: &Filter, view: &Records, demand: &Demand, binding: &Binding, now: Time) -> Part<5, Time> {
    let needs_decision = [0, 0, 0, 0, 1];
    if !binding.serves(demand) {
        return [0; 5].into();
    }
    // These depend on the room that other demands take.
    if binding.status.pending > 0 || binding.revision.size != demand.revision.size {
        return needs_decision.into();
    }
    let it = Candidate::of_binding(filter, view, demand, binding, now);
    // One that is leaving anyway counts the same whether or not it flaps.
    if it.is_flapping && it.state != TargetState::Leaving {
        return Part { counts: needs_decision, key: Some(Time::LONG_AGO) };
    }
    let confirmed = if it.ready { it.running } else { 0 };
    let is_edited = binding.replicas != Some(it.placed) || it.placed == 0;
    Part {
        counts: [it.keep, (it.keep > 0).into(), it.placed - it.keep, confirmed, is_edited.into()],
        key: it.leaves_at,
    }
}

impl SteadyDivisions {
    pub fn observe(&mut self, view: &Records, old: Option<&Target>, new: &Target) {
        if old.is_none_or(|old| old.heartbeat != new.heartbeat) {
            self.outages.push(new.id, view.target_count());
        }
    }

    /// Absent unless the replicas that may stay are all that it wants, and the others have to wait for them to run.
    /// It is not for a demand that is due a rebalance.
    pub fn decide(&mut self, filter: &Filter, view: &Records, demand: &Demand, now: Time) -> Option<(Decision, Wait)> {
        let (id, spec) = (demand.id, SpecId::of(demand));
        // The first decision after an edit nearly always changes something.
        if demand.policy.mode != Mode::Divide
            || view.binding_count_of(id) < WIDE
            || self.specs.insert(id, spec) != Some(spec)
        {
            return None;
        }
        self.sums.expire(id, now);
        let summary = self.sums.summary_of_bindings(view, id, &self.outages, |it| part(filter, view, demand, it, now));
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
