//! Members that are degraded, misreport, or refuse deletes.

use crate::support::{findings, passes_with, run, run_scripted};

const FLEET: &str = r#"
cluster = [{ name = "a", capacity = { cpu = 10 } }, { name = "b", capacity = { cpu = 10 } }]
workload = [{ name = "web", replicas = 6, resources = { cpu = 1 }, apis = "x", placed = { a = 3, b = 3 } }]
"#;
const DEGRADE: &str = r#"{ name = "fault", at = "10m", action = "degrade", cluster = "a" }"#;

fn story(events: &[&str]) -> String {
    format!("{FLEET}event = [{}]\n", events.join(", "))
}

fn scale(replicas: u32) -> String {
    format!("{{ at = '20m', action = 'scale', workload = 'web', replicas = {replicas} }}")
}

fn misreport(keys: &str) -> String {
    format!("{{ at = '10m', action = 'misreport', cluster = 'a', {keys} }}")
}

#[test]
fn default_leaves_a_degraded_cluster_after_the_failover_time_and_no_sooner() {
    let asserts = "assert = [{ at = '15m', running.web = { b = 3 } }, { at = '16m', running.web = { b = 6 } }]";
    passes_with(&(story(&[DEGRADE]) + asserts), &[]);
    passes_with(&story(&[DEGRADE]), &["event.fault.for=4m", "expect.running.web={a=3,b=3}"]);
    let restarts = "{ at = '14m', action = 'restart' }";
    passes_with(&(story(&[DEGRADE, restarts]) + asserts), &[]);
}

#[test]
fn a_cluster_that_has_stalled_comes_last_and_nothing_moves_back() {
    let rebalance = "{ at = '25m', action = 'rebalance', workload = 'web' }";
    passes_with(&story(&[DEGRADE, &scale(9), rebalance]), &["event.fault.for=8m", "expect.running.web={b=9}"]);
    passes_with(&story(&[DEGRADE, &scale(14)]), &["event.fault.for=8m", "expect.running.web={a=4,b=10}"]);
}

#[test]
fn what_is_missing_on_a_degraded_cluster_is_avoidable_only_if_it_fits_elsewhere() {
    assert_eq!(findings(&run(&story(&[DEGRADE]), &["cluster.b.capacity.cpu=3"])), ["lost_replicas:degraded"]);
    for profile in ["karmada", "kubeadmiral"] {
        let result = run(&story(&[DEGRADE]), &[&format!("scheduler.profile={profile}")]);
        assert_eq!(findings(&result), ["lost_replicas:degraded!"], "{profile}");
    }
}

#[test]
fn default_moves_what_an_overstated_capacity_keeps_pending() {
    let lie = misreport("capacity.cpu = 1000");
    passes_with(&story(&[&lie, &scale(18)]), &["expect.running.web={a=10,b=8}", "expect.ignore_unavoidable=true"]);
}

#[test]
fn room_that_a_report_hides_is_a_finding_but_no_fault_of_the_scheduler() {
    for keys in ["capacity.cpu = 3", "apis = []"] {
        let result = run(&story(&[&misreport(keys), &scale(16)]), &[]);
        assert!(findings(&result).contains(&"failed_scale_up:misreported".to_owned()), "{keys}: {result:#?}");
        assert!(result.findings.iter().all(|it| !it.finding.avoidable), "{keys}");
    }
}

#[test]
fn a_crash_that_heartbeats_hide_loses_replicas_unavoidably() {
    let crash = "{ at = '11m', action = 'crash', cluster = 'a' }";
    assert_eq!(findings(&run(&story(&[&misreport("ready = true"), crash]), &[])), ["lost_replicas:unreachable"]);
    passes_with(&story(&[&misreport("ready = true, for = '2m'"), crash]), &["expect.running.web={b=6}"]);
}

#[test]
fn a_cluster_that_feigns_to_be_unready_is_failed_over_and_cleaned_up_afterwards() {
    let result = run(&story(&[&misreport("ready = false, for = '20m'")]), &[]);
    assert_eq!((findings(&result), result.end.running["web"].len()), (vec!["leak:unbound_copy".to_owned()], 1));
}

#[test]
fn a_refusal_is_about_the_workloads_that_it_names_and_lets_copies_shrink() {
    let story = r#"
        cluster = [{ name = "a" }]
        workload = [{ name = "kept", replicas = 3 }, { name = "other" }]
        event = [
            { at = "1m", action = "refuse_deletes", cluster = "a", workload = "kept" },
            { at = "5m", action = "scale", workload = "kept", replicas = 2 },
            { at = "10m", action = "delete", workload = "*" },
        ]
    "#;
    for profile in ["default", "kubefleet", "karmada", "kubeadmiral", "kcp"] {
        let result = run(story, &[&format!("scheduler.profile={profile}")]);
        assert_eq!(findings(&result), ["orphaned_binding:delete_refused"], "{profile}");
        assert_eq!((result.end.running.len(), result.end.running["kept"]["a"]), (1, 2), "{profile}");
    }
}

#[test]
fn a_copy_that_cannot_be_deleted_is_taken_over_by_the_next_binding() {
    let story = r#"
        cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 2 }]
        event = [
            { at = "1m", action = "refuse_deletes", cluster = "a" },
            { at = "5m", action = "evict", workload = "web" },
            { at = "10m", action = "scale", workload = "web", replicas = 4 },
        ]
    "#;
    passes_with(story, &["expect.running.web=4", "expect.bindings=1"]);
}

#[test]
fn a_cluster_that_once_stalled_takes_replicas_that_have_nowhere_else_to_go() {
    let story = r#"
        cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", replicas = 4 }]
        event = [{ at = "1m", action = "degrade", cluster = "a", for = "30m" }, { at = "2h", action = "leave", cluster = "b" }]
    "#;
    passes_with(story, &["expect.running.web={a=4}"]);
}

#[test]
fn brief_refusals_do_not_hide_an_orphan() {
    let story = r#"
        scheduler.profile = "kubefleet"
        cluster = [{ name = "a" }]
        workload = [{ name = "web", mode = "duplicate" }]
        event = [{ at = "5m", action = "partition", cluster = "a" }, { at = "5m1s", action = "delete", workload = "web" }]
        chaos = [{ action = "refuse_deletes", cluster = "a", for = "1s", every = "1m", from = "6m", until = "1h" }]
        duration = "1h"
    "#;
    assert_eq!(findings(&run(story, &[])), ["orphaned_binding:owner_gone!"]);
}

#[test]
fn a_misreport_excuses_only_what_it_hides() {
    let story = r#"
        timing.failover = "100h"
        cluster = [{ name = "a" }, { name = "b" }, { name = "c" }]
        workload = [{ name = "web", replicas = 9, apis = ["x.y"] }]
        event = [
            { at = "1m", action = "misreport", cluster = "a", apis = ["x.y"] },
            { at = "2m", action = "set_apis", cluster = "a", apis = [] },
            { at = "10m", action = "crash", cluster = "b" },
        ]
        chaos = [{ action = "misreport", cluster = "c", ready = true, for = "10s", every = "1m", until = "1h" }]
        duration = "1h"
    "#;
    assert!(findings(&run(story, &[])).contains(&"lost_replicas:unreachable!".to_owned()));
}

#[test]
fn a_new_cluster_that_never_gets_ready_is_no_fault_of_the_scheduler_until_it_is_made() {
    for fault in ["action = 'misreport', ready = false", "action = 'partition'", "action = 'crash'"] {
        let story = format!(
            "timing.provision = '170s'
            duration = '1h'
            purpose = [{{ name = 'p' }}]
            request = [{{ name = 't/r', purpose = 'p' }}]
            event = [{{ at = '1m', cluster = '*', {fault} }}]"
        );
        assert_eq!(findings(&run(&story, &[])), ["failed_scale_up:still_starting"], "{fault}");
        let stuck = findings(&run(&story, &["scheduler.profile=openmcp"]));
        assert!(stuck.iter().any(|it| it.starts_with("failed_scale_up") && it.ends_with('!')), "{fault}: {stuck:?}");
    }
}

#[test]
fn a_wave_waits_for_the_copy_on_a_degraded_cluster() {
    let story = r#"
        cluster = [{ name = "eu", count = 4 }]
        workload = [{ name = "web", mode = "duplicate", replicas = 4 }]
        event = [{ at = "10m", action = "degrade", cluster = "eu", batch = 1, wait = "settled", for = "3m" }]
    "#;
    passes_with(story, &["expect.min_running.web=12"]);
}

#[test]
fn a_binding_that_is_made_on_a_cluster_which_hides_its_fault_is_excused_while_it_hides_it() {
    let demands = [
        "purpose = [{ name = 'p', tenancy = 2 }]
        request = [{ name = 't/early', purpose = 'p' }, { name = 't/late', purpose = 'p', at = '10m' }]",
        "cluster = [{ name = 'a' }, { name = 'b', at = '8m' }]
        workload = [{ name = 'late', at = '10m', replicas = 2 }]",
    ];
    for demand in demands {
        let story = format!(
            "{demand}
            event = [
                {{ at = '4m', action = 'misreport', cluster = '*', ready = true, for = '10m50s' }},
                {{ at = '5m', action = 'partition', cluster = '*' }},
            ]"
        );
        let found = findings(&run(&story, &[]));
        assert!(found.iter().any(|it| it.starts_with("failed_scale_up")), "{found:?}");
        assert!(found.iter().all(|it| !it.ends_with('!')), "{found:?}");
    }
}

#[test]
fn a_stall_before_a_shortfall_is_not_held_against_the_scheduler() {
    let story = r#"
        seed = 8476
        cluster = [
            { name = "eu-3", labels = { zone = "c" } },
            { name = "eu-10", capacity = { cpu = 1 } },
            { name = "us-5", capacity = { cpu = 2 } },
        ]
        workload = [
            { name = "web-28", replicas = 3, resources = { cpu = "500m" } },
            { name = "web-38" },
            { name = "api-24", replicas = 3, resources = { cpu = 1 }, spread = "zone" },
        ]
        event = [
            { at = "1m", action = "partition", cluster = "eu-3", for = "10m" },
            { at = "1m", action = "misreport", cluster = "us-5", capacity = { cpu = 4 } },
            { at = "8m", action = "release", workload = "web-38", resources = { cpu = 1 } },
            { at = "13m", action = "degrade", cluster = "eu-10" },
        ]
    "#;
    let found = findings(&run(story, &[]));
    assert!(found.contains(&"lost_replicas:no_capacity".to_owned()), "{found:?}");
}

#[test]
fn replicas_above_their_max_go_to_a_cluster_that_has_stalled_if_no_other_will_do() {
    let edit = "{ at = '25m', action = 'edit', workload = 'web', max = { b = 2 } }";
    passes_with(&story(&[DEGRADE, edit]), &["event.fault.for=8m", "expect.running.web={a=4,b=2}"]);
}

#[test]
fn replicas_do_not_go_back_and_forth_between_two_degraded_clusters() {
    let story = r#"
        cluster = [{ name = "a" }, { name = "b", count = 2 }]
        workload = [{ name = "web", placed = { a = 1 } }]
        event = [{ at = "1m", action = "degrade", cluster = "b" }, { at = "1m", action = "crash", cluster = "a" }]
    "#;
    assert_eq!(findings(&run(story, &["duration=1h"])), ["lost_replicas:unreachable"]);
}

#[test]
fn a_copy_that_was_lured_by_false_room_is_given_up_for_the_one_that_runs_more() {
    let story = r#"
        cluster = [{ name = "liar", capacity = { cpu = 1 } }, { name = "small", capacity = { cpu = 2 } }]
        workload = [{ name = "web", replicas = 4, resources = { cpu = 1 }, clusters = 1, mode = "duplicate" }]
        event = [{ at = "1m", action = "misreport", cluster = "liar", capacity = { cpu = 4 } }]
    "#;
    passes_with(story, &["expect.ignore_unavoidable=true", "expect.running.web={small=2}"]);
}

#[test]
fn a_cluster_that_hides_its_crash_takes_up_the_only_one_that_a_workload_may_use() {
    let story = r#"
        cluster = [{ name = "a", taints = "old:NoSchedule" }, { name = "b" }]
        workload = [{ name = "web", replicas = 3, clusters = 1, placed = { a = 1 } }]
        event = [
            { at = "1m", action = "crash", cluster = "a" },
            { name = "lie", at = "1m", action = "misreport", cluster = "a", ready = true },
        ]
    "#;
    passes_with(story, &["expect.ignore_unavoidable=true", "expect.running.web=0"]);
    let told_the_truth = findings(&run(story, &["event.lie.ready=false", "timing.failover=2h", "duration=1h"]));
    assert!(told_the_truth.iter().any(|it| it.ends_with('!')), "{told_the_truth:?}");
}

#[test]
fn a_leftover_that_cannot_be_deleted_is_no_room_for_a_copy_that_does_not_fit_whole() {
    let story = r#"
        cluster = [{ name = "small", capacity = { cpu = 2 } }, { name = "large" }]
        workload = [{ name = "agent", mode = "duplicate", resources = { cpu = 1 } }]
        event = [
            { at = "1m", action = "refuse_deletes", cluster = "small" },
            { at = "1m", action = "drain", cluster = "small", for = "2m" },
            { at = "2m", action = "scale", workload = "agent", replicas = 3 },
        ]
    "#;
    passes_with(story, &["expect.ignore_unavoidable=true", "expect.running.agent={small=1,large=3}"]);
}

#[test]
fn a_move_that_false_room_holds_up_is_no_cluster_too_many() {
    let story = r#"
        timing.failover = "10m"
        cluster = [{ name = "old", capacity = { cpu = 2 } }, { name = "liar", capacity = { cpu = 2 } }, { name = "large" }]
        workload = [{ name = "web", replicas = 2, clusters = 2, mode = "duplicate", placed = { old = 2, large = 2 } }]
        event = [
            { at = "1m", action = "misreport", cluster = "liar", capacity = { cpu = 4 } },
            { at = "2m", action = "release", workload = "web", resources = { cpu = 2 } },
        ]
    "#;
    passes_with(story, &["expect.ignore_unavoidable=true", "expect.running.web={old=2,large=2}"]);
}

#[test]
fn replicas_on_a_cluster_too_many_go_to_one_that_has_stalled_before() {
    let story = r#"
        seed = 355669
        timing = { watch = "0s..4s", reconcile = "0s..2s", apply = "0s" }
        cluster = [{ name = "c1", capacity = { cpu = 5 } }, { name = "c2", capacity = { cpu = 3 } }]
        workload = [{ name = "w2", replicas = 2, clusters = 1 }, { name = "w3", resources = { cpu = 1 }, placed = { c1 = 2 } }]
        event = [
            { at = "1m", action = "release", workload = "w2", resources = { cpu = 3 } },
            { at = "1m", action = "misreport", cluster = "c1", capacity = { cpu = 7 } },
            { at = "6m", action = "release", workload = "w2", resources = { cpu = 2 } },
        ]
    "#;
    passes_with(story, &["expect.ignore_unavoidable=true", "expect.running.w2={c1=2}"]);
}

#[test]
fn a_copy_that_goes_with_a_leaving_cluster_is_not_lost_to_a_gap_in_its_apis() {
    let story = r#"
        timing.watch = "2s"
        cluster = [{ name = "c", count = 2 }]
        workload = [{ name = "agent", mode = "duplicate", apis = "jobs.batch" }]
        event = [
            { at = "1m", action = "leave", cluster = "c-2" },
            { at = "1m", action = "misreport", cluster = "c-2", apis = [], for = "30s" },
        ]
    "#;
    passes_with(story, &["expect.running.agent={c-1=1}"]);
}

#[test]
fn a_hidden_fault_is_no_excuse_for_ignoring_a_scale_up() {
    let lies = "{ at = '1m', action = 'misreport', cluster = 'a', ready = true }";
    let lies_about_another = "{ at = '1m', action = 'misreport', cluster = 'a', apis = 'x' },
        { at = '1m', action = 'set_apis', cluster = 'a', apis = [] }";
    for lie in [lies, lies_about_another] {
        let story = format!(
            "cluster = [{{ name = 'a' }}, {{ name = 'b' }}]
            workload = [{{ name = 'web', clusters = 1, apis = 'x', placed = {{ a = 1 }} }}]
            event = [{lie}, {{ at = '2m', action = 'partition', cluster = 'a' }}, {}]",
            scale(6)
        );
        let found = findings(&run_scripted(&story, &[], |_| Default::default()));
        assert!(found.iter().any(|it| it.starts_with("failed_scale_up") && it.ends_with('!')), "{found:?}");
    }
}
