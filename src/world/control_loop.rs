//! Runs the profile's controllers, and carries their writes to the hub and their calls to members.

use super::chooser::ChoiceKind;
use super::env::{Env, Event};
use super::members::Members;
use super::staleness;
use super::state::State;
use crate::fleet::{Actor, Records, Subject};
use crate::runtime::{Call, CallKey, ControllerRuntime, Host, MachineOrder, ReconcileContext, RunningJob, Task};
use crate::trace::{ChangedBy, Fact, Failure};

/// Starts those that are neither running nor held down.
pub fn start(state: &mut State<'_>) {
    for process in &mut state.processes {
        if process.runtime.is_none()
            && !state.control_plane_faults.is_down(process.name)
            && let Some(controller) = state.plan.control_plane.make(process.name, state.make_scheduler)
        {
            let host = &mut process.host(&mut state.env);
            process.runtime =
                Some(ControllerRuntime::start(controller, state.hub.records(), state.members.machines(), host));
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
        Task::Call(key) => finish_call(state, index, key),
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
    let earlier_facts = env.facts.len();
    let context = ReconcileContext {
        view: hub,
        now: env.now(),
        with_notes: env.is_observed(key),
        random: &mut env.choices.about(ChoiceKind::Decision, key, occurrence).by(process.name),
        machines: state.members.machines(),
        facts: &mut env.facts,
    };
    let mut job = runtime.reconcile(key, context);
    for fact in &mut env.facts[earlier_facts..] {
        let Fact::Decided { demand, notes, .. } = fact else { continue };
        env.stats.decisions += 1;
        if let Some(cache) = runtime.cache().filter(|_| notes.are_wanted()) {
            staleness::annotate(notes, *demand, cache, hub, &state.members);
        }
    }
    std::mem::take(&mut job.calls).into_iter().for_each(|call| send_call(state, index, call));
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
    let result = match host.env.choices.about(ChoiceKind::ApiError, key, occurrence).by(by).fails(rate) {
        true => Err(Failure::ApiError),
        false => state.hub.commit(write).map_err(|_| Failure::Conflict),
    };
    runtime.write_finished(&mut job, result.err(), state.hub.records(), &mut host);
    match result {
        Ok(changed) => state.env.stats.writes += u64::from(changed),
        Err(why) => state.env.facts.push(Fact::Failed { by, subject: key, target: None, why }),
    }
    state.publish(Actor::Controller(by));
    proceed(state, index, job);
}

fn send_call(state: &mut State<'_>, index: usize, call: Call) {
    let (env, CallKey { demand, target }) = (&mut state.env, call.key());
    let occurrence = if let Call::Apply { binding, .. } = &call { binding.generation.0 } else { 0 };
    let delay = match demand {
        Some(demand) => env.choices.about_copy(ChoiceKind::Apply, demand, target, occurrence).delay(env.timing.apply),
        None => env.choices.about(ChoiceKind::Apply, Subject::Target(target), occurrence).delay(env.timing.apply),
    };
    if let Some((runtime, mut host)) = state.processes[index].running(env) {
        runtime.send_call(call, host.now() + delay, &mut host);
    }
}

fn finish_call(state: &mut State<'_>, index: usize, key: CallKey) {
    let (process, hub) = (&mut state.processes[index], state.hub.records());
    let by = process.name;
    let Some((runtime, mut host)) = process.running(&mut state.env) else { return };
    let Some(call) = runtime.take_call(key) else { return };
    let result = serve(&call, &mut state.members, hub, host.env);
    if let Err(why) = result {
        let subject = key.demand.map_or(Subject::Target(key.target), Subject::Demand);
        host.env.facts.push(Fact::Failed { by, subject, target: Some(key.target), why });
    }
    runtime.call_finished(&call, result, hub, &mut host);
}

/// What the member does with a call.
fn serve(call: &Call, members: &mut Members, hub: &Records, env: &mut Env) -> Result<(), Failure> {
    let target = call.key().target;
    // The record holds the address and the credentials.
    if !members.get(target).is_reachable() || hub.target(target).is_none() {
        return Err(Failure::Unreachable);
    }
    match call {
        Call::Apply { binding, replicas, policy } => {
            let grows = *replicas > members.counts(binding.demand, target).total();
            if grows && !members.get(target).condition.apis.serve(&policy.apis) {
                members.refuse(binding);
                return Err(Failure::MissingApi);
            }
            members.apply(binding, *replicas, env);
        }
        Call::Remove { demand, binding, .. } => members.remove(*demand, target, *binding, env),
        Call::RemoveAll(_) => members.empty(target, ChangedBy::Sync, env),
        Call::Unjoin(_) => {}
    }
    Ok(())
}
