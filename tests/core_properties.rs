//! Seeded properties of the `default` scheduler, called with no simulation around it.

use std::collections::BTreeMap;
use std::sync::Arc;

use fleetsim::internals::fleet::*;
use fleetsim::internals::profile::{Profile, Settings};
use fleetsim::internals::profiles::default::DefaultProfile;
use fleetsim::internals::random::{Stream, SubjectKey};
use fleetsim::internals::scheduler::{BindTarget, Cycle, Edit};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug)]
struct Cluster {
    cpu: i64,
    cordoned: bool,
    terminating: bool,
    matches: bool,
    zone: u8,
    weight: i64,
    max: Option<i64>,
    held: i64,
}

#[derive(Clone, Debug)]
struct Case {
    clusters: Vec<Cluster>,
    replicas: i64,
    limit: Option<u32>,
    duplicate: bool,
    weighted: bool,
    spread: bool,
}

fn case() -> impl Strategy<Value = Case> {
    let rare = || prop::bool::weighted(0.15);
    let held = prop_oneof![Just(0), 0..8i64];
    let cluster = (0..20i64, rare(), rare(), rare(), 0..3u8, 0..4i64, prop::option::weighted(0.2, 0..9i64), held)
        .prop_map(|(cpu, cordoned, terminating, mismatch, zone, weight, max, held)| Cluster {
            cpu,
            cordoned,
            terminating,
            matches: !mismatch,
            zone,
            weight,
            max,
            held: held.min(cpu),
        });
    (prop::collection::vec(cluster, 1..8), 0..30i64, prop::option::of(1..5u32), rare(), any::<bool>(), rare()).prop_map(
        |(clusters, replicas, limit, duplicate, weighted, spread)| Case {
            clusters,
            replicas,
            limit,
            duplicate,
            weighted,
            spread,
        },
    )
}

/// By the cluster's position in the case, which is also its name.
type Placement = BTreeMap<usize, i64>;

impl Case {
    fn held(&self) -> Placement {
        self.clusters.iter().map(|cluster| cluster.held).enumerate().filter(|(_, held)| *held > 0).collect()
    }

    fn fresh(&self) -> Self {
        Self { clusters: self.clusters.iter().map(|it| Cluster { held: 0, ..it.clone() }).collect(), ..self.clone() }
    }

    /// The most that a cluster may be raised to.
    fn ceiling(&self, cluster: &Cluster) -> i64 {
        let divided =
            cluster.max.unwrap_or(i64::MAX).min(if self.weighted && cluster.weight == 0 { 0 } else { i64::MAX });
        let open = cluster.matches && !cluster.cordoned && !cluster.terminating;
        if open { cluster.cpu.min(if self.duplicate { self.replicas } else { divided }) } else { 0 }
    }

    /// Decides on a view in which all of `placement` runs, or none. Ids are dealt in `order`.
    fn decide(&self, placement: &Placement, running: bool, order: &[usize]) -> Placement {
        let id = |index: usize| TargetId::from(order.iter().position(|it| *it == index).unwrap());
        let cpu = |cores: i64| ResourceRequests::from_iter([(ResourceId::CPU, Amount::from_millis(cores * 1000))]);
        let mut catalog = Catalog::default();
        catalog.demands[DemandId(0)].request = cpu(1);
        let mut view = Records::new(Arc::new(catalog));
        for &index in order {
            let cluster = &self.clusters[index];
            let labels = [("ok", cluster.matches.to_string()), ("zone", cluster.zone.to_string())];
            let labels = labels.map(|(key, value)| (key.into(), value.into())).into();
            let target = Target {
                id: id(index),
                name: index.to_string().into(),
                spec: Arc::new(TargetSpec { labels, cordoned: cluster.cordoned, ..TargetSpec::default() }),
                deleted_at: cluster.terminating.then_some(Time::ZERO),
                health: Health::Ready,
                report: Report { capacity: Capacity::listing(&cpu(cluster.cpu)), ..Report::default() },
                ..Target::default()
            };
            view.apply(&Change::Target { old: None, new: Arc::new(target), gone: false });
        }
        for (&index, &count) in placement {
            let running = if running { count } else { 0 };
            let status = BindingStatus { applied: count, running, ran: running, ..BindingStatus::default() };
            let new = Binding {
                id: BindingId(id(index).0),
                target: id(index),
                replicas: Some(count),
                status,
                ..Binding::default()
            };
            view.apply(&Change::Binding { old: None, new, gone: false });
        }
        let clusters = || self.clusters.iter().enumerate();
        let policy = Policy {
            mode: if self.duplicate { Mode::Duplicate } else { Mode::Divide },
            selector: "ok=true".parse().unwrap(),
            weights: clusters().filter(|_| self.weighted).map(|(index, it)| (id(index), it.weight)).collect(),
            max: clusters().filter_map(|(index, it)| Some((id(index), it.max?))).collect(),
            spread: self
                .spread
                .then(|| Spread {
                    by: "zone".into(),
                    max_skew: 1,
                    soft: false,
                    is_skew_written: false,
                    min: None,
                    max: None,
                })
                .into_iter()
                .collect(),
            ..Policy::default()
        };
        let demand =
            Demand { replicas: self.replicas, clusters: self.limit, policy: Arc::new(policy), ..Demand::default() };
        let random = &mut Stream::new(0, "test").open(SubjectKey::default(), 0);
        let decision = DefaultProfile(Settings::default()).scheduler().decide(&mut Cycle {
            view: &view,
            demand: &demand,
            now: Time::ZERO,
            random,
            notes: &mut Notes::default(),
        });
        let mut placement = placement.clone();
        for edit in decision.edits {
            match edit {
                Edit::Bind { place: BindTarget::Known(target), replicas, .. }
                | Edit::Resize { binding: Binding { target, .. }, replicas } => {
                    placement.insert(order[usize::from(target)], replicas.unwrap())
                }
                Edit::Unbind { binding } => placement.remove(&order[usize::from(binding.target)]),
                other => panic!("{other:?}"),
            };
        }
        placement
    }

    fn step(&self, placement: &Placement) -> Placement {
        self.decide(placement, true, &(0..self.clusters.len()).collect::<Vec<_>>())
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_division_places_every_replica_that_fits_and_no_more(case in case()) {
        let case = Case { duplicate: false, ..case.fresh() };
        let mut ceilings: Vec<i64> = case.clusters.iter().map(|cluster| case.ceiling(cluster)).collect();
        ceilings.sort_unstable();
        let room: i64 = ceilings.iter().rev().take(case.limit.unwrap_or(99) as usize).sum();
        let placement = case.step(&Placement::new());
        prop_assert_eq!(placement.values().sum::<i64>(), case.replicas.min(room));
        prop_assert!(placement.len() <= case.limit.unwrap_or(99) as usize);
    }

    #[test]
    fn nothing_is_raised_past_a_cap_or_a_capacity(case in case()) {
        for (index, count) in case.step(&case.held()) {
            let cluster = &case.clusters[index];
            prop_assert!(count <= cluster.held.max(case.ceiling(cluster)));
        }
    }

    #[test]
    fn running_replicas_are_never_removed_below_what_is_wanted(case in case()) {
        let case = Case { duplicate: false, ..case };
        let kept: i64 = case.step(&case.held()).iter().map(|(index, count)| case.clusters[*index].held.min(*count)).sum();
        prop_assert!(kept >= case.held().values().sum::<i64>().min(case.replicas));
    }

    #[test]
    fn the_order_of_the_input_does_not_matter(
        (case, order) in case().prop_flat_map(|case| {
            let order = Just((0..case.clusters.len()).collect::<Vec<_>>()).prop_shuffle();
            (Just(case), order)
        })
    ) {
        prop_assert_eq!(case.decide(&case.held(), true, &order), case.step(&case.held()));
    }

    #[test]
    fn deciding_again_on_an_unchanged_view_changes_nothing(case in case(), running in any::<bool>()) {
        let (case, order) = (case.fresh(), (0..case.clusters.len()).collect::<Vec<_>>());
        let placement = case.step(&Placement::new());
        prop_assert_eq!(case.decide(&placement, running, &order), placement);
    }

    #[test]
    fn from_any_start_it_settles_once_its_replacements_run(case in case()) {
        // One step makes and one breaks. A duplicate may then find room for a partial copy that it had kept.
        let steps = if case.duplicate { 3 } else { 2 };
        let settled = (0..steps).fold(case.held(), |placement, _| case.step(&placement));
        prop_assert_eq!(case.step(&settled), settled.clone());
        prop_assert!(case.duplicate || settled.values().sum::<i64>() <= case.replicas);
    }
}
