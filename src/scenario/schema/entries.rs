//! Targets, demands and events.

use serde_json::Value;

use super::shape::*;
use super::upstreams;
use crate::fleet::{Mode, RecordKind, SortOrder, Verb};

fn named(keys: impl IntoIterator<Item = Key>) -> Value {
    let common = [
        ("name", text(), "Its name, or its group's"),
        ("count", count(), "Makes a group of NAME-1 onward"),
        ("at", duration(), "When it appears"),
    ];
    requiring(&["name"], table(common.into_iter().chain(keys)))
}

fn target_keys() -> [Key; 4] {
    [
        ("labels", map(names()), "A list is dealt round a group's members"),
        ("capacity", map(number()), "By resource; unlimited if left out"),
        ("cordoned", flag(), "It takes nothing new"),
        ("gone", flag(), "It no longer exists, though `placed` may name it"),
    ]
}

pub fn shard() -> Value {
    named(target_keys())
}

pub fn cluster() -> Value {
    let own = [
        ("taints", names(), "Each like \"key=value:NoSchedule\""),
        ("apis", names(), "What it serves, or \"all\""),
        ("properties", map(list(number())), "Quantities to select or sort by"),
        ("used", map(number()), "Load that belongs to nothing in the scenario"),
        ("purposes", names(), "The purposes that it may serve"),
    ];
    named(target_keys().into_iter().chain(own).chain(upstreams::cluster()))
}

pub fn term_keys() -> [Key; 4] {
    [
        ("selector", selector(), "Labels that a cluster must have"),
        ("only", names(), "Only these clusters"),
        ("except", names(), "Not these clusters"),
        ("properties", names(), "Tests like \"node-count >= 3\""),
    ]
}

fn placement_keys() -> impl Iterator<Item = Key> {
    let ranking = [
        ("weight", integer(), "Added to the score of a cluster that matches"),
        ("sort_by", text(), "A property that scales the weight"),
        ("order", choice::<SortOrder>(), "Which end scores best"),
    ];
    let toleration = table([("taint", text(), "As a taint"), ("for", duration(), "How long it holds off NoExecute")]);
    let spread = table([
        ("by", text(), "A label"),
        ("max_skew", count(), "The widest gap between its values"),
        ("soft", flag(), "A wish, not a rule"),
        ("min", count(), "The fewest values to use"),
        ("max", count(), "The most values to use"),
    ]);
    let budget = table([
        ("min_available", number(), "Bindings, or a percentage"),
        ("max_unavailable", number(), "Bindings, or a percentage"),
    ]);
    let shared = [
        ("replicas", number(), "In all, or on each cluster when duplicated"),
        ("clusters", number(), "How many clusters to choose, or \"all\""),
        ("mode", choice::<Mode>(), "Split the replicas, or run them all on each cluster"),
        ("only", names(), "Only these clusters"),
        ("selector", selector(), "Like \"region in (eu,us),tier!=dev\""),
        ("affinity", list(defined("term")), "A cluster has to match one of these"),
        ("prefer", list(table(term_keys().into_iter().chain(ranking))), "Weighted terms"),
        ("tolerations", list(either(text(), toleration)), "The taints that it accepts"),
        ("apis", names(), "Like \"deployments.apps\""),
        ("weights", map(number()), "By cluster. One that is left out weighs 0"),
        ("min", map(number()), "The fewest replicas, by cluster"),
        ("max", map(number()), "The most replicas, by cluster"),
        ("spread", list(either(text(), spread)), "Labels over whose values to spread"),
        ("budget", budget, "Limits evictions"),
    ];
    shared.into_iter().chain(upstreams::workload())
}

fn demand(placed: Value, keys: impl IntoIterator<Item = Key>) -> Value {
    let common =
        [("every", duration(), "The gap between a group's members"), ("placed", placed, "Where it runs at time 0")];
    named(common.into_iter().chain(keys))
}

pub fn workload() -> Value {
    demand(map(count()), placement_keys().chain([("resources", map(number()), "For each replica")]))
}

pub fn workspace() -> Value {
    demand(names(), [("selector", selector(), "Which shards qualify")])
}

pub fn request() -> Value {
    let keys = [("purpose", text(), "A [[purpose]]"), ("randomize_name", flag(), "Its cluster gets a random name")];
    requiring(&["name", "purpose"], demand(names(), keys))
}

pub fn purpose() -> Value {
    let tenancy = either(words(&["exclusive", "unlimited"]), count());
    let keys = [("name", text(), "Its name"), ("tenancy", tenancy, "How many share a cluster"), upstreams::purpose()];
    requiring(&["name"], table(keys))
}

/// The keys of every action together. Which ones an action takes is left to `simulate check`.
fn action(timing: impl IntoIterator<Item = Key>) -> Value {
    let keys = [
        ("action", choice::<Verb>(), "What happens"),
        ("name", text(), "Lets a path refer to it"),
        ("cluster", names(), "Names, groups or globs"),
        ("shard", names(), "Names, groups or globs"),
        ("workload", names(), "Names, groups or globs"),
        ("workspace", names(), "Names, groups or globs"),
        ("request", names(), "Names, groups or globs"),
        ("cluster_of", names(), "The cluster of this request"),
        ("for", duration(), "How long it lasts, or \"forever\""),
        ("taints", names(), "For `taint` and `untaint`"),
        ("labels", map(text()), "For `label`: the ones to set"),
        ("remove", names(), "For `label`: the keys to remove"),
        ("capacity", map(number()), "For `resize`"),
        ("controller", words(&crate::profiles::CONTROLLERS.map(|it| it.as_str())), "Only this controller"),
        ("kind", choice::<RecordKind>(), "For `lag`: only these records"),
        ("delay", duration(), "For `lag`: how much longer watches take"),
        ("rate", number(), "For `api_errors`: the share that fails, from 0 to 1"),
    ];
    table(timing.into_iter().chain(keys).chain(placement_keys()))
}

pub fn event() -> Value {
    let timing = [
        ("at", duration(), "When it happens"),
        ("batch", number(), "Targets in each wave: a number or a percentage"),
        ("batch_by", text(), "A wave for each value of this label"),
        ("every", duration(), "The time between waves"),
        ("wait", words(&["settled"]), "Each wave waits for the last"),
    ];
    requiring(&["at", "action"], action(timing))
}

pub fn chaos() -> Value {
    let timing = [
        ("every", duration(), "The mean gap"),
        ("from", duration(), "When it starts"),
        ("until", duration(), "When it stops"),
        ("max_at_once", count(), "The most of its faults that overlap"),
    ];
    requiring(&["every", "action"], action(timing))
}
