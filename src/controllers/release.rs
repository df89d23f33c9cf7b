//! Takes a release to a workload's bindings a few at a time, for profiles that have no rollout of their own.

use super::availability;
use crate::fleet::{Binding, Change, Demand, DemandId, Records, Subject, TargetId};
use crate::runtime::{Controller, EventContext, Job, Op, ReconcileContext, Requeue, Write};

/// It reads the hub live, with one worker, so that two updates cannot use the same room.
#[derive(Clone)]
pub struct ReleaseController;

fn outdated<'a>(view: &'a Records, demand: &'a Demand) -> impl Iterator<Item = &'a Binding> {
    view.placement(demand).filter(|it| it.revision.number < demand.revision.number)
}

fn is_unfinished(view: &Records, id: DemandId) -> bool {
    let released = view.active_demand(id).filter(|it| it.revision.number.released().is_some());
    released.is_some_and(|demand| outdated(view, demand).next().is_some())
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

/// An update that cannot be carried out would only use up the allowance.
fn can_update(view: &Records, demand: &Demand, binding: &Binding) -> bool {
    view.target(binding.target).is_some_and(|target| {
        target.is_ready()
            && (!target.is_terminating() || target.spec.leaving)
            && target.report.apis.serve(&demand.policy.apis)
            && !view.is_outgrown(demand, binding)
    })
}

/// Whether an update can do it no further harm.
fn has_failed(binding: &Binding) -> bool {
    !binding.shows_its_revision() || binding.status.running == 0
}

fn next_updates<'a>(view: &'a Records, demand: &'a Demand) -> Vec<&'a Binding> {
    let is_available = |binding: &&Binding| availability::is_available(view, demand, binding);
    let mut due: Vec<&Binding> = outdated(view, demand).filter(|it| can_update(view, demand, it)).collect();
    due.sort_by_key(|it| view.rank(it.target));
    let (mut next, others): (Vec<&Binding>, Vec<&Binding>) = due.into_iter().partition(|it| has_failed(it));
    let (available, short): (Vec<&Binding>, Vec<&Binding>) = others.into_iter().partition(is_available);

    let all = availability::expected_bindings(view, demand).max(view.placement(demand).count() as i64);
    let most = demand.policy.rollout.max_unavailable.of(all);
    // Those that are short already cost no allowance. They are paced all the same, or a bad release in the middle of a
    // scale-up would reach every copy.
    let is_unproven = |it: &&Binding| it.revision == demand.revision && !is_available(it);
    let unproven = (view.placement(demand).filter(is_unproven).count() + next.len()) as i64;
    next.extend(short.into_iter().take((most - unproven).max(0) as usize));
    let allowance = view.placement(demand).filter(is_available).count() as i64 - (all - most);
    next.extend(available.into_iter().take(allowance.max(0) as usize));
    next
}

impl Controller for ReleaseController {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        change.subject().demand().is_some_and(|id| is_unfinished(view, id)) || opened(view, change).is_some()
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        let view = context.view;
        let tenants = opened(view, change).into_iter().flat_map(|target| view.demands_on(target));
        let concerned = change.subject().demand().into_iter().chain(tenants);
        context.enqueue_all(concerned.filter(|id| is_unfinished(view, *id)).map(Subject::Demand));
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let view = context.view;
        let Some(demand) = key.demand().and_then(|id| view.active_demand(id)) else { return Job::default() };
        let updated = |binding: &Binding| Op::PutBinding(Binding { revision: demand.revision, ..*binding });
        let ops = next_updates(view, demand).into_iter().map(updated).collect();
        Job::writing(Write { ops, precondition: Some((demand.id, view.placement_version(demand.id))) }, Requeue::Never)
    }
}
