//! Waves, `upgrade`, and what a drill reports.

use crate::support::{findings, passes, passes_with, run, try_plan};

const UPGRADE: &str = r#"cluster = [{ name = "c", count = 4, labels = { zone = ["a", "b"] } }]
    workload = [{ name = "web", replicas = 8, placed = { c = 2 } }]
    event = [{ name = "all", at = "1m", action = "upgrade", cluster = "c", for = "20m", batch = 1, wait = "settled" }]
    expect = { running.web = 8 }"#;

#[test]
fn an_upgrade_drains_goes_down_and_comes_back() {
    passes(
        r#"cluster = [{ name = "a" }, { name = "b" }]
        workload = [{ name = "web", mode = "duplicate", placed = { a = 1, b = 1 } }]
        event = [{ at = "1m", action = "upgrade", cluster = "a", for = "10m" }]
        assert = [{ at = "1m5s", running.web = { b = 1 }, bindings = 1 }, { at = "11m", running.web = 1 }, { at = "12m", running.web = 2 }]"#,
    );
}

#[test]
fn the_run_waits_for_all_the_waves() {
    passes(UPGRADE);
    let minutes = |settings: &[&str]| run(UPGRADE, settings).ended_at.as_millis() / 60_000;
    assert!((111..115).contains(&minutes(&[])) && (71..74).contains(&minutes(&["event.all.batch=50%"])));
    assert!(run(UPGRADE, &["duration=30m"]).warnings[0].contains("only 2 of the 4 waves"));
}

#[test]
fn larger_waves_dip_lower() {
    let lowest = |batch: &str| run(UPGRADE, &[&format!("event.all.batch={batch}")]).dips[0].running;
    assert!(lowest("1") > lowest("3") && lowest("4") == 0);
}

#[test]
fn timed_waves_go_by_name_or_by_label() {
    let story = r#"cluster = [{ name = "c", count = 4, labels = { zone = ["b", "a"] } }]
        workload = [{ name = "web", mode = "duplicate", placed = { c = 1 } }]
        event = [{ at = "1m", action = "crash", cluster = "c", for = "2m", BATCH, every = "5m" }]
        assert = [{ at = "2m", running.web = { FIRST } }, { at = "5m", running.web = 4 }, { at = "7m", running.web = 2 }]"#;
    passes_with(&story.replace("BATCH", "batch = 2").replace("FIRST", "c-3 = 1, c-4 = 1"), &[]);
    passes_with(&story.replace("BATCH", "batch_by = 'zone'").replace("FIRST", "c-1 = 1, c-3 = 1"), &[]);
}

#[test]
fn a_stuck_drain_holds_up_the_later_waves() {
    let result = run(UPGRADE, &["workload.web.budget.min_available=4"]);
    assert_eq!(findings(&result), ["stuck_drain:budget", "stalled_event:drain"]);
    let stalled = &result.findings[1].finding.detail;
    assert_eq!((stalled.have, stalled.want, result.warnings.len()), (Some(1), Some(4), 0));
}

#[test]
fn a_drill_reports_what_moved_where() {
    let result = run(UPGRADE, &["event=[{ at = '0s', action = 'drain', cluster = 'c-1' }]"]);
    let total = |side: &std::collections::BTreeMap<_, i64>| side.values().sum::<i64>();
    assert!(result.is_drill && matches!(&result.moves[..], [web] if web.from["c-1"] == 2 && total(&web.to) == 2));
}

#[test]
fn waves_that_say_too_little_or_too_much_are_refused() {
    let cases =
        [("batch=0", "at least one"), ("batch_by=zone", "not both"), ("wait=setled", "did you mean `settled`?")];
    for (setting, message) in cases {
        assert!(
            try_plan(UPGRADE, &[&format!("event.all.{setting}")]).unwrap_err().to_string().contains(message),
            "{setting}"
        );
    }
    assert!(
        try_plan(&UPGRADE.replace(r#", wait = "settled""#, ""), &[])
            .unwrap_err()
            .to_string()
            .contains("when the next wave")
    );
    assert!(
        try_plan(&UPGRADE.replace("batch = 1", "batch_by = 'zoen'"), &[]).unwrap_err().to_string().contains("`zone`")
    );
}

#[test]
fn an_upgrade_that_is_called_off_gives_a_warning() {
    let story = "cluster = [{ name = 'c', count = 2 }]
        workload = [{ name = 'web', mode = 'duplicate', budget.min_available = 2 }]
        event = [{ at = '5m', action = 'upgrade', cluster = 'c-1' }, { at = '8m1s', action = 'uncordon', cluster = 'c-1' }]";
    assert_eq!(run(story, &[]).warnings, ["the upgrade of c-1 was called off at 8m5s, before its drain was done"]);
}
