//! One running controller with its informer, work queues and unfinished work. A restart drops all of it.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use strum::VariantArray;

use super::call::{Call, CallKey};
use super::config::{ControllerConfig, Queues, Read};
use super::controller::{Controller, EventContext, Occasion, ReconcileContext};
use super::informer::{self, Informer, Merge, Transit};
use super::job::{Job, Requeue};
use super::queue::{AfterConflict, Pace, WorkQueue};
use super::write::Write;
use crate::fleet::{Change, Duration, RecordKind, Records, Reserved, Subject, TargetId, Time};
use crate::trace::{Backlog, Fact, Failure};

/// What a timer is for.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// Watch events of this kind arrive.
    Watch(RecordKind),
    /// A delayed key enters the queue.
    Requeue(Subject),
    /// A reconcile's next write reaches the hub.
    Write(Subject),
    /// The worker that has the key has rested.
    Rested(Subject),
    /// A call reaches a member, or stops hanging.
    Call(CallKey),
    /// Only makes sure that this instant is played.
    Tick,
}

/// Whatever runs the controller.
pub trait Host {
    fn now(&self) -> Time;

    fn set_timer(&mut self, at: Time, task: Task);

    /// Absent unless somebody observes the run.
    fn facts(&mut self) -> Option<&mut Vec<Fact>>;
}

/// A job that occupies a worker.
#[derive(Clone)]
pub struct RunningJob {
    key: Subject,
    job: Job,
    failure: Option<Failure>,
    has_rested: bool,
}

impl RunningJob {
    pub fn new(key: Subject, job: Job) -> Self {
        Self { key, job, failure: None, has_rested: false }
    }

    pub fn key(&self) -> Subject {
        self.key
    }
}

/// What a change means to a controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    None,
    CacheOnly,
    Handled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallState {
    Sent,
    Hanging,
}

#[derive(Clone)]
struct OpenCall {
    call: Call,
    state: CallState,
    /// Absent while it hangs with no timeout.
    due: Option<Time>,
}

#[derive(Clone)]
pub struct ControllerRuntime {
    controller: Box<dyn Controller>,
    informer: Informer,
    /// One, or one for each kind of demand.
    queues: Vec<WorkQueue>,
    /// False while no queue can have a key for a free worker. Each event asks every controller for one.
    may_have_key: bool,
    /// What the event handlers have asked to queue.
    queued: Vec<(Subject, Requeue)>,
    /// Those that wait for the hub's answer to a write.
    jobs: FxHashMap<Subject, RunningJob>,
    calls: FxHashMap<CallKey, OpenCall>,
}

impl ControllerRuntime {
    /// Lists the hub's records, and queues the keys that they call for.
    pub fn start(
        controller: Box<dyn Controller>,
        config: ControllerConfig,
        hub: &Records,
        machines: &BTreeSet<TargetId>,
        host: &mut impl Host,
    ) -> Self {
        let queues = match config.queues {
            Queues::One(config) => vec![WorkQueue::new(config)],
            Queues::PerKind(configs) => configs.into_values().map(WorkQueue::new).collect(),
        };
        let informer = Informer::new(hub, config);
        let (queued, jobs, calls) = Default::default();
        let mut runtime = Self { controller, informer, queues, may_have_key: false, queued, jobs, calls };
        let now = host.now();
        runtime.handle(hub, now, None, |controller, context| controller.on_start(machines, context));
        for change in informer::list(hub) {
            if runtime.controller.watches(hub, &change) {
                runtime.handle_change(&change, hub, now, None);
            }
        }
        runtime.flush(hub, host);
        // The work begins in an event of its own, so that the detectors see it apart from whatever caused the start.
        host.set_timer(now, Task::Tick);
        runtime
    }

    pub fn config(&self) -> &ControllerConfig {
        &self.informer.config
    }

    pub fn cache(&self) -> Option<&Records> {
        self.informer.cache.as_ref()
    }

    #[cfg(test)]
    pub fn cache_mut(&mut self) -> Option<&mut Records> {
        self.informer.cache.as_mut()
    }

    /// Whether its cache may rightly be behind the hub for this kind.
    pub fn awaits_watch_events(&self, kind: RecordKind) -> bool {
        self.informer.is_behind(kind)
    }

    pub fn backlog(&self) -> Backlog {
        self.informer.backlog()
    }

    /// The room that its controller has put into its cache with [`Controller::assume`].
    pub fn assumed(&self) -> Vec<Reserved> {
        self.controller.assumed()
    }

    /// The keys whose jobs wait for the hub, in no meaningful order.
    pub fn running_keys(&self) -> impl Iterator<Item = Subject> + '_ {
        self.jobs.keys().copied()
    }

    pub fn busy_workers(&self) -> usize {
        self.queues.iter().map(|queue| queue.busy_workers() as usize).sum()
    }

    /// Whether a queue holds the key back from other workers.
    pub fn is_processing(&self, key: Subject) -> bool {
        self.queues.iter().any(|queue| queue.is_processing(key))
    }

    /// Whether the key is with a worker, queued, or due to be.
    pub fn has_work_for(&self, key: Subject) -> bool {
        self.queues.iter().any(|queue| queue.has(key))
    }

    /// The hub has stored a change.
    pub fn observe(&mut self, change: &Change, hub: &Records, now: Time) -> Interest {
        let Some(read) = self.config().reads(change.kind()) else { return Interest::None };
        self.informer.apply_if(Read::Live, change);
        if read == Read::Live && change.kind() == RecordKind::Binding {
            self.unassume(change.subject(), Occasion::BindingSeen, now);
        }
        match (self.controller.watches(hub, change), read) {
            (true, _) => Interest::Handled,
            (false, Read::Cached) => Interest::CacheOnly,
            (false, Read::Live) => Interest::None,
        }
    }

    /// Puts a watch event on its way.
    pub fn send(
        &mut self,
        change: &Rc<Change>,
        interest: Interest,
        arrival: Time,
        merge: Option<Merge>,
        host: &mut impl Host,
    ) {
        self.enqueue_event(change, interest, Transit { sent: host.now(), arrival }, merge, host);
    }

    fn enqueue_event(
        &mut self,
        change: &Rc<Change>,
        interest: Interest,
        transit: Transit,
        merge: Option<Merge>,
        host: &mut impl Host,
    ) {
        self.informer.catch_up(host.now());
        if let Some(at) = self.informer.send(change, transit, interest == Interest::Handled, merge) {
            host.set_timer(at, Task::Watch(change.kind()));
        }
    }

    /// Whether any event has ever waited for a [`Self::merge`].
    pub fn has_merges(&self) -> bool {
        self.informer.has_merges
    }

    /// Makes the change one with an earlier event that waits for that, if there is one. The filter judges them as one.
    pub fn merge(&mut self, change: &Change, arrival: Time, hub: &Records, host: &mut impl Host) -> Option<Merge> {
        self.informer.catch_up(host.now());
        let (merged, first, merge) = self.informer.take_merged(change)?;
        if merged.is_void() {
            self.unassume(merged.subject(), Occasion::BindingSeen, host.now());
            self.flush(hub, host);
        } else {
            let interest = if self.controller.watches(hub, &merged) { Interest::Handled } else { Interest::CacheOnly };
            let transit = Transit { arrival: arrival.max(first.arrival), ..first };
            self.enqueue_event(&Rc::new(merged), interest, transit, None, host);
        }
        Some(merge)
    }

    /// Takes a watch event without delay.
    pub fn receive_now(&mut self, change: &Change, interest: Interest, hub: &Records, host: &mut impl Host) {
        self.informer.forbid_merge(change);
        self.informer.apply_if(Read::Cached, change);
        if interest == Interest::Handled {
            self.handle_change(change, hub, host.now(), host.facts());
            self.flush(hub, host);
        }
    }

    /// Takes the watch events of that kind that have arrived, and any others that belong to the same write.
    pub fn receive_arrived(&mut self, kind: RecordKind, hub: &Records, host: &mut impl Host) {
        for kind in if self.config().sees_writes_whole() { RecordKind::VARIANTS } else { std::slice::from_ref(&kind) } {
            while let Some(change) = self.informer.next_arrived(*kind, host.now()) {
                self.informer.apply_if(Read::Cached, &change);
                self.handle_change(&change, hub, host.now(), host.facts());
            }
        }
        self.flush(hub, host);
    }

    pub fn resync(&mut self, hub: &Records, host: &mut impl Host) {
        self.handle(hub, host.now(), None, |controller, context| controller.on_resync(context));
        self.flush(hub, host);
    }

    /// See [`Controller::run_own_loop`].
    pub fn run_own_loop(&mut self, until: Time, hub: &Records, host: &mut impl Host) {
        let mut timer: Option<Time> = None;
        self.handle(hub, host.now(), None, |controller, context| timer = controller.run_own_loop(until, context));
        timer.into_iter().for_each(|at| host.set_timer(at, Task::Tick));
        self.flush(hub, host);
    }

    pub fn requeue_due(&mut self, key: Subject, hub: &Records, now: Time) {
        self.queue(key, hub).timer_fired(key, now);
    }

    /// The time between the rounds of a poll, if that stays the same.
    pub fn poll_period(&mut self, key: Subject, job: &Job, hub: &Records, now: Time) -> Option<Duration> {
        let period = match job.requeue {
            _ if !job.is_poll || !self.is_at_rest() => None,
            Requeue::After(wait) => Some(wait),
            Requeue::At(at) => Some(at - now),
            Requeue::AfterBackoff => self.queue(key, hub).steady_backoff(key),
            Requeue::Never | Requeue::Waiting | Requeue::Now => None,
        };
        period.filter(|it| *it > Duration::ZERO)
    }

    /// Whether a job without writes ends at once, and no event is on its way to the cache.
    fn is_at_rest(&self) -> bool {
        self.queues.iter().all(|it| !matches!(it.config.pace, Pace::Rest(_)))
            && !RecordKind::VARIANTS.iter().any(|kind| self.informer.is_behind(*kind))
    }

    /// The host has moved the key's timer.
    pub fn postpone(&mut self, key: Subject, due: Time, hub: &Records) {
        self.queue(key, hub).postpone(key, due);
    }

    /// The next key for which a worker is free. It stays with that worker until [`Self::proceed`] ends its job.
    pub fn take_key(&mut self) -> Option<Subject> {
        if !self.may_have_key {
            return None;
        }
        let key = self.queues.iter_mut().find_map(WorkQueue::take);
        self.may_have_key = key.is_some();
        key
    }

    /// `context` has the hub for its view, which the cache replaces if there is one.
    pub fn reconcile(&mut self, key: Subject, context: ReconcileContext<'_>) -> Job {
        self.informer.catch_up(context.now);
        self.unassume(key, Occasion::Reconcile, context.now);
        let view = self.informer.view(context.view);
        let job = self.controller.reconcile(key, &mut ReconcileContext { view, random: context.random, ..context });
        if let Some(cache) = &mut self.informer.cache {
            self.controller.assume(key, cache);
        }
        job
    }

    /// Returns when the job's next write is sent, for which the host sets [`Task::Write`]. With none left, ends the job.
    pub fn proceed(&mut self, mut running: RunningJob, hub: &Records, host: &mut impl Host) -> Option<Time> {
        self.flush(hub, host);
        let (key, queue) = (running.key, self.queue(running.key, hub));
        if !running.job.writes.is_empty() && (running.failure.is_none() || running.job.continue_on_error) {
            let sent = queue.requests.take(host.now());
            self.jobs.insert(key, running);
            return Some(sent);
        }
        if let Pace::Rest(rest) = queue.config.pace
            && !std::mem::replace(&mut running.has_rested, true)
        {
            host.set_timer(host.now() + rest, Task::Rested(key));
            self.jobs.insert(key, running);
            return None;
        }
        let requeue = match (running.failure, queue.config.after_conflict) {
            (None, _) => running.job.requeue,
            (Some(Failure::Conflict), AfterConflict::Wait(wait)) => Requeue::After(wait),
            (Some(_), _) => Requeue::AfterBackoff,
        };
        queue.done(key);
        if !matches!(requeue, Requeue::AfterBackoff | Requeue::Waiting) {
            queue.forget(key);
        }
        let is_conflict = (running.failure, requeue) == (Some(Failure::Conflict), Requeue::AfterBackoff);
        let requeue = if is_conflict { Requeue::At(queue.retry_conflict(key, host.now())) } else { requeue };
        self.requeue(key, requeue, hub, host);
        None
    }

    /// The job of a worker that has rested, for [`Self::proceed`] to end.
    pub fn take_job(&mut self, key: Subject) -> Option<RunningJob> {
        self.jobs.remove(&key)
    }

    /// The write that has reached the hub. Its job goes to [`Self::write_finished`], and then back to [`Self::proceed`].
    pub fn take_write(&mut self, key: Subject) -> Option<(Write, RunningJob)> {
        let mut running = self.jobs.remove(&key)?;
        Some((running.job.writes.pop_front()?, running))
    }

    pub fn resolve_patch(&mut self, key: Subject, write: Write, hub: &Records, now: Time) -> Result<Write, Failure> {
        self.controller.resolve_patch(key, write, hub, now)
    }

    pub fn write_finished(
        &mut self,
        running: &mut RunningJob,
        failure: Option<Failure>,
        hub: &Records,
        host: &mut impl Host,
    ) {
        running.failure = failure.or(running.failure);
        self.unassume(running.key, Occasion::Answered(failure), host.now());
        self.controller.on_write_result(running.key, failure, &mut self.queued);
        self.flush(hub, host);
    }

    /// `delay` is how long it takes once its turn has come.
    pub fn send_call(&mut self, call: Call, delay: Duration, hub: &Records, host: &mut impl Host) {
        let key = call.key();
        let arrival = self.queue(key.subject(), hub).requests.take(host.now()) + delay;
        host.set_timer(arrival, Task::Call(key));
        let earlier = self.calls.insert(key, OpenCall { call, state: CallState::Sent, due: Some(arrival) });
        debug_assert!(earlier.is_none(), "a controller has two calls under way for one copy");
    }

    /// Keeps the call open until its timeout, or until [`Self::resume_call`].
    pub fn hang_call(&mut self, call: Call, timeout: Option<Duration>, hub: &Records, host: &mut impl Host) {
        let (key, due) = (call.key(), timeout.map(|timeout| host.now() + timeout));
        let queue = self.queue(key.subject(), hub);
        queue.held_workers += u32::from(queue.config.waits_for_calls);
        due.into_iter().for_each(|due| host.set_timer(due, Task::Call(key)));
        self.calls.insert(key, OpenCall { call, state: CallState::Hanging, due });
    }

    pub fn resume_call(&mut self, key: CallKey, host: &mut impl Host) {
        if let Some(open) = self.calls.get_mut(&key).filter(|open| open.state == CallState::Hanging) {
            open.due = Some(host.now());
            host.set_timer(host.now(), Task::Call(key));
        }
    }

    /// The call whose time has come.
    pub fn take_call(&mut self, key: CallKey, hub: &Records, now: Time) -> Option<(Call, CallState)> {
        self.calls.get(&key).filter(|open| open.due == Some(now))?;
        let OpenCall { call, state, .. } = self.calls.remove(&key)?;
        if state == CallState::Hanging {
            let queue = self.queue(key.subject(), hub);
            queue.held_workers -= u32::from(queue.config.waits_for_calls);
        }
        Some((call, state))
    }

    pub fn call_finished(&mut self, call: &Call, result: Result<(), Failure>, hub: &Records, host: &mut impl Host) {
        self.handle(hub, host.now(), None, |controller, context| controller.on_call_result(call, result, context));
        self.flush(hub, host);
    }

    fn unassume(&mut self, key: Subject, occasion: Occasion, now: Time) {
        if let Some(cache) = &mut self.informer.cache {
            self.controller.unassume(key, occasion, cache, now, &mut self.queued);
        }
    }

    fn handle_change(&mut self, change: &Change, hub: &Records, now: Time, facts: Option<&mut Vec<Fact>>) {
        if change.kind() == RecordKind::Binding {
            self.unassume(change.subject(), Occasion::BindingSeen, now);
        }
        if let Some(priority) = self.controller.priority(change) {
            self.queue(change.subject(), hub).prioritize(change.subject(), priority);
        }
        self.handle(hub, now, facts, |controller, context| controller.on_change(change, context));
    }

    fn handle(
        &mut self,
        hub: &Records,
        now: Time,
        facts: Option<&mut Vec<Fact>>,
        handler: impl FnOnce(&mut dyn Controller, &mut EventContext<'_>),
    ) {
        self.informer.catch_up(now);
        let view = self.informer.view(hub);
        handler(self.controller.as_mut(), &mut EventContext { view, now, facts, queued: &mut self.queued });
    }

    /// Queues what the handlers asked for.
    fn flush(&mut self, hub: &Records, host: &mut impl Host) {
        if self.queued.is_empty() {
            return;
        }
        let mut queued = std::mem::take(&mut self.queued);
        queued.drain(..).for_each(|(key, when)| self.requeue(key, when, hub, host));
        self.queued = queued;
    }

    fn requeue(&mut self, key: Subject, when: Requeue, hub: &Records, host: &mut impl Host) {
        let queue = self.queue(key, hub);
        let at = match when {
            Requeue::Never | Requeue::Waiting => return,
            Requeue::Now => {
                if queue.config.add_resets_backoff {
                    queue.reset(key);
                }
                return queue.add(key);
            }
            Requeue::At(at) => at,
            Requeue::After(wait) => host.now() + wait,
            Requeue::AfterBackoff => queue.back_off(key, host.now()),
        };
        if queue.delay(key, at) {
            host.set_timer(at, Task::Requeue(key));
        }
    }

    fn queue(&mut self, key: Subject, hub: &Records) -> &mut WorkQueue {
        let index = match key {
            Subject::Demand(id) if self.queues.len() > 1 => hub.demand_kind(id) as usize,
            _ => 0,
        };
        self.may_have_key = true;
        &mut self.queues[index]
    }
}
