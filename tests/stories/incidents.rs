//! The shipped incidents, under many seeds. An upstream variant's `expect` describes the failure.

use std::path::Path;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::scenario::Scenario;
use rayon::prelude::*;

const SEEDS: u64 = 100;
const RACES: [&str; 2] = ["05", "08"];

#[test]
fn upstream_shows_each_failure_and_default_never_does() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/incidents");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 12);
    for file in files {
        let scenario = Scenario::load(&file, registry()).unwrap();
        assert!(scenario.variants().len() > 1 && scenario.variants().contains(&Some("default")));
        for variant in scenario.variants() {
            let plan = scenario.plan(variant, &[]).unwrap();
            let passes = |seed: &u64| RunConfig { seed: *seed, ..RunConfig::new(&plan) }.run().passed;
            let passed = || (0..SEEDS).into_par_iter().filter(passes).count() as u64;
            match (variant, RACES.contains(&&plan.name[..2])) {
                (Some("default"), _) => assert_eq!(passed(), SEEDS, "{}", plan.name),
                (_, true) => assert!((1..SEEDS).contains(&passed()), "{}", plan.name),
                (_, false) => assert!((0..SEEDS).any(|seed| passes(&seed)), "{}", plan.name),
            }
        }
    }
}
