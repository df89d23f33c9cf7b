//! The sub-tables for what only one upstream has.

use serde_json::Value;

use super::entries::term_keys;
use super::shape::*;
use crate::profiles::{karmada, kcp, kubeadmiral, kubefleet, openmcp};

fn only_under(profile: &'static str, keys: impl IntoIterator<Item = Key>) -> Key {
    (profile, table(keys), "Takes effect only under this profile")
}

fn terms_with(keys: impl IntoIterator<Item = Key>) -> Value {
    list(table(term_keys().into_iter().chain(keys)))
}

#[rustfmt::skip]
pub fn settings() -> [Key; 5] {
    [
        only_under("kubeadmiral", [
            ("version", choice::<kubeadmiral::options::Version>(), "Which upstream code decides"),
            ("resources_fit", flag(), "Filter out clusters with no room"),
            ("cascading_delete", flag(), "Empty every cluster that leaves"),
        ]),
        only_under("kubefleet", [
            ("wake_on", choice::<kubefleet::options::WakeOn>(), "Which moment of a leave wakes the scheduler"),
            ("force_delete", duration(), "When a leave is forced, or \"never\""),
        ]),
        only_under("karmada", [
            ("failover", flag(), "Move workloads off failed clusters"),
            ("purge", choice::<karmada::options::Purge>(), "When an evicted copy goes"),
            ("eviction_timeout", duration(), "How long a graceful eviction may take"),
            ("descheduler", flag(), "Move replicas that cannot start"),
            ("keep_empty", flag(), "Keep bindings with no replicas"),
        ]),
        only_under("kcp", [(
            "locations",
            terms_with([("name", text(), "Its name"), ("labels", map(text()), "What placements select"), ("workspace", text(), "Where it lives")]),
            "Named sets of sync targets",
        )]),
        only_under("openmcp", [
            ("scope", choice::<openmcp::options::Scope>(), "Where clusters are looked for"),
            ("strategy", choice::<openmcp::options::Strategy>(), "How one is chosen"),
            ("selector", selector(), "Which clusters the scheduler sees"),
            ("suffix", choice::<openmcp::options::Suffix>(), "How generated names end"),
        ]),
    ]
}

#[rustfmt::skip]
pub fn workload() -> [Key; 4] {
    let migration = table([("after", duration(), "How long replicas may be pending"), ("keep_unschedulable", flag(), "Leave them in place too")]);
    [
        only_under("kubeadmiral", [
            ("strategy", words(&["spread", "binpack"]), "How replicas are divided"),
            ("priorities", map(count()), "By cluster"),
            ("limits", map(count()), "By cluster"),
            ("sticky", flag(), "Never schedule it a second time"),
            ("avoid_disruption", flag(), "Move no replica that need not move"),
            ("reschedule_when", list(choice::<kubeadmiral::options::Trigger>()), "The changes that schedule it again"),
            ("auto_migration", either(flag(), migration), "Move replicas that cannot start"),
        ]),
        only_under("kubefleet", [
            ("max_unavailable", number(), "Bindings that a rollout may take down"),
            ("max_surge", number(), "Bindings that a rollout may add"),
        ]),
        only_under("karmada", [
            ("strategy", choice::<karmada::options::Strategy>(), "How replicas are assigned"),
            ("weights", terms_with([("weight", count(), "Of each cluster that matches")]), "Static weights"),
            ("affinities", terms_with([("name", text(), "Its name"), ("overflow", list(defined("term")), "Tiers for what does not fit")]), "Tried in order"),
            ("uid", text(), "Breaks ties"),
            ("priority", integer(), "Its place in the queue"),
        ]),
        only_under("kcp", [
            ("locations", list(selector()), "Selectors of locations"),
            ("api_bindings", map(names()), "The APIs that each binding brings"),
        ]),
    ]
}

#[rustfmt::skip]
pub fn cluster() -> [Key; 5] {
    let grade = table([("free", map(number()), "What each has free"), ("nodes", count(), "How many there are")]);
    let synced = table([("api", text(), "Its name"), ("state", choice::<kcp::apis::SyncState>(), "What the syncer says")]);
    [
        only_under("kubeadmiral", [("cascading_delete", flag(), "Empty it when it leaves")]),
        only_under("kubefleet", [("joined", flag(), "Its agent has joined"), ("unhealthy_for", duration(), "As of time 0")]),
        only_under("karmada", [("models", list(grade), "Its nodes, by grade")]),
        only_under("kcp", [("synced", list(either(text(), synced)), "Its synced resources"), ("evict_after", duration(), "When eviction begins")]),
        only_under("openmcp", [("namespace", text(), "Of its record"), ("stale_claims", count(), "Claims of requests that are gone")]),
    ]
}

#[rustfmt::skip]
pub fn purpose() -> Key {
    only_under("openmcp", [
        ("mapped", flag(), "The scheduler knows this purpose"),
        ("selector", selector(), "Which clusters may serve it"),
        ("name", text(), "Of a cluster made for it"),
        ("generate_name", text(), "A prefix for that name"),
        ("namespace", text(), "Of a cluster made for it"),
        ("labels", map(text()), "Of a cluster made for it"),
        ("purposes", names(), "What such a cluster also serves"),
    ])
}
