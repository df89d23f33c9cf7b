//! The same scenario and seed give the same run.

use std::path::Path;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::{Records, Time};
use fleetsim::internals::profiles::registry;
use fleetsim::internals::scenario::{Scenario, Setting};
use fleetsim::internals::trace::{Fact, to_json};

use crate::support::{plan, run};

fn digest(file: &str, variant: &str, seed: u64) -> String {
    let scenario =
        Scenario::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios").join(file), registry()).unwrap();
    RunConfig { seed, ..RunConfig::new(&scenario.plan(Some(variant), &[]).unwrap()) }.run().unwrap().digest
}

/// `.ci/run` runs this in both debug and release. A change here is a change in what is simulated.
#[test]
fn digests_match_their_golden_values() {
    assert_eq!(
        digest("terminating-cluster.toml", "unguarded", 0),
        "c2ab5814449fa04aefe5d0c2947b55c3639701dcf553b255c304499f5a851cb0"
    );
    assert_eq!(
        digest("fleet-day.toml", "guarded", 0),
        "1bdee072b1d3e622b72452e213b678f24241cfadef4a9708cddec3bfc95c1ec8"
    );
}

#[test]
fn another_seed_gives_another_run() {
    assert_ne!(digest("terminating-cluster.toml", "capped", 0), digest("terminating-cluster.toml", "capped", 1));
}

#[test]
fn the_order_of_declarations_does_not_matter() {
    let story = |clusters: &str, workloads: &str| format!("cluster = [{clusters}]\nworkload = [{workloads}]");
    let (a, b, x, y) = ("{ name = 'a' }", "{ name = 'b' }", "{ name = 'x', replicas = 3 }", "{ name = 'y' }");
    assert_eq!(
        run(&story(&[a, b].join(","), &[x, y].join(",")), &[]),
        run(&story(&[b, a].join(","), &[y, x].join(",")), &[])
    );
}

#[test]
fn an_unrelated_cluster_and_its_faults_shift_no_other_draw() {
    let story = r#"cluster = [{ name = "b" }, { name = "a", count = 0 }]
        workload = [{ name = "web", at = "5m", replicas = 3, only = "b" }]"#;
    let more = ["cluster.a.count=2", "event=[{ at = '1m', action = 'crash', cluster = 'a', for = '1m' }]"];
    let about_web = |settings: &[&str]| {
        let (plan, mut lines) = (plan(story, settings), Vec::new());
        let mut observer = |at: Time, fact: &Fact, names: &Records| {
            let line = to_json(at, fact, names);
            lines.extend((line["subject"] == "web" && line["type"] != "decision").then_some(line));
        };
        RunConfig { observer: Some(&mut observer), ..RunConfig::new(&plan) }.run().unwrap();
        lines
    };
    assert!(about_web(&[]).len() > 5);
    assert_eq!(about_web(&[]), about_web(&more));
}

#[test]
fn skipping_idle_heartbeats_changes_nothing_under_any_profile() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/chaos/everything.toml");
    let profiles = ["default", "kubeadmiral", "kubefleet", "karmada", "kcp", "openmcp"];
    for (profile, seed) in profiles.into_iter().flat_map(|profile| [(profile, 2), (profile, 5)]) {
        let setting = Setting::parse("--set", &format!("scheduler.profile={profile}")).unwrap();
        let plan = Scenario::load(&path, registry()).unwrap().plan(None, &[setting]).unwrap();
        let [quick, slow] =
            [false, true].map(|skip_nothing| RunConfig { seed, skip_nothing, ..RunConfig::new(&plan) }.run().unwrap());
        assert_eq!((quick.digest, quick.findings), (slow.digest, slow.findings), "{profile}");
        assert!(slow.stats.events > quick.stats.events + 2000, "{profile}");
    }
}
