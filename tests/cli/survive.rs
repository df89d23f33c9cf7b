//! `simulate survive`.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{folder, json, read, run, simulate};

const FLEET: &str = r#"
cluster = [
    { name = "eu", count = 2, capacity = { cpu = 10 }, labels = { region = "eu" } },
    { name = "us", capacity = { cpu = 12 }, labels = { region = "us" } },
]
workload = [{ name = "web", replicas = 18, resources = { cpu = 1 } }]
"#;

fn fleet(more: &str) -> TempDir {
    folder(&[("fleet.toml", &format!("{FLEET}{more}"))])
}

/// Worst first.
fn outages(folder: &TempDir, flags: &str) -> Vec<Value> {
    let ran = run(folder, format!("survive fleet.toml --seeds 3 --format json {flags}").trim_end());
    assert!(ran.status < 2, "{}", ran.err);
    let all = json(&ran)["outages"].as_array().unwrap().clone();
    assert_eq!(ran.status, i32::from(all.iter().any(|it| it["survived"] == false)));
    all
}

#[test]
fn outages_are_ranked_and_a_remedy_is_the_least_that_works() {
    let folder = fleet("");
    let all = outages(&folder, "");
    assert_eq!((all.len(), all.iter().filter(|it| it["survived"] == true).count()), (5, 4));
    let worst = &all[0];
    assert_eq!(
        [&worst["values"], &worst["clusters"], &worst["recovery_ms"]],
        [&json!(["eu"]), &json!(["eu-1", "eu-2"]), &Value::Null]
    );
    assert_eq!(
        worst["short"],
        json!([{ "subject": "web", "wanted": 18, "lowest": 7, "end": 12, "cause": "no_capacity" }])
    );
    assert_eq!([&worst["remedy"], &worst["advice"]], [&json!(["cluster.us.capacity.cpu=18"]), &json!("capacity")]);
    assert!(all[1]["recovery_ms"].as_i64().unwrap() > 300_000);
    for (cpu, survived) in [(18, true), (17, false)] {
        assert_eq!(outages(&folder, &format!("--set cluster.us.capacity.cpu={cpu}"))[0]["survived"], survived);
    }
}

#[test]
fn the_advice_tells_a_setting_from_capacity_from_a_pin_from_a_floor() {
    for (flags, advice, remedy) in [
        ("--set timing.failover=20m --set cluster.us.capacity.cpu=20", "setting", json!(["timing.failover=5m"])),
        (
            "--set timing.failover=20m",
            "setting_and_capacity",
            json!(["timing.failover=5m", "cluster.us.capacity.cpu=18"]),
        ),
        (
            "--set scheduler.profile=karmada --set cluster.us.capacity.cpu=20",
            "setting",
            json!(["scheduler.karmada.failover=true"]),
        ),
        ("--set workload.web.selector=region=eu", "pinned", Value::Null),
        ("--set workload.web.weights.*=1 --set expect.min_running.web=15", "floor", Value::Null),
    ] {
        let all = outages(&fleet(""), &format!("--each region {flags}"));
        let eu = all.iter().find(|it| it["values"][0] == "eu").unwrap();
        assert_eq!([&eu["advice"], &eu["remedy"]], [&json!(advice), &remedy], "{flags}");
        assert_eq!(eu["obstacle"].is_null(), !remedy.is_null());
    }
}

#[test]
fn a_remedy_raises_each_resource_that_is_short_and_no_other() {
    let flags = "--each region --set cluster.us.capacity.memory=12Gi --set cluster.us.capacity.pods=99 --set workload.web.resources.memory=2Gi";
    assert_eq!(
        outages(&fleet(""), flags)[0]["remedy"],
        json!(["cluster.us.capacity.cpu=18", "cluster.us.capacity.memory=36Gi"])
    );
}

#[test]
fn a_cluster_that_spans_three_zones_loses_a_third() {
    let story = r#"
        cluster = [{ name = "wide", capacity = { cpu = 18 }, used = { cpu = 3 }, labels = { zone = "a,b,c" } }]
        workload = [{ name = "web", replicas = 9, resources = { cpu = 1 } }]
    "#;
    let folder = folder(&[("fleet.toml", story)]);
    let one = &outages(&folder, "--each zone")[0];
    assert_eq!(
        [&one["survived"], &one["dips"][0]["lowest"], &one["partly"]],
        [&json!(true), &json!(6), &json!(["wide"])]
    );
    let two = &outages(&folder, "--each zone --together 2")[0];
    assert_eq!([&two["short"][0]["lowest"], &two["short"][0]["end"]], [3, 3]);
    assert_eq!(outages(&folder, "--each zone --together 3")[0]["short"][0]["end"], 0);
}

#[test]
fn what_the_undisturbed_fleet_has_fails_no_outage_until_it_gets_worse() {
    let short = "[[workspace]]\nname = 'homeless'\n";
    assert_eq!(outages(&fleet(short), "--each cluster")[0]["survived"], true);
    let all = outages(&fleet(""), "--each cluster --no-remedies --set workload.web.replicas=33");
    assert!(all.iter().all(|it| it["survived"] == false));
}

#[test]
fn a_row_replays_as_the_scenario_that_it_writes() {
    let chaos = "chaos = [{ action = 'partition', cluster = 'eu', every = '20m', for = '1m' }]\n";
    for flags in ["--set cluster.us.labels.region=eu,us", "--action drain --for 40m", "--set scheduler.profile=karmada"]
    {
        let folder = fleet(chaos);
        let worst = &outages(&folder, &format!("--each region --no-remedies {flags}"))[0];
        let words = shlex::split(worst["replay"].as_str().unwrap()).unwrap();
        let replay = |more: &[&str]| {
            simulate(folder.path(), &[&words[1..].iter().map(String::as_str).collect::<Vec<_>>(), more].concat())
        };
        let told = replay(&[]);
        assert!(
            told.status == 1 && told.out.contains(worst["why"].as_str().unwrap()),
            "{flags}: {worst:#}\n{}",
            told.out
        );
        let digest = json(&replay(&["-o", "outage.toml", "--format", "json"]))["runs"][0]["digest"].take();
        assert_eq!(json(&run(&folder, "outage.toml --format json"))["runs"][0]["digest"], digest, "{flags}");
    }
}

#[test]
fn threads_and_partitions_change_nothing() {
    let (folder, command) = (fleet(""), "survive fleet.toml --together 2 --seeds 2");
    let whole = run(&folder, &format!("{command} --jobs 1 --out whole"));
    assert!(whole.err.contains("4 outages with 2 seeds each: 8 runs"), "{}", whole.err);
    assert_eq!(run(&folder, &format!("{command} --jobs 7")).out, whole.out);
    (1..=3).for_each(|part| drop(run(&folder, &format!("{command} --partition {part}/3 --out parts/{part}"))));
    assert_eq!(run(&folder, "merge parts/* --out merged").status, 1);
    for name in ["report.json", "index.html", "summary.md", "junit.xml"] {
        assert_eq!(read(&folder, &format!("merged/{name}")), read(&folder, &format!("whole/{name}")));
    }
    assert!(read(&folder, "whole/index.html").contains(r#"<td class="down lasting">"#));
    run(&folder, &format!("{command} --partition 2/3 --out parts/2 --set timing.failover=1m"));
    assert!(run(&folder, "merge parts/*").err.contains("foreign"));
}

#[test]
fn a_baseline_gates_on_outages_that_newly_fail() {
    let folder = fleet("");
    assert_eq!(run(&folder, "survive fleet.toml --seeds 2 --save-baseline known.json").status, 1);
    let gate = |flags: &str| run(&folder, &format!("survive fleet.toml --seeds 2 --baseline known.json {flags}"));
    assert_eq!(gate("--no-remedies").status, 0);
    let worse = gate("--set workload.web.replicas=21");
    assert!(worse.status == 1 && worse.out.contains("2 newly"), "{}", worse.out);
}

#[test]
fn a_slip_is_named() {
    for (flags, message) in [
        ("--each regoin", "did you mean `region`"),
        ("--together 9", "no 9 domains"),
        ("--explain region=asia", "no region is named `asia`"),
        ("--versus built-in", "does not take --versus"),
    ] {
        let ran = run(&fleet(""), &format!("survive fleet.toml {flags}"));
        assert!(ran.status == 2 && ran.err.contains(message), "{flags}: {}", ran.err);
    }
}

#[test]
fn an_outage_that_prolongs_a_shortfall_is_not_survived() {
    let folder = fleet("duration = '20m'\nevent = [{ at = '0s', action = 'cordon', cluster = 'eu', for = '25m' }]");
    let all = outages(&folder, "--each region --for 5h --no-remedies");
    assert_eq!(all.iter().find(|it| it["values"][0] == "eu").unwrap()["survived"], false);
}

#[test]
fn the_report_says_what_no_outage_tests() {
    let flags = "--set workload.web.replicas=40 --set cluster.us.labels.tier=gold --each tier --format markdown";
    let ran = run(&fleet(""), &format!("survive fleet.toml --seeds 1 {flags}"));
    assert!(
        ran.out.contains("the fleet already lacks 8 replicas") && ran.out.contains("that label: eu-1, eu-2"),
        "{}",
        ran.out
    );
    let ran = run(&folder(&[("empty.toml", "cluster = [{ name = 'a' }]")]), "survive empty.toml");
    assert!(ran.status == 2 && ran.err.contains("no workload"), "{}", ran.err);
}

#[test]
fn a_copy_on_a_cordoned_cluster_counts_among_the_places_of_its_workload() {
    let fleet = r#"
        scheduler.profile = "kubefleet"
        cluster = [{ name = "a" }, { name = "b" }, { name = "c", cordoned = true }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { a = 1, c = 1 } }]
    "#;
    let all = outages(&folder(&[("fleet.toml", fleet)]), "--each cluster");
    assert_eq!(all.iter().find(|it| it["values"][0] == "a").unwrap()["advice"], "control_plane");
}
