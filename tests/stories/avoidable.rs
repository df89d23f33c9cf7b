//! `avoidable`, held against a search of every placement on small random fleets.

use fleetsim::internals::scheduler::Decision;
use rayon::prelude::*;

use crate::random_story::{Dice, seeds};
use crate::support::run_scripted;

const ZONES: u64 = 3;

struct Cluster {
    zone: u64,
    room: u64,
    max: u64,
    is_selected: bool,
    is_cordoned: bool,
    /// Which of the two ordered affinities it is in.
    is_primary: bool,
}

/// One workload, and a scheduler that does nothing.
struct Puzzle {
    profile: &'static str,
    fleet: Vec<Cluster>,
    replicas: u64,
    is_duplicated: bool,
    clusters: u64,
    max_skew: Option<u64>,
    max_zones: Option<u64>,
    min_zones: Option<u64>,
    min_clusters: Option<u64>,
    has_affinities: bool,
}

impl Puzzle {
    fn draw(dice: &mut Dice) -> Self {
        let profile = dice.pick(&["default", "karmada", "kubefleet"]);
        let (is_karmada, is_kubefleet) = (profile == "karmada", profile == "kubefleet");
        let is_duplicated = is_kubefleet || dice.one_in(2);
        let cluster = |_| Cluster {
            zone: dice.between(1, ZONES),
            room: dice.between(0, 3),
            max: if profile == "default" && !is_duplicated { dice.between(1, 4) } else { 9 },
            is_selected: !dice.one_in(6),
            is_cordoned: dice.one_in(6),
            is_primary: dice.one_in(2),
        };
        let fleet = (0..5).map(cluster).collect();
        let (replicas, clusters) = (dice.between(1, if is_duplicated { 3 } else { 6 }), dice.between(1, 4));
        let mut maybe = |applies: bool, most: u64| (applies && dice.one_in(2)).then(|| dice.between(1, most));
        let (max_skew, max_zones) = (maybe(!is_karmada, 2), maybe(!is_kubefleet, 2));
        let min_zones = maybe(!is_kubefleet, max_zones.unwrap_or(ZONES).min(clusters));
        let (min_clusters, has_affinities) = (maybe(is_karmada, clusters), maybe(is_karmada, 1).is_some());
        Self {
            profile,
            fleet,
            replicas,
            is_duplicated,
            clusters,
            max_skew,
            max_zones,
            min_zones,
            min_clusters,
            has_affinities,
        }
    }

    fn text(&self, placed: &[u64]) -> String {
        let mut text = format!("scheduler.profile = '{}'\nduration = '12m'\n", self.profile);
        for (at, Cluster { zone, room, is_selected, is_cordoned, is_primary, .. }) in self.fleet.iter().enumerate() {
            text += &format!(
                "[[cluster]]\nname = 'c{at}'\ncordoned = {is_cordoned}\ncapacity.cpu = {room}
                 labels = {{ region = '{zone}', ok = '{is_selected}', primary = '{is_primary}' }}\n"
            );
        }
        let by_cluster = |numbers: Vec<u64>| {
            let listed = numbers.iter().enumerate().filter(|(_, number)| **number > 0);
            Vec::from_iter(listed.map(|(at, number)| format!("c{at} = {number}"))).join(", ")
        };
        let limits = [("max_skew", self.max_skew), ("min", self.min_zones), ("max", self.max_zones)];
        let limits: String = limits.iter().filter_map(|(key, it)| Some(format!(", {key} = {}", (*it)?))).collect();
        let zones = (!limits.is_empty()).then(|| format!("{{ by = 'region'{limits} }}, "));
        let clusters = self.min_clusters.map(|least| format!("{{ by = 'cluster', min = {least} }}"));
        text += &format!(
            "[[workload]]\nname = 'web'\nresources.cpu = 1\nreplicas = {}\nclusters = {}\nmode = '{}'
             max = {{ {} }}\nplaced = {{ {} }}\nspread = [{}{}]\n",
            self.replicas,
            self.clusters,
            if self.is_duplicated { "duplicate" } else { "divide" },
            by_cluster(self.fleet.iter().map(|it| it.max).collect()),
            by_cluster(placed.to_vec()),
            zones.unwrap_or_default(),
            clusters.unwrap_or_default(),
        );
        text + match self.has_affinities {
            true => {
                "karmada.affinities = [{ name = 'a', selector = 'ok=true,primary=true' }, { name = 'b', selector = 'ok=true,primary=false' }]"
            }
            false => "selector = 'ok=true'",
        }
    }

    fn wanted(&self) -> u64 {
        self.replicas * if self.is_duplicated { self.clusters } else { 1 }
    }

    /// Every placement that the clusters have room for.
    fn placements(&self) -> Vec<Vec<u64>> {
        self.fleet.iter().fold(vec![Vec::new()], |partial, cluster| {
            let most = if cluster.is_selected { cluster.room.min(cluster.max).min(self.replicas) } else { 0 };
            partial.iter().flat_map(|start| (0..=most).map(move |count| [&start[..], &[count]].concat())).collect()
        })
    }

    fn per_zone<'a>(clusters: impl Iterator<Item = &'a Cluster> + Clone) -> Vec<u64> {
        (1..=ZONES).map(|zone| clusters.clone().filter(|it| it.zone == zone).count() as u64).collect()
    }

    fn zones_in_use<'a>(clusters: impl Iterator<Item = &'a Cluster> + Clone) -> u64 {
        Self::per_zone(clusters).iter().filter(|count| **count > 0).count() as u64
    }

    fn used<'a>(&'a self, placement: &'a [u64]) -> impl Iterator<Item = &'a Cluster> + Clone {
        self.fleet.iter().zip(placement).filter(|(_, count)| **count > 0).map(|(cluster, _)| cluster)
    }

    fn is_within_limits(&self, placement: &[u64], placed: &[u64]) -> bool {
        let used = self.used(placement);
        let is_open = |it: &&Cluster| self.profile == "kubefleet" || (it.is_selected && !it.is_cordoned);
        let known = Self::per_zone(self.fleet.iter().filter(is_open).chain(self.used(placed)).chain(used.clone()));
        let counts = Self::per_zone(used.clone()).into_iter().zip(known).filter(|(_, known)| *known > 0).map(|it| it.0);
        let skew = counts.clone().max().unwrap_or(0) - counts.min().unwrap_or(0);
        let is_in_one_affinity = used.clone().all(|it| it.is_primary) || used.clone().all(|it| !it.is_primary);
        placement.iter().sum::<u64>() <= self.wanted()
            && used.clone().count() as u64 <= self.clusters
            && self.max_skew.is_none_or(|most| skew <= most)
            && self.max_zones.is_none_or(|most| Self::zones_in_use(used) <= most)
            && (is_in_one_affinity || !self.has_affinities)
    }

    /// Below a hard minimum no placement is allowed at all.
    fn has_enough_to_choose_from(&self, placement: &[u64], placed: &[u64]) -> bool {
        let is_primary = self.used(placement).any(|it| it.is_primary);
        let choices = self.fleet.iter().zip(placed).filter(|(it, placed)| {
            it.is_selected && (!it.is_cordoned || **placed > 0) && (!self.has_affinities || it.is_primary == is_primary)
        });
        let choices = choices.map(|(cluster, _)| cluster);
        let asked = (self.profile == "karmada" && self.is_duplicated).then_some(self.clusters);
        self.min_clusters.or(asked) <= Some(choices.clone().count() as u64)
            && self.min_zones <= Some(Self::zones_in_use(choices))
    }

    fn is_improvement(&self, placement: &[u64], placed: &[u64]) -> bool {
        let pairs = || placement.iter().zip(placed);
        let only_adds = placement != placed && pairs().all(|(new, old)| new >= old);
        // Karmada may leave a chosen cluster empty when it divides.
        let may_use_fewer = self.profile == "karmada" && !self.is_duplicated;
        let is_whole = placement.iter().sum::<u64>() == self.wanted()
            && (may_use_fewer || self.min_zones <= Some(Self::zones_in_use(self.used(placement))));
        let leaves_cordons_alone = self.fleet.iter().zip(pairs()).all(|(it, (new, old))| !it.is_cordoned || new == old);
        (only_adds || is_whole)
            && leaves_cordons_alone
            && self.is_within_limits(placement, placed)
            && self.has_enough_to_choose_from(placement, placed)
    }
}

/// The detector's verdict, or the story if the search disagrees with it.
fn verdict(seed: u64) -> Result<bool, String> {
    let dice = &mut Dice::new(seed);
    let puzzle = Puzzle::draw(dice);
    let all = puzzle.placements();
    // Sync would fill up a copy that is only in part there.
    let has_whole_copies = |it: &[u64]| !puzzle.is_duplicated || it.iter().all(|it| it % puzzle.replicas == 0);
    let is_short = |it: &[u64]| it.iter().sum::<u64>() < puzzle.wanted();
    let starts: Vec<_> =
        all.iter().filter(|it| is_short(it) && has_whole_copies(it) && puzzle.is_within_limits(it, it)).collect();
    let placed = starts[dice.between(0, starts.len() as u64 - 1) as usize];
    let better = all.iter().find(|it| puzzle.is_improvement(it, placed));
    let result = run_scripted(&puzzle.text(placed), &[], |_| Decision::default());
    let shortfalls: Vec<_> = result.findings.iter().map(|it| &it.finding).filter(|it| it.missing > 0).collect();
    let is_avoidable = shortfalls.iter().any(|it| it.avoidable);
    match !shortfalls.is_empty() && is_avoidable == better.is_some() {
        true => Ok(is_avoidable),
        false => Err(format!("seed {seed}: the search found {better:?}\n{}", puzzle.text(placed))),
    }
}

#[test]
fn a_shortfall_is_avoidable_exactly_if_a_better_placement_exists() {
    let verdicts: Vec<_> = seeds(5000).into_par_iter().map(verdict).collect();
    let wrong: Vec<_> = verdicts.iter().filter_map(|it| it.clone().err()).collect();
    assert!(wrong.is_empty(), "{} disagree\n{}", wrong.len(), wrong[..wrong.len().min(4)].join("\n\n"));
    let avoidable = verdicts.iter().filter(|it| **it == Ok(true)).count();
    assert!((10..90).contains(&(100 * avoidable / verdicts.len())), "{avoidable} of {}", verdicts.len());
}
