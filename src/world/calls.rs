//! Carries the controllers' calls to members, which answer, refuse or hang.

use super::chooser::ChoiceKind;
use super::env::Env;
use super::members::Members;
use super::state::State;
use crate::fleet::{Duration, Records, Step, StepKind, Subject, TargetId};
use crate::profile::Calls;
use crate::runtime::{Call, CallKey, CallState, Work};
use crate::trace::{Fact, Failure};

/// Why a call gets no answer for now.
#[derive(Clone, Copy)]
enum Wait {
    Timeout(Duration),
    /// For the member to come back and fetch its work.
    Return,
}

fn is_fetched(target: TargetId, state: &State<'_>) -> bool {
    state.plan.control_plane.members.calls == Calls::Pull
        && state.hub.records().target(target).is_some_and(|it| it.is_member_cluster())
}

fn wait(target: TargetId, state: &State<'_>) -> Option<Wait> {
    let member = state.members.get(target);
    if member.is_reachable() || !member.exists() || state.hub.records().target(target).is_none() {
        return None;
    }
    match state.plan.control_plane.members.calls {
        Calls::Pull => is_fetched(target, state).then_some(Wait::Return),
        Calls::Push { timeout } => member.hangs().then_some(Wait::Timeout(timeout)),
    }
}

pub fn send(state: &mut State<'_>, index: usize, call: Call) {
    if let Some(wait) = wait(call.key().target, state) {
        return hang(state, index, call, wait);
    }
    let (env, CallKey { demand, target }) = (&mut state.env, call.key());
    let occurrence = if let Call::Apply { work, .. } = &call { work.generation.0 } else { 0 };
    let delay = match demand {
        Some(demand) => env.choices.about_copy(ChoiceKind::Apply, demand, target, occurrence).delay(env.timing.apply),
        None => env.choices.about(ChoiceKind::Apply, Subject::Target(target), occurrence).delay(env.timing.apply),
    };
    if let Some((runtime, mut host)) = state.processes[index].running(env) {
        runtime.send_call(call, delay, state.hub.records(), &mut host);
    }
}

fn hang(state: &mut State<'_>, index: usize, call: Call, wait: Wait) {
    let key = call.key();
    let timeout = match wait {
        Wait::Timeout(timeout) => Some(timeout),
        Wait::Return => {
            note_failure(state, index, key, Failure::Unreachable);
            None
        }
    };
    if let Some((runtime, mut host)) = state.processes[index].running(&mut state.env) {
        runtime.hang_call(call, timeout, state.hub.records(), &mut host);
        state.hanging_calls.entry(key.target).or_default().insert((index, key));
    }
}

/// Ends the calls that hang on members which have just changed, unless they still have reason to.
pub fn resume(state: &mut State<'_>) {
    if state.hanging_calls.is_empty() {
        return;
    }
    let changed: Vec<TargetId> =
        state.members.changed.iter().copied().filter(|id| wait(*id, state).is_none()).collect();
    for (index, key) in changed.iter().filter_map(|id| state.hanging_calls.remove(id)).flatten() {
        if let Some((runtime, mut host)) = state.processes[index].running(&mut state.env) {
            runtime.resume_call(key, &mut host);
        }
    }
}

pub fn finish(state: &mut State<'_>, index: usize, key: CallKey) {
    let (runtime, now) = (state.processes[index].runtime.as_mut(), state.env.now());
    let Some((call, call_state)) = runtime.and_then(|it| it.take_call(key, state.hub.records(), now)) else { return };
    let step = Step::new(StepKind::Call, state.processes[index].name, key.subject());
    state.env.pins.ask(Step { target: Some(key.target), ..step }, None, state.hub.records(), now);
    let result = match (call_state, wait(key.target, state)) {
        (CallState::Sent, Some(wait)) => return hang(state, index, call, wait),
        // The member fetches what the hub has by now, so the call is made anew.
        (CallState::Hanging, _) if is_fetched(key.target, state) => Err(Failure::Unreachable),
        _ => serve(&call, &mut state.members, state.hub.records(), &mut state.env)
            .inspect_err(|why| note_failure(state, index, key, *why)),
    };
    if let Some((runtime, mut host)) = state.processes[index].running(&mut state.env) {
        runtime.call_finished(&call, result, state.hub.records(), &mut host);
    }
}

fn note_failure(state: &mut State<'_>, index: usize, key: CallKey, why: Failure) {
    let by = state.processes[index].name;
    state.env.facts.push(Fact::Failed { by, subject: key.subject(), target: Some(key.target), why });
}

/// What the member does with a call.
fn serve(call: &Call, members: &mut Members, hub: &Records, env: &mut Env) -> Result<(), Failure> {
    let target = call.key().target;
    // The record holds the address and the credentials.
    if !members.get(target).is_reachable() || hub.target(target).is_none() {
        return Err(Failure::Unreachable);
    }
    match call {
        Call::Apply { work, replicas, policy } => {
            let copy = members.copy(work.demand, target);
            let (count, revision) = copy.map(|it| (it.as_assigned().total(), it.revision)).unwrap_or_default();
            let is_served = members.get(target).condition.apis.serve(&policy.apis);
            if *replicas > count && !is_served {
                members.refuse(work);
                return Err(Failure::MissingApi);
            }
            // Without the API, a copy can still shrink.
            if revision != work.revision && !is_served {
                members.apply(&Work { revision, ..*work }, *replicas, env);
                return Err(Failure::MissingApi);
            }
            members.apply(work, *replicas, env);
        }
        Call::Remove { demand, binding, .. } => members.remove(*demand, target, *binding, env)?,
        Call::RemoveAll(_) => members.remove_workloads(target, env)?,
        Call::Unjoin(_) => {}
    }
    Ok(())
}
