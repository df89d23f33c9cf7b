//! The bugs that `planted` puts into the `default` scheduler, each with the findings that should expose it.

use std::sync::Arc;

use fleetsim::internals::fleet::{Apis, Capacity, Change, Demand, Effect, Health, Mode, Policy, Target, Tenancy};
use fleetsim::internals::scheduler::{Cycle, Decision, Edit, Recheck};

#[derive(Clone, Copy)]
pub enum Bug {
    /// These changes wake nobody.
    SleepsThrough(fn(&Change) -> bool),
    MisreadsTarget(fn(&mut Target)),
    MisreadsDemand(fn(&mut Demand)),
    MisreadsPolicy(fn(&mut Policy)),
    Decides(fn(&Cycle, &mut Decision)),
    ReleasesNothing,
}

use Bug::*;

const SHORT: &[&str] = &["failed_scale_up", "lost_replicas"];

fn target_changed(change: &Change, differs: fn(&Target, &Target) -> bool) -> bool {
    matches!(change, Change::Target { old: Some(old), new, .. } if differs(old, new))
}

fn drop_taints(target: &mut Target, effect: Effect) {
    Arc::make_mut(&mut target.spec).taints.retain(|taint| taint.effect != effect);
}

fn unbind_before_the_replacement_runs(cycle: &Cycle, decision: &mut Decision) {
    let (view, demand) = (cycle.view, cycle.demand);
    let is_unfit = |target| view.target(target).is_some_and(|it| demand.policy.mismatch(it).is_some());
    if !decision.edits.is_empty() && decision.edits.iter().all(|edit| matches!(edit, Edit::Bind { .. })) {
        decision
            .edits
            .extend(view.placement(demand).filter(|it| is_unfit(it.target)).map(|it| Edit::Unbind { binding: *it }));
    }
}

fn rebind_every_minute(cycle: &Cycle, decision: &mut Decision) {
    let running = cycle
        .view
        .placement(cycle.demand)
        .find(|it| it.has_fresh_status() && it.status.running >= it.share(cycle.demand));
    if let Some(binding) = running.filter(|_| decision.edits.is_empty() && cycle.demand.policy.purpose.is_none()) {
        decision.edits = vec![Edit::Unbind { binding: *binding }, Edit::bind(binding.target, binding.replicas)];
    }
    decision.again = Recheck::At(cycle.now + "1m".parse().unwrap());
}

fn bind_twice(_: &Cycle, decision: &mut Decision) {
    let again = decision.edits.iter().find(|edit| matches!(edit, Edit::Bind { .. })).cloned();
    decision.edits.extend(again);
}

fn skip_rebuilding(_: &Cycle, decision: &mut Decision) {
    if matches!(decision.edits[..], [Edit::MakeCluster { .. }]) {
        decision.edits.clear();
    }
}

fn ignore_tenancy(policy: &mut Policy) {
    policy.purpose.iter_mut().for_each(|purpose| Arc::make_mut(purpose).tenancy = Tenancy::Unlimited);
}

pub const BUGS: &[(&str, Bug, &[&str])] = &[
    ("sleeps through changes of health", SleepsThrough(|it| target_changed(it, |a, b| a.health != b.health)), SHORT),
    (
        "sleeps through an uncordon",
        SleepsThrough(|it| target_changed(it, |a, b| a.spec.cordoned && !b.spec.cordoned)),
        SHORT,
    ),
    (
        "sleeps through a resize",
        SleepsThrough(|it| target_changed(it, |a, b| a.report.capacity != b.report.capacity)),
        SHORT,
    ),
    (
        "sleeps through new labels",
        SleepsThrough(|it| target_changed(it, |a, b| a.spec.labels != b.spec.labels)),
        &["policy_violation:ineligible"],
    ),
    (
        "sleeps through a target's removal",
        SleepsThrough(|it| matches!(it, Change::Target { gone: true, .. })),
        &["orphaned_binding:target_gone"],
    ),
    (
        "sleeps through evictions",
        SleepsThrough(|it| matches!(it, Change::Binding { new, .. } if new.is_evicted())),
        SHORT,
    ),
    (
        "sleeps through scaling",
        SleepsThrough(|it| matches!(it, Change::Demand { old: Some(old), new, .. } if old.replicas != new.replicas)),
        &["failed_scale_up:never_woken"],
    ),
    (
        "sleeps through a replacement's start",
        SleepsThrough(|it| matches!(it, Change::Binding { old: Some(old), new, .. } if old.status != new.status)),
        &["policy_violation"],
    ),
    ("sets no failover timer", Decides(|_, decision| decision.again = Recheck::Never), &["lost_replicas:unreachable"]),
    ("ignores cordons", MisreadsTarget(|it| Arc::make_mut(&mut it.spec).cordoned = false), &["misplacement:cordoned"]),
    ("ignores termination", MisreadsTarget(|it| it.deleted_at = None), &["misplacement:terminating_cluster"]),
    ("ignores APIs", MisreadsTarget(|it| it.report.apis = Apis::default()), &["misplacement:missing_api"]),
    ("ignores capacity", MisreadsTarget(|it| it.report.capacity = Capacity::default()), &["overcommit:capacity"]),
    ("takes every target for ready", MisreadsTarget(|it| it.health = Health::Ready), &["lost_replicas:unreachable"]),
    ("ignores NoExecute", MisreadsTarget(|it| drop_taints(it, Effect::NoExecute)), &["policy_violation:ineligible"]),
    ("ignores NoSchedule", MisreadsTarget(|it| drop_taints(it, Effect::NoSchedule)), &["misplacement:not_eligible"]),
    ("ignores the selector", MisreadsPolicy(|it| it.selector = Default::default()), &["policy_violation:ineligible"]),
    ("ignores `only`", MisreadsPolicy(|it| it.only = None), &["policy_violation:ineligible"]),
    ("ignores tolerations", MisreadsPolicy(|it| it.tolerations.clear()), SHORT),
    ("ignores `max`", MisreadsPolicy(|it| it.max = Default::default()), &["policy_violation:above_max"]),
    ("ignores tenancy", MisreadsPolicy(ignore_tenancy), &["overcommit:tenancy"]),
    ("duplicates what it should divide", MisreadsPolicy(|it| it.mode = Mode::Duplicate), &["policy_violation:surplus"]),
    ("divides what it should duplicate", MisreadsPolicy(|it| it.mode = Mode::Divide), &["failed_scale_up"]),
    (
        "uses one cluster too many",
        MisreadsDemand(|it| it.clusters = it.clusters.map(|count| count + 1)),
        &["policy_violation:too_many_clusters"],
    ),
    ("runs one replica too many", MisreadsDemand(|it| it.replicas += 1), &["policy_violation:surplus"]),
    (
        "runs one replica too few",
        MisreadsDemand(|it| it.replicas -= i64::from(it.replicas > 1)),
        &["failed_scale_up:not_placed"],
    ),
    (
        "never shrinks a binding",
        Decides(|_, it| {
            it.edits.retain(|edit| !matches!(edit, Edit::Resize { binding, replicas } if *replicas < binding.replicas))
        }),
        &["policy_violation:surplus"],
    ),
    (
        "never unbinds",
        Decides(|_, it| it.edits.retain(|edit| !matches!(edit, Edit::Unbind { .. }))),
        &["policy_violation"],
    ),
    ("unbinds before the replacement runs", Decides(unbind_before_the_replacement_runs), &["disruption"]),
    ("rebinds for ever", Decides(rebind_every_minute), &["no_convergence"]),
    ("binds a target twice", Decides(bind_twice), &["overcommit", "policy_violation"]),
    ("never rebuilds a lost cluster", Decides(skip_rebuilding), &["orphaned_binding:target_gone"]),
    ("keeps the cluster of a deleted request", ReleasesNothing, &["leak:unused_cluster"]),
];
