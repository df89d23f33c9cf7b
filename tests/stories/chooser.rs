//! Everything that could have gone otherwise goes through the chooser.

use fleetsim::internals::profile::STANDARD_CONTROLLERS;
use std::cell::RefCell;
use std::collections::HashSet;
use std::mem::discriminant;
use std::path::Path;
use std::rc::Rc;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::results::RunResult;
use fleetsim::internals::scenario::{Plan, Scenario, Setting};
use fleetsim::internals::world::{Address, Chooser, Question, RandomStreams};

#[derive(Clone)]
struct Answering<F>(F);

impl<F: FnMut(Address, Question) -> u64 + Clone> Chooser for Answering<F> {
    fn choose(&mut self, address: Address, question: Question) -> u64 {
        self.0(address, question)
    }
}

fn chaos(profile: &str) -> Plan {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/chaos/everything.toml");
    let setting = Setting::parse("--set", &format!("scheduler.profile={profile}")).unwrap();
    Scenario::load(&path, registry()).unwrap().plan(None, &[setting]).unwrap()
}

fn run_with(plan: &Plan, seed: u64, choose: impl FnMut(Address, Question) -> u64 + Clone + 'static) -> RunResult {
    RunConfig { seed, chooser: Some(Box::new(Answering(choose))), ..RunConfig::new(plan) }.run().unwrap()
}

fn streams(plan: &Plan, seed: u64) -> RandomStreams {
    RandomStreams::new(seed, plan.chaos.iter().map(|chaos| &*chaos.stream_name))
}

fn record(plan: &Plan, seed: u64) -> Vec<(Address, u64)> {
    let (log, mut streams) = (Rc::new(RefCell::new(Vec::new())), streams(plan, seed));
    let writer = Rc::clone(&log);
    run_with(plan, seed, move |address, question| {
        let answer = streams.choose(address, question);
        writer.borrow_mut().push((address, answer));
        answer
    });
    log.take()
}

#[test]
fn the_answers_alone_make_the_run_whatever_the_seed() {
    let mut kinds = HashSet::new();
    for profile in &registry().vocabulary.profiles {
        let plan = chaos(profile);
        let answers = record(&plan, 3);
        kinds.extend(answers.iter().map(|(address, _)| discriminant(&address.kind)));
        let mut answers = answers.into_iter();
        let replayed = run_with(&plan, 4, move |address, _| {
            let (recorded, answer) = answers.next().unwrap();
            assert_eq!(address, recorded);
            answer
        });
        assert_eq!(
            RunResult { seed: 3, ..replayed },
            RunConfig { seed: 3, ..RunConfig::new(&plan) }.run().unwrap(),
            "{profile}"
        );
    }
    assert_eq!(kinds.len(), 12);
}

#[test]
fn an_address_gets_the_same_answer_whatever_was_asked_before() {
    let plan = chaos("default");
    assert!(record(&plan, 3).iter().filter(|(address, _)| address.draw > 0).count() > 100);
    let (mut in_order, mut disturbed) = (streams(&plan, 3), streams(&plan, 3));
    run_with(&plan, 3, move |address, question| {
        let answer = in_order.choose(address, question);
        disturbed.choose(Address { occurrence: u32::MAX, ..address }, Question::Below(2));
        assert_eq!(disturbed.choose(address, question), answer, "{address:?}");

        answer
    });
}

#[test]
fn each_controller_has_a_number_of_its_own_and_is_registered() {
    for profile in registry().profiles {
        let registered: Vec<_> = STANDARD_CONTROLLERS.iter().chain(profile.controllers).collect();
        let numbers: HashSet<u8> = registered.iter().map(|name| name.number()).collect();
        assert_eq!(numbers.len(), registered.len(), "{registered:?}");
        assert!(
            chaos(profile.name).control_plane.controllers().all(|name| registered.contains(&&name)),
            "{}",
            profile.name
        );
    }
}
