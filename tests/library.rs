//! The public API, with nothing from `internals`.

use fleetsim::{Assignment, Core, Cycle, DemandKind, Scenario, Scheduler};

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
        let scenario = chaos.clone().set("scheduler.profile", profile);
        assert_eq!(scenario.run().unwrap().digest(), scenario.run_with(|| PassThrough).unwrap().digest(), "{profile}");
    }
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
