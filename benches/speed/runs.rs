//! The whole `simulate` command, on one thread unless a part says otherwise.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::seconds;

fn simulate(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_simulate"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments.split_whitespace());
    command
}

/// Some of the stories have findings, which is no error.
fn play(arguments: &str) -> String {
    let output = simulate(arguments).output().unwrap();
    assert!(output.status.code().is_some_and(|code| code < 2), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// In MiB. It is 0 on a system without `/proc`.
fn peak_memory(arguments: &str) -> f64 {
    let (mut child, mut peak) = (simulate(arguments).stdout(Stdio::null()).spawn().unwrap(), 0.0_f64);
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        peak = peak.max(kib.unwrap_or(0.0) / 1024.0);
        std::thread::sleep(Duration::from_millis(2));
    }
    child.wait().unwrap();
    peak
}

fn measure(name: &str, arguments: &str, unit: f64) -> f64 {
    let time = seconds(|| drop(play(&format!("{arguments} --jobs 1"))));
    println!("  {name:28} {time:7.3} s, {:6.1} million heap units", time / unit / 1e6);
    time
}

pub fn days(unit: f64) {
    for story in ["day-mid", "day-large"] {
        let file = format!("benches/{story}.toml");
        measure(story, &file, unit);
        println!("  {:28} {:7.0} MiB", "", peak_memory(&format!("{file} --jobs 1")));
    }
}

pub fn upstreams(unit: f64) {
    for profile in ["kubefleet", "karmada", "kubeadmiral"] {
        measure(profile, &format!("benches/day-mid.toml --set scheduler.profile={profile}"), unit);
    }
}

fn compare_sizes(folder: &str, story: &str, unit: f64) {
    let [usual, tenfold] = ["usual", "tenfold"].map(|variant| {
        measure(&format!("{story} / {variant}"), &format!("{folder}/{story}.toml --variant {variant}"), unit)
    });
    println!("  {:28} {:7.1} times", "", tenfold / usual);
}

pub fn scaling(unit: f64) {
    for story in ["everywhere", "requests", "workloads", "blocked-drain", "unlimited-tenancy", "wide-rollout"] {
        compare_sizes("benches", story, unit);
    }
}

pub fn superlinear(unit: f64) {
    const FOLDER: &str = "benches/superlinear";
    for file in glob::glob(&format!("{}/{FOLDER}/*.toml", env!("CARGO_MANIFEST_DIR"))).unwrap() {
        compare_sizes(FOLDER, &file.unwrap().file_stem().unwrap().to_string_lossy(), unit);
    }
}

pub fn survive(unit: f64) {
    measure("outages", "survive benches/forty-clusters.toml --no-remedies", unit);
    measure("with remedies", "survive benches/forty-clusters.toml", unit);
}

pub fn sweep(_unit: f64) {
    const SEEDS: u32 = 20_000;
    let command = format!("sweep scenarios/terminating-cluster.toml --variant capped --seeds {SEEDS}");
    let [one, two] = [1, 2].map(|jobs| f64::from(SEEDS) / seconds(|| drop(play(&format!("{command} --jobs {jobs}")))));
    println!("  {one:.0} runs a second on one core, {:.2}x that on two", two / one);
}

pub fn explore(_unit: f64) {
    for depth in [1, 2] {
        let mut verdict = String::new();
        let time = seconds(|| verdict = play(&format!("explore benches/three-events.toml --depth {depth} --jobs 1")));
        println!("  depth {depth}: {time:.2} s, {}", verdict.lines().last().unwrap());
    }
}
