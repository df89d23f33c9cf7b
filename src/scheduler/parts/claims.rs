//! Requests' claims on clusters.

use crate::fleet::{Claim, DemandId, Origin, Records, TargetId};
use crate::scheduler::Edit;

/// Takes a request's claims off every cluster that it does not keep, and deletes those that this leaves unused.
pub fn release(
    view: &Records,
    request: DemandId,
    is_mine: impl Fn(&Claim) -> bool,
    keeps: impl Fn(TargetId) -> bool,
) -> Vec<Edit> {
    let left =
        view.claimed_by(request).filter(|cluster| cluster.claims.of(request).any(&is_mine) && !keeps(cluster.id));
    left.map(|cluster| {
        let claims = cluster.claims.without(request, &is_mine);
        if claims.is_empty() && cluster.origin == Origin::OnDemand {
            Edit::DeleteCluster { target: cluster.id }
        } else {
            Edit::SetClaims { target: cluster.id, claims }
        }
    })
    .collect()
}
