//! How many replicas fit.

use crate::fleet::{Amount, Capacity, DemandId, Load, Replicas, ResourceId, ResourceRequests, TargetId, UNBOUNDED};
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

/// How many more of the demand's replicas really fit on the member.
pub fn on_member(truth: Truth<'_>, demand: DemandId, target: TargetId) -> Replicas {
    let member = truth.members.get(target);
    beside(&member.condition.capacity, &member.used, truth.hub.request_on(demand, target))
}

/// A resource that the replicas take, and of which `load` takes more than there is.
pub fn overdrawn(capacity: &Capacity, load: &Load, requests: &ResourceRequests) -> Option<ResourceId> {
    scarce(capacity, load, requests).find(|(_, left, _)| *left < 0).map(|(resource, ..)| resource)
}
