//! The upstream profiles against decisions that the real schedulers made. See `vectors/README.md`.
//!
//! Each adapter rewrites a case as a scenario, adds the state that only a running hub has, and asks the controller
//! that simulations run. It then writes the answer in the shape of the case's `expected`.

mod bench;
mod karmada;
mod kcp;
mod kubeadmiral;
mod kubefleet;
mod openmcp;
mod words;

use std::io::Write;
use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::Value;

type Adapter = fn(&Value) -> Value;

const FILES: [(&str, Adapter); 9] = [
    ("karmada-schedule.jsonl", karmada::schedule),
    ("kcp-shards.jsonl", kcp::shards),
    ("kcp-synctargets.jsonl", kcp::sync_targets),
    ("kubeadmiral-planner.jsonl", kubeadmiral::planner),
    ("kubeadmiral-schedule.jsonl", kubeadmiral::schedule),
    ("kubefleet-eviction.jsonl", kubefleet::eviction),
    ("kubefleet-schedule.jsonl", kubefleet::schedule),
    ("openmcp-names.jsonl", openmcp::names),
    ("openmcp-schedule.jsonl", openmcp::schedule),
];

fn mismatch(line: &str, adapter: Adapter) -> Option<String> {
    let Ok(case) = serde_json::from_str::<Value>(line) else { return Some(format!("not JSON: {line:.80}")) };
    match std::panic::catch_unwind(|| adapter(&case["input"])) {
        Ok(actual) if actual == case["expected"] => None,
        Ok(actual) => Some(format!("{}\n  expected {}\n  actual   {actual}", case["name"], case["expected"])),
        Err(_) => Some(format!("{} could not be run", case["name"])),
    }
}

#[test]
fn every_recorded_decision_is_matched() {
    let sample = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/conformance/vectors");
    let folder = std::env::var_os("FLEETSIM_VECTORS").map_or_else(sample, PathBuf::from);
    let mut problems: Vec<String> = Vec::new();
    writeln!(std::io::stdout()).unwrap();
    for (file, adapter) in FILES {
        let text = std::fs::read_to_string(folder.join(file)).unwrap_or_else(|error| {
            problems.push(format!("cannot read {}: {error}", folder.join(file).display()));
            String::new()
        });
        let cases: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let mismatches: Vec<String> = cases.par_iter().filter_map(|line| mismatch(line, adapter)).collect();
        // `println!` would be captured, and so hidden when the test passes.
        writeln!(std::io::stdout(), "{file}: {}/{}", cases.len() - mismatches.len(), cases.len()).unwrap();
        problems.extend(cases.is_empty().then(|| format!("{file} has no cases")));
        problems.extend(mismatches.iter().take(3).map(|mismatch| format!("{file}: {mismatch}")));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
