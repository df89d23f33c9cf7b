//! `explain`.

use crate::support::{folder, project, run, shipped, simulate};

#[track_caller]
fn tells(line: &str, in_order: &[&str]) {
    let ran = simulate(&project().join("scenarios"), &format!("explain {line}").split(' ').collect::<Vec<_>>());
    let mut rest = &*ran.out;
    for part in in_order {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in\n{}{}", ran.out, ran.err)).1;
    }
}

#[test]
fn a_story_ends_at_what_sync_could_not_do() {
    let steps = [
        "eu-3 began terminating",
        "saw that",
        "from 9 to 15",
        "eu-3 went from 3 to 5",
        "[failed_scale_up",
        "it is terminating",
    ];
    tells("terminating-cluster.toml --variant unguarded --subject web", &steps);
}

#[test]
fn a_story_ends_at_what_did_not_happen() {
    let steps = [
        "[orphaned_binding",
        "at 5m, the binding on c was evicted and began deleting",
        "no watcher queued web; no cycle ran after that",
    ];
    tells("upstream/kubefleet-924.toml --variant no-watcher --subject web", &steps);
}

#[test]
fn the_table_has_verdicts_scores_and_where_the_view_was_stale() {
    let steps = ["At 12m", "score 240", "weight 571", "rejected: terminating"];
    tells("upstream/kubeadmiral-263-dynamic.toml --variant head --subject default/web --at 12m", &steps);
    tells(
        "incidents/08-bound-to-a-deleted-shard.toml --variant kcp --subject team --at 6m",
        &["At 6m", "alpha", "seen as present, but gone"],
    );
}

#[test]
fn a_cluster_has_a_story_too_even_if_it_is_made_on_demand() {
    tells(
        "incidents/03-no-failover.toml --variant karmada --subject c-3",
        &["went down", "marked unready", "from 3 to 5", "[lost_replicas"],
    );
    tells(
        "incidents/10-over-the-tenancy-limit.toml --variant openmcp --subject mcp-6ptbi2yp",
        &["lost its record", "team/c", "[overcommit"],
    );
}

#[test]
fn an_unknown_subject_or_a_late_time_is_bad_input() {
    let folder = folder(&[("story.toml", &shipped("terminating-cluster.toml"))]);
    for (flags, message) in [("--subject wbe", "did you mean `web`?"), ("--subject web --at 9h", "after the run ends")]
    {
        let ran = run(&folder, &format!("explain story.toml {flags}"));
        assert!(ran.status == 2 && ran.err.contains(message), "{}", ran.err);
    }
}
