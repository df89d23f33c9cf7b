//! Each invariant fails when the state is damaged in the way that it is about.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::fleet::{
    Actor, Binding, Capacity, Change, ControllerName, Demand, DemandId, Origin, Records, Subject, Target, TargetId,
    Version,
};
use crate::runtime::{ControllerRuntime, Job, Op, Requeue, RunningJob};
use crate::scenario::Scenario;
use crate::trace::{ChangedBy, Counts, Fact};
use crate::world::process::ProcessHost;
use crate::world::state::State;
use crate::world::{RandomStreams, World};

const STORY: &str = r#"
    cluster = [{ name = "a", capacity = { cpu = 8 } }, { name = "b", capacity = { cpu = 8 } }]
    workload = [{ name = "web", replicas = 5, resources = { cpu = 1 }, placed = { a = 4, b = 1 } }]"#;
const WEB: DemandId = DemandId(0);
const A: TargetId = TargetId(0);
const RUNNING: Counts = Counts { pending: 0, starting: 0, running: 4 };

/// Does `act` to a healthy world at time 0, and expects a panic with that text.
#[track_caller]
fn assert_panics(expected: &str, act: impl FnOnce(&mut World<'_>)) {
    let plan = Scenario::parse(STORY, "story".as_ref(), crate::profiles::registry()).unwrap().plan(None, &[]).unwrap();

    let mut world = World::new(
        &plan,
        Box::new(RandomStreams::new(1, [].into_iter())),
        crate::world::Schedulers { core: None, hosted: None },
        None,
        &[],
    );
    world.finish();
    let message = *catch_unwind(AssertUnwindSafe(|| act(&mut world))).unwrap_err().downcast::<String>().unwrap();
    assert!(message.contains(expected), "{message}");
}

/// `damage` also gets web's binding on a.
#[track_caller]
fn assert_violation(expected: &str, damage: impl FnOnce(&mut State<'_>, Binding)) {
    assert_panics(expected, |world| event(world, damage));
}

/// Checks what `act` does as if an event had done it.
fn event(world: &mut World<'_>, act: impl FnOnce(&mut State<'_>, Binding)) {
    let state = world.state_mut();
    state.env.facts.clear();
    act(state, *state.hub.records().bindings(WEB).iter().next().unwrap());
    world.check_event(0);
    world.finish();
}

fn with_scheduler(state: &mut State<'_>, act: impl FnOnce(&mut ControllerRuntime, &Records, ProcessHost<'_>)) {
    let process = state.processes.iter_mut().find(|it| it.name == ControllerName::SCHEDULER).unwrap();
    let (runtime, host) = process.running(&mut state.env).unwrap();
    act(runtime, state.hub.records(), host);
}

#[track_caller]
fn assert_cache_violation(expected: &str, damage: impl FnOnce(&mut Records)) {
    assert_violation(expected, |state, _| with_scheduler(state, |runtime, _, _| damage(runtime.cache_mut().unwrap())));
}

/// Changes web's counts on a, and tells of it, but updates nothing else.
fn set_counts(state: &mut State<'_>, after: Counts, changed_by: ChangedBy) {
    let before = std::mem::replace(&mut state.members.copy_mut(WEB, A).counts, after);
    state.env.facts.push(Fact::Replicas { demand: WEB, target: A, before, after, changed_by });
}

#[test]
fn a_run_checks_them_as_it_goes() {
    assert_panics("an invariant of the simulator broke at", |world| {
        world.state_mut().members.copy_mut(WEB, A).counts.running += 1;
        (0..10).for_each(|_| world.step());
    });
}

#[test]
fn replicas_cannot_change_without_a_fact() {
    let scale = |state: &mut State<'_>, binding: &Binding, replicas| {
        state.members.apply(&binding.into(), replicas, &mut state.env)
    };
    assert_violation("replicas of web on a changed with no fact", |state, binding| {
        scale(state, &binding, 6);
        state.env.facts.clear();
    });
    assert_violation("replicas of web on a changed with no fact", |state, binding| {
        scale(state, &binding, 3);
        state.env.facts.clear();
        scale(state, &binding, 2);
    });
    assert_violation("a copy was removed with no fact", |state, binding| {
        state.members.remove(WEB, A, binding.id, &mut state.env).unwrap();
        state.env.facts.clear();
    });
}

#[test]
fn counts_cannot_be_impossible() {
    for (expected, after, changed_by) in [
        ("a made or lost replicas of web by itself", Counts { running: 3, ..RUNNING }, ChangedBy::Member),
        ("a made or lost replicas of web by itself", Counts { running: 5, ..RUNNING }, ChangedBy::Fault),
        ("pending: -1", Counts { pending: -1, ..RUNNING }, ChangedBy::Sync),
        ("starting replicas of web on a have no timer", Counts { starting: 1, ..RUNNING }, ChangedBy::Sync),
        ("the index of pending copies on a is wrong", Counts { pending: 1, ..RUNNING }, ChangedBy::Sync),
    ] {
        assert_violation(expected, |state, _| set_counts(state, after, changed_by));
    }
}

#[test]
fn a_member_cannot_lose_count_of_its_room() {
    assert_violation("room in use on a", |state, _| {
        state.members.get_mut(A).used.add(&state.hub.records().request(WEB), 1);
    });
    assert_violation("room awaited on a", |state, _| {
        state.members.get_mut(A).pending.add(&state.hub.records().request(WEB), 1);
    });
    assert_violation("a runs more than it has room for", |state, _| {
        state.members.get_mut(A).condition.capacity = Capacity::listing(&state.hub.records().request(WEB));
    });
}

#[test]
fn records_cannot_lose_count_of_their_room() {
    assert_cache_violation("scheduler holds other room on a than its bindings take", |cache| {
        cache.reserve(crate::fleet::Reserved { demand: WEB, target: A, replicas: 1, sizes: Default::default() })
    });
    assert_cache_violation("scheduler miscounts the free room on a", |cache| cache.damage_free(A));
}

#[test]
fn a_reservation_cannot_outlive_its_job() {
    assert_panics("scheduler holds room for a job that has ended", |world| {
        event(world, |state, _| {
            let web = Demand::clone(state.hub.records().demand(WEB).unwrap());
            state.hub.put_demand(Demand { replicas: 9, generation: web.generation.next(), ..web });
            state.publish(Actor::Controller(ControllerName::SCHEDULER));
        });
        world.step();
        with_scheduler(world.state_mut(), |runtime, hub, mut host| {
            let (_, job) = runtime.take_write(Subject::Demand(WEB)).unwrap();
            runtime.proceed(job, hub, &mut host);
        });
        world.finish();
    });
}

#[test]
fn an_index_cannot_differ_from_its_table() {
    assert_violation("the members' index of copies", |state, _| {
        let condition = state.members.get(A).condition.clone();
        state.members.join(A, condition, &mut state.env);
    });
    assert_violation("the hub has a binding on no known target", |state, binding| {
        state.hub.create_binding(Binding { target: TargetId(7), ..binding });
    });
    assert_cache_violation("the index of names in scheduler", |cache| cache.register(A, &"c".into(), Origin::Declared));
    assert_cache_violation("scheduler miscounts its bindings", Records::damage_count);
    assert_cache_violation("the index of bindings by target in scheduler", |cache| cache.damage_index(A));
    assert_cache_violation("scheduler has the bindings of web out of order", |cache| cache.damage_order(WEB));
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
    assert_cache_violation("the cache of scheduler has a record that the hub never had", |cache| {
        let old = Arc::clone(cache.target(A).unwrap());
        let new = Arc::new(Target { version: Version(99), ..(*old).clone() });
        cache.apply(&Change::Target { old: Some(old), new, gone: false });
    });
}

#[test]
fn a_cache_cannot_miss_a_watch_event() {
    assert_violation("differs from the hub, and no watch event is on its way", |state, binding| {
        state.hub.put_binding(Binding { replicas: Some(5), ..binding });
        let facts = state
            .hub
            .take_changes()
            .into_iter()
            .map(std::rc::Rc::unwrap_or_clone)
            .map(|change| Fact::Write { by: Actor::Driver, change });
        state.env.facts.extend(facts);
    });
}

#[test]
fn a_cache_cannot_go_back() {
    assert_panics("the cache of scheduler went back to an older version", |world| {
        let before = world.state_mut().hub.records().clone();
        event(world, |state, binding| {
            state.hub.put_binding(Binding { replicas: Some(5), ..binding });
            state.publish(Actor::Controller(ControllerName::SCHEDULER));
        });
        event(world, |state, _| with_scheduler(state, |runtime, _, _| *runtime.cache_mut().unwrap() = before));
    });
}

#[test]
fn two_workers_cannot_have_one_key() {
    // A second worker finishes the key while the first waits for its write. Another key may make up the count.
    for (expected, other) in [("scheduler has 0 busy workers for 1 keys", false), ("give web to a second worker", true)]
    {
        assert_violation(expected, |state, binding| {
            with_scheduler(state, |runtime, hub, mut host| {
                let (key, job) = (Subject::Demand(WEB), Job::one_by_one([Op::PutBinding(binding)], Requeue::Never));
                assert_eq!(runtime.take_key(), Some(key));
                runtime.proceed(RunningJob::new(key, job), hub, &mut host);
                runtime.proceed(RunningJob::new(key, Job::default()), hub, &mut host);
                if other {
                    runtime.proceed(RunningJob::new(Subject::Target(A), Job::requeue(Requeue::Now)), hub, &mut host);
                    assert_eq!(runtime.take_key(), Some(Subject::Target(A)));
                }
            });
        });
    }
}
