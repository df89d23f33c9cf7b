//! Requests and the clusters made for them, under `default`.

use crate::support::{passes, passes_with, run};

const SHARED: &str = r#"purpose = [{ name = "mcp", tenancy = 2 }]
    request = [{ name = "team/a", purpose = "mcp" }, { name = "team/b", purpose = "mcp" }, { name = "team/c", purpose = "mcp", at = "10m" }]"#;

#[test]
fn requests_share_a_cluster_up_to_its_limit() {
    passes_with(SHARED, &["expect.running.team/a.mcp-6ptbi2yp=1", "expect.running.team/b.mcp-6ptbi2yp=1"]);
    assert_eq!(run(SHARED, &[]).end.clusters.len(), 2);
    assert_eq!(run(SHARED, &["purpose.mcp.tenancy=unlimited"]).end.clusters.len(), 1);
    assert_eq!(run(SHARED, &["purpose.mcp.tenancy=exclusive"]).end.clusters.len(), 3);
}

#[test]
fn a_lost_shared_cluster_is_rebuilt_with_no_seat_for_a_newcomer() {
    let lose = r#"event=[{ at = "10m", action = "lose", cluster = "mcp-6ptbi2yp" }]"#;
    passes_with(SHARED, &[lose, "expect.running.team/b.mcp-6ptbi2yp=1", "expect.min_running.team/*=1"]);
}

#[test]
fn a_cluster_goes_with_its_last_tenant() {
    let delete = |whom: &str| format!(r#"event=[{{ at = "20m", action = "delete", request = "{whom}" }}]"#);
    assert_eq!(run(SHARED, &[&delete("team/a")]).end.clusters.len(), 2);
    let emptied = run(SHARED, &[&delete("team/*")]);
    assert!(emptied.passed && emptied.end.clusters.is_empty() && emptied.end.running.is_empty());
}

#[test]
fn a_request_fails_over_to_a_new_cluster_and_the_old_one_goes() {
    let story = r#"purpose = [{ name = "mcp" }]
        request = [{ name = "team/a", purpose = "mcp" }]
        event = [{ at = "10m", action = "crash", cluster_of = "team/a" }]
        expect.running."team/a" = 1"#;
    passes(story);
    let clusters = run(story, &[]).end.clusters;
    assert!(clusters.len() == 1 && &*clusters[0] != "mcp-6ptbi2yp", "{clusters:?}");
}

#[test]
fn a_terminated_cluster_is_made_again_and_its_request_runs_again() {
    passes(
        r#"purpose = [{ name = "mcp" }]
        request = [{ name = "team/a", purpose = "mcp" }]
        event = [{ at = "10m", action = "terminate", cluster_of = "team/a" }]
        assert = [{ at = "11m30s", running."team/a" = 0 }]
        expect.running."team/a" = { mcp-6ptbi2yp = 1 }"#,
    );
}

#[test]
fn a_machine_that_is_lost_along_with_its_request_does_not_leak() {
    passes(
        r#"purpose = [{ name = "mcp" }]
        request = [{ name = "team/a", purpose = "mcp" }]
        event = [{ at = "10m", action = "delete", request = "team/a" }, { at = "10m", action = "lose", cluster = "mcp-*" }]
        expect = { running."team/a" = 0, bindings = 0 }"#,
    );
}

#[test]
fn a_restored_request_finds_its_cluster_even_if_the_name_is_random() {
    passes(
        r#"purpose = [{ name = "mcp" }]
        request = [{ name = "team/a", purpose = "mcp", randomize_name = true }]
        event = [{ at = "10m", action = "restore", request = "team/a" }]
        expect = { bindings = 1, running."team/a" = 1 }"#,
    );
}

#[test]
fn workloads_keep_off_clusters_made_on_demand() {
    passes(
        r#"purpose = [{ name = "mcp" }]
        cluster = [{ name = "a" }]
        request = [{ name = "team/a", purpose = "mcp" }]
        workload = [{ name = "agent", mode = "duplicate" }]
        expect.running.agent = { a = 1 }"#,
    );
}
