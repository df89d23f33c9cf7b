//! An upstream scheduler, with `default` beside it for the kinds of demand that the upstream lacks.

use super::default::DefaultScheduler;
use super::{Cycle, Decision, Edit, Scheduler, WakeEvent};
use crate::fleet::{Change, Demand, DemandId, DemandKind, Records, Time};

pub struct ByKind<S> {
    own: S,
    kinds: &'static [DemandKind],
    others: DefaultScheduler,
    has_others: bool,
    woken: Vec<DemandId>,
}

impl<S> ByKind<S> {
    pub fn new(own: S, kinds: &'static [DemandKind], others: DefaultScheduler) -> Self {
        Self { own, kinds, others, has_others: false, woken: Vec::new() }
    }
}

impl<S: Scheduler> ByKind<S> {
    fn of(&mut self, demand: &Demand) -> &mut dyn Scheduler {
        if self.kinds.contains(&demand.kind()) { &mut self.own } else { &mut self.others }
    }
}

impl<S: Scheduler> Scheduler for ByKind<S> {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>) {
        let is_own = |id: &DemandId| self.kinds.contains(&view.catalog().demands[*id].kind);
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
