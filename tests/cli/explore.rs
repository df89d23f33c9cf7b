//! `simulate explore`.

use crate::support::{folder, json, read, run, simulate};

const GONE_SHARD: &str = r#"
scheduler.profile = "kcp"
shard = [{ name = "old" }, { name = "new", at = "10m" }]
workspace = [{ name = "ws", at = "5m2s" }]
event = [{ at = "5m", action = "terminate", shard = "old", for = "0s" }]
expect.ignore_unavoidable = true
"#;

#[test]
fn a_failure_is_written_out_and_explained_with_its_deviation() {
    let folder = folder(&[("story.toml", GONE_SHARD)]);
    let ran = run(&folder, "explore story.toml --depth 1 --out out --format json");
    let report = json(&ran);
    assert_eq!((ran.status, &report["explored"]["exhaustive"]), (1, &true.into()));
    let failure = &report["failures"][0];
    assert_eq!(
        [&failure["kind"], &failure["cause"], &failure["file"]],
        ["failed_scale_up", "target_gone", "failures/1.toml"]
    );
    assert_eq!(run(&folder, "--strict out/failures/1.toml").status, 0);
    for text in [run(&folder, "explain out/failures/1.toml --subject ws").out, read(&folder, "out/index.html")] {
        assert!(text.contains("sees 2s late that shard"), "{text}");
    }

    assert_eq!(run(&folder, "explore story.toml --depth 1 --out out --max-lag 1s").status, 0);
    assert!(!folder.path().join("out/failures/1.toml").exists());
}

#[test]
fn the_bytes_do_not_depend_on_the_threads_even_if_the_budget_runs_out() {
    let folder = folder(&[("story.toml", GONE_SHARD)]);
    let [one, four] = [1, 4].map(|jobs| run(&folder, &format!("explore story.toml --runs 900 --jobs {jobs}")).out);
    assert!(one == four && one.contains("NOT exhaustive") && one.contains("up to depth 1"), "{one}");
    let [one, four] = [1, 4].map(|jobs| run(&folder, &format!("explore story.toml --runs 50 --jobs {jobs}")).out);
    assert!(one == four && one.contains("depth 1 is about") && !one.contains("about 0%"), "{one}");
}

#[test]
fn it_is_not_exhaustive_if_a_run_is_too_short_to_judge_or_a_file_is_bad() {
    let short = format!("duration = \"7m\"\n{}", GONE_SHARD.replace("10m", "5m30s"));
    let folder = folder(&[("short.toml", &short), ("good.toml", "cluster = [{ name = 'a' }]"), ("bad.toml", "x = 1")]);
    let ran = run(&folder, "explore short.toml --depth 1");
    assert!(ran.out.contains("NOT exhaustive: some runs end too soon"), "{}", ran.out);
    assert_eq!(json(&run(&folder, "explore good.toml bad.toml --format json"))["explored"]["exhaustive"], false);
}

#[cfg(unix)]
mod programs {
    use super::*;

    const SCALE_UP: &str = r#"
        duration = "20m"
        cluster = [{ name = "a" }]
        workload = [{ name = "web", replicas = 1 }]
        event = [{ at = "5m", action = "scale", workload = "web", replicas = 3 }]
    "#;
    const READ: &str = r#"while read -r line; do
        id=${line#*\"id\":}; id=${id%%,*}
        case $line in *'"reset":true'*) done_for= ;; esac
        case $line in *'"name":"web"'*) want=${line#*\"workload\",\"replicas\":}; want=${want%%,*} ;; esac"#;
    /// Each takes a demand for done once it has answered, unless it is called with `retries`.
    const DECIDER: &str = r#"
        assign=; [ "$done_for" = "$want" ] && [ "$1" != retries ] || assign=",\"assign\":{\"a\":$want}"
        done_for=$want; echo "{\"id\":$id$assign}"; done"#;
    const CONTROLLER: &str = r#"
        case $1$line in retries*api_error*) done_for= ;; esac
        writes=; [ "$done_for" = "$want" ] || writes="{\"id\":$id,\"demand\":\"web\",\"assign\":{\"a\":$want}}"
        done_for=$want; echo "{\"id\":$id,\"writes\":[$writes]}"; done"#;

    #[test]
    fn a_scheduler_that_forgets_a_demand_after_a_failed_write_is_caught_in_both_protocols() {
        for (greeting, body) in [(r#""protocol":1"#, DECIDER), (r#""protocol":2,"mode":"controller""#, CONTROLLER)] {
            let script = format!("read hello; echo '{{{greeting},\"handles\":[\"workload\"]}}'\n{READ}{body}");
            let folder = folder(&[("story.toml", SCALE_UP), ("s.sh", &script)]);
            let explore = |more: &[&str]| {
                let args = ["explore", "story.toml", "--depth", "1", "--format", "json", "--out", "out"];
                simulate(folder.path(), &[&args, more].concat())
            };
            assert_eq!(explore(&["--scheduler-command", "sh s.sh retries"]).status, 0);
            assert_eq!(explore(&["--scheduler-command", "sh s.sh", "--versus", "sh ./s.sh"]).status, 0);
            for more in [&[][..], &["--versus", "sh s.sh retries"]] {
                let failure = &json(&explore(&[&["--scheduler-command", "sh s.sh"], more].concat()))["failures"][0];
                assert_eq!((&failure["kind"], &failure["deviations"]), (&"failed_scale_up".into(), &1.into()));
                let replay =
                    |command| simulate(folder.path(), &["out/failures/1.toml", "--scheduler-command", command]);
                assert_eq!((replay("sh s.sh").status, replay("sh s.sh retries").status), (0, 1));
            }
        }
    }
}

#[test]
fn strict_fails_what_is_left_in_doubt() {
    let sound =
        "duration = '20m'\ncluster = [{ name = 'a' }]\nworkload = [{ name = 'web', replicas = 2, at = '1m' }]\n";
    let folder = folder(&[("sound.toml", sound), ("unmet.toml", &format!("{sound}expect.running.web = 3"))]);
    assert_eq!(run(&folder, "explore sound.toml --depth 1 --strict").status, 0);
    for (arguments, doubt) in [
        ("unmet.toml", "the story fails with no deviation"),
        ("sound.toml --runs 5", "--runs is used up"),
        ("sound.toml --max-lag 1h", "NOT exhaustive"),
    ] {
        let ran = run(&folder, &format!("explore {arguments} --depth 1 --strict --format junit"));
        assert!(ran.status == 1 && ran.out.contains(doubt), "{arguments}: {}", ran.out);
    }
    let ran = run(&folder, "explore sound.toml --runs 5 --format markdown");
    assert!(ran.status == 0 && ran.out.contains("no failure so far"), "{}", ran.out);
}
