//! `disruption` by the removal of a copy that is meant for every cluster, for an API that soon came back.
//!
//! At the removal nobody can tell a short gap from the API's end, so the finding is raised when the gap closes.

use crate::checks::detector::DetectorContext;
use crate::checks::reading::eligibility;
use crate::fleet::{
    Apis, Cause, Demand, DemandId, Detail, Duration, Finding, FindingKind, IdMap, Replicas, TargetId, Time,
};

#[derive(Clone, Default)]
struct MemberHistory {
    /// What it served by its own account, and since when. Oldest first.
    apis: Vec<(Time, Apis)>,
    /// Each with the time at which its gap stops being short.
    removals: Vec<(DemandId, Time, Finding)>,
}

#[derive(Clone)]
pub struct ApiGaps {
    short: Duration,
    members: IdMap<TargetId, MemberHistory>,
}

impl ApiGaps {
    pub fn new(short: Duration) -> Self {
        Self { short, members: IdMap::default() }
    }

    /// Notes a removal. Returns whether the member lacks an API that the demand needs.
    pub fn removed(
        &mut self,
        demand: &Demand,
        target: TargetId,
        stopped: Replicas,
        had: Replicas,
        context: &DetectorContext<'_>,
    ) -> bool {
        let (hub, member) = (context.truth.hub, &mut self.members[target]);
        let lacking =
            member.apis.iter().rev().take_while(|(_, apis)| eligibility::missing_api(&demand.policy, apis).is_some());
        let Some((since, _)) = lacking.last() else { return false };
        let finding =
            Finding::new(FindingKind::Disruption, Cause::NoReplacement, hub.demand_name(demand.id), context.truth.now);
        let finding = Finding {
            avoidable: true,
            missing: stopped,
            detail: Detail { want: Some(had), ..Detail::default() },
            ..finding
        };
        member.removals.push((demand.id, *since + self.short, finding.on(hub.target_name(target))));
        true
    }

    /// The member has changed. Returns a finding for each removal whose gap this closes in time.
    pub fn closed_soon(&mut self, target: TargetId, context: &DetectorContext<'_>) -> Vec<(DemandId, Finding)> {
        let (truth, member) = (context.truth, &mut self.members[target]);
        let apis = truth.members.get(target).condition.reported_apis();
        if member.apis.last().is_none_or(|(_, last)| last != apis) {
            member.apis.push((truth.now.as_start_of_state(), apis.clone()));
        }
        member.removals.retain(|(_, until, _)| truth.now < *until && truth.members.get(target).exists());
        let is_served = |id: DemandId| {
            truth.hub.active_demand(id).is_some_and(|it| eligibility::missing_api(&it.policy, apis).is_none())
        };
        member.removals.extract_if(.., |(id, ..)| is_served(*id)).map(|(id, _, finding)| (id, finding)).collect()
    }
}
