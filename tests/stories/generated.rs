//! Seeded properties over generated scenarios. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.

use fleetsim::internals::profiles::registry;
use fleetsim::internals::scenario::Scenario;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::{run, try_plan};

const PROFILES: &[&str] = &["default", "kubeadmiral", "kubefleet", "karmada", "kcp", "openmcp"];
const TIMINGS: &[&str] = &[
    "",
    "watch = '0s', reconcile = '0s', apply = '0s', startup = '0s', provision = '0s', failover = '0s'",
    "watch = '0s..30s', resync = '1m'",
];
const CAPACITIES: &[&str] = &["{}", "{ cpu = 0 }", "{ cpu = 3 }", "{ cpu = 40, pods = 5 }", "{ cpu = '4Pi' }"];
const POLICIES: &[&str] = &[
    "clusters = 'all'",
    "clusters = 0",
    "clusters = 2, spread = 'zone'",
    "mode = 'duplicate'",
    "mode = 'duplicate', clusters = 2, budget = { min_available = '100%' }",
    "weights = { c = 0 }",
    "weights = { c-1 = 100000000, c = 1 }, max = { c-1 = 2 }",
    "min = { c = 3 }, selector = 'zone=a'",
    "only = 'c-1', apis = 'jobs.batch', tolerations = '*'",
    "prefer = { weight = -5, sort_by = 'available-cpu' }, budget = { max_unavailable = 0 }",
];
const ON_TARGETS: &[&str] = &["cordon", "drain", "partition", "crash", "upgrade", "terminate"];
const OTHERS: &[&str] = &[
    "'lose', cluster = 'c'",
    "'lose', cluster_of = 'team/r-1'",
    "'taint', cluster = 'c', taints = 'bad:NoExecute', for = '3m'",
    "'label', cluster = 'c-1', labels = { zone = 'z' }",
    "'resize', cluster = 'c', capacity = { cpu = 1 }, for = '7m'",
    "'set_apis', cluster = 'c', apis = [], for = '2m'",
    "'scale', workload = '*', replicas = 0",
    "'scale', workload = '*', replicas = 100000000",
    "'evict', workload = '*'",
    "'evict', request = '*'",
    "'delete', workload = '*'",
    "'create', workload = '*'",
    "'delete', request = '*'",
    "'rebalance', workload = '*'",
    "'restore', request = '*'",
    "'restart', for = '1m'",
    "'lag', delay = '0s..2m', for = '5m'",
    "'api_errors', rate = 1, for = '4m'",
];
const JUNK: &[&str] = &[
    "-1",
    "0",
    "9223372036854775807",
    "1e400",
    "nan",
    "''",
    "'*'",
    "'é\u{202e}'",
    "[]",
    "[[]]",
    "{}",
    "true",
    "'0s'",
    "'3650d'",
    "'1..0'",
    "1979-05-27",
];

fn config(cases: u32) -> ProptestConfig {
    let asked = ProptestConfig::default();
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { asked.cases } else { cases };
    let rng_seed = if asked.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { asked.rng_seed };
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..asked }
}

fn action() -> impl Strategy<Value = String> {
    let targets = select(&["cluster = 'c'", "cluster = 'c-1'", "shard = 's-1'", "cluster_of = 'team/r-1'"][..]);
    let fault = (select(ON_TARGETS), targets, select(&["0s", "45s", "12m", "forever"][..]));
    prop_oneof![
        fault.prop_map(|(verb, target, lasts)| format!("action = '{verb}', {target}, for = '{lasts}'")),
        select(OTHERS).prop_map(|action| format!("action = {action}")),
        select(POLICIES).prop_map(|policy| format!("action = 'edit', workload = '*', {policy}")),
    ]
}

prop_compose! {
    fn scenario()(
        (profile, timing, capacity, seed) in (select(PROFILES), select(TIMINGS), select(CAPACITIES), any::<u32>()),
        (clusters, tenancy) in (1..6, 1..4),
        workloads in prop::collection::vec((select(POLICIES), 0..12, select(&["", ", placed = { c-1 = 2 }"][..])), 1..4),
        events in prop::collection::vec((0..20, action()), 0..6),
        chaos in prop::collection::vec(action(), 0..2),
    ) -> String {
        let workloads: String = workloads.iter().zip(0..).map(|((policy, replicas, placed), number)| {
            format!("{{ name = 'w{number}', replicas = {replicas}, resources = {{ cpu = 1 }}, {policy}{placed} }},")
        }).collect();
        let events: String = events.iter().map(|(at, action)| format!("{{ at = '{at}m', {action} }},")).collect();
        let chaos: String = chaos.iter().map(|action| format!("{{ every = '4m', until = '20m', {action} }},")).collect();
        format!(
            "seed = {seed}\nscheduler.profile = '{profile}'\ntiming = {{ {timing} }}
            cluster = [{{ name = 'c', count = {clusters}, capacity = {capacity}, labels = {{ zone = ['a', 'b'] }} }}]
            shard = [{{ name = 's', count = 2, capacity = {{ workspaces = 2 }} }}]
            workspace = [{{ name = 'ws', count = 3 }}]
            purpose = [{{ name = 'p', tenancy = {tenancy} }}]
            request = [{{ name = 'team/r', count = 3, purpose = 'p' }}]
            workload = [{workloads}]\nevent = [{events}]\nchaos = [{chaos}]"
        )
    }
}

/// Where each value starts that is not a list or a table.
fn values(text: &str) -> Vec<std::ops::Range<usize>> {
    let value = |(at, _): (usize, &str)| {
        let rest = &text[at + 3..];
        let length = if let Some(inner) = rest.strip_prefix('\'') {
            inner.find('\'')? + 2
        } else {
            rest.find([',', ' ', '\n'])?
        };
        (!rest.starts_with(['[', '{'])).then_some(at + 3..at + 3 + length)
    };
    text.match_indices(" = ").filter_map(value).collect()
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_valid_scenario_runs_the_same_twice(text in scenario()) {
        prop_assert_eq!(run(&text, &[]), run(&text, &[]));
    }

    #[test]
    fn a_misspelt_key_is_an_error(mut text in scenario(), at: Index) {
        let known: Vec<usize> = ["name =", "action =", "count =", "at =", "for ="].iter().flat_map(|key| text.match_indices(key)).map(|it| it.0).collect();
        text.insert(*at.get(&known), 'x');
        prop_assert!(try_plan(&text, &[]).is_err());
    }

    #[test]
    fn a_mangled_scenario_is_refused_in_words_or_runs_to_its_end_as_its_rewritten_form_does(mut text in scenario(), at: Index, junk in select(JUNK), cut: Option<Index>) {
        text.replace_range(at.get(&values(&text)).clone(), junk);
        let kept = cut.filter(|cut| cut.index(4) == 3).map_or(usize::MAX, |_| at.index(text.len()));
        let text: String = text.chars().take(kept).collect();
        match try_plan(&text, &[]) {
            Err(error) => prop_assert!(error.to_string().contains("story.toml"), "{}", error),
            // Ten years of retries are valid, and too slow for a test.
            Ok(_) if junk == "'3650d'" => {}
            Ok(plan) => {
                let result = run(&text, &[]);
                prop_assert!(result.ended_at >= plan.end && result.stats.events > 0);
                let scenario = Scenario::parse(&text, "story.toml".as_ref(), registry()).unwrap();
                let rewritten = run(&scenario.draft(None, &[]).unwrap().to_toml(), &[]);
                prop_assert_eq!(result, rewritten);
            }
        }
    }
}
