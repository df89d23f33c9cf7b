//! `--scheduler-command`, with shell scripts for schedulers.
#![cfg(unix)]

use crate::support::{Ran, folder, json, read, simulate};

const STORY: &str = r#"
cluster = [{ name = "a" }, { name = "b", cordoned = true }, { name = "c", taints = "gpu:NoSchedule" }]
workload = [{ name = "web", replicas = 2 }]
"#;
const GREET: &str = r#"read hello; echo '{"protocol":1,"handles":["workload","request"]}'"#;

/// Logs each request, and answers it with its id and these fields.
fn answering(fields: &str) -> String {
    let id = r#"id=${line#*\"id\":}; id=${id%%,*}"#;
    let fields = fields.replace('\'', "\\\"");
    format!(r#"{GREET}; while read -r line; do echo "$line" >> log; {id}; echo "{{\"id\":$id,{fields}}}"; done"#)
}

fn play(story: &str, script: &str, args: &[&str]) -> (Ran, tempfile::TempDir) {
    let folder = folder(&[("story.toml", story), ("scheduler.sh", script)]);
    (simulate(folder.path(), &[args, &["story.toml", "--scheduler-command", "sh scheduler.sh"]].concat()), folder)
}

#[test]
fn its_assignment_runs_and_its_reasons_are_explained() {
    let script = answering("'assign':{'a':2},'reasons':{'b':'not on Fridays'},'again_ms':0");
    let (ran, _) = play(STORY, &script, &["--format", "json"]);
    assert_eq!((ran.status, &json(&ran)["runs"][0]["end"]["running"]["web"]["a"]), (0, &2.into()));
    assert!(play(STORY, &script, &["explain", "--subject", "web", "--at", "1m"]).0.out.contains("not on Fridays"));
    assert_eq!(play(STORY, &script, &["sweep", "--seeds", "20"]).0.status, 0);
}

#[test]
fn a_bad_placement_is_not_corrected_but_found() {
    for (cluster, cause) in [("b", "cordoned"), ("c", "not_eligible")] {
        let (ran, _) = play(STORY, &answering(&format!("'assign':{{'{cluster}':2}}")), &["--format", "json"]);
        let run = &json(&ran)["runs"][0];
        assert_eq!((ran.status, &run["findings"][0]["cause"]), (1, &cause.into()));
        assert_eq!(run["end"]["running"]["web"][cluster], 2);
    }
}

#[test]
fn an_eviction_reaches_it_under_every_profile() {
    let story = format!("{STORY}event = [{{ at = '5m', action = 'evict', workload = 'web', cluster = 'a' }}]");
    for profile in ["default", "kubeadmiral", "karmada", "kcp"] {
        let setting = format!("scheduler.profile={profile}");
        let (_, folder) = play(&story, &answering("'assign':{'a':2}"), &["--set", &setting]);
        let log = read(&folder, "log");
        assert!(log.contains(r#""state":"evicted""#) || log.contains(r#""barred":["a"]"#), "{profile}: {log}");
    }
}

#[test]
fn a_program_that_fails_is_reported_with_its_request_and_last_words() {
    for (misdeed, complaint) in [
        ("exit 7", "ended"),
        ("sleep 600 & exit 7", "ended"),
        ("echo nonsense", "nonsense"),
        ("yes | tr -d '\\n'", "longer than 16 MiB"),
        (r#"echo '{"id":1,"assign":{"nowhere":2}}'"#, "never was a cluster"),
        (r#"echo '{"id":9}'"#, "instead of 1"),
    ] {
        let (ran, _) = play(STORY, &format!("{GREET}; read line; echo last words >&2; {misdeed}"), &[]);
        assert_eq!(ran.status, 3, "{misdeed}");
        assert!([complaint, r#""name":"web""#, "last words"].iter().all(|it| ran.err.contains(it)), "{}", ran.err);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_hung_program_goes_with_its_children() {
    let script = format!("sleep 600 & echo $! > child; {GREET}; wait");
    let (ran, folder) = play(STORY, &script, &["--scheduler-timeout", "1s"]);
    assert!(ran.status == 3 && ran.err.contains("did not answer within 1s"), "{}", ran.err);
    let state = std::fs::read_to_string(format!("/proc/{}/stat", read(&folder, "child").trim())).unwrap_or_default();
    assert!(!state.contains("(sleep) S"), "{state}");
}

#[test]
fn a_program_that_does_not_repeat_itself_is_named() {
    let script = answering("'assign':{'a':$(wc -l < log)}");
    for args in [&[][..], &["sweep", "--seeds", "4", "--partition", "2/2", "--out", "part"]] {
        let (ran, _) = play(STORY, &script, args);
        assert!(ran.status == 3 && (ran.err + &ran.out).contains("not deterministic"), "{args:?}");
    }
}

#[test]
fn a_program_that_makes_clusters_without_end_is_stopped() {
    let story = "purpose = [{ name = 'p' }]\nrequest = [{ name = 'team/a', purpose = 'p' }]";
    let (ran, _) = play(story, &answering("'create':'c$id','assign':{}"), &[]);
    assert!(ran.status == 3 && ran.err.contains("clusters for one request"), "{}", ran.err);
}

#[test]
fn a_controller_that_dies_in_a_sweep_is_named_with_its_seed_and_finished_runs_are_kept() {
    let script = r#"
        read hello; echo '{"protocol":2,"mode":"controller","handles":["workload"]}'
        while read -r line; do
            id=${line#*\"id\":}; id=${id%%,*}; writes=
            case $line in
                *'"start":{"seed":3,'*) echo last words >&2; exit 7 ;;
                *'"reset":true'*) writes='{"id":1,"demand":"web","assign":{"a":2}}' ;;
            esac
            echo "{\"id\":$id,\"writes\":[$writes]}"
        done
    "#;
    let (ran, _) = play(STORY, script, &["sweep", "--seeds", "6", "--jobs", "1", "--format", "json"]);
    assert!(ran.status == 3 && ["story", "seed 3", "last words"].iter().all(|it| ran.err.contains(it)), "{}", ran.err);
    let point = &json(&ran)["points"][0];
    assert_eq!((point["runs"].as_u64(), point["failing_seeds"].to_string().as_str()), (Some(4), "[3]"), "{}", ran.out);
}
