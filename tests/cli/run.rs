//! `simulate FILE...` and `check`.

use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;

use crate::support::{GOOD, folder, json, project, simulate};

#[test]
fn the_shipped_scenarios_pass_with_the_same_bytes_on_any_number_of_threads() {
    let run = |jobs| simulate(project(), &["scenarios", "--strict", "--format", "json", "--jobs", jobs]);
    let (one, two) = (run("1"), run("2"));
    assert_eq!((one.status, &*one.err), (0, ""));
    assert!(one.out == two.out && one.out == run("2").out);
}

#[test]
fn the_terminal_report_tells_a_finding_as_a_sentence_without_colour_in_a_pipe() {
    let ran = simulate(project(), &["scenarios/terminating-cluster.toml", "--variant", "unguarded"]);
    assert!(ran.out.contains("web is 2 replicas short from 10m on; 2 findings"), "{}", ran.out);
    assert!(
        ran.out.contains(
            "expected  web: 13 of 15 replicas running since 10m; 2 are assigned to eu-3, which is terminating"
        )
    );
    assert!(!ran.out.contains('\x1b'));
}

#[test]
fn thousands_of_like_findings_take_a_few_lines() {
    let folder = folder(&[("many.toml", "workload = [{ name = 'w', count = 3000 }]")]);
    let ran = simulate(folder.path(), &["many.toml"]);
    assert_eq!(ran.status, 1);
    assert!(ran.out.contains("w-1 is 1 replica short from 0s on, and 2999 more fell short"), "{}", ran.out);
    assert!(ran.out.contains("surprise  ... and 2999 more") && ran.out.lines().count() < 10, "{}", ran.out);
}

#[test]
fn a_bad_file_exits_2_and_hides_no_other_result() {
    let folder = folder(&[("bad.toml", "[[cluster]]\nnme = 'a'"), ("good.toml", GOOD)]);
    let ran = simulate(folder.path(), &["*.toml", "absent.toml", "--format", "json"]);
    assert_eq!(ran.status, 2);
    assert!(ran.err.contains("bad.toml:2:1") && ran.err.contains("absent.toml"), "{}", ran.err);
    assert_eq!(
        (&json(&ran)["runs"][0]["passed"], json(&ran)["errors"].as_array().unwrap().len()),
        (&Value::Bool(true), 2)
    );
}

#[test]
fn check_validates_every_variant_without_running() {
    let variants = "[expect]\nleak = 1\n[[variant]]\nname = 'fine'\n[[variant]]\nname = 'broken'\nset.seed = 'x'";
    let folder = folder(&[("story.toml", &format!("{GOOD}{variants}"))]);
    assert_eq!(simulate(folder.path(), &["check", "story.toml"]).status, 2);
    assert_eq!(simulate(folder.path(), &["check", "story.toml", "--variant", "fine"]).status, 0);
    assert!(
        simulate(folder.path(), &["check", "story.toml", "--variant", "fien"]).err.contains("did you mean `fine`?")
    );
}

#[test]
fn warnings_fail_only_under_strict() {
    let folder = folder(&[("good.toml", GOOD)]);
    let short = simulate(folder.path(), &["good.toml", "--set", "duration=1s"]);
    assert!(short.status == 0 && short.err.contains("too short"));
    assert_eq!(simulate(folder.path(), &["good.toml", "--set", "duration=1s", "--strict"]).status, 1);
}

#[test]
fn out_and_trace_write_whole_files_that_repeat_exactly() {
    let folder = folder(&[("a.toml", GOOD), ("b.toml", GOOD)]);
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let ran = simulate(folder.path(), &[".", "--format", "json", "--out", "deep/out", "--trace", "one.jsonl"]);
    assert_eq!(read("deep/out/report.json"), ran.out);
    simulate(folder.path(), &[".", "--trace", "same.jsonl", "--jobs", "1"]);
    simulate(folder.path(), &[".", "--trace", "other.jsonl", "--seed", "1"]);
    assert!(read("one.jsonl") == read("same.jsonl") && read("one.jsonl") != read("other.jsonl"));
    let lines: Vec<Value> = read("one.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.iter().filter(|line| line["type"] == "decision" && line["scenario"] == "b").count(), 1);
}

#[test]
fn an_output_that_cannot_be_written_exits_3_and_no_scenario_is_overwritten() {
    let folder = folder(&[("good.toml", GOOD)]);
    assert_eq!(simulate(folder.path(), &["good.toml", "--out", "good.toml/out"]).status, 3);
    assert_eq!(simulate(folder.path(), &["good.toml", "--trace", "good.toml"]).status, 2);
    assert_eq!(fs::read_to_string(folder.path().join("good.toml")).unwrap(), GOOD);
}

#[test]
fn includes_are_relative_come_first_and_lose_on_settings() {
    let drill = "include = ['../parts/fleet.toml']\nseed = 2\nevent = [{ at = '1m', action = 'scale', workload = 'web', replicas = 5 }]";
    let fleet = format!(
        "{GOOD}name = 'fleet'\nseed = 1\nevent = [{{ at = '1m', action = 'scale', workload = 'web', replicas = 9 }}]"
    );
    let folder =
        folder(&[("drills/drill.toml", drill), ("parts/fleet.toml", &fleet), ("loop.toml", "include = ['loop.toml']")]);
    let report =
        json(&simulate(folder.path(), &["drills/drill.toml", "--format", "json", "--set", "cluster.a.name=b"]));
    let run = &report["runs"][0];
    assert_eq!(
        (&run["scenario"], &run["seed"], &run["end"]["running"]["web"]["b"]),
        (&"drill".into(), &2.into(), &5.into())
    );
    assert!(simulate(folder.path(), &["loop.toml"]).err.contains("include cycle"));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{GOOD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = folder(&[("plain.toml", GOOD), ("windows.toml", &format!("\u{feff}{}", GOOD.replace('\n', "\r\n")))]);
    fs::write(folder.path().join("powershell.toml"), utf16).unwrap();
    let report = json(&simulate(folder.path(), &[".", "--format", "json"]));
    let digests: Vec<_> = report["runs"].as_array().unwrap().iter().map(|run| &run["digest"]).collect();
    assert_eq!(digests, [digests[0]; 3]);
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let folder = folder(&[("a.toml", r#"workload = [{ name = "w\u001b[2J" }]"#), ("b.toml", r#""k\u001b[2J" = 1"#)]);
    let output = cargo_bin_cmd!("simulate")
        .current_dir(&folder)
        .env("CLICOLOR_FORCE", "1")
        .env_remove("NO_COLOR")
        .arg(".")
        .output()
        .unwrap();
    let all = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(all.contains("\x1b[1m") && !all.contains("\x1b[2J") && all.contains("w\\u{1b}[2J"), "{all}");
}
