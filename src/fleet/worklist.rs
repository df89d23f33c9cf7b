//! Lets a pass over a wide demand skip the targets where the last pass had nothing to do, and nothing has changed.
//!
//! It sees changes of the demand's spec, of its bindings and of their targets, and that a target is overcommitted. A target
//! on which the pass depends on anything else, such as the time, has to be listed as unsettled.

use itertools::Either;
use rustc_hash::FxHashMap;

use super::{Binding, Demand, DemandId, Generation, Incarnation, PolicyId, Records, TargetId, visits};

/// The targets that a pass has to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    All,
    /// In the order of their ids.
    Only(Vec<TargetId>),
}

impl Scope {
    /// As [`Records::bindings`].
    pub fn bindings<'a>(&'a self, view: &'a Records, id: DemandId) -> impl Iterator<Item = &'a Binding> + Clone {
        match self {
            Self::All => Either::Left(view.bindings(id).iter()),
            Self::Only(targets) => Either::Right(targets.iter().flat_map(move |it| view.bindings_on(id, *it))),
        }
    }
}

/// Tells one demand, and one version of its spec, from any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecId {
    demand: DemandId,
    /// Absent if the demand is missing or being deleted.
    version: Option<(Incarnation, Generation, PolicyId)>,
}

impl SpecId {
    pub fn in_view(view: &Records, demand: DemandId) -> Self {
        view.active_demand(demand).map_or(Self { demand, version: None }, |it| Self::of(it))
    }

    pub fn of(demand: &Demand) -> Self {
        Self { demand: demand.id, version: Some((demand.incarnation, demand.generation, demand.policy.id)) }
    }
}

#[derive(Clone, Debug)]
struct LastPass {
    spec: SpecId,
    /// Where the logs ended.
    binding_changes: usize,
    target_changes: usize,
    unsettled: Vec<TargetId>,
}

/// Serves one set of records and one kind of pass for its whole life.
#[derive(Clone, Debug, Default)]
pub struct Worklist(FxHashMap<DemandId, LastPass>);

impl Worklist {
    /// The next pass looks at all, unless this one ends with [`Self::finish`].
    pub fn begin(&mut self, view: &Records, spec: SpecId) -> Scope {
        let log = view.change_log();
        let known = log.of_bindings(spec.demand).and_then(|own| Some((own, self.0.remove(&spec.demand)?)));
        let Some((own, last)) = known.filter(|(_, last)| last.spec == spec) else {
            return Scope::All;
        };
        let changes = own.targets.since(last.binding_changes).zip(log.of_targets().since(last.target_changes));
        // A demand on a few targets of a large and busy fleet is quicker to pass over than the fleet's changes.
        let most = view.target_count().min(2 * view.binding_count_of(spec.demand));
        match changes.filter(|(bindings, targets)| bindings.len() + targets.len() <= most) {
            None => Scope::All,
            Some((bindings, targets)) => {
                let mut all = last.unsettled;
                all.extend(bindings.iter().chain(targets));
                visits::add(all.len());
                all.sort_unstable();
                all.dedup();
                Scope::Only(all)
            }
        }
    }

    /// For a change that the records do not show.
    pub fn revisit(&mut self, id: DemandId, target: TargetId) {
        self.0.get_mut(&id).into_iter().for_each(|last| last.unsettled.push(target));
    }

    /// `unsettled` are the targets in scope that the next pass has to look at even if nothing changes there.
    pub fn finish(&mut self, view: &Records, spec: SpecId, unsettled: impl Iterator<Item = TargetId>) {
        let log = view.change_log();
        if let Some(own) = log.of_bindings(spec.demand) {
            let last = LastPass {
                spec,
                binding_changes: own.targets.end(),
                target_changes: log.of_targets().end(),
                unsettled: unsettled.collect(),
            };
            self.0.insert(spec.demand, last);
        }
    }
}
