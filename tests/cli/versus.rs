//! `--versus` and `--same`, with shell scripts for schedulers.
#![cfg(unix)]

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Ran, folder, read, simulate};

const STORY: &str = r#"
cluster = [{ name = "a" }, { name = "b" }, { name = "c", cordoned = true }]
workload = [{ name = "web", replicas = 2 }]
"#;
/// Puts two replicas on the cluster `$1`, or from 5m on `$2`, if there is one. Dies in its run number `$3`.
const SCRIPT: &str = r#"read hello; echo '{"protocol":1,"handles":["workload"]}'
while read -r line; do
  id=${line#*\"id\":}; id=${id%%,*}; now=${line#*\"now_ms\":}; now=${now%%,*}
  [ $id = 1 ] && fleet=$line && runs=$((runs + 1)); [ $runs = "$3" ] && exit 7
  if [ $now -lt 300000 ]; then on=$1 again=300000; else on=${2:-$1} again=0; fi
  case $fleet in *\"name\":\"$on\"*) assign="\"$on\":2";; *) assign=;; esac
  echo "{\"id\":$id,\"assign\":{$assign},\"again_ms\":$again}"
done"#;

fn fleet(more: &str) -> TempDir {
    folder(&[("story.toml", &format!("{STORY}{more}")), ("on.sh", SCRIPT)])
}

fn compare(folder: &TempDir, here: &str, there: &str, args: &[&str]) -> Ran {
    let [here, there] = [here, there].map(|on| if on == "built-in" { on.to_owned() } else { format!("sh on.sh {on}") });
    simulate(folder.path(), &[args, &["--scheduler-command", &here, "--versus", &there]].concat())
}

/// The exit status, and whether the run is worse, better, and placed otherwise.
fn verdict(more: &str, here: &str, there: &str) -> (i32, Value) {
    let ran = compare(&fleet(more), here, there, &["story.toml", "--format", "json"]);
    let run = &crate::support::json(&ran)["runs"][0];
    assert_eq!(run["passed"], run["failures"] == json!([]));
    (ran.status, ["worse", "better", "other_placement"].iter().map(|key| run["versus"][key].clone()).collect())
}

#[test]
fn only_what_the_other_side_lacks_fails_a_run() {
    assert_eq!(verdict("", "c", "a"), (1, json!([1, 0, 1])));
    assert_eq!(verdict("", "c", "built-in"), (1, json!([1, 0, 1])));
    assert_eq!(verdict("", "a", "c"), (0, json!([0, 1, 1])));
    assert_eq!(verdict("", "c", "c c"), (0, json!([0, 0, 0])));
    assert_eq!(verdict("", "a", "b"), (0, json!([0, 0, 1])));
}

#[test]
fn an_expected_finding_is_worse_and_lacking_it_is_better() {
    assert_eq!(verdict("expect.misplacement = 1", "c", "a"), (1, json!([1, 0, 1])));
    assert_eq!(verdict("expect.misplacement = 1", "a", "c"), (0, json!([0, 1, 1])));
}

#[test]
fn an_expectation_counts_only_if_one_side_meets_it() {
    let on_b = "expect.running.web = { b = 2 }";
    assert_eq!(verdict(on_b, "a", "b"), (1, json!([1, 0, 1])));
    assert_eq!(verdict(on_b, "b", "a"), (0, json!([0, 1, 1])));
    assert_eq!(verdict("expect.running.web = 3", "a", "b"), (0, json!([0, 0, 1])));
}

#[test]
fn same_fails_another_placement_and_the_report_says_when_they_parted() {
    let folder = fleet("");
    assert_eq!(compare(&folder, "a", "a a", &["story.toml", "--same"]).status, 0);
    let ran = compare(&folder, "a", "a b", &["story.toml", "--same"]);
    let parted = ran.out.lines().find(|line| line.contains("parted")).unwrap();
    assert!(ran.status == 1 && parted.contains("at 5m") && parted.ends_with("a (2) here, and b (2) there"), "{parted}");
    assert_eq!(simulate(folder.path(), &["story.toml", "--same"]).status, 2);
}

#[test]
fn a_sweep_counts_runs_and_its_partitions_merge_to_the_whole() {
    let folder = fleet("");
    let sweep = |more: &[&str]| compare(&folder, "c", "a", &[&["sweep", "story.toml", "--seeds", "6"], more].concat());
    let ran = sweep(&["--format", "json", "--out", "whole"]);
    let point = &crate::support::json(&ran)["points"][0];
    assert_eq!((ran.status, &point["versus"]), (1, &json!({"worse": 6, "better": 0, "other_placement": 6})));
    assert!(point["replay"].as_str().unwrap().contains("--versus 'sh on.sh a'"));
    for part in ["1", "2"] {
        sweep(&["--partition", &format!("{part}/2"), "--out", part]);
    }
    simulate(folder.path(), &["merge", "1", "2", "--out", "merged"]);
    for file in ["report.json", "runs.csv"] {
        assert_eq!(read(&folder, &format!("merged/{file}")), read(&folder, &format!("whole/{file}")));
    }
    assert!(read(&folder, "whole/runs.csv").ends_with(",1,0,1\n"));
    compare(&folder, "c", "b", &["sweep", "story.toml", "--seeds", "6", "--partition", "2/2", "--out", "2"]);
    assert!(simulate(folder.path(), &["merge", "1", "2"]).err.contains("foreign"));
}

#[test]
fn shrinking_keeps_each_sort_of_difference() {
    let noise = "event = [{ at = '20m', action = 'cordon', cluster = 'b' }]\n";
    for (more, here, there, same) in
        [("", "c", "built-in", &[][..]), ("expect.running.web = { b = 2 }", "a", "b", &[]), ("", "a", "b", &["--same"])]
    {
        let folder = fleet(&format!("{noise}{more}"));
        let ran = compare(&folder, here, there, &[&["shrink", "story.toml", "-o", "small.toml"], same].concat());
        assert!(ran.status == 0 && !read(&folder, "small.toml").contains("20m"), "{}", ran.err);
        assert_eq!(compare(&folder, here, there, &[&["small.toml"], same].concat()).status, 1);
    }
    let ran = compare(&fleet(""), "c", "c c", &["shrink", "story.toml"]);
    assert!(ran.status == 2 && ran.err.contains("no worse"), "{}", ran.err);
}

#[test]
fn a_program_that_dies_on_either_side_is_named_and_loses_no_finished_run() {
    for (here, there) in [("a a 5", "a"), ("a", "a a 5")] {
        let folder = fleet("");
        let ran = compare(&folder, here, there, &["sweep", "story.toml", "--seeds", "50", "-j1", "--out", "out"]);
        assert!(ran.status == 3 && ran.err.contains("seed 3: the scheduler `sh on.sh a a 5` failed"), "{}", ran.err);
        assert!(ran.out.contains("3 passed") && ran.out.contains("PARTIAL"), "{}", ran.out);
        assert_eq!(read(&folder, "out/runs.csv").lines().count(), 5);
    }
    let folder = fleet("variant = [{ name = 'first' }, { name = 'second' }]");
    let ran = simulate(folder.path(), &["story.toml", "-j1", "--scheduler-command", "sh on.sh a a 3"]);
    assert!(ran.status == 3 && ran.out.contains("1 passed") && ran.err.contains("second, seed 0"), "{}", ran.out);
}
