//! The failure domains of a fleet, and the targets that go with each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use crate::fleet::{Name, Target};
use crate::keys::Diagnostic;
use crate::results::outage_name;

/// The sort in which each target is a domain of its own.
const CLUSTER: &str = "cluster";
const USUAL_LABELS: [&str; 3] = ["zone", "region", "provider"];
const MAX_OUTAGES: u64 = 1_000_000;

/// Some domains of one sort.
#[derive(Clone, Debug)]
pub struct Loss {
    pub each: Name,
    pub values: Vec<Name>,
    /// The targets that lie wholly within them, and those that span others too. Both are in name order.
    pub whole: Vec<Arc<Target>>,
    pub partly: Vec<Arc<Target>>,
}

impl Loss {
    pub fn name(&self) -> String {
        outage_name(&self.each, &self.values)
    }

    pub fn takes(&self, target: &str) -> bool {
        self.whole.iter().any(|it| *it.name == *target)
    }
}

pub struct Domains {
    /// As they are once the fleet has settled, in name order.
    pub targets: Vec<Arc<Target>>,
    /// By sort, then by value.
    members: Vec<(Name, BTreeMap<Name, Vec<usize>>)>,
}

fn values<'a>(target: &'a Target, each: &str) -> Vec<&'a str> {
    match each {
        CLUSTER => vec![&target.name],
        label => {
            target.spec.labels.get(label).iter().flat_map(|it| it.split(',')).filter(|it| !it.is_empty()).collect()
        }
    }
}

impl Domains {
    /// With no `each`, the clusters and the usual labels that the fleet has.
    pub fn new(targets: Vec<Arc<Target>>, each: &[String]) -> Self {
        let labels = USUAL_LABELS.iter().flat_map(|it| [(*it).to_owned(), format!("topology.kubernetes.io/{it}")]);
        let usual: Vec<String> = [CLUSTER.to_owned()].into_iter().chain(labels).collect();
        let mut members: Vec<(Name, BTreeMap<Name, Vec<usize>>)> = Vec::new();
        for sort in if each.is_empty() { &usual } else { each }.iter().map(|it| it.trim()).unique() {
            let sort = Self::full_name(sort, &targets).filter(|_| !each.is_empty()).unwrap_or_else(|| sort.into());
            let mut by_value: BTreeMap<Name, Vec<usize>> = BTreeMap::new();
            for (position, target) in targets.iter().enumerate() {
                values(target, &sort).into_iter().for_each(|it| by_value.entry(it.into()).or_default().push(position));
            }
            if members.iter().all(|(known, _)| *known != sort) {
                members.push((sort, by_value));
            }
        }
        Self { targets, members }
    }

    pub fn require_each_sort(&self) -> Result<(), Diagnostic> {
        let Some((sort, _)) = self.members.iter().find(|(_, by_value)| by_value.is_empty()) else { return Ok(()) };
        let known: BTreeSet<&str> = self.targets.iter().flat_map(|it| it.spec.labels.keys()).map(|it| &**it).collect();
        let error = Diagnostic::new(format!("no cluster or shard has the label `{sort}`"));
        Err(error.suggest(sort, known.into_iter().chain([CLUSTER])))
    }

    /// Each sort that some targets have, with those that lack it.
    pub fn unlabelled(&self) -> impl Iterator<Item = (&Name, Vec<&Name>)> {
        let lacking =
            |sort: &Name| self.targets.iter().filter(|it| values(it, sort).is_empty()).map(|it| &it.name).collect_vec();
        let used = self.members.iter().filter(|(_, by_value)| !by_value.is_empty());
        used.map(move |(sort, _)| (sort, lacking(sort))).filter(|(_, lacking)| !lacking.is_empty())
    }

    /// `region` stands for `topology.kubernetes.io/region` in a fleet that has only that.
    fn full_name(sort: &str, targets: &[Arc<Target>]) -> Option<Name> {
        let (full, is_used) = (format!("topology.kubernetes.io/{sort}"), |key: &str| {
            targets.iter().any(|it| it.spec.labels.contains_key(key))
        });
        (!is_used(sort) && is_used(&full)).then(|| full.into())
    }

    /// How many ways there are to lose that many of one sort.
    pub fn count(&self, together: usize) -> Result<u64, Diagnostic> {
        let choose = |all: usize| match all.checked_sub(together) {
            None => 0,
            Some(left) => (0..together.min(left) as u64).fold(1, |ways: u64, done| {
                if ways > MAX_OUTAGES { ways } else { ways * (all as u64 - done) / (done + 1) }
            }),
        };
        match self.members.iter().map(|(_, all)| choose(all.len())).sum() {
            0 if together > 1 => {
                Err(Diagnostic::new(format!("the fleet has no {together} domains of one sort to lose")))
            }
            0 => Err(Diagnostic::new("the fleet has no cluster or shard to lose")),
            count if count > MAX_OUTAGES => {
                Err(Diagnostic::new(format!("that is above the limit of {MAX_OUTAGES} outages"))
                    .help("lower --together, or narrow --each"))
            }
            count => Ok(count),
        }
    }

    /// Those of [`Self::count`] from the `first` on.
    pub fn losses(&self, together: usize, first: usize) -> impl Iterator<Item = Loss> {
        let choices =
            self.members.iter().flat_map(move |sort| sort.1.keys().combinations(together).map(move |it| (sort, it)));
        choices.skip(first).map(|(sort, values)| self.loss(sort, values.into_iter().cloned().collect()))
    }

    /// The loss of those values, of the first sort.
    pub fn named(&self, values: &str) -> Result<Loss, Diagnostic> {
        let sort @ (each, known) = self.members.first().ok_or_else(|| Diagnostic::new("there is no such outage"))?;
        let values: Vec<Name> = values
            .split(',')
            .map(|it| if known.contains_key(it) { it } else { it.trim() }.into())
            .sorted()
            .dedup()
            .collect();
        match values.iter().find(|it| !known.contains_key(*it)) {
            Some(it) => {
                Err(Diagnostic::new(format!("no {each} is named `{it}`")).suggest(it, known.keys().map(|it| &**it)))
            }
            None => Ok(self.loss(sort, values)),
        }
    }

    fn loss(&self, (each, members): &(Name, BTreeMap<Name, Vec<usize>>), lost: Vec<Name>) -> Loss {
        let positions = lost.iter().filter_map(|it| members.get(it)).flatten().sorted().dedup();
        let is_whole = |it: &Arc<Target>| values(it, each).iter().all(|value| lost.iter().any(|it| **it == **value));
        let (whole, partly) = positions.map(|at| Arc::clone(&self.targets[*at])).partition(is_whole);
        Loss { each: each.clone(), values: lost, whole, partly }
    }
}
