//! How many replicas fit.

use std::borrow::Cow;

use crate::fleet::{
    Amount, Capacity, DemandId, Load, Replicas, ResourceId, ResourceRequests, Sizes, TargetId, UNBOUNDED,
};
use crate::world::Truth;

/// Each resource that the replicas take and the target limits: what is left of it, and what one replica takes.
fn scarce<'a>(
    capacity: &'a Capacity,
    load: &'a Load,
    requests: &'a ResourceRequests,
) -> impl Iterator<Item = (ResourceId, i128, i64)> + 'a {
    let limited =
        requests.iter().filter(|(resource, each)| each.as_millis() > 0 && capacity.get(*resource) != Amount::UNLIMITED);
    limited.map(|(resource, each)| {
        (resource, i128::from(capacity.get(resource).as_millis()) - load.millis(resource), each.as_millis())
    })
}

/// How many more fit beside `load`.
pub fn beside(capacity: &Capacity, load: &Load, requests: &ResourceRequests) -> Replicas {
    let counts =
        scarce(capacity, load, requests).map(|(_, left, each)| i64::try_from(left.max(0)).unwrap_or(i64::MAX) / each);
    counts.fold(UNBOUNDED, Replicas::min)
}

/// Whether one more replica really fits on the member.
pub fn has_any_on(truth: Truth<'_>, target: TargetId, requests: &ResourceRequests) -> bool {
    let member = truth.members.get(target);
    scarce(&member.condition.capacity, &member.used, requests).all(|(_, left, each)| left >= each.into())
}

/// What each of the demand's replicas there takes, now or once it is updated.
pub fn request_on<'a>(truth: Truth<'a>, demand: DemandId, target: TargetId) -> Cow<'a, ResourceRequests> {
    let (newest, catalog) = (truth.hub.request_on(demand, target), truth.hub.catalog());
    let copy = (!catalog.sizes.is_empty()).then(|| truth.members.copy(demand, target)).flatten();
    // An empty copy, such as a refused apply leaves, has no replica of an earlier size.
    match copy.filter(|it| it.counts.total() > 0) {
        Some(copy) => {
            Cow::Owned(newest.most(&catalog.request_on(demand, target, Sizes(copy.size, copy.revision.size))))
        }
        None => newest,
    }
}

/// How many more of the demand's replicas really fit on the member.
pub fn truly_on_member(truth: Truth<'_>, demand: DemandId, target: TargetId) -> Replicas {
    let (member, catalog) = (truth.members.get(target), truth.hub.catalog());
    if member.condition.degraded {
        return 0;
    }
    if catalog.sizes.is_empty() {
        return beside(&member.condition.capacity, &member.used, &truth.hub.request_on(demand, target));
    }
    let (own, size) = truth.members.copy(demand, target).map(|it| (it.counts.admitted(), it.size)).unwrap_or_default();
    let mut others = member.used.clone();
    others.add(&catalog.request_on(demand, target, size.into()), -own);
    (beside(&member.condition.capacity, &others, &request_on(truth, demand, target)) - own).max(0)
}

/// What has to be free there for [`truly_on_member`] to reach `replicas`, unless the member is degraded.
pub fn needed_for_more(truth: Truth<'_>, demand: DemandId, target: TargetId, replicas: Replicas) -> ResourceRequests {
    let copy = (!truth.hub.catalog().sizes.is_empty() && replicas > 0).then(|| truth.members.copy(demand, target));
    let (own, size) = copy.flatten().map(|it| (it.counts.admitted(), it.size)).unwrap_or_default();
    let held = truth.hub.catalog().request_on(demand, target, size.into());
    let need = |resource: ResourceId, each: i64| {
        let growth = each - held.get(resource).unwrap_or_default().as_millis();
        Amount::from_millis(each.saturating_mul(replicas).saturating_add(growth.saturating_mul(own)))
    };
    request_on(truth, demand, target).iter().map(|(it, each)| (it, need(it, each.as_millis()))).collect()
}

/// How many of them fit there in all, by what the member reports and what other demands are promised.
pub fn promised_on_member(truth: Truth<'_>, demand: DemandId, target: TargetId) -> Replicas {
    let mut others = truth.hub.assigned(target).clone();
    for binding in truth.hub.bindings_on(demand, target) {
        others.add(&truth.hub.catalog().request(demand, binding.sizes()), -binding.room_held());
    }
    beside(&truth.members.get(target).condition.reported_capacity(), &others, &request_on(truth, demand, target))
}

/// Whether [`on_member`] goes by what the hub has promised too. It does during a misreport or an update.
pub fn depends_on_promises(truth: Truth<'_>, target: TargetId) -> bool {
    let member = truth.members.get(target);
    member.condition.misreport.is_some() || member.has_updates()
}

/// As [`truly_on_member`], less the room that a misreport hides or that an update is going to take.
pub fn on_member(truth: Truth<'_>, demand: DemandId, target: TargetId) -> Replicas {
    let room = truly_on_member(truth, demand, target);
    if !depends_on_promises(truth, target) {
        return room;
    }
    room.min(promised_on_member(truth, demand, target) - truth.members.counts(demand, target).admitted()).max(0)
}

/// A resource that the replicas take, and of which `load` takes more than there is.
pub fn overdrawn(capacity: &Capacity, load: &Load, requests: &ResourceRequests) -> Option<ResourceId> {
    scarce(capacity, load, requests).find(|(_, left, _)| *left < 0).map(|(resource, ..)| resource)
}
