//! The shipped incidents, under many seeds. An upstream variant's `expect` describes the failure.

use std::path::Path;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::scenario::Scenario;
use rayon::prelude::*;

const SEEDS: u64 = 100;
/// The races, each with the number of seeds under which its failure shows. Any other shows under all.
const RACES: [(&str, u64); 3] = [("05", 41), ("08", 41), ("09", 95)];

#[test]
fn upstream_shows_each_failure_and_default_never_does() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/incidents");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 15);
    for file in files {
        let scenario = Scenario::load(&file, registry()).unwrap();
        assert!(scenario.variants().len() > 1 && scenario.variants().contains(&Some("default")));
        for variant in scenario.variants() {
            let plan = scenario.plan(variant, &[]).unwrap();
            let passes = |seed: &u64| RunConfig { seed: *seed, ..RunConfig::new(&plan) }.run().unwrap().passed;
            let passed = (0..SEEDS).into_par_iter().filter(passes).count() as u64;
            let race = RACES.iter().find(|(number, _)| plan.name.starts_with(number) && variant != Some("default"));
            assert_eq!(passed, race.map_or(SEEDS, |(_, seeds)| *seeds), "{} / {variant:?}", plan.name);
        }
    }
}
