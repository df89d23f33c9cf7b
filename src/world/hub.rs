//! Layer 2: stores records as a Kubernetes API server does.
//!
//! A write names the version that it was based on and fails if the record has moved on. One that changes nothing
//! makes no event. A deleted record goes when its last finalizer does.

use std::rc::Rc;
use std::sync::Arc;

use crate::fleet::{
    Binding, BindingId, BindingStatus, Catalog, Change, Demand, DemandId, Finalizers, Generation, IdMap, Records,
    Subject, Target, TargetId, Version,
};
use crate::runtime::{Op, Write};

#[derive(Clone, Copy, Debug)]
pub struct Conflict;

#[derive(Clone)]
pub struct Hub {
    records: Records,
    changes: Vec<Rc<Change>>,
    last_binding: BindingId,
    // Versions go on rising when a name is used again, so that no cache mistakes a new record for an old one.
    target_versions: IdMap<TargetId, Version>,
    demand_versions: IdMap<DemandId, Version>,
}

impl Hub {
    pub fn new(catalog: &Arc<Catalog>) -> Self {
        Self {
            records: Records::new(Arc::clone(catalog)),
            changes: Vec::new(),
            last_binding: BindingId::default(),
            target_versions: IdMap::default(),
            demand_versions: IdMap::default(),
        }
    }

    pub fn records(&self) -> &Records {
        &self.records
    }

    pub fn take_changes(&mut self) -> Vec<Rc<Change>> {
        std::mem::take(&mut self.changes)
    }

    /// Hands an emptied buffer back, to spare its allocation.
    pub fn recycle(&mut self, buffer: Vec<Rc<Change>>) {
        if self.changes.is_empty() {
            self.changes = buffer;
        }
    }

    /// Returns whether anything changed.
    pub fn commit(&mut self, write: Write) -> Result<bool, Conflict> {
        let is_unchanged =
            write.precondition.is_none_or(|(demand, version)| self.records.placement_version(demand) == version);
        if !is_unchanged || !write.ops.iter().all(|op| self.is_current(op)) {
            return Err(Conflict);
        }
        let earlier = self.changes.len();
        for op in write.ops {
            match op {
                Op::CreateBinding(binding, name) => {
                    let target = name.and_then(|name| self.records.target_id(&name)).unwrap_or(binding.target);
                    self.create_binding(Binding { target, ..binding });
                }
                Op::PutBinding(binding) => self.put_binding(binding),
                Op::PutDemand(demand) => self.put_demand(*demand),
                Op::CreateTarget(target) => {
                    let id = self.records.target_id(&target.name).unwrap_or(self.records.target_ids().len().into());
                    self.put_target(Target { id, ..*target });
                }
                Op::PutTarget(target) => self.put_target(*target),
            }
        }
        Ok(self.changes.len() > earlier)
    }

    fn is_current(&self, op: &Op) -> bool {
        let records = &self.records;
        match op {
            Op::CreateBinding(new, _) => records.demand(new.demand).is_some_and(|it| it.incarnation == new.owner),
            Op::PutBinding(new) => {
                records.binding(new.demand, new.target, new.id).is_some_and(|it| it.version == new.version)
            }
            Op::PutDemand(new) => records.demand(new.id).is_some_and(|it| it.version == new.version),
            Op::CreateTarget(new) => records.target_id(&new.name).is_none_or(|id| records.target(id).is_none()),
            Op::PutTarget(new) => records.target(new.id).is_some_and(|it| it.version == new.version),
        }
    }

    #[inline(always)]
    fn record(&mut self, change: Change) {
        let change = Rc::new(change);
        self.records.apply(&change);
        self.changes.push(change);
    }

    pub fn create_binding(&mut self, binding: Binding) -> Binding {
        self.last_binding = self.last_binding.next();
        let new = Binding { id: self.last_binding, version: Version(1), generation: Generation(1), ..binding };
        self.record(Change::Binding { old: None, new, gone: false });
        new
    }

    pub fn put_binding(&mut self, binding: Binding) {
        let Some(&old) = self.records.binding(binding.demand, binding.target, binding.id) else { return };
        if old != binding {
            let same_intent = Binding { status: old.status, finalizers: old.finalizers, ..binding } == old;
            let generation = if same_intent { old.generation } else { old.generation.next() };
            let new = Binding { version: old.version.next(), generation, ..binding };
            self.record(Change::Binding {
                old: Some(old),
                new,
                gone: new.is_deleting() && new.finalizers == Finalizers::NONE,
            });
        }
    }

    pub fn put_status(&mut self, demand: DemandId, target: TargetId, id: BindingId, status: BindingStatus) {
        if let Some(old) = self.records.binding(demand, target, id) {
            self.put_binding(Binding { status, ..*old });
        }
    }

    /// Creates it if it is missing.
    pub fn put_demand(&mut self, demand: Demand) {
        if self.records.demand(demand.id).is_none_or(|old| **old != demand) {
            let gone = demand.is_deleting() && demand.finalizers == Finalizers::NONE;
            self.store_demand(demand, gone);
        }
    }

    /// Creates it if it is missing.
    pub fn put_target(&mut self, target: Target) {
        if self.records.target(target.id).is_none_or(|old| **old != target) {
            let gone = target.is_released();
            self.store_target(target, gone);
        }
    }

    /// Removes a record at once, with no finalizer run. A demand's bindings go with it.
    pub fn lose(&mut self, subject: Subject) {
        match subject {
            Subject::Target(id) => {
                self.records.target(id).cloned().into_iter().for_each(|it| self.store_target((*it).clone(), true))
            }
            Subject::Demand(id) => {
                for old in self.records.bindings(id).clone().iter().copied() {
                    self.record(Change::Binding {
                        old: Some(old),
                        new: Binding { version: old.version.next(), ..old },
                        gone: true,
                    });
                }
                self.records.demand(id).cloned().into_iter().for_each(|it| self.store_demand((*it).clone(), true));
            }
        }
    }

    fn store_demand(&mut self, demand: Demand, gone: bool) {
        let version = self.demand_versions[demand.id].next();
        self.demand_versions[demand.id] = version;
        let old = self.records.demand(demand.id).cloned();
        // What is known of a wide demand is kept for as long as its generation stays.
        let spec = |it: &Demand| (it.replicas, it.clusters, it.revision);
        debug_assert!(old.iter().all(|old| old.generation != demand.generation || spec(old) == spec(&demand)));
        self.record(Change::Demand { old, new: Arc::new(Demand { version, ..demand }), gone });
    }

    fn store_target(&mut self, target: Target, gone: bool) {
        let version = self.target_versions[target.id].next();
        self.target_versions[target.id] = version;
        let old = self.records.target(target.id).cloned();
        self.record(Change::Target { old, new: Arc::new(Target { version, ..target }), gone });
    }
}
