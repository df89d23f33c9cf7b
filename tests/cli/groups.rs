//! `sweep --shrink` and `shrink --cause`.

use crate::support::{folder, json, read, run};

const CHAOS: &str = r#"
duration = "90m"
expect.ignore_unavoidable = true
safeguards.terminating = "ignore"
cluster = [{ name = "c", count = 4 }]
workload = [{ name = "web", replicas = 4 }]
chaos = [
    { action = "scale", workload = "web", replicas = "1..20", every = "10m", until = "1h" },
    { action = "terminate", cluster = "c", for = "20m", every = "1h", until = "1h" },
    { action = "cordon", cluster = "c", for = "20m", every = "30m", until = "1h" },
]
"#;
const SWEEP: &str = "sweep chaos.toml --seeds 20 --shrink";
const SECOND_BUG: &str = "--set safeguards.skip_cordoned=false";

#[test]
fn groups_lead_each_report_and_each_has_a_story_that_passes() {
    let folder = folder(&[("chaos.toml", CHAOS)]);
    let ran = run(&folder, &format!("{SWEEP} {SECOND_BUG} --out out"));
    assert!(ran.status == 1 && ran.out.lines().nth(1).unwrap().contains("group"), "{}", ran.out);
    let report: serde_json::Value = serde_json::from_str(&read(&folder, "out/report.json")).unwrap();
    let groups = report["failures"].as_array().unwrap();
    for cause in ["cordoned", "terminating_cluster"] {
        assert!(groups.iter().any(|it| it["cause"] == cause), "{groups:#?}");
    }
    for group in groups {
        let file = format!("out/{}", group["file"].as_str().unwrap());
        assert!(run(&folder, &file).status == 0 && read(&folder, &file).matches("[[event]]").count() <= 3);
    }
    for (name, later) in [("summary.md", "### Points"), ("index.html", "<h2>Points")] {
        let text = read(&folder, &format!("out/{name}"));
        assert!(text.find("Failures by cause").unwrap() < text.find(later).unwrap());
    }
    assert!(run(&folder, SWEEP).out.contains("[[event]]"), "without --out, the story is printed");
}

#[test]
fn merged_partitions_have_the_groups_of_the_whole() {
    let folder = folder(&[("chaos.toml", CHAOS)]);
    run(&folder, &format!("{SWEEP} {SECOND_BUG} --out whole"));
    (1..=3)
        .for_each(|part| drop(run(&folder, &format!("{SWEEP} {SECOND_BUG} --partition {part}/3 --out part-{part}"))));
    assert_eq!(run(&folder, "merge part-1 part-2 part-3 --out merged").status, 1);
    for name in ["report.json", "failures/1.toml", "failures/2.toml"] {
        assert_eq!(read(&folder, &format!("merged/{name}")), read(&folder, &format!("whole/{name}")));
    }
}

#[test]
fn a_baseline_accepts_its_groups_and_no_other() {
    let folder = folder(&[("chaos.toml", CHAOS)]);
    assert_eq!(run(&folder, &format!("{SWEEP} --save-baseline known.json")).status, 1);
    assert_eq!(run(&folder, &format!("{SWEEP} --baseline known.json --seed 100")).status, 0);
    assert_eq!(run(&folder, "sweep chaos.toml --seeds 20 --baseline known.json").status, 1);
    let ran = run(&folder, &format!("{SWEEP} {SECOND_BUG} --baseline known.json --format json"));
    let report = json(&ran);
    let new: Vec<_> = report["failures"].as_array().unwrap().iter().filter(|it| it["accepted"] != true).collect();
    assert!(ran.status == 1 && new.iter().any(|it| it["cause"] == "cordoned"), "{}", ran.out);
}

#[test]
fn a_baseline_tells_of_a_group_that_grew_and_not_of_one_that_fewer_seeds_missed() {
    let folder = folder(&[("chaos.toml", CHAOS)]);
    let rare = "--set safeguards.terminating=filter --set safeguards.skip_cordoned=false";
    run(&folder, &format!("{SWEEP} {rare} --save-baseline known.json"));
    let mended = |seeds| {
        run(
            &folder,
            &format!(
                "sweep chaos.toml --seeds {seeds} --shrink --set safeguards.terminating=filter --baseline known.json"
            ),
        )
        .out
    };
    assert!(mended(20).contains("group misplacement.cordoned") && !mended(5).contains("group misplacement.cordoned"));
    let mut known: serde_json::Value = serde_json::from_str(&read(&folder, "known.json")).unwrap();
    known["entries"]["chaos (sweep)"]["group_runs"]["misplacement.cordoned"] = 1.into();
    std::fs::write(folder.path().join("known.json"), known.to_string()).unwrap();
    let ran = run(&folder, &format!("{SWEEP} {rare} --baseline known.json"));
    assert!(ran.status == 0 && ran.out.contains("5% of runs"), "{}", ran.out);
}

#[test]
fn an_accepted_group_hides_no_expectation() {
    let story = r#"safeguards.skip_cordoned = false
        cluster = [{ name = "a", capacity = { cpu = 4 }, labels = { tier = "gold" } }]
        workload = [{ name = "web", at = "2m", replicas = 2, resources = { cpu = 1 } }]
        event = [{ at = "1m", action = "cordon", cluster = "a" }]"#;
    let folder = folder(&[("story.toml", story)]);
    let sweep = "sweep story.toml --seeds 2 --shrink";
    run(&folder, &format!("{sweep} --save-baseline known.json"));
    assert_eq!(run(&folder, &format!("{sweep} --baseline known.json")).status, 0);
    std::fs::write(folder.path().join("story.toml"), format!("expect.bindings = 5\n{story}")).unwrap();
    let ran = run(&folder, &format!("{sweep} --baseline known.json"));
    assert!(ran.status == 1 && ran.out.contains("unmet.bindings, after a group"), "{}", ran.out);
}

#[test]
fn shrink_keeps_the_cause_that_is_asked_for() {
    let story = r#"safeguards = { terminating = "ignore", skip_cordoned = false }
        cluster = [{ name = "c", count = 2 }]
        workload = [{ name = "web", at = "10m", replicas = 4 }]
        event = [{ at = "1m", action = "cordon", cluster = "c-1" }, { at = "1m", action = "terminate", cluster = "c-2", for = "1h" }]"#;
    let folder = folder(&[("story.toml", story)]);
    for (cause, kept, dropped) in [("cordoned", "cordon", "terminate"), ("terminating_cluster", "terminate", "cordon")]
    {
        let small = run(&folder, &format!("shrink story.toml --cause {cause}")).out;
        assert!(small.contains(&format!("\"{kept}\"")) && !small.contains(&format!("\"{dropped}\"")), "{small}");
    }
    assert_eq!(run(&folder, "shrink story.toml --cause budget").status, 2);
}
