//! When a release's next bindings are updated.

use rustc_hash::FxHashMap;

use super::progress::Progress;
use crate::fleet::{
    Binding, Change, Demand, DemandId, FilterCache, Records, Scope, SpecId, Subject, TargetId, WIDE, Worklist, visits,
};
use crate::runtime::{Controller, EventContext, Job, Op, ReconcileContext, Requeue, Write};

/// It reads the hub live, with one worker, so that two updates cannot use the same room.
#[derive(Clone, Default)]
pub struct ReleaseController {
    worklist: Worklist,
    /// Of the wide workloads, as of their last reconcile.
    progress: FxHashMap<DemandId, Progress>,
    matching: FilterCache,
}

fn is_unfinished(view: &Records, id: DemandId) -> bool {
    view.has_outdated(id) && view.active_demand(id).is_some()
}

/// The target on which the change may let any workload's update go on.
fn opened(view: &Records, change: &Change) -> Option<TargetId> {
    let is_opened = match change {
        Change::Target { old, new, .. } => {
            old.as_ref().is_none_or(|old| old.filters_differently(new) || old.report.capacity != new.report.capacity)
        }
        Change::Binding { old, new, gone } => {
            !view.catalog().sizes.is_empty() && old.is_some_and(|old| old.frees_room(new, *gone))
        }
        Change::Demand { .. } => false,
    };
    change.target().filter(|_| is_opened)
}

impl ReleaseController {
    /// Brings it up to date with the targets that have changed since the last reconcile.
    fn take_progress(&mut self, view: &Records, demand: &Demand) -> Progress {
        let scope = self.worklist.begin(view, SpecId::of(demand));
        self.worklist.finish(view, SpecId::of(demand), std::iter::empty());
        let (Scope::Only(targets), Some(mut progress)) = (scope, self.progress.remove(&demand.id)) else {
            return Progress::new(view, demand);
        };
        targets.into_iter().for_each(|target| progress.update(view, demand, target));
        debug_assert_eq!(progress, visits::uncounted(|| Progress::new(view, demand)), "a release is out of date");
        progress
    }
}

impl Controller for ReleaseController {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        change.subject().demand().is_some_and(|id| is_unfinished(view, id)) || opened(view, change).is_some()
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        let view = context.view;
        let tenants = opened(view, change).into_iter().flat_map(|target| view.being_released_on(target));
        let concerned = change.subject().demand().into_iter().chain(tenants);
        context.enqueue_all(concerned.filter(|id| is_unfinished(view, *id)).map(Subject::Demand));
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let view = context.view;
        let Some(demand) = key.demand().and_then(|id| view.active_demand(id)) else { return Job::default() };
        let updated = |binding: &Binding| Op::PutBinding(Binding { revision: demand.revision, ..*binding });
        let progress = self.take_progress(view, demand);
        let ops = progress.next_updates(view, demand, &mut self.matching).into_iter().map(updated).collect();
        if view.binding_count_of(demand.id) >= WIDE {
            self.progress.insert(demand.id, progress);
        }
        Job::writing(Write { ops, precondition: Some((demand.id, view.placement_version(demand.id))) }, Requeue::Never)
    }
}
