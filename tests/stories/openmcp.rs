//! openMCP's claims.

use crate::support::passes_with;

#[track_caller]
fn passes(story: &str, settings: &[&str]) {
    passes_with(story, &[&["scheduler.profile=openmcp"], settings].concat());
}

#[test]
fn a_claim_keeps_a_deleted_cluster_until_its_request_goes() {
    let story = r#"purpose = [{ name = "mcp" }]
        request = [{ name = "team/a", purpose = "mcp" }, { name = "team/b", purpose = "mcp" }]
        event = [
            { at = "5m", action = "terminate", cluster = "mcp-*" },
            { at = "20m", action = "delete", request = "team/b" },
        ]
        expect = { running."team/a" = 1, running."team/b" = 0, bindings = 1 }"#;
    passes(story, &[]);
}

#[test]
fn a_restart_reconciles_every_request_and_so_finds_a_lost_cluster() {
    let story = r#"purpose = [{ name = "mcp" }]
        request = [{ name = "team/a", purpose = "mcp" }]
        event = [
            { at = "5m", action = "lose", cluster_of = "team/a" },
            { name = "restart", at = "20m", action = "restart" },
        ]
        expect = { orphaned_binding = { target_gone = 1 }, running."team/a" = 1 }"#;
    passes(story, &[]);
    passes(story, &["event.restart.at=6m", "expect.orphaned_binding=0"]);
}

#[test]
fn stale_claims_take_seats() {
    let story = r#"purpose = [{ name = "mcp", tenancy = 2 }]
        cluster = [{ name = "old", purposes = "mcp", openmcp.stale_claims = 2 }]
        request = [{ name = "team/a", purpose = "mcp" }]
        expect = { running."team/a" = { mcp-6ptbi2yp = 1 } }"#;
    passes(story, &[]);
    passes(story, &["cluster.old.openmcp.stale_claims=1", "expect.running.'team/a'={ old = 1, mcp-6ptbi2yp = 0 }"]);
}

#[test]
fn an_unlimited_purpose_has_one_cluster_of_a_fixed_name() {
    let story = r#"purpose = [{ name = "platform", tenancy = "unlimited", openmcp = { name = "main", namespace = "clusters" } }]
        request = [{ name = "team/r", count = 3, purpose = "platform" }]
        event = [{ at = "5m", action = "crash", cluster = "main", for = "1m" }]
        expect = { running."team/r" = { main = 3 } }"#;
    passes(story, &[]);
}
