//! `[[chaos]]`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::{Change, Records, Time, Verb};
use fleetsim::internals::profiles::registry;
use fleetsim::internals::scenario::Scenario;
use fleetsim::internals::trace::{Fact, to_json};
use rayon::prelude::*;
use serde_json::Value;
use strum::VariantNames;

use crate::support::{plan, try_plan};

const STORY: &str = r#"cluster = [{ name = "c", count = 4 }]
    workload = [{ name = "web" }]
    chaos = [
        { name = "down", action = "crash", cluster = "c", every = "2m", from = "10m", until = "10h", for = "1m..9m" },
        { name = "load", action = "scale", workload = "web", replicas = "2..4", every = "5m", until = "10h" },
    ]"#;

fn chaos_events(generator: u64, settings: &[&str]) -> Vec<Value> {
    let (plan, mut lines) = (plan(STORY, settings), Vec::new());
    let mut observer = |at: Time, fact: &Fact, names: &Records| {
        lines.extend(matches!(fact, Fact::ChaosEvent { .. }).then(|| to_json(at, fact, names)))
    };
    RunConfig { observer: Some(&mut observer), ..RunConfig::new(&plan) }.run().unwrap();
    lines.into_iter().filter(|line| line["generator"] == generator).collect()
}

fn span(chaos_event: &Value) -> (i64, i64) {
    let at = chaos_event["at_ms"].as_i64().unwrap();
    (at, at + chaos_event["for_ms"].as_i64().unwrap())
}

#[test]
fn faults_come_at_about_their_rate_on_every_target_and_are_over_by_until() {
    let crashes = chaos_events(1, &[]);
    assert!((250..340).contains(&crashes.len()));
    assert!(crashes.iter().map(span).all(|(from, to)| from > 600_000 && to <= 36_000_000));
    assert!((1..=4).all(|number| crashes.iter().filter(|it| it["subject"] == format!("c-{number}")).count() > 50));
    assert_eq!(
        chaos_events(2, &[]).iter().map(|it| it["numbers"][0].as_i64().unwrap()).collect::<BTreeSet<_>>(),
        [2, 3, 4].into()
    );
}

#[test]
fn max_at_once_holds() {
    let overlap =
        |settings: &[&str]| chaos_events(1, settings).windows(2).any(|pair| span(&pair[1]).0 < span(&pair[0]).1);
    assert!(overlap(&[]) && !overlap(&["chaos.down.max_at_once=1"]));
}

#[test]
fn faults_depend_on_neither_the_scheduler_nor_other_generators_nor_the_clusters_they_miss() {
    let crashes = chaos_events(1, &[]);
    assert_eq!(crashes, chaos_events(1, &["scheduler.profile=karmada", "chaos.load.every=1m"]));
    assert!(
        crashes
            .iter()
            .zip(chaos_events(1, &["cluster.c.count=3"]))
            .all(|(before, after)| before["subject"] == "c-4" || *before == after)
    );
}

#[test]
fn bad_generators_are_refused() {
    let cases = [
        ("every=0s", "longer than 0s"),
        ("every=1ms", "above the limit"),
        ("replicas=5..2", "backwards"),
        ("at=1m", "random times"),
        ("from=11h", "before the generator"),
    ];
    for (setting, message) in cases {
        let error = try_plan(STORY, &[&format!("chaos.load.{setting}")]).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn the_shipped_chaos_uses_every_action_and_ends_with_every_demand_running_exactly_what_it_wants() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios/chaos")).unwrap();
    let plans: Vec<_> =
        files.map(|it| Scenario::load(&it.unwrap().path(), registry()).unwrap().plan(None, &[]).unwrap()).collect();
    let verbs: BTreeSet<&str> = plans.iter().flat_map(|it| &it.chaos).map(|chaos| chaos.event.verb.into()).collect();
    assert_eq!(verbs, Verb::VARIANTS.iter().copied().collect());
    plans.par_iter().flat_map(|plan| (0..20).into_par_iter().map(move |seed| (plan, seed))).for_each(|(plan, seed)| {
        let (mut records, mut everywhere) = (BTreeMap::new(), BTreeMap::new());
        let mut observer = |_: Time, fact: &Fact, names: &Records| {
            if let Fact::Write { change: Change::Demand { new, .. }, .. } = fact {
                records.insert(names.demand_name(new.id).clone(), names.active_demand(new.id).cloned());
            } else if let Fact::Wanted { demand, replicas } = fact {
                everywhere.insert(names.demand_name(*demand).clone(), *replicas);
            }
        };
        let result = RunConfig { seed, observer: Some(&mut observer), ..RunConfig::new(plan) }.run().unwrap();
        assert!(result.passed, "{}, seed {seed}", plan.name);
        assert!(records.values().flatten().count() >= 120, "seed {seed}");
        for (name, record) in records {
            let copies = result.end.running.get(&name).cloned().unwrap_or_default();
            let wanted = record.map_or(0, |it| if it.goes_everywhere() { everywhere[&name] } else { it.wanted() });
            assert_eq!(copies.values().sum::<i64>(), wanted, "seed {seed}: {name}");
        }
    });
}
