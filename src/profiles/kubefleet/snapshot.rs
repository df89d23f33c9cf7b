//! Resource snapshots: only the latest is delivered, and it trails a change by 15 to 30 s.

use std::sync::Arc;

use crate::fleet::{
    Annotation, Binding, Change, ControllerName, Demand, Duration, ProfileData, Records, Replicas, Revision, Subject,
    Time,
};
use crate::runtime::{Controller, Job, Op, ReconcileContext, Requeue};

pub const PLACEMENT: ControllerName = ControllerName::new(10, "placement");

const COLLECTION: Duration = Duration::seconds(15);
const LEAST_INTERVAL: Duration = Duration::seconds(30);

/// The workload's annotation. Its times are in whole seconds.
#[derive(Clone, Copy, Debug)]
pub struct Snapshot {
    pub replicas: Replicas,
    pub revision: Revision,
    created: Time,
    /// When the workload was first seen to differ from it. Undoing the change does not clear this.
    differs_since: Option<Time>,
}

impl Snapshot {
    pub fn take(demand: &Demand, now: Time) -> Self {
        Self { replicas: demand.replicas, revision: demand.revision, created: now.to_the_second(), differs_since: None }
    }

    pub fn of(demand: &Demand) -> Option<&Self> {
        demand.annotation.as_ref()?.data.get()
    }

    pub fn into_annotation(self) -> Arc<Annotation> {
        Arc::new(Annotation { data: ProfileData::new(self), problem: None })
    }
}

/// The count that the rollout has for the binding. Only an outside scheduler gives a binding a count of its own.
pub fn latest_count(demand: &Demand, binding: &Binding) -> Replicas {
    let own = binding.replicas.filter(|count| *count != demand.replicas);
    own.or(Snapshot::of(demand).map(|it| it.replicas)).unwrap_or(demand.replicas)
}

pub fn latest_revision(demand: &Demand) -> Revision {
    Snapshot::of(demand).map_or(demand.revision, |it| it.revision)
}

pub fn outdated(demand: &Demand) -> Option<&Snapshot> {
    Snapshot::of(demand).filter(|it| (it.replicas, it.revision) != (demand.replicas, demand.revision))
}

#[derive(Clone)]
pub struct PlacementController;

impl Controller for PlacementController {
    fn watches(&self, _view: &Records, change: &Change) -> bool {
        matches!(change, Change::Demand { new, .. } if outdated(new).is_some())
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let demand = key.demand().and_then(|id| context.view.active_demand(id));
        let Some((demand, latest)) = demand.and_then(|it| Some((it, outdated(it)?))) else { return Job::default() };
        let next = match latest.differs_since.map(|since| (since + COLLECTION).max(latest.created + LEAST_INTERVAL)) {
            None => Snapshot { differs_since: Some(context.now.to_the_second()), ..*latest },
            Some(due) if due > context.now => return Job::requeue(Requeue::At(due)),
            Some(_) => Snapshot::take(demand, context.now),
        };
        let annotated = Demand { annotation: Some(next.into_annotation()), ..Demand::clone(demand) };
        Job::one_by_one([Op::PutDemand(Box::new(annotated))], Requeue::Never)
    }
}
