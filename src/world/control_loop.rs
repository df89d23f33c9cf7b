//! Runs the profile's controllers, and carries their writes to the hub.

use super::chooser::{ChoiceKind, Picks};
use super::env::{Env, Event};
use super::polls::Poll;
use super::state::State;
use super::{calls, staleness};
use crate::fleet::{Actor, ControllerName, Deviation, Step, StepKind, Subject, Time, Verb};
use crate::runtime::{ControllerRuntime, Host, MachineOrder, ReconcileContext, RunningJob, Task};
use crate::trace::{Fact, Failure};

/// Starts those that are neither running nor held down.
pub fn start(state: &mut State<'_>) {
    let (plane, own) = (&state.plan.control_plane, || state.plan.profile.scheduler());
    let core = state.schedulers.core.unwrap_or(&own);
    for process in &mut state.processes {
        if process.runtime.is_none()
            && !state.control_plane_faults.is_down(process.name)
            && let Some(mut config) = plane.config(process.name)
            && let Some(controller) =
                match state.schedulers.hosted.filter(|_| process.name == ControllerName::SCHEDULER) {
                    Some(hosted) => Some(plane.host(hosted, core, &mut config)),
                    None => plane.make(process.name, core),
                }
        {
            let host = &mut process.host(&mut state.env);
            process.runtime =
                Some(ControllerRuntime::start(controller, config, state.hub.records(), state.members.machines(), host));
        }
    }
}

/// Stops those that a fault holds down.
pub fn stop(state: &mut State<'_>) {
    state
        .processes
        .iter_mut()
        .filter(|it| state.control_plane_faults.is_down(it.name))
        .for_each(|process| process.stop());
}

/// Restarts those that a pin says to, now that their step is done.
pub fn restart_pinned(state: &mut State<'_>) {
    while !state.env.pins.restarts.is_empty() {
        let names = std::mem::take(&mut state.env.pins.restarts);
        state.processes.iter_mut().filter(|it| names.contains(&it.name)).for_each(|process| process.stop());
        note_deviation(Verb::RestartAfter, state);
        start(state);
        run_queues(state);
    }
}

/// Tells the detectors of a fault of the control plane that is over at once.
fn note_deviation(verb: Verb, state: &mut State<'_>) {
    state.env.note_action(verb, None);
    state.control_plane_faults.end_deviation(state.env.now());
}

pub fn schedule_resync(env: &mut Env) {
    if let Some(period) = env.timing.resync {
        env.engine.schedule(env.now() + period, Event::Resync);
    }
}

pub fn resync(state: &mut State<'_>) {
    for process in &mut state.processes {
        if let Some((runtime, mut host)) = process.running(&mut state.env) {
            runtime.resync(state.hub.records(), &mut host);
        }
    }
    schedule_resync(&mut state.env);
}

pub fn run_task(state: &mut State<'_>, index: usize, epoch: u32, task: Task) {
    let process = state.processes.get_mut(index).filter(|process| process.epoch == epoch);
    let Some((runtime, mut host)) = process.and_then(|process| process.running(&mut state.env)) else { return };
    match task {
        Task::Watch(kind) => runtime.receive_arrived(kind, state.hub.records(), &mut host),
        Task::Requeue(key) => runtime.requeue_due(key, state.hub.records(), host.now()),
        Task::Write(key) => write(state, index, key),
        Task::Rested(key) => runtime.take_job(key).into_iter().for_each(|job| proceed(state, index, job)),
        Task::Call(key) => calls::finish(state, index, key),
        Task::Tick => {}
    }
}

/// Once an instant is over, lets a scheduler that has its own event loop run. `end` is that of the run.
pub fn run_hosted_scheduler(state: &mut State<'_>, end: Time) {
    let (now, next) = (state.env.now(), state.env.engine.next_time());
    if next == Some(now) {
        return;
    }
    let until = next.map_or(end, |next| next.min(end)).max(now);
    let scheduler = state.processes.iter_mut().find(|it| it.name == ControllerName::SCHEDULER);
    if let Some((runtime, mut host)) = scheduler.and_then(|it| it.running(&mut state.env)) {
        runtime.run_own_loop(until, state.hub.records(), &mut host);
    }
}

/// Gives every free worker a key.
pub fn run_queues(state: &mut State<'_>) {
    for index in 0..state.processes.len() {
        while let Some(key) = state.processes[index].runtime.as_mut().and_then(ControllerRuntime::take_key) {
            reconcile(state, index, key);
        }
    }
}

fn reconcile(state: &mut State<'_>, index: usize, key: Subject) {
    let (process, env, hub) = (&mut state.processes[index], &mut state.env, state.hub.records());
    let occurrence = process.next_occurrence(key);
    let Some(runtime) = &mut process.runtime else { return };
    let (earlier_facts, now) = (env.facts.len(), env.now());
    env.pins.ask(Step::new(StepKind::Reconcile, process.name, key), None, hub, now);
    let context = ReconcileContext {
        view: hub,
        now,
        with_notes: env.is_observed(key),
        random: &mut Picks {
            draws: env.choices.about(ChoiceKind::Decision, key, occurrence).by(process.name),
            pins: &mut env.pins,
            step: Step::new(StepKind::Pick, process.name, key),
            hub,
            now,
        },
        machines: state.members.machines(),
        facts: &mut env.facts,
    };
    let mut job = runtime.reconcile(key, context);
    if let Some(period) = runtime.poll_period(key, &job, hub, now) {
        state.polls.latest.push(Poll { index, epoch: process.epoch, key, period, due: now + period });
    }
    for fact in &mut env.facts[earlier_facts..] {
        let Fact::Decided { demand, notes, backlog, .. } = fact else { continue };
        env.stats.decisions += 1;
        if env.focus.is_some() {
            *backlog = runtime.backlog();
        }
        if let Some(cache) = runtime.cache().filter(|_| notes.are_wanted()) {
            staleness::annotate(notes, *demand, cache, hub, &state.members);
        }
    }
    std::mem::take(&mut job.calls).into_iter().for_each(|call| calls::send(state, index, call));
    for order in std::mem::take(&mut job.orders) {
        match order {
            MachineOrder::Provision(target) => state.members.provision(target, &mut state.env),
            MachineOrder::Destroy(target) => state.destroy_member(target),
        }
    }
    proceed(state, index, RunningJob::new(key, job));
}

/// Sends the job's next write, or ends it.
fn proceed(state: &mut State<'_>, index: usize, job: RunningJob) {
    let (process, env, key) = (&mut state.processes[index], &mut state.env, job.key());
    let Some((runtime, mut host)) = process.running(env) else { return };
    if let Some(sent) = runtime.proceed(job, state.hub.records(), &mut host) {
        let occurrence = process.next_occurrence(key);
        let delay =
            env.choices.about(ChoiceKind::Reconcile, key, occurrence).by(process.name).delay(env.timing.reconcile);
        process.host(env).set_timer(sent + delay, Task::Write(key));
    }
}

fn write(state: &mut State<'_>, index: usize, key: Subject) {
    let process = &mut state.processes[index];
    let (by, occurrence) = (process.name, process.next_occurrence(key));
    let Some((runtime, mut host)) = process.running(&mut state.env) else { return };
    let Some((write, mut job)) = runtime.take_write(key) else { return };
    let rate = state.control_plane_faults.errors_per_million(by);
    let (step, now) = (Step::new(StepKind::Write, by, key), host.now());
    let deviation = host.env.pins.ask(step, None, state.hub.records(), now).map(|(deviation, _)| deviation);
    let fails = host.env.choices.about(ChoiceKind::ApiError, key, occurrence).by(by).fails(rate);
    let result = match fails || deviation == Some(Deviation::FailWrite) {
        true => Err(Failure::ApiError),
        false => runtime
            .resolve_patch(key, write, state.hub.records(), host.now())
            .and_then(|write| state.hub.commit(write).map_err(|_| Failure::Conflict)),
    };
    let answer = if deviation.is_some() { Some(Failure::ApiError) } else { result.err() };
    runtime.write_finished(&mut job, answer, state.hub.records(), &mut host);
    match result {
        Ok(changed) => state.env.stats.writes += u64::from(changed),
        Err(why) => state.env.facts.push(Fact::Failed { by, subject: key, target: None, why }),
    }
    deviation.into_iter().for_each(|it| note_deviation(it.verb(), state));
    state.publish_write(Actor::Controller(by), deviation.is_none());
    proceed(state, index, job);
}
