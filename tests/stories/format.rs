//! The scenario format: paths, expectations, and what bad input is told.

use crate::support::{plan, run, try_plan};

const STORY: &str = r#"
[[cluster]]
name = "eu"
count = 2

[[workload]]
name = "web.v2"
replicas = 4
"#;

#[track_caller]
fn refuses(more: &str, settings: &[&str], words: &[&str]) {
    let error = try_plan(&format!("{STORY}{more}"), settings).map(drop).expect_err(more).to_string();
    assert!(words.iter().all(|word| error.contains(word)), "{words:?} not all in:\n{error}");
}

fn event(keys: &str) -> String {
    format!("[[event]]\nat = \"1m\"\n{}", keys.replace("; ", "\n"))
}

#[test]
fn a_slip_gets_its_place_its_text_and_the_nearest_name() {
    refuses("replcas = 2", &[], &["story.toml:9:1", "replcas = 2", "did you mean `replicas`?"]);
    refuses(&event("action = 'cordn'; cluster = 'eu'"), &[], &["story.toml:11:10", "did you mean `cordon`?"]);
    refuses(&event("acton = 'cordon'"), &[], &["did you mean `action`?"]);
    refuses(&event("action = 'crash'; cluster = 'ue-1'"), &[], &["did you mean `eu-1`?"]);
    refuses("resources = { memroy = 1 }", &[], &["did you mean `memory`?"]);
    refuses("[expect]\nleak = { unbound = 1 }", &[], &["did you mean `unbound_copy`?"]);
    refuses("", &["timing.wach=1s"], &["--set", "did you mean `watch`?"]);
    refuses("", &["cluster.ue.count=1"], &["did you mean `eu`?"]);
    refuses("", &["cluster.eu-1.cordoned=true"], &["names a whole group"]);
}

#[test]
fn an_event_that_names_nothing_that_can_exist_is_refused() {
    refuses(&event("action = 'crash'; cluster = 'us-*'"), &[], &["no cluster matches `us-*`"]);
    refuses(&event("action = 'crash'; shard = 'eu-1'"), &[], &["that is a cluster"]);
    refuses(&event("action = 'crash'; selector = 'zone=a'"), &[], &["can never match"]);
    refuses(&event("action = 'crash'"), &[], &["needs `cluster`"]);
    let labelled = event("action = 'label'; cluster = 'eu-1'; labels = { zone = 'a' }\n");
    plan(&format!("{STORY}{labelled}{}", event("action = 'crash'; selector = 'zone=a'")), &[]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    refuses("at = 5", &[], &["has no unit", "\"5m\""]);
    refuses("at = '5M'", &[], &["minutes or months"]);
    refuses("min = { eu-1 = 3 }\nmax = { eu = 2 }", &[], &["above"]);
    refuses("[[workspace]]\nname = 'web.v2'", &[], &["already named"]);
    refuses(&event("action = 'crash'; cluster = 'eu'"), &["duration=30s"], &["after the run ends"]);
    refuses(&event("action = 'lose'; cluster = 'eu'; for = '1m'"), &[], &["`for` has no meaning"]);
    refuses("", &["cluster.eu.count=4000000000"], &["limit"]);
    refuses("", &["timing.heartbeat=0s"], &["longer than 0s"]);
}

#[test]
fn paths_take_quotes_and_globs_and_nested_tables_merge() {
    let total = |settings| run(STORY, settings).end.running["web.v2"].values().sum::<i64>();
    assert_eq!(total(&[r#"workload."web.v2".replicas=7"#]), 7);
    assert_eq!(total(&["workload.web*.replicas=5"]), 5);
    let timing = plan(STORY, &["timing.heartbeat=1s", "timing={unready='9s'}"]).timing;
    assert_eq!((timing.heartbeat.as_millis(), timing.unready.as_millis()), (1000, 9000));
}

#[test]
fn the_command_line_beats_a_variant_which_overrides_expectations_key_by_key() {
    let story = format!(
        r#"{STORY}
        [expect]
        bindings = 2
        running."web.v2" = {{ eu-1 = 2, eu-2 = 2 }}
        [[variant]]
        name = "one"
        set = {{ 'cluster.eu.count' = 1 }}
        expect.running."web.v2" = {{ eu-1 = 4 }}"#
    );
    let checks = |settings| run(&story, settings).failures.into_iter().map(|it| it.check).collect::<Vec<_>>();
    assert_eq!(checks(&[]), ["bindings"]);
    assert_eq!(checks(&["cluster.eu.count=2"]), ["running.web.v2"]);
}

#[test]
fn every_kind_of_expectation_can_fail() {
    for wrong in [
        "expect.leak=1",
        "expect.failed_scale_up.no_capacity='>=1'",
        "expect.running.web*='<=3'",
        "expect.running.web*.eu-1=4",
        "expect.min_running.web*=5",
        "expect.bindings=3",
        "expect.metrics.peak_missing_replicas=0",
        "expect.stats.decisions=2",
        "assert=[{ at = '1s', running = { 'web.v2' = 4 } }]",
    ] {
        assert_eq!(run(STORY, &[wrong]).failures.len(), 1, "{wrong}");
    }
}

#[test]
fn a_finding_that_is_not_listed_fails_unless_it_is_ignored_as_unavoidable() {
    let cordoned = "cluster.eu.cordoned=true";
    assert!(!run(STORY, &[cordoned]).passed);
    assert!(!run(STORY, &[cordoned, "expect.failed_scale_up.no_capacity=any"]).passed);
    assert!(run(STORY, &[cordoned, "expect.ignore_unavoidable=true"]).passed);
    assert!(!run(STORY, &[cordoned, "expect.ignore_unavoidable=true", "safeguards.skip_cordoned=false"]).passed);
}

#[test]
fn a_run_ends_half_an_hour_after_its_last_undo() {
    let story = format!("{STORY}{}", event("action = 'cordon'; cluster = 'eu'; for = '9m'"));
    assert_eq!(plan(&story, &[]).end.to_string(), "40m");
}

#[test]
fn capacity_scale_multiplies_capacities_and_resizes() {
    let story = format!(
        "{STORY}resources = {{ cpu = 1 }}\n{}",
        event("action = 'resize'; cluster = 'eu-1'; capacity = { cpu = 2 }")
    );
    let result = run(&story, &["cluster.eu.capacity.cpu=4", "capacity_scale=0.5"]);
    assert_eq!(result.end.running["web.v2"].values().collect::<Vec<_>>(), [&1, &2]);
}
