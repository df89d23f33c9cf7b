//! The public API, with nothing from `internals`.

use std::collections::BTreeSet;

use fleetsim::{Assignment, Core, Cycle, DemandKind, Scenario, Scheduler};
use rayon::prelude::*;

const SEEDS: u64 = 12;

struct PassThrough;

impl Scheduler for PassThrough {
    fn decide(&mut self, cycle: &mut Cycle) -> Assignment {
        cycle.built_in()
    }

    fn handles(&self, _: DemandKind) -> bool {
        true
    }
}

#[test]
fn a_wrapper_that_changes_nothing_is_the_profile() {
    let chaos = Scenario::load(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/chaos/everything.toml")).unwrap();
    for profile in ["default", "kubeadmiral", "kubefleet", "karmada", "kcp", "openmcp"] {
        let digests: BTreeSet<String> = (0..SEEDS)
            .into_par_iter()
            .map(|seed| {
                let scenario = chaos.clone().set("scheduler.profile", profile).seed(seed);
                let (own, wrapped) = (scenario.run().unwrap(), scenario.run_with(|| PassThrough).unwrap());
                assert_eq!(own.digest(), wrapped.digest(), "{profile}, seed {seed}");
                own.digest().to_owned()
            })
            .collect();
        assert_eq!(digests.len() as u64, SEEDS, "{profile}");
    }
}

#[test]
fn the_public_types_can_be_shared_between_threads() {
    fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Scenario, Core, Assignment, fleetsim::Run, fleetsim::Finding, fleetsim::Error)>();
}

#[test]
fn a_right_scheduler_is_not_accused_of_ignoring_constraints() {
    let chaos = Scenario::load(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/chaos/everything.toml")).unwrap();
    for seed in 0..10 {
        let run = chaos.clone().seed(seed).run_with(|| PassThrough).unwrap();
        assert!(run.passed(), "{run}");
    }
}

#[test]
fn the_core_decides_alone_and_bad_input_is_an_error() {
    let fleet = "cluster = [{ name = 'c', count = 2 }]\nworkload = [{ name = 'web', replicas = 3 }]";
    let core = Core::new(&Scenario::parse(fleet).unwrap()).unwrap();
    assert_eq!(core.decide("web").unwrap().iter().collect::<Vec<_>>(), [("c-1", 2), ("c-2", 1)]);
    assert!(core.decide("api").is_err());
    assert!(Scenario::parse(fleet).unwrap().set("timing.wach", "1s").run().unwrap_err().to_string().contains("watch"));
}

/// Takes a demand for done once it has answered for that many replicas.
struct Forgetful(i64);

impl Scheduler for Forgetful {
    fn decide(&mut self, cycle: &mut Cycle) -> Assignment {
        let wanted = cycle.demand().replicas();
        if std::mem::replace(&mut self.0, wanted) == wanted && wanted > 1 {
            let mut unchanged = Assignment::new();
            unchanged.set("a", cycle.targets().map(|it| it.assigned()).sum());
            return unchanged;
        }
        cycle.built_in()
    }
}

#[test]
fn exploring_finds_what_a_run_does_not() {
    let story = "cluster = [{ name = 'a' }]\nworkload = [{ name = 'web' }]
        event = [{ at = '5m', action = 'scale', workload = 'web', replicas = 3 }]";
    let scenario = Scenario::parse(story).unwrap();
    assert!(scenario.run_with(|| Forgetful(0)).unwrap().passed());
    let own = fleetsim::Explore::new(&scenario).depth(1).run().unwrap();
    assert!(own.passed() && own.is_exhaustive() && own.runs() > 10, "{own}");
    let found = fleetsim::Explore::new(&scenario).depth(1).run_with(|| Forgetful(0)).unwrap();
    let failure = found.failures().next().unwrap();
    assert_eq!(failure.deviations().collect::<Vec<_>>(), ["at 5m, the scheduler's write for `web` fails"]);
    assert!(Scenario::parse(failure.story()).unwrap().run_with(|| Forgetful(0)).unwrap().passed());
}

#[test]
fn branching_from_a_settled_fleet_gives_what_whole_runs_give() {
    let hub = fleetsim::Hub::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/rehearsal/hub.yaml")).unwrap();
    let survive = fleetsim::Survive::new(&hub.import().unwrap().set("scheduler.karmada.failover", true)).seeds(2);
    let (branched, whole) = (survive.run().unwrap(), survive.run_with(|| PassThrough).unwrap());
    assert_eq!(branched.to_json(), whole.to_json());
    let worst = branched.outages().next().unwrap();
    assert!(worst.to_string() == "region=eu-west" && !worst.is_survived() && worst.remedy().is_some(), "{branched}");

    let moved = fleetsim::Preview::new(&hub).apply(include_str!("../examples/rehearsal/policy.yaml")).run().unwrap();
    assert_eq!(moved.run().running("pay/api").collect::<Vec<_>>(), [("eu-1", 4), ("eu-2", 4)]);
}
