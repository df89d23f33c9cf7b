//! `sweep` and `merge`.

use serde_json::json;

use crate::support::{GOOD, folder, json, read, run};

const TIGHT: &str = r#"
    cluster = [{ name = "c", count = 3, capacity = { cpu = 4 } }]
    workload = [{ name = "web", replicas = 10, resources = { cpu = 1 } }]
    chaos = [{ action = "crash", cluster = "c", every = "30m", until = "1h", for = "20m", max_at_once = 1 }]
    sweep = { seeds = 30, vary = { capacity_scale = [1.5, 1, 1.25] } }"#;
const FILES: [&str; 7] =
    ["report.json", "runs.csv", "junit.xml", "summary.md", "index.html", "chart-1.svg", "chart-2.svg"];

#[test]
fn a_sweep_finds_the_threshold_and_a_seed_that_replays() {
    let folder = folder(&[("tight.toml", TIGHT)]);
    let ran = run(&folder, "sweep tight.toml --format json --out out");
    let report = json(&ran);
    let tight = &report["points"][1];
    assert_eq!((ran.status, &tight["set"], &tight["runs"]), (1, &json!({ "capacity_scale": 1 }), &json!(30)));
    assert_eq!(report["thresholds"][0]["passes_from"], 1.25);
    assert_eq!(tight["paired"]["fails_only_here"], tight["failed"]);
    assert_eq!(read(&folder, "out/runs.csv").lines().count(), 91);
    assert_eq!(run(&folder, tight["replay"].as_str().unwrap().strip_prefix("simulate ").unwrap()).status, 1);
}

#[test]
fn set_beats_vary_and_flags_beat_the_file() {
    let folder = folder(&[("tight.toml", TIGHT)]);
    assert_eq!(run(&folder, "sweep tight.toml --set capacity_scale=2").status, 0);
    let report = json(&run(
        &folder,
        "sweep tight.toml --seeds 2 --vary capacity_scale=2,3 --vary timing.watch=1s,2s --format json",
    ));
    assert_eq!(
        (&report["points"][3]["set"], &report["points"][4]),
        (&json!({ "capacity_scale": 3, "timing.watch": "2s" }), &json!(null))
    );
}

#[test]
fn threads_and_partitions_change_no_byte() {
    let folder = folder(&[("tight.toml", TIGHT)]);
    let whole = run(&folder, "sweep tight.toml --jobs 1 --out whole");
    run(&folder, "sweep tight.toml --jobs 5 --out threaded");
    (1..=4).for_each(|index| drop(run(&folder, &format!("sweep tight.toml --partition {index}/4 --out part-{index}"))));
    let merged = run(&folder, "merge part-3 part-1 part-4 part-2 --out merged");
    assert_eq!((merged.status, merged.out), (whole.status, whole.out));
    for (file, other) in FILES.iter().flat_map(|file| [(file, "threaded"), (file, "merged")]) {
        assert!(read(&folder, &format!("whole/{file}")) == read(&folder, &format!("{other}/{file}")), "{other}/{file}");
    }
}

#[test]
fn merge_names_what_is_wrong_with_its_partitions() {
    let folder = folder(&[("tight.toml", TIGHT)]);
    for line in ["1/2 --out one", "2/2 --out two", "2/2 --out again", "2/2 --set seed=5 --out other", "2/2 --out cut"] {
        run(&folder, &format!("sweep tight.toml --seeds 4 --partition {line}"));
    }
    let rows = read(&folder, "cut/partition.jsonl");
    std::fs::write(folder.path().join("cut/partition.jsonl"), rows.lines().take(3).collect::<Vec<_>>().join("\n"))
        .unwrap();
    let cases = [
        ("one", "2/2 is missing"),
        ("one two again", "2/2 is repeated"),
        ("one other", "foreign"),
        ("one cut", "incomplete"),
        ("one .", "holds no partition"),
    ];
    for (folders, message) in cases {
        let ran = run(&folder, &format!("merge {folders} --out merged"));
        assert!(ran.status == 2 && ran.err.contains(message), "{}", ran.err);
        assert!(!folder.path().join("merged/report.json").exists());
    }
}

#[test]
fn a_bad_point_or_an_absurd_product_is_refused_before_any_run() {
    let folder = folder(&[("tight.toml", TIGHT)]);
    for (flags, message) in
        [("--vary workload.web.replicas=1,-1", "at least 0"), ("--seeds 90000000", "above the limit")]
    {
        let ran = run(&folder, &format!("sweep tight.toml {flags}"));
        assert!(ran.status == 2 && ran.out.starts_with("0 runs") && ran.err.contains(message), "{}", ran.err);
    }
}

#[test]
fn set_beats_vary_and_a_point_says_which_expectation_it_failed() {
    let folder = folder(&[("a.toml", GOOD)]);
    let ran = run(
        &folder,
        "sweep a.toml --seeds 2 --vary workload.web.replicas=1,2 --set workload.*.replicas=3 --set expect.running.web=2",
    );
    assert!(
        ran.out.contains("seed 0: running.web: expected 2, found 3") && !ran.out.contains("replicas=1"),
        "{}",
        ran.out
    );
}

#[test]
fn files_of_one_name_keep_their_own_thresholds_and_charts() {
    let vary = "sweep.vary = { seed = [1, 2], capacity_scale = [1, 2] }";
    let other = format!(
        "{GOOD}sweep.vary = {{ seed = [1], capacity_scale = [1, 2] }}\nexpect.leak = 1\nvariant = [{{ name = 'v' }}]"
    );
    let folder = folder(&[
        ("a/f.toml", &format!("{GOOD}{vary}")),
        ("b/f.toml", &other),
        ("c/f.toml", &format!("{GOOD}{vary}\nexpect.leak = 1")),
    ]);
    let ran = run(&folder, "sweep a b c --seeds 1 --out out");
    assert!(
        ran.status == 1 && ran.out.contains("passes for each") && !ran.out.contains("and again"),
        "{}{}",
        ran.out,
        ran.err
    );
}

#[test]
fn nothing_of_an_earlier_report_outlives_a_new_one() {
    let folder = folder(&[("a.toml", GOOD), ("bad.toml", "nonsense")]);
    assert_eq!(run(&folder, "sweep a.toml --seeds 2 --partition 1/1 --out out").status, 0);
    assert_eq!(run(&folder, "merge out --out out").status, 2);
    assert_eq!(run(&folder, "sweep a.toml bad.toml --out out").status, 2);
    assert!(read(&folder, "out/report.json").contains("bad.toml"));
    assert_eq!(folder.path().join("out").read_dir().unwrap().count(), 4);
}
