//! The cluster that a request is given.

use super::address::Address;
use super::problems;
use crate::fleet::{Claim, Demand, Problem, Target};
use crate::scheduler::{BindTarget, Edit};

/// A cluster for a request, and the edit that gives it the request's claim if it lacks that.
pub struct Grant {
    pub address: Address,
    pub place: BindTarget,
    pub edit: Option<Edit>,
}

pub fn claim_of(request: &Demand) -> Claim {
    Claim { demand: request.id, owner: request.incarnation, is_finalizer: true }
}

impl Grant {
    pub fn on(cluster: &Target, request: &Demand) -> Result<Self, Problem> {
        let edit = (!cluster.claims.contains(&claim_of(request)))
            .then(|| Edit::SetClaims { target: cluster.id, claims: cluster.claims.with(claim_of(request)) });
        if edit.is_some() && cluster.is_terminating() {
            return Err(problems::CLUSTER_DELETING);
        }
        Ok(Self { address: Address::of(cluster), place: BindTarget::Known(cluster.id), edit })
    }
}
