//! Deletes unscheduled bindings once they have waited for as long as the profile wants. Scenarios call it `rollout`.

use crate::fleet::{BindingState, Change, Demand, Duration, Records, Subject};
use crate::runtime::{Controller, Job, Op, ReconcileContext, Requeue};

/// Holds the function that says how long the demand's bindings stay after they are unscheduled.
#[derive(Clone)]
pub struct DelayedDeletionController<F>(pub F);

/// Whether the change could let a rollout go on.
pub fn is_progress(change: &Change) -> bool {
    match change {
        Change::Demand { old, new, .. } => old.as_ref().is_some_and(|old| old.replicas != new.replicas),
        Change::Binding { old, new, .. } => {
            old.is_none_or(|old| (old.generation, old.status) != (new.generation, new.status))
        }
        Change::Target { .. } => false,
    }
}

impl<F: Fn(&Records, &Demand) -> Duration + Clone> Controller for DelayedDeletionController<F> {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        let Subject::Demand(id) = change.subject() else { return false };
        // A demand can reach the cache after its bindings.
        matches!(change, Change::Demand { old: None, .. }) || (is_progress(change) && view.has_unscheduled(id))
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let (view, now) = (context.view, context.now);
        let Some(demand) = key.demand().and_then(|id| view.active_demand(id)) else { return Job::default() };
        let wait = self.0(view, demand);
        let deadlines = view.bindings(demand.id).iter().filter_map(|binding| match binding.state {
            BindingState::Unscheduled { since, .. } if !binding.is_deleting() => Some((since + wait, binding)),
            _ => None,
        });
        let next = deadlines.clone().map(|(due, _)| due).filter(|due| *due > now).min();
        let deletions =
            deadlines.filter(|(due, _)| *due <= now).map(|(_, binding)| Op::PutBinding(binding.deleted(now, false)));
        Job::one_by_one(deletions, next.map_or(Requeue::Never, Requeue::At))
    }
}
