//! Where what a member says keeps a control plane from doing right by a demand.

use super::eligibility;
use crate::fleet::{Apis, Demand, TargetId};
use crate::world::Truth;

/// Whether the member could take the demand's replicas by the truth, and by its reports. Room aside.
fn verdicts(truth: Truth<'_>, demand: &Demand, target: TargetId) -> [[bool; 2]; 2] {
    let (member, serves) =
        (truth.members.get(target), |apis: &Apis| eligibility::missing_api(&demand.policy, apis).is_none());
    let apis = [&member.condition.apis, member.condition.reported_apis()].map(serves);
    [[member.is_reachable(), member.reports_ready()], apis]
}

fn misreports(truth: Truth<'_>, target: TargetId) -> bool {
    truth.members.get(target).condition.misreport.is_some()
}

/// Whether it says that it is unready or lacks an API, and that is not so.
pub fn feigns_a_fault(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    misreports(truth, target) && verdicts(truth, demand, target).contains(&[true, false])
}

/// Whether it is unreachable or lacks an API, and says otherwise.
pub fn hides_a_fault(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    misreports(truth, target) && verdicts(truth, demand, target).contains(&[false, true])
}

pub fn misleads(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    feigns_a_fault(truth, demand, target) || hides_a_fault(truth, demand, target)
}

/// Whether it hides a fault, and its reports show no other.
pub fn only_seems_healthy(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    hides_a_fault(truth, demand, target) && verdicts(truth, demand, target).iter().all(|[_, reported]| *reported)
}
