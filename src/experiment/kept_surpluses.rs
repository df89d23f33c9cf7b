//! Finds the cycles that saw a surplus and kept it. Such a surplus is no lost wake-up, even if one more cycle would
//! happen to mend it.

use rustc_hash::FxHashMap;

use super::miscounts::needs_no_replacement;
use crate::checks::reading::wants;
use crate::fleet::{Actor, Change, Demand, DemandId, Mode, RecordKind, Records, Replicas, Time};
use crate::trace::Backlog;

#[derive(Default)]
struct DemandLog {
    last_status: Option<Time>,
    /// Whether the latest cycle has seen that status.
    is_informed: bool,
    /// For each cycle in time order, whether it kept a surplus.
    cycles: Vec<(Time, bool)>,
}

#[derive(Default)]
pub struct KeptSurpluses(FxHashMap<DemandId, DemandLog>);

/// Whether more are assigned than wanted, although no replacement is waited for.
fn has_needless_surplus(hub: &Records, demand: &Demand) -> bool {
    let settled = hub.placement(demand).filter(|it| needs_no_replacement(hub, demand, it));
    let running = settled.map(|it| it.status.running.min(wants::assigned(it, demand)));
    let (assigned, wanted) = (hub.placement(demand).map(|it| wants::assigned(it, demand)), wants::total(demand));
    demand.policy.mode == Mode::Divide && running.sum::<Replicas>() >= wanted && assigned.sum::<Replicas>() > wanted
}

impl KeptSurpluses {
    pub fn on_write(&mut self, at: Time, by: Actor, change: &Change) {
        if let (Actor::Member, Change::Binding { new, .. }) = (by, change) {
            let log = self.0.entry(new.demand).or_default();
            (log.last_status, log.is_informed) = (Some(at), false);
        }
    }

    pub fn on_cycle(&mut self, id: DemandId, backlog: &Backlog) {
        let log = self.0.entry(id).or_default();
        log.is_informed = log.last_status.is_none_or(|at| !backlog.may_hold(RecordKind::Binding, at));
    }

    /// All writes of the demand's latest cycle are stored.
    pub fn on_stored(&mut self, at: Time, demand: &Demand, hub: &Records) {
        let log = self.0.entry(demand.id).or_default();
        log.cycles.push((at, log.is_informed && has_needless_surplus(hub, demand)));
    }

    /// Whether the demand's last cycle up to then kept one.
    pub fn has_one(&self, id: DemandId, by: Time) -> bool {
        self.0.get(&id).and_then(|log| log.cycles.iter().rfind(|(at, _)| *at <= by)).is_some_and(|(_, kept)| *kept)
    }
}
