//! The `karmada` profile against checkpoints from a running Karmada.

use std::path::Path;

use fleetsim::internals::experiment::RunConfig;
use rayon::prelude::*;

use crate::support::plan;

#[test]
fn every_recorded_checkpoint_holds_under_any_seed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stories/recorded-karmada");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let stories: Vec<_> = files.filter(|path| path.extension().unwrap() == "toml").collect();
    assert_eq!(stories.len(), 20);
    stories.par_iter().for_each(|path| {
        let plan = plan(&std::fs::read_to_string(path).unwrap(), &[]);
        assert!(!plan.asserts.is_empty());
        for seed in 0..20 {
            let result = RunConfig { seed, ..RunConfig::new(&plan) }.run().unwrap();
            assert!(result.passed, "{path:?}, seed {seed}: {:?}", result.failures);
        }
    });
}
