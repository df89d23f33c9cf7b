//! What a scenario does to clusters and shards.

use crate::fleet::{Actor, Finalizer, Health, Heartbeat, Origin, Subject, Target, TargetId, Time, Verb};
use crate::scenario::{TargetAction, TargetChange, TargetSelection};
use crate::world::World;
use crate::world::env::HoldId;

impl World<'_> {
    pub(super) fn join(&mut self, record: &Target) {
        let state = self.holds.state(record.id);
        self.members.join(record.id, state.condition.clone(), &mut self.env);
        let mut record = Target { spec: state.spec, ..record.clone() };
        (record.report.capacity, record.report.apis) = (state.condition.capacity, state.condition.apis);
        if self.rules.leave.is_some() && record.is_member_cluster() {
            record.finalizers = record.finalizers.with(Finalizer::Lifecycle);
        }
        if self.members.get(record.id).is_reachable() {
            (record.health, record.heartbeat) = (Health::Ready, Heartbeat::Beating { since: self.env.now() });
        }
        self.hub.put_target(record);
        self.publish(Actor::Driver);
    }

    /// Since when something holds that begins now. What holds at time 0 has always held.
    pub(super) fn since(&self) -> Time {
        Some(self.env.now()).filter(|now| *now > Time::ZERO).unwrap_or(Time::LONG_AGO)
    }

    pub(super) fn is_yet_to_join(&self, id: TargetId) -> bool {
        self.plan.targets.get(usize::from(id)).is_some_and(|target| target.joins > Some(self.env.now()))
    }

    /// In name order.
    pub(super) fn resolve(&self, targets: &TargetSelection) -> Vec<TargetId> {
        let records = self.hub.records();
        let mut ids = targets.declared.clone();
        if !targets.patterns.is_empty() {
            let named = |id: &TargetId| targets.patterns.iter().any(|glob| glob.matches(records.target_name(*id)));
            ids.extend(
                records.target_ids().iter().copied().filter(|id| records.origin(*id) == Origin::OnDemand).filter(named),
            );
        }
        for request in targets.clusters_of.iter().filter_map(|id| records.demand(*id)) {
            ids.extend(records.placement(request).map(|binding| binding.target));
        }
        if !targets.selector.0.is_empty() {
            ids.retain(|id| targets.selector.matches(&self.holds.state(*id).spec.labels));
        }
        ids.sort_unstable_by_key(|id| records.rank(*id));
        ids.dedup();
        ids
    }

    /// Returns whether the target was there to act on.
    pub(super) fn act_on_target(&mut self, verb: Verb, id: TargetId, act: &TargetAction, hold: Option<HoldId>) -> bool {
        let recorded = self.hub.records().target(id).is_some();
        let alterable = self.members.get(id).exists() || self.is_yet_to_join(id);
        if !(recorded || (alterable && matches!(act, TargetAction::Change(_)))) {
            return false;
        }
        self.note(verb, Some(Subject::Target(id)));
        match act {
            TargetAction::Change(alteration) => self.holds.add(id, hold, alteration, self.since()),
            TargetAction::Upgrade => self.holds.add(id, hold, &TargetChange::Drain, self.since()),
            TargetAction::Terminate => self.holds.hold_finalizer(id, hold),
            TargetAction::Lose => {
                self.hub.lose(Subject::Target(id));
                self.publish(Actor::Driver);
            }
        }
        self.enforce_holds(id);
        true
    }

    /// Makes the member and its record what the holds say.
    pub(super) fn enforce_holds(&mut self, id: TargetId) {
        if self.is_yet_to_join(id) {
            return;
        }
        let (state, records) = (self.holds.state(id), self.hub.records());
        self.members.alter(id, state.condition, |demand| !records.bindings_on(demand, id).is_empty(), &mut self.env);
        let Some(record) = records.target(id) else { return };
        let mut record = Target { spec: state.spec, ..Target::clone(record) };
        if self.holds.has_finalizer(id) {
            record.deleted_at = record.deleted_at.or(Some(self.since()));
            record.finalizers = record.finalizers.with(Finalizer::Foreign);
        } else {
            record.finalizers = record.finalizers.without(Finalizer::Foreign);
        }
        self.hub.put_target(record);
        self.publish(Actor::Driver);
    }
}
