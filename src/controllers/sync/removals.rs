//! The copies of wide demands that only wait for the answer to their removal, and that a reconcile can pass over.

use std::collections::BTreeSet;

use crate::fleet::{DemandId, Scope, TargetId};

#[derive(Clone, Default)]
pub struct OpenRemovals(BTreeSet<(DemandId, TargetId)>);

impl OpenRemovals {
    pub fn add(&mut self, demand: DemandId, target: TargetId) {
        self.0.insert((demand, target));
    }

    pub fn of(&self, demand: DemandId) -> impl Iterator<Item = TargetId> {
        self.0.range((demand, TargetId::default())..).take_while(move |it| it.0 == demand).map(|it| it.1)
    }

    /// Takes out those that a reconcile is about to look at.
    pub fn remove(&mut self, demand: DemandId, scope: &Scope) {
        if self.0.is_empty() {
            return;
        }
        let targets: Vec<TargetId> = match scope {
            Scope::All => self.of(demand).collect(),
            Scope::Only(targets) => targets.clone(),
        };
        targets.into_iter().for_each(|target| _ = self.0.remove(&(demand, target)));
    }
}
