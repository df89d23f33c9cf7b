//! `shrink`, on the shipped chaos with each safeguard turned off.

use crate::support::{GOOD, folder, json, read, run, shipped};

const SAFEGUARDS: [&str; 8] = [
    "terminating=ignore",
    "skip_cordoned=false",
    "check_apis=false",
    "binding_finalizer=false",
    "binding_watcher=false",
    "binding_cleanup=false",
    "deterministic_names=false",
    "recreate_lost_clusters=false",
];

#[test]
fn each_missing_safeguard_fails_a_run_that_shrinks_to_a_few_lines() {
    let folder = folder(&[("chaos.toml", &shipped("chaos/everything.toml"))]);
    for safeguard in SAFEGUARDS {
        let flags = format!("chaos.toml --seed 1 --set safeguards.{safeguard}");
        let large = json(&run(&folder, &format!("{flags} --format json")));
        assert_eq!(run(&folder, &format!("shrink {flags} --force -o small.toml")).status, 0);
        let (text, small) = (read(&folder, "small.toml"), run(&folder, "small.toml --format json"));
        let count =
            |lists: &[&str]| lists.iter().map(|list| text.matches(&format!("[[{list}]]")).count()).sum::<usize>();
        assert!(count(&["chaos"]) == 0 && count(&["event"]) <= 4 && count(&["cluster", "shard"]) <= 3, "{text}");
        assert!(count(&["workload", "workspace", "request"]) <= 2 && small.status == 0, "{text}");
        let findings = |report: &serde_json::Value| report["runs"][0]["findings"].as_array().unwrap().clone();
        let is_kept = |it: &serde_json::Value| {
            findings(&json(&small)).iter().any(|kept| ["kind", "cause"].iter().all(|key| kept[key] == it[key]))
        };
        assert!(findings(&large).iter().any(|it| it["status"] == "surprise" && is_kept(it)), "{text}");
    }
}

#[test]
fn shrink_overwrites_nothing_and_needs_a_finding() {
    let folder = folder(&[("good.toml", GOOD), ("mine.toml", "keep")]);
    assert!(run(&folder, "shrink good.toml -o mine.toml").err.contains("--force"));
    let ran = run(&folder, "shrink good.toml -o new.toml");
    assert!(ran.status == 2 && ran.err.contains("nothing to shrink") && !folder.path().join("new.toml").exists());
}

#[test]
fn late_waves_and_clusters_made_on_demand_survive_being_written_out() {
    let waves = "cluster = [{ name = 'c', count = 4 }]
        workload = [{ name = 'web', only = 'c-4' }]
        event = [{ at = '1m', action = 'drain', cluster = 'c', batch = 1, every = '30m' }]
        assert = [{ at = '30s', bindings = 1 }]";
    let glob = "cluster = [{ name = 'c' }]
        purpose = [{ name = 'p' }]
        request = [{ name = 'team/a', purpose = 'p' }]
        safeguards.recreate_lost_clusters = false
        event = [{ at = '10m', action = 'lose', cluster = '*' }]";
    for story in [waves, glob] {
        let folder = folder(&[("a.toml", story)]);
        let ran = run(&folder, "shrink a.toml -o small.toml");
        assert_eq!((ran.status, run(&folder, "small.toml").status), (0, 0), "{}", ran.err);
    }
}
