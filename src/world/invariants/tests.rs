//! Each invariant fails when the state is damaged in the way that it is about.

use std::sync::Arc;

use super::Invariants;
use crate::fleet::{
    Actor, Binding, Capacity, Change, ControllerName, DemandId, Origin, Records, Subject, Target, TargetId, Version,
};
use crate::runtime::{ControllerRuntime, Job, Op, Requeue, RunningJob};
use crate::scenario::Scenario;
use crate::trace::{ChangedBy, Counts, Fact};
use crate::world::driver::Driver;
use crate::world::process::ProcessHost;
use crate::world::state::State;
use crate::world::{RandomStreams, control_loop};

const STORY: &str = r#"
    cluster = [{ name = "a", capacity = { cpu = 8 } }, { name = "b", capacity = { cpu = 8 } }]
    workload = [{ name = "web", replicas = 4, resources = { cpu = 1 }, placed = { a = 4 } }]"#;
const WEB: DemandId = DemandId(0);
const A: TargetId = TargetId(0);

/// The violation after `damage` is done to a healthy world at time 0.  It also gets web's binding.
fn violation(damage: impl FnOnce(&mut State<'_>, Binding)) -> String {
    let plan = Scenario::parse(STORY, "story".as_ref(), crate::profiles::registry()).unwrap().plan(None, &[]).unwrap();
    let scheduler = || plan.profile.scheduler();
    let mut state = State::new(&plan, Box::new(RandomStreams::new(1, [].into_iter())), &scheduler, None);
    Driver::start(&mut state);
    control_loop::start(&mut state);
    let mut invariants = Invariants::default();
    let mut check = |state: &mut State<'_>| {
        let facts = std::mem::take(&mut state.env.facts);
        invariants.after_event(&facts, state).and_then(|()| invariants.audit(state))
    };
    check(&mut state).unwrap();
    let binding = state.hub.records().bindings(WEB)[0];
    damage(&mut state, binding);
    check(&mut state).unwrap_err().0
}

fn with_scheduler(state: &mut State<'_>, act: impl FnOnce(&mut ControllerRuntime, &Records, ProcessHost<'_>)) {
    let process = state.processes.iter_mut().find(|it| it.name == ControllerName::SCHEDULER).unwrap();
    let (runtime, host) = process.running(&mut state.env).unwrap();
    act(runtime, state.hub.records(), host);
}

#[track_caller]
fn assert_violation(expected: &str, damage: impl FnOnce(&mut State<'_>, Binding)) {
    let message = violation(damage);
    assert!(message.contains(expected), "{message}");
}

#[test]
fn replicas_cannot_change_without_a_fact() {
    assert_violation("replicas of web on a changed with no fact", |state, binding| {
        state.members.apply(&binding, 6, &mut state.env);
        state.env.facts.clear();
    });
    assert_violation("a copy was removed with no fact", |state, binding| {
        state.members.remove(WEB, A, binding.id, &mut state.env);
        state.env.facts.clear();
    });
}

#[test]
fn a_member_cannot_make_replicas() {
    assert_violation("a made or lost replicas of web by itself", |state, _| {
        let (before, after) = (Counts { running: 4, ..Counts::default() }, Counts { running: 5, ..Counts::default() });
        state.env.facts.push(Fact::Replicas { demand: WEB, target: A, before, after, changed_by: ChangedBy::Member });
    });
}

#[test]
fn a_member_cannot_lose_count_of_its_room() {
    assert_violation("room in use on a", |state, _| {
        state.members.get_mut(A).used.add(state.hub.records().request(WEB), 1);
    });
    assert_violation("a runs more than it has room for", |state, _| {
        state.members.get_mut(A).condition.capacity = Capacity::listing(state.hub.records().request(WEB));
    });
}

#[test]
fn a_reservation_cannot_outlive_its_job() {
    assert_violation("scheduler holds other room on a than its bindings take", |state, _| {
        with_scheduler(state, |runtime, _, _| runtime.cache_mut().unwrap().reserve(WEB, A, 1));
    });
}

#[test]
fn an_index_cannot_miss_an_entry() {
    assert_violation("the members' index of copies", |state, _| {
        let condition = state.members.get(A).condition.clone();
        state.members.join(A, condition, &mut state.env);
    });
    assert_violation("the index of names in scheduler is wrong", |state, _| {
        with_scheduler(state, |runtime, _, _| runtime.cache_mut().unwrap().register(A, &"c".into(), Origin::Declared));
    });
}

#[test]
fn a_version_cannot_be_used_twice() {
    assert_violation("the version of a Binding record of web went from", |state, binding| {
        let change = Change::Binding { old: Some(binding), new: binding, gone: false };
        state.env.facts.push(Fact::Write { by: Actor::Driver, change });
    });
}

#[test]
fn a_cache_cannot_invent_a_record() {
    assert_violation("the cache of scheduler has a record that the hub never had", |state, _| {
        let old = Arc::clone(state.hub.records().target(A).unwrap());
        let new = Arc::new(Target { version: Version(99), ..(*old).clone() });
        let change = Change::Target { old: Some(old), new, gone: false };
        with_scheduler(state, |runtime, hub, mut host| runtime.receive_now(&change, hub, &mut host));
    });
}

#[test]
fn a_cache_cannot_miss_a_watch_event() {
    assert_violation("differs from the hub, and no watch event is on its way", |state, binding| {
        state.hub.put_binding(Binding { replicas: Some(5), ..binding });
        let facts = state.hub.take_changes().into_iter().map(|change| Fact::Write { by: Actor::Driver, change });
        state.env.facts.extend(facts);
    });
}

#[test]
fn two_workers_cannot_have_one_key() {
    assert_violation("scheduler has 0 busy workers for 1 keys", |state, binding| {
        with_scheduler(state, |runtime, hub, mut host| {
            let key = Subject::Demand(WEB);
            assert_eq!(runtime.take_key(), Some(key));
            runtime.proceed(
                RunningJob::new(key, Job::one_by_one([Op::PutBinding(binding)], Requeue::Never)),
                hub,
                &mut host,
            );
            runtime.proceed(RunningJob::new(key, Job::default()), hub, &mut host);
        });
    });
}
