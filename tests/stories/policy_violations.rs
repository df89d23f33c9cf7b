//! `policy_violation`, and the notes that stand in for it.

use fleetsim::internals::fleet::{Cause, Excuse};
use fleetsim::internals::results::RunResult;
use fleetsim::internals::scheduler::{Cycle, Decision, Edit};

use crate::support::{findings, run, run_scripted, seconds};

const PROFILES: [&str; 6] = ["default", "kubefleet", "karmada", "kubeadmiral", "kcp", "openmcp"];
const FLEET: &str = "cluster = [
    { name = 'a', labels = { zone = 'x', tier = 'gold' } },
    { name = 'b', labels = { zone = 'x', tier = 'gold' } },
    { name = 'c', labels = { zone = 'y', tier = 'lead' } },
]";

fn story(workload: &str, events: &str) -> String {
    format!("{FLEET}\nworkload = [{{ name = 'web', {workload} }}]\nevent = [{events}]")
}

fn left_alone(story: &str, settings: &[&str]) -> RunResult {
    run_scripted(story, settings, |_| Decision::default())
}

fn excuses(result: &RunResult) -> Vec<Excuse> {
    result.notes.iter().filter_map(|note| note.detail.excuse).collect()
}

#[test]
fn each_cause_is_found() {
    for (workload, cause) in [
        ("replicas = 2, selector = 'tier=gold', placed = { c = 2 }", "ineligible"),
        ("replicas = 4, max = { a = 1 }, placed = { a = 4 }", "above_max"),
        ("replicas = 4, clusters = 1, placed = { a = 2, b = 2 }", "too_many_clusters"),
        ("replicas = 4, placed = { a = 3, b = 2 }", "surplus"),
        ("replicas = 1, mode = 'duplicate', clusters = 1, placed = { a = 2 }", "surplus"),
        ("replicas = 2, spread = { by = 'zone', max_skew = 1 }, placed = { a = 1, b = 1 }", "spread"),
    ] {
        assert_eq!(findings(&left_alone(&story(workload, ""), &[])), [format!("policy_violation:{cause}!")]);
    }
}

#[test]
fn a_copy_too_many_is_found_under_every_profile() {
    let story = story("mode = 'duplicate', clusters = 1, placed = { a = 1, b = 1 }", "");
    for profile in PROFILES {
        let result = left_alone(&story, &[&format!("scheduler.profile={profile}")]);
        assert_eq!(findings(&result), ["policy_violation:too_many_clusters!"], "{profile}");
    }
}

#[test]
fn a_workspace_is_held_to_its_selector() {
    let story = "shard = [{ name = 's', count = 2, labels = { tier = 'gold' } }]
        workspace = [{ name = 'space', selector = 'tier=gold', placed = 's-1' }]
        event = [{ at = '1m', action = 'label', shard = 's-1', labels = { tier = 'lead' } }]";
    assert_eq!(findings(&left_alone(story, &[])), ["policy_violation:ineligible!"]);
    assert!(run(story, &[]).passed);
    assert_eq!(excuses(&run(story, &["scheduler.profile=kcp"])), [Excuse::IgnoredOncePlaced]);
}

#[test]
fn it_takes_the_whole_grace_and_ends_with_the_breach() {
    let relabelled = |lasts: &str| {
        let event = format!("{{ at = '1m', action = 'label', cluster = 'a', labels.tier = 'lead', for = '{lasts}' }}");
        left_alone(&story("selector = 'tier=gold', placed = { a = 1 }", &event), &[])
    };
    assert!(relabelled("4m59s").findings.is_empty());
    let finding = &relabelled("7m").findings[0].finding;
    assert_eq!((seconds(finding.since), finding.until.map(seconds)), (60, Some(480)));
}

#[test]
fn members_that_are_unreachable_or_terminating_do_not_count() {
    for action in ["partition", "terminate"] {
        let event = format!("{{ at = '1m', action = '{action}', cluster = 'b', for = 'forever' }}");
        let result = left_alone(&story("replicas = 2, placed = { a = 2, b = 2 }", &event), &[]);
        assert!(findings(&result).iter().all(|it| !it.starts_with("policy_violation")), "{action}");
    }
}

#[test]
fn a_spread_that_the_healthy_members_cannot_meet_is_no_violation() {
    let workload = "replicas = 2, spread = { by = 'zone', max_skew = 1 }, placed = { a = 1, b = 1 }";
    assert!(
        left_alone(&story(workload, "{ at = '1m', action = 'crash', cluster = 'c', for = 'forever' }"), &[]).passed
    );
}

#[test]
fn a_copy_with_a_good_reason_is_a_note_and_no_warning() {
    let relabel = "{ at = '1m', action = 'label', cluster = 'a', labels.tier = 'lead' }";
    let story = story("clusters = 1, selector = 'tier=gold', placed = { a = 1 }", relabel);
    for (settings, excuse) in [
        (&["timing.startup=8m"][..], Excuse::ReplacementNotRunning),
        (&["cluster.b.capacity.pods=0"], Excuse::NoPlace),
        (&["scheduler.profile=kubefleet"], Excuse::IgnoredOncePlaced),
    ] {
        let result = run(&story, settings);
        assert!(result.passed && result.findings.is_empty() && result.warnings.is_empty(), "{result:#?}");
        assert_eq!(excuses(&result), [excuse]);
    }
}

#[test]
fn a_copy_that_has_nowhere_to_go_excuses_no_surplus_and_no_other_copy() {
    let stranded = |placed: &str| {
        let workload = format!("mode = 'duplicate', clusters = 1, selector = 'tier=tin', placed = {{ {placed} }}");
        findings(&left_alone(&story(&workload, ""), &[]))
    };
    assert!(stranded("a = 1").is_empty());
    assert_eq!(stranded("a = 200"), ["policy_violation:surplus!"]);
    assert_eq!(stranded("a = 1, b = 1"), ["policy_violation:ineligible!"; 2]);
}

#[test]
fn a_spread_that_an_edit_adds_is_not_ignored_once_placed() {
    let edit = "{ at = '1m', action = 'edit', workload = 'web', spread = 'zone' }";
    let result = left_alone(&story("clusters = 2, placed = { a = 1, b = 1 }", edit), &["scheduler.profile=kubefleet"]);
    assert_eq!(findings(&result), ["policy_violation:spread!"]);
}

#[test]
fn two_ordered_affinities_are_not_used_at_once() {
    let workload =
        "replicas = 3, karmada.affinities = [{ name = 'x', selector = 'zone=x' }, { name = 'y', only = 'c' }]";
    let everywhere = |cycle: &mut Cycle| Decision {
        edits: cycle.view.targets().map(|it| Edit::bind(it.id, Some(1))).collect(),
        ..Decision::default()
    };
    let result = run_scripted(&story(workload, ""), &["scheduler.profile=karmada"], everywhere);
    assert_eq!(findings(&result), ["policy_violation:ineligible!"]);
}

#[test]
fn a_scale_down_that_a_rollout_holds_is_named_as_such() {
    let events = "{ at = '1m', action = 'crash', cluster = 'c' }, { at = '20m', action = 'scale', workload = 'web', replicas = 1 }";
    let result = run(&story("replicas = 2, at = '65s'", events), &["scheduler.profile=kubefleet"]);
    let surplus: Vec<_> =
        result.findings.iter().map(|it| &it.finding).filter(|it| it.cause == Cause::Surplus).collect();
    assert!(surplus.len() == 2 && surplus.iter().all(|it| it.detail.held_by_rollout), "{surplus:?}");
}

#[test]
fn short_outages_only_pause_the_grace() {
    let blips: String =
        (1..8).map(|n| format!("{{ at = '{}m', action = 'partition', cluster = 'a', for = '1s' }},", 4 * n)).collect();
    let result = left_alone(&story("replicas = 2, placed = { a = 200 }", &blips), &["duration=30m"]);
    assert_eq!(findings(&result)[0], "policy_violation:surplus!");
    assert_eq!(seconds(result.findings[0].finding.since), 0);
}

#[test]
fn a_breach_that_is_not_due_at_the_end_gives_a_warning() {
    let result = left_alone(&story("replicas = 2, placed = { a = 200 }", ""), &["duration=4m"]);
    assert!(result.findings.is_empty() && result.warnings[0].contains("replicas break its policy at 4m"), "{result:?}");
}

#[test]
fn no_change_of_labels_excuses_a_cluster_that_only_leaves_out() {
    for profile in ["karmada", "kubeadmiral", "kubefleet"] {
        let text = story("replicas = 4, only = 'b', placed = { a = 4 }", "");
        let result = left_alone(&text, &[&format!("scheduler.profile={profile}")]);
        assert!(findings(&result).contains(&"policy_violation:ineligible!".to_owned()), "{profile}: {result:?}");
    }
}

#[test]
fn a_copy_that_has_no_room_to_grow_is_no_replacement() {
    let story = story(
        "mode = 'duplicate', replicas = 4, clusters = 2, resources = { cpu = 1 }, placed = { a = 4, b = 4 }",
        "{ at = '5m', action = 'scale', workload = 'web', clusters = 1 },
        { at = '5m', action = 'resize', cluster = 'b', capacity = { cpu = 2 } }",
    );
    assert!(findings(&left_alone(&story, &[])).contains(&"policy_violation:too_many_clusters!".to_owned()));
}
