//! `--baseline` and `--save-baseline`.

use crate::support::{GOOD, folder, read, run};

const STORY: &str = r#"
    cluster = [{ name = "a", capacity = { pods = 10 } }]
    workload = [{ name = "web", replicas = 4 }, { name = "api", replicas = 4, selector = "gpu" }]
    expect = { failed_scale_up = "any" }
    variant = [{ name = "one" }, { name = "two" }]"#;
const LENIENT: &str = "--set tolerance={missing_replica_seconds='any',peak_missing_replicas='any',scale_up_p99_ms='any',peak_utilization='any'}";

#[test]
fn only_what_is_worse_fails() {
    let folder = folder(&[("story.toml", STORY), ("more.toml", STORY)]);
    assert_eq!(run(&folder, "story.toml --save-baseline base.json").status, 0);
    let swapped = format!("story.toml --set workload.web.selector=gpu --set workload.api.selector= {LENIENT}");
    let cases = [
        ("story.toml", 0, "0 regressions"),
        ("story.toml more.toml", 0, "not in the baseline"),
        ("story.toml --variant one", 0, "skipped"),
        ("story.toml --set workload.api.selector=", 1, "better"),
        (&format!("story.toml --set workload.api.selector= {LENIENT}"), 0, "better"),
        (&format!("story.toml --seed 9 {LENIENT}"), 0, "digest"),
        (&format!("story.toml --set workload.web.replicas=11 {LENIENT}"), 1, "failed_scale_up: no_capacity"),
        (&swapped, 1, "for web"),
        ("story.toml --set timing.startup=2m", 1, "scale_up_p99_ms"),
        ("story.toml --set expect.failed_scale_up=0", 1, "0 regressions"),
        ("more.toml", 1, "not run"),
        ("more.toml --allow-missing", 0, "not run"),
    ];
    for (line, status, text) in cases {
        let ran = run(&folder, &format!("{line} --baseline base.json"));
        assert!(ran.status == status && ran.out.contains(text), "{line}: {}{}", ran.out, ran.err);
    }
}

#[test]
fn sweeps_are_gated_too() {
    let folder = folder(&[("story.toml", STORY)]);
    assert_eq!(run(&folder, "sweep story.toml --seeds 5 --save-baseline base.json").status, 0);
    assert_eq!(run(&folder, "sweep story.toml --seeds 5 --baseline base.json").status, 0);
    assert_eq!(
        run(&folder, "sweep story.toml --seeds 5 --baseline base.json --set workload.web.replicas=11").status,
        1
    );
}

#[test]
fn a_bad_baseline_is_never_a_pass_and_a_bad_run_never_replaces_one() {
    let folder = folder(&[("story.toml", STORY), ("bad.toml", "?")]);
    run(&folder, "story.toml --save-baseline base.json");
    let good = read(&folder, "base.json");
    let newer = good.replace(r#""format": 1"#, r#""format": 2"#);
    for (text, message) in [
        (&good[..good.len() / 2], "damaged"),
        ("", "damaged"),
        (r#"{"format":1,"entries":{}}"#, "damaged"),
        (&newer, "format 2"),
    ] {
        std::fs::write(folder.path().join("odd.json"), text).unwrap();
        let ran = run(&folder, "story.toml --baseline odd.json");
        assert!(ran.status == 2 && ran.err.contains(message), "{}", ran.err);
    }
    assert_eq!(run(&folder, "story.toml bad.toml --seed 3 --save-baseline base.json").status, 2);
    assert_eq!(read(&folder, "base.json"), good);
}

#[test]
fn a_regression_does_not_replace_its_own_baseline_and_a_lost_metric_is_damage() {
    let folder = folder(&[("a.toml", GOOD)]);
    run(&folder, "a.toml --save-baseline b.json");
    let saved = read(&folder, "b.json");
    assert_eq!(run(&folder, "a.toml --baseline b.json --save-baseline b.json --set timing.startup=2m").status, 1);
    assert_eq!(read(&folder, "b.json"), saved);
    let damaged: String = saved.lines().filter(|line| !line.contains("missing_replica_seconds")).collect();
    std::fs::write(folder.path().join("b.json"), damaged).unwrap();
    assert_eq!(run(&folder, "a.toml --baseline b.json").status, 2);
}

#[test]
fn one_file_cannot_serve_two_outputs() {
    let folder = folder(&[("a.toml", GOOD)]);
    run(&folder, "a.toml --save-baseline b.json");
    for flags in
        ["--baseline b.json --trace b.json", "--trace x --save-baseline ./x", "--out o --save-baseline o/report.json"]
    {
        assert!(run(&folder, &format!("a.toml {flags}")).err.contains("two purposes"), "{flags}");
    }
}
