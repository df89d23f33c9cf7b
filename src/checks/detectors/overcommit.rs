//! `overcommit`: assignments took a target past its capacity or its tenancy limit.

use smallvec::SmallVec;

use crate::checks::detector::{Detector, DetectorContext};
use crate::checks::episodes::Episodes;
use crate::checks::reading::{room, wants};
use crate::fleet::{
    Actor, Binding, Capacity, Cause, Change, Demand, DemandId, DemandKind, Finding, FindingKind, IdMap, Load, Records,
    Replicas, TargetId, Time,
};
use crate::trace::Fact;

#[derive(Clone, Default)]
struct TargetLoad {
    /// Absent until first used. Foreign load, plus the live bindings.
    assigned: Option<Load>,
    tenants: usize,
    /// Capacities that the hub showed before, each with the time until which a controller may still believe it.
    earlier: Vec<(Time, Capacity)>,
    /// Until when a controller may not know that an update has changed what a binding takes.
    is_resized_until: Option<Time>,
}

#[derive(Clone, Default)]
pub struct Overcommits {
    loads: IdMap<TargetId, TargetLoad>,
    /// How many replicas each demand's bindings without a count are counted as.
    demand_replicas: IdMap<DemandId, Replicas>,
    episodes: Episodes<(TargetId, Cause)>,
}

impl Overcommits {
    fn counted(&self, hub: &Records, binding: &Binding) -> Replicas {
        let count = hub.catalog().demands[binding.demand].overrides.get(binding.target).or(binding.replicas);
        if binding.is_live() { count.unwrap_or(self.demand_replicas[binding.demand]).max(0) } else { 0 }
    }

    fn assign(&mut self, hub: &Records, binding: &Binding, replicas: Replicas) {
        let Binding { demand, target, revision, .. } = *binding;
        let load = &mut self.loads[target];
        let assigned = load.assigned.get_or_insert_with(|| hub.catalog().targets[target].foreign.clone());
        assigned.add(&hub.catalog().request_on(demand, target, revision.size.into()), replicas);
        if hub.demand_kind(demand) == DemandKind::Request {
            load.tenants = load.tenants.saturating_add_signed(replicas as isize);
        }
    }

    fn follow_demand(&mut self, hub: &Records, demand: &Demand) {
        let rise = demand.replicas - std::mem::replace(&mut self.demand_replicas[demand.id], demand.replicas);
        let overrides = &hub.catalog().demands[demand.id].overrides;
        let follows = |it: &&Binding| it.is_live() && it.replicas.or(overrides.get(it.target)).is_none();
        for binding in hub.bindings(demand.id).iter().filter(|it| rise != 0 && follows(it)) {
            self.assign(hub, binding, rise);
        }
    }

    fn judge(&mut self, id: DemandId, target: TargetId, context: &DetectorContext<'_>) {
        let (hub, now, load) = (context.truth.hub, context.truth.now, &self.loads[target]);
        let (Some(assigned), request) = (&load.assigned, &hub.request_on(id, target)) else { return };
        let name = hub.target_name(target);
        let finding = |cause: Cause| Finding::new(FindingKind::Overcommit, cause, name, now).on(name);
        let member = context.truth.members.get(target);
        if let Some(resource) = room::overdrawn(&member.condition.capacity, assigned, request) {
            let believed = load.earlier.iter().filter(|(until, _)| *until >= now).map(|(_, capacity)| capacity);
            let mut believed = believed.chain(hub.target(target).map(|record| &record.report.capacity));
            let mut finding = finding(Cause::Capacity);
            finding.avoidable = believed.all(|capacity| room::overdrawn(capacity, assigned, request).is_some())
                && load.is_resized_until < Some(now);
            finding.detail.about = Some(hub.catalog().resource_name(resource));
            self.episodes.raise((target, Cause::Capacity), finding);
        }
        let max_tenants = hub.demand(id).and_then(|demand| wants::tenants(demand));
        if let Some(max_tenants) = max_tenants.filter(|max_tenants| load.tenants > *max_tenants) {
            let mut finding = Finding { avoidable: true, ..finding(Cause::Tenancy) };
            (finding.detail.have, finding.detail.want) = (Some(load.tenants as i64), Some(max_tenants as i64));
            self.episodes.raise((target, Cause::Tenancy), finding);
        }
    }

    fn end_if_resolved(&mut self, target: TargetId, context: &DetectorContext<'_>) {
        let (load, capacity) = (&self.loads[target], &context.truth.members.get(target).condition.capacity);
        if self.episodes.get((target, Cause::Capacity)).is_some()
            && let Some(assigned) = &load.assigned
            && capacity.limits().all(|(resource, limit)| assigned.millis(resource) <= limit.as_millis().into())
        {
            self.episodes.end((target, Cause::Capacity), context.truth.now);
        }
        if self.episodes.get((target, Cause::Tenancy)).is_some_and(|it| it.detail.want >= Some(load.tenants as i64)) {
            self.episodes.end((target, Cause::Tenancy), context.truth.now);
        }
    }
}

impl Detector for Overcommits {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let (hub, now) = (context.truth.hub, context.truth.now);
        let mut raised: SmallVec<[(DemandId, TargetId); 4]> = SmallVec::new();
        for fact in facts {
            match fact {
                Fact::Write { change: Change::Binding { old, new, gone }, by } => {
                    let before = old.as_ref().map_or(0, |old| self.counted(hub, old));
                    let rise = if *gone { 0 } else { self.counted(hub, new) } - before;
                    let resized = old.filter(|old| old.revision.size != new.revision.size);
                    if let Some(old) = &resized {
                        self.assign(hub, old, -before);
                        self.assign(hub, new, before);
                        self.loads[new.target].is_resized_until = Some(now + context.max_view_age());
                    }
                    if rise != 0 || resized.is_some() {
                        self.assign(hub, new, rise);
                        self.end_if_resolved(new.target, context);
                    }
                    raised.extend((rise > 0 && matches!(by, Actor::Controller(_))).then_some((new.demand, new.target)));
                }
                Fact::Write { change: Change::Demand { new, .. }, .. } => self.follow_demand(hub, new),
                Fact::Write { change: Change::Target { old: Some(old), new, .. }, .. }
                    if now > Time::ZERO && old.report.capacity != new.report.capacity =>
                {
                    let earlier = &mut self.loads[new.id].earlier;
                    earlier.retain(|(until, _)| *until >= now);
                    earlier.push((now + context.max_view_age(), old.report.capacity.clone()));
                }
                Fact::Member { target, .. } => self.end_if_resolved(*target, context),
                _ => {}
            }
        }
        raised.into_iter().for_each(|(demand, target)| self.judge(demand, target, context));
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
