//! Takes a terminating cluster out of the fleet, and then removes the control plane's finalizer from it.

use std::collections::BTreeMap;

use crate::fleet::{Change, Duration, Finalizer, Heartbeat, Records, Subject, Target, TargetId};
use crate::runtime::{Call, Controller, EventContext, Job, Op, ReconcileContext, Requeue};
use crate::trace::Failure;

const RETRY: Duration = Duration::seconds(10);

/// Which calls to the leaving member have succeeded.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    calling: bool,
    pub emptied: bool,
    pub unjoined: bool,
}

pub enum Step {
    Call(Call),
    Wait,
    RemoveFinalizer,
}

pub trait LeaveRules: Clone {
    fn next_step(&self, view: &Records, target: &Target, progress: Progress) -> Step;

    /// How often it looks again while it waits, beside what wakes it.
    fn poll(&self) -> Option<Duration> {
        None
    }

    /// How long after the deletion began the finalizer is removed, whatever is left to do.
    fn force_after(&self) -> Option<Duration> {
        None
    }
}

#[derive(Clone)]
pub struct LifecycleController<R> {
    rules: R,
    leaving: BTreeMap<TargetId, Progress>,
}

fn is_leaving(target: &Target) -> bool {
    target.is_terminating() && target.finalizers.has(Finalizer::Lifecycle)
}

impl<R> LifecycleController<R> {
    pub fn new(rules: R) -> Self {
        Self { rules, leaving: BTreeMap::new() }
    }
}

impl<R: LeaveRules> Controller for LifecycleController<R> {
    fn watches(&self, view: &Records, change: &Change) -> bool {
        match change {
            Change::Target { new, .. } => is_leaving(new),
            Change::Binding { new, gone, .. } => {
                (*gone || !new.is_live()) && view.target(new.target).is_some_and(|target| is_leaving(target))
            }
            Change::Demand { .. } => false,
        }
    }

    fn on_change(&mut self, change: &Change, context: &mut EventContext<'_>) {
        context.enqueue_all(change.target().map(Subject::Target).into_iter());
    }

    fn reconcile(&mut self, key: Subject, context: &mut ReconcileContext<'_>) -> Job {
        let Subject::Target(id) = key else { return Job::default() };
        let Some(target) = context.view.target(id).filter(|target| is_leaving(target)) else { return Job::default() };
        let forced_at = target.deleted_at.zip(self.rules.force_after()).map(|(since, wait)| since + wait);
        let progress = self.leaving.entry(id).or_default();
        let forced = forced_at.is_some_and(|at| at <= context.now);
        let mut job = Job::requeue(forced_at.map_or(Requeue::Never, Requeue::At));
        match if forced { Step::RemoveFinalizer } else { self.rules.next_step(context.view, target, *progress) } {
            // A silent member is tried again when its heartbeat returns.
            Step::Call(call) if !progress.calling && matches!(target.heartbeat, Heartbeat::Beating { .. }) => {
                progress.calling = true;
                job.calls.push(call);
            }
            Step::Call(_) => {}
            Step::Wait => job.requeue = self.rules.poll().map_or(job.requeue, Requeue::After),
            Step::RemoveFinalizer => {
                let finalizers = target.finalizers.without(Finalizer::Lifecycle);
                let released = Target { finalizers, ..Target::clone(target) };
                job = Job::one_by_one([Op::PutTarget(Box::new(released))], Requeue::Never);
            }
        }
        job
    }

    fn on_call_result(&mut self, call: &Call, result: Result<(), Failure>, context: &mut EventContext<'_>) {
        let target = call.key().target;
        let progress = self.leaving.entry(target).or_default();
        progress.calling = false;
        progress.emptied |= result.is_ok() && matches!(call, Call::RemoveAll(_));
        progress.unjoined |= result.is_ok() && matches!(call, Call::Unjoin(_));
        context.enqueue(Subject::Target(target), if result.is_ok() { Requeue::Now } else { Requeue::After(RETRY) });
    }
}
