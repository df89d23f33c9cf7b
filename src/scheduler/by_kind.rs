//! Two schedulers as one: the first for some kinds of demand, and the second for the others.

use super::{Cycle, Decision, Edit, Scheduler, WakeEvent};
use crate::fleet::{Change, Demand, DemandId, DemandKind, Records, Time};

#[derive(Clone)]
pub struct ByKind<S, D> {
    own: S,
    kinds: &'static [DemandKind],
    others: D,
    has_others: bool,
    woken: Vec<DemandId>,
}

impl<S, D> ByKind<S, D> {
    pub fn new(own: S, kinds: &'static [DemandKind], others: D) -> Self {
        Self { own, kinds, others, has_others: false, woken: Vec::new() }
    }
}

impl<S: Scheduler, D: Scheduler> ByKind<S, D> {
    fn of(&mut self, demand: &Demand) -> &mut dyn Scheduler {
        if self.kinds.contains(&demand.kind()) { &mut self.own } else { &mut self.others }
    }
}

impl<S: Scheduler + Clone, D: Scheduler + Clone> Scheduler for ByKind<S, D> {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>) {
        let is_own = |id: &DemandId| self.kinds.contains(&view.demand_kind(*id));
        self.has_others |= matches!(event, WakeEvent::Change(Change::Demand { new, .. }) if !is_own(&new.id));
        self.own.wake(view, event, now, &mut self.woken);
        woken.extend(self.woken.drain(..).filter(is_own));
        if self.has_others {
            self.others.wake(view, event, now, &mut self.woken);
            woken.extend(self.woken.drain(..).filter(|id| !is_own(id)));
        }
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        self.of(cycle.demand).decide(cycle)
    }

    fn release(&mut self, view: &Records, demand: &Demand) -> Vec<Edit> {
        self.of(demand).release(view, demand)
    }
}
