//! Whole runs on one thread, with the detectors and the digest on. Reading the file is not timed.

use std::path::Path;
use std::process::{Command, Stdio};

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::scenario::{Scenario, Setting};

use crate::seconds;

const SMALL: &str = "large/day-100-clusters.toml";
const LARGE: &str = "large/day-1000-clusters.toml";

fn path(file: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios").join(file)
}

/// Prints seconds and peak MiB. Memory is measured by process, so each run has one of its own.
pub fn child(arguments: &[String]) {
    let scenario = Scenario::load(&path(&arguments[0]), registry()).unwrap();
    let settings: Vec<Setting> = arguments[1..].iter().map(|text| Setting::parse("--set", text).unwrap()).collect();
    let plan = scenario.plan(scenario.variants()[0], &settings).unwrap();
    let time = seconds(|| drop(RunConfig::new(&plan).run().unwrap()));
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok());
    println!("{time} {}", peak.unwrap_or(f64::NAN) / 1024.0);
}

fn measure(name: &str, file: &str, settings: &[&str], unit: f64) -> [f64; 2] {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["child", file])
        .args(settings)
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    let figures: Vec<f64> =
        String::from_utf8(output.stdout).unwrap().split_whitespace().map(|it| it.parse().unwrap()).collect();
    println!(
        "  {name:44} {:7.2} s, {:6.1} million heap units, {:4.0} MiB",
        figures[0],
        figures[0] / unit / 1e6,
        figures[1]
    );
    [figures[0], figures[1]]
}

pub fn days(unit: f64) {
    measure("100 clusters, 10,000 workloads", SMALL, &[], unit);
    measure("1,000 clusters, 100,000 workloads", LARGE, &[], unit);
}

pub fn scaling(unit: f64) {
    let few = measure(
        "1,000 clusters, 10,000 workloads",
        LARGE,
        &["workload.app.count=10000", "chaos.scale.every=8460ms"],
        unit,
    );
    let many = measure("1,000 clusters, 100,000 workloads", LARGE, &[], unit);
    println!("  ten times the workloads: {:.1}x the time, {:.1}x the memory", many[0] / few[0], many[1] / few[1]);
    let day = measure("100 clusters, a day", SMALL, &["chaos.*.until=23h30m"], unit);
    let long = measure("the same, and nine quiet days", SMALL, &["chaos.*.until=23h30m", "duration=10d"], unit);
    println!("  ten times the hours: {:.2}x the time", long[0] / day[0]);
}

/// Each at a size and at ten times that. KubeAdmiral's own rules make its runs far longer, so they are smaller.
pub fn upstreams(unit: f64) {
    for (profile, sizes) in [("kubeadmiral", [100, 1000]), ("kubefleet", [1000, 10_000]), ("karmada", [1000, 10_000])] {
        for count in sizes {
            let settings = [
                format!("scheduler.profile={profile}"),
                format!("workload.app.count={count}"),
                format!("chaos.scale.every={}ms", 84_600_000 / count),
            ];
            measure(
                &format!("{profile}, 100 clusters, {count} workloads"),
                SMALL,
                &settings.each_ref().map(|it| &**it),
                unit,
            );
        }
    }
}

pub fn sweep(_unit: f64) {
    const SEEDS: u32 = 20_000;
    let rate = |jobs: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_simulate"));
        command.arg("sweep").arg(path("terminating-cluster.toml")).stdout(Stdio::null());
        command.args(["--variant", "capped", "--seeds", &SEEDS.to_string(), "--jobs", jobs]);
        f64::from(SEEDS) / seconds(|| assert!(command.status().unwrap().success()))
    };
    let (one, two) = (rate("1"), rate("2"));
    println!("  {one:.0} runs a second on one core, {:.2}x that on two", two / one);
}

pub fn explore(_unit: f64) {
    let story = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/three-events.toml");
    for depth in ["1", "2"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_simulate"));
        command.arg("explore").arg(&story).args(["--depth", depth, "--jobs", "1"]);
        let mut verdict = String::new();
        let time = seconds(|| verdict = String::from_utf8(command.output().unwrap().stdout).unwrap());
        println!("  depth {depth}: {time:.2} s, {}", verdict.lines().last().unwrap());
    }
}
