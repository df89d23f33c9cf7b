//! Whole runs, with the detectors and the digest on. Parsing is not timed.

use std::path::Path;

use divan::Bencher;
use fleetsim::internals::experiment::Trial;
use fleetsim::internals::scenario::Scenario;

fn main() {
    divan::main();
}

fn bench(bencher: Bencher, file: &str, variant: Option<&str>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios").join(file);
    let plan = Scenario::load(&path).and_then(|scenario| scenario.plan(variant, &[])).expect("a valid scenario");
    bencher.bench(|| assert!(Trial::new(&plan).run().passed));
}

#[divan::bench(sample_count = 2000)]
fn three_clusters(bencher: Bencher) {
    bench(bencher, "terminating-cluster.toml", Some("capped"));
}

#[divan::bench(sample_count = 20)]
fn day_of_50_clusters(bencher: Bencher) {
    bench(bencher, "fleet-day.toml", Some("guarded"));
}

#[divan::bench(sample_count = 5)]
fn day_of_100_clusters_and_10000_workloads(bencher: Bencher) {
    bench(bencher, "large/day-100-clusters.toml", None);
}
