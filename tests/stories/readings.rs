//! The detectors' reading of eligibility, room and budgets, held against that of the schedulers and controllers.

use fleetsim::internals::checks::reading::{budget, eligibility, room, wants};
use fleetsim::internals::controllers::availability::AvailabilityCache;
use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::{Demand, Mode, Policy, Records, Target, Time};
use fleetsim::internals::trace::Fact;
use fleetsim::internals::world::Focus;
use rayon::prelude::*;

use crate::random_story::{Dice, RandomStory, seeds};
use crate::support::plan;

fn agree_on_eligibility(policy: &Policy, target: &Target) {
    assert_eq!(eligibility::may_stay(policy, target), policy.mismatch(target).is_none(), "{policy:?} {target:?}");
    assert_eq!(eligibility::may_come(policy, target), policy.admits(target), "{policy:?} {target:?}");
    assert_eq!(eligibility::missing_api(policy, &target.report.apis).is_none(), target.report.apis.serve(&policy.apis));
}

fn agree_on_room(hub: &Records, demand: &Demand, target: &Target) {
    let (capacity, load, request) = (&target.report.capacity, hub.assigned(target.id), &hub.request(demand.id));
    // A scheduler's room is negative on a target that is overcommitted.
    assert_eq!(room::beside(capacity, load, request), capacity.room(load, request).max(0));
    assert_eq!(room::overdrawn(capacity, load, request), capacity.exceeded(load, request));
    if demand.policy.mode == Mode::Divide {
        assert_eq!(wants::max_on(demand, target.id), demand.policy.max_kept(target.id));
        assert_eq!(wants::max_raised_to(demand, target.id), demand.policy.max_assigned(target.id));
    }
}

fn agree_on_budget(hub: &Records, demand: &Demand) {
    assert_eq!(wants::total(demand), demand.wanted());
    let availability = AvailabilityCache::default().get(hub, demand);
    let seeming = budget::Budgets::default().get(hub, demand);
    assert_eq!(seeming.map(|it| it.required), demand.policy.budget.map(|it| availability.required(it)));
    for binding in hub.placement(demand) {
        assert_eq!(budget::seems_to_allow(seeming, hub, demand, binding), availability.can_spare(hub, demand, binding));
    }
}

#[test]
fn the_readings_agree_after_every_write_of_random_stories() {
    seeds(500).into_par_iter().for_each(|seed| {
        let mut compared = 0;
        let mut observer = |_: Time, fact: &Fact, hub: &Records| {
            for demand in hub.demands().filter(|_| matches!(fact, Fact::Write { .. })) {
                compared += 1;
                agree_on_budget(hub, demand);
                for target in hub.targets() {
                    agree_on_eligibility(&demand.policy, target);
                    agree_on_room(hub, demand, target);
                }
            }
        };
        let plan = plan(&RandomStory::text(seed), &[]);
        RunConfig { observer: Some(&mut observer), focus: Focus::On(Vec::new()), ..RunConfig::new(&plan) }
            .run()
            .unwrap();
        assert!(compared > 0);
    });
}

fn selector(dice: &mut Dice) -> String {
    let terms = ["a=1", "a!=1", "a in (1,x)", "b notin (2,x)", "a in ()", "b", "!b", "a>1", "b<2", "a=x"];
    Vec::from_iter((0..dice.between(0, 2)).map(|_| dice.pick(&terms))).join(",")
}

fn term(dice: &mut Dice) -> String {
    let selector = selector(dice);
    let names = dice.pick(&["", "", ", only = ['c1', 'c2']", ", except = 'c1'"]);
    let (sign, value) = (dice.pick(&[">=", "<=", "==", "!=", ">", "<"]), dice.between(1, 3));
    let test = if dice.one_in(2) { format!(", properties = 'nodes {sign} {value}'") } else { String::new() };
    format!("{{ selector = '{selector}'{names}{test} }}")
}

#[test]
fn the_readings_agree_on_every_form_of_selector_affinity_and_taint() {
    seeds(3000).into_par_iter().for_each(|seed| {
        let dice = &mut Dice::new(seed);
        let mut text = String::new();
        for number in 1..=4 {
            let mut label = |key: &str| {
                let value = dice.pick(&["1", "2", "x", "1,x", "", "none"]);
                if value == "none" { String::new() } else { format!("labels.{key} = '{value}'\n") }
            };
            text += &format!("[[cluster]]\nname = 'c{number}'\n{}{}", label("a"), label("b"));
            text += dice.pick(&["", "properties.nodes = 1\n", "properties.nodes = 2\n", "properties.nodes = 3\n"]);
            let taints = ["[]", "[]", "'t:NoSchedule'", "'t=v:NoExecute'", "['u:PreferNoSchedule', 't=w:NoSchedule']"];
            text += &format!("taints = {}\n", dice.pick(&taints));
        }
        let affinity = Vec::from_iter((0..dice.between(0, 2)).map(|_| term(dice))).join(", ");
        let tolerations = dice.pick(&["[]", "'*'", "'t'", "'t=v'", "'t:NoSchedule'", "['u', 't=w:NoSchedule']"]);
        text += &format!(
            "[[workload]]\nname = 'w'\nselector = '{}'\naffinity = [{affinity}]\ntolerations = {tolerations}",
            selector(dice)
        );
        let plan = plan(&text, &[]);
        plan.targets.iter().for_each(|it| agree_on_eligibility(&plan.demands[0].record.policy, &it.record));
    });
}
