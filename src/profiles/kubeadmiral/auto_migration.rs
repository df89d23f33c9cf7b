//! KubeAdmiral's auto-migration: it writes on a workload where replicas are stuck, and the scheduler moves them.

use std::sync::Arc;

use super::options::Options;
use crate::controllers::migration::{MigrationRules, Pending};
use crate::fleet::{Annotation, Demand, Duration, PerTarget, Policy, ProfileData, Records, Time};
use crate::runtime::{Job, Op, Requeue};

/// The workload's annotation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MigrationInfo {
    /// How many replicas each cluster with stuck ones seems able to hold.
    pub capacity: PerTarget,
    /// How many have found room, on every cluster in use.
    pub admitted: PerTarget,
}

impl MigrationInfo {
    pub fn of(demand: &Demand) -> Option<&Self> {
        demand.annotation.as_ref()?.data.get()
    }

    pub fn into_annotation(self) -> Arc<Annotation> {
        let problem = (!self.capacity.is_empty()).then_some("had replicas reported as stuck");
        Arc::new(Annotation { data: ProfileData::new(self), problem })
    }
}

#[derive(Clone)]
pub struct AutoMigration;

impl MigrationRules for AutoMigration {
    fn stuck_after(&self, policy: &Policy) -> Option<Duration> {
        policy.profile_data.get::<Options>()?.migrate_after
    }

    fn after_change(&self) -> Requeue {
        Requeue::After(Duration::seconds(10))
    }

    fn migrate(&self, view: &Records, demand: &Demand, pending: &Pending<'_>, now: Time) -> Job {
        let capacity = view.placement(demand).filter_map(|binding| {
            let (share, status) = (binding.share(demand), binding.status);
            let estimate = (share.max(status.applied) - pending.stuck(binding, now)).max(0);
            (status.running < status.applied && estimate < share).then_some((binding.target, estimate))
        });
        let admitted = view.placement(demand).map(|it| (it.target, it.status.applied - it.status.pending));
        let info = MigrationInfo { capacity: capacity.collect(), admitted: admitted.collect() };
        let annotated = (MigrationInfo::of(demand) != Some(&info))
            .then(|| Demand { annotation: Some(info.into_annotation()), ..demand.clone() });
        let next = view.placement(demand).flat_map(|binding| pending.deadlines(binding)).filter(|due| *due > now).min();
        Job::one_by_one(annotated.map(Box::new).map(Op::PutDemand), next.map_or(Requeue::Never, Requeue::At))
    }
}
