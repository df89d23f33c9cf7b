//! `overcommit`: assignments took a target past its capacity or its tenancy limit.

use smallvec::SmallVec;

use super::episodes::Episodes;
use super::{Detector, Scene};
use crate::fleet::{
    Actor, Binding, Capacity, Cause, Change, Demand, DemandId, DemandKind, Finding, FindingKind, IdMap, Load, Records,
    Replicas, TargetId, Time,
};
use crate::trace::Fact;

#[derive(Default)]
struct Books {
    /// Absent until first used. Foreign load, plus the live bindings.
    assigned: Option<Load>,
    tenants: usize,
    /// Capacities that the hub showed before, each with the time until which a controller may still believe it.
    earlier: Vec<(Time, Capacity)>,
}

#[derive(Default)]
pub struct Overcommits {
    books: IdMap<TargetId, Books>,
    /// What each demand's bindings without a count were booked as.
    whole: IdMap<DemandId, Replicas>,
    episodes: Episodes<(TargetId, Cause)>,
}

impl Overcommits {
    fn booked(&self, binding: &Binding) -> Replicas {
        if binding.is_live() { binding.replicas.unwrap_or(self.whole[binding.demand]).max(0) } else { 0 }
    }

    fn book(&mut self, hub: &Records, demand: DemandId, target: TargetId, replicas: Replicas) {
        let books = &mut self.books[target];
        let assigned = books.assigned.get_or_insert_with(|| hub.catalog().targets[target].foreign.clone());
        assigned.add(hub.request(demand), replicas);
        if hub.demand_kind(demand) == DemandKind::Request {
            books.tenants = books.tenants.saturating_add_signed(replicas as isize);
        }
    }

    fn rebook_whole(&mut self, hub: &Records, demand: &Demand) {
        let rise = demand.replicas - std::mem::replace(&mut self.whole[demand.id], demand.replicas);
        for binding in hub.bindings(demand.id).iter().filter(|it| rise != 0 && it.is_live() && it.replicas.is_none()) {
            self.book(hub, demand.id, binding.target, rise);
        }
    }

    fn judge(&mut self, id: DemandId, target: TargetId, scene: &Scene<'_>) {
        let (hub, now, books) = (scene.truth.hub, scene.truth.now, &self.books[target]);
        let (Some(assigned), request) = (&books.assigned, hub.request(id)) else { return };
        let name = hub.target_name(target);
        let finding = |cause: Cause| Finding::new(FindingKind::Overcommit, cause, name, now).on(name);
        let member = scene.truth.members.get(target);
        if let Some(resource) = member.condition.capacity.exceeded(assigned, request) {
            let believed = books.earlier.iter().filter(|(until, _)| *until >= now).map(|(_, capacity)| capacity);
            let mut believed = believed.chain(hub.target(target).map(|record| &record.report.capacity));
            let mut finding = finding(Cause::Capacity);
            finding.avoidable = believed.all(|capacity| capacity.exceeded(assigned, request).is_some());
            finding.detail.about = Some(hub.catalog().resource_name(resource));
            self.episodes.raise((target, Cause::Capacity), finding);
        }
        let seats = hub
            .demand(id)
            .and_then(|demand| demand.policy.purpose.as_ref())
            .map(|purpose| purpose.tenancy.max_tenants());
        if let Some(seats) = seats.filter(|seats| books.tenants > *seats) {
            let mut finding = Finding { avoidable: true, ..finding(Cause::Tenancy) };
            (finding.detail.have, finding.detail.want) = (Some(books.tenants as i64), Some(seats as i64));
            self.episodes.raise((target, Cause::Tenancy), finding);
        }
    }

    fn end_if_mended(&mut self, target: TargetId, scene: &Scene<'_>) {
        let (books, capacity) = (&self.books[target], &scene.truth.members.get(target).condition.capacity);
        if self.episodes.get((target, Cause::Capacity)).is_some()
            && let Some(assigned) = &books.assigned
            && capacity.limits().all(|(resource, limit)| assigned.millis(resource) <= limit.as_millis().into())
        {
            self.episodes.end((target, Cause::Capacity), scene.truth.now);
        }
        if self.episodes.get((target, Cause::Tenancy)).is_some_and(|it| it.detail.want >= Some(books.tenants as i64)) {
            self.episodes.end((target, Cause::Tenancy), scene.truth.now);
        }
    }
}

impl Detector for Overcommits {
    fn observe(&mut self, facts: &[Fact], scene: &Scene<'_>) {
        let (hub, now) = (scene.truth.hub, scene.truth.now);
        let mut raised: SmallVec<[(DemandId, TargetId); 4]> = SmallVec::new();
        for fact in facts {
            match fact {
                Fact::Write { change: Change::Binding { old, new, gone }, by } => {
                    let rise =
                        if *gone { 0 } else { self.booked(new) } - old.as_ref().map_or(0, |old| self.booked(old));
                    if rise != 0 {
                        self.book(hub, new.demand, new.target, rise);
                        self.end_if_mended(new.target, scene);
                    }
                    raised.extend((rise > 0 && matches!(by, Actor::Controller(_))).then_some((new.demand, new.target)));
                }
                Fact::Write { change: Change::Demand { new, .. }, .. } => self.rebook_whole(hub, new),
                Fact::Write { change: Change::Target { old: Some(old), new, .. }, .. }
                    if now > Time::ZERO && old.report.capacity != new.report.capacity =>
                {
                    let earlier = &mut self.books[new.id].earlier;
                    earlier.retain(|(until, _)| *until >= now);
                    earlier.push((now + scene.excusable(), old.report.capacity.clone()));
                }
                Fact::Member { target, .. } => self.end_if_mended(*target, scene),
                _ => {}
            }
        }
        raised.into_iter().for_each(|(demand, target)| self.judge(demand, target, scene));
    }

    fn finish(&mut self, _end: Time) -> Vec<Finding> {
        self.episodes.take()
    }
}
