//! The workloads that are part of the way through a release. Mostly they are few, even where a cluster has thousands.

use rustc_hash::FxHashMap;

use super::{Binding, ByTarget, Demand, DemandId, DemandSet, Revision, visits};

/// How many of a demand's bindings differ from its newest revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Behind {
    /// Those that serve it, and have an earlier one.
    outdated: i64,
    /// The live ones that ask for other resources.
    other_size: i64,
}

#[derive(Clone, Debug, Default)]
pub struct UnfinishedReleases {
    demands: FxHashMap<DemandId, Behind>,
    /// The keys of that map.
    ids: DemandSet,
    /// Until a record shows one there is nothing to count, which saves fetching the demand of each binding.
    has_seen_release: bool,
}

impl UnfinishedReleases {
    /// Either binding is absent if it is new or gone.
    pub fn replace_binding(&mut self, demand: Option<&Demand>, old: Option<&Binding>, new: Option<&Binding>) {
        self.has_seen_release |= new.is_some_and(|it| it.revision != Revision::default());
        if let Some(demand) = demand.filter(|_| self.has_seen_release) {
            old.into_iter().for_each(|binding| self.count(demand, binding, -1));
            new.into_iter().for_each(|binding| self.count(demand, binding, 1));
        }
    }

    /// The same for a demand that has these bindings.
    pub fn replace_demand(&mut self, old: Option<&Demand>, new: Option<&Demand>, bindings: &ByTarget<Binding>) {
        self.has_seen_release |= new.is_some_and(|it| it.revision != Revision::default());
        let key = |demand: &Demand| (demand.incarnation, demand.revision);
        if self.has_seen_release && old.map(key) != new.map(key) {
            old.into_iter().for_each(|demand| self.forget(demand.id));
            new.into_iter().for_each(|demand| bindings.iter().for_each(|binding| self.count(demand, binding, 1)));
        }
    }

    fn count(&mut self, demand: &Demand, binding: &Binding, sign: i64) {
        if binding.revision == demand.revision || !binding.is_live() {
            return;
        }
        let behind = self.demands.entry(demand.id).or_default();
        behind.outdated += sign * i64::from(binding.serves(demand) && binding.revision.number < demand.revision.number);
        behind.other_size += sign * i64::from(binding.revision.size != demand.revision.size);
        if *behind == Behind::default() { self.forget(demand.id) } else { self.ids.insert(demand.id) }
    }

    fn forget(&mut self, id: DemandId) {
        self.demands.remove(&id);
        self.ids.remove(id);
    }

    pub fn has_outdated(&self, id: DemandId) -> bool {
        self.demands.get(&id).is_some_and(|it| it.outdated > 0)
    }

    /// In name order.
    pub fn among(&self, tenants: &DemandSet) -> impl Iterator<Item = DemandId> {
        self.ids.shared_with(tenants).inspect(|_| visits::add(1))
    }
}
