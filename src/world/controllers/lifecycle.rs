//! Sees a terminating cluster out: empties it if the rules say so, and then takes the control plane's finalizer off.

use std::collections::BTreeMap;

use super::{Call, Job, Next, Pass, Reconciler, Wakes};
use crate::fleet::{
    Change, DemandKind, Duration, Finalizer, Finalizers, Heartbeat, Records, Subject, Target, TargetId, Time,
};
use crate::scheduler::rules::{LeaveRules, Release};
use crate::trace::Failure;
use crate::world::hub::Op;

const RETRY: Duration = Duration::seconds(10);

#[derive(Clone, Copy, Default)]
struct Progress {
    calling: bool,
    emptied: bool,
    dismissed: bool,
}

pub struct Lifecycle {
    rules: Option<LeaveRules>,
    leaving: BTreeMap<TargetId, Progress>,
}

enum Step {
    Call(Call),
    Wait,
    Release,
}

fn is_leaving(target: &Target) -> bool {
    target.is_terminating() && target.finalizers.has(Finalizer::Lifecycle)
}

fn step(rules: LeaveRules, view: &Records, target: &Target, progress: Progress) -> Step {
    let to_empty = (rules.emptied || target.spec.emptied_on_leave) && !progress.emptied;
    let is_last = target.finalizers.without(Finalizer::Lifecycle) == Finalizers::NONE;
    let is_bound =
        || view.live_bindings_on(target.id).any(|it| view.catalog().demands[it.demand].kind == DemandKind::Workload);
    match rules.release {
        _ if to_empty && target.is_ready() => Step::Call(Call::Empty(target.id)),
        Release::OnceUnbound if is_bound() => Step::Wait,
        Release::OnceUnbound => Step::Release,
        _ if to_empty => Step::Wait,
        Release::LastOnceAnswered if !is_last => Step::Wait,
        _ if progress.dismissed => Step::Release,
        _ => Step::Call(Call::Dismiss(target.id)),
    }
}

impl Lifecycle {
    pub fn new(rules: Option<LeaveRules>) -> Self {
        Self { rules, leaving: BTreeMap::new() }
    }
}

impl Reconciler for Lifecycle {
    fn watches(&self, hub: &Records, change: &Change) -> bool {
        match change {
            Change::Target { new, .. } => is_leaving(new),
            Change::Binding { new, gone, .. } => {
                (*gone || !new.is_live()) && hub.target(new.target).is_some_and(|target| is_leaving(target))
            }
            Change::Demand { .. } => false,
        }
    }

    fn notice(&mut self, _view: &Records, change: &Change, _now: Time, wakes: &mut Wakes) {
        let key = if let Change::Binding { new, .. } = change { Subject::Target(new.target) } else { change.subject() };
        wakes.push((key, Next::Now));
    }

    fn reconcile(&mut self, key: Subject, pass: &mut Pass<'_>) -> Job {
        let (Subject::Target(id), Some(rules)) = (key, self.rules) else { return Job::default() };
        let Some(target) = pass.view.target(id).filter(|target| is_leaving(target)) else { return Job::default() };
        let forced_at = match rules.release {
            Release::OnceAnswered { force_after } => {
                target.deleted_at.zip(force_after).map(|(since, wait)| since + wait)
            }
            Release::LastOnceAnswered | Release::OnceUnbound => None,
        };
        let progress = self.leaving.entry(id).or_default();
        let forced = forced_at.is_some_and(|at| at <= pass.now);
        let mut job = Job::then(forced_at.map_or(Next::Done, Next::At));
        match if forced { Step::Release } else { step(rules, pass.view, target, *progress) } {
            // A silent member is tried again when its heartbeat returns.
            Step::Call(call) if !progress.calling && matches!(target.heartbeat, Heartbeat::Beating { .. }) => {
                progress.calling = true;
                job.calls.push(call);
            }
            Step::Call(_) | Step::Wait => {}
            Step::Release => {
                let finalizers = target.finalizers.without(Finalizer::Lifecycle);
                let released = Target { finalizers, ..Target::clone(target) };
                job = Job::one_by_one([Op::PutTarget(Box::new(released))], Next::Done);
            }
        }
        job
    }

    fn answered(&mut self, call: &Call, result: Result<(), Failure>, wakes: &mut Wakes) {
        let (_, target) = call.line();
        let progress = self.leaving.entry(target).or_default();
        progress.calling = false;
        progress.emptied |= result.is_ok() && matches!(call, Call::Empty(_));
        progress.dismissed |= result.is_ok() && matches!(call, Call::Dismiss(_));
        wakes.push((Subject::Target(target), if result.is_ok() { Next::Now } else { Next::After(RETRY) }));
    }
}
