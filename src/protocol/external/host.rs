//! Asks an external scheduler for its answers. What it assigns is stored unchanged, right or wrong.

use std::cell::RefCell;
use std::rc::Rc;

use super::answer::{self, Answer};
use super::subscriptions::{self, WakeOn, WakeSubscriptions};
use crate::fleet::{Demand, DemandId, DemandKind, IdMap, Records, Time};
use crate::scheduler::{Conventions, Cycle, Decision, Edit, Scheduler, WakeEvent};

/// Each new cluster wakes its request, so a scheduler that always makes one would never stop.
const MAX_CLUSTERS_MADE: u32 = 1000;

/// Why a run has no result. After its first error, the external scheduler is not asked again.
pub type FirstError = Rc<RefCell<Option<String>>>;

pub trait External {
    fn handles(&self, kind: DemandKind) -> bool;

    fn observe(&mut self, _event: WakeEvent<'_>) {}

    /// `built_in` is the profile's own scheduler.
    fn answer(&mut self, cycle: &mut Cycle<'_>, built_in: &mut dyn Scheduler) -> Result<Answer, String>;

    /// Puts what was wrong with its last answer into words for the user.
    fn describe_error(&mut self, why: String) -> String {
        why
    }
}

/// Who made a demand's last answer, and so decides what wakes it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum DecidedBy {
    #[default]
    Nobody,
    External,
    BuiltIn,
}

/// A clone shares the external scheduler, whose state cannot be copied. So a run that has one is never forked.
#[derive(Clone)]
pub struct ExternalScheduler {
    external: Rc<RefCell<dyn External>>,
    built_in: Box<dyn Scheduler>,
    conventions: Conventions,
    subscriptions: WakeSubscriptions,
    decided_by: IdMap<DemandId, DecidedBy>,
    clusters_made: IdMap<DemandId, u32>,
    error: FirstError,
}

impl ExternalScheduler {
    pub fn new(
        external: impl External + 'static,
        built_in: Box<dyn Scheduler>,
        conventions: Conventions,
        error: FirstError,
    ) -> Self {
        let (subscriptions, decided_by, clusters_made) = Default::default();
        Self {
            external: Rc::new(RefCell::new(external)),
            built_in,
            conventions,
            subscriptions,
            decided_by,
            clusters_made,
            error,
        }
    }
}

impl Scheduler for ExternalScheduler {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>) {
        self.external.borrow_mut().observe(event);
        self.built_in.wake(view, event, now, woken);
        let is_external = |id: DemandId| self.external.borrow().handles(view.demand_kind(id));
        woken.retain(|id| self.decided_by[*id] != DecidedBy::External);
        woken.extend(
            subscriptions::always_woken(event)
                .filter(|id| is_external(*id) && self.decided_by[*id] != DecidedBy::BuiltIn),
        );
        self.subscriptions.wake(view, event, woken);
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        let demand = cycle.demand;
        if !self.external.borrow().handles(demand.kind()) {
            return self.built_in.decide(cycle);
        }
        if self.error.borrow().is_some() {
            return Decision::default();
        }
        let answer = self.external.borrow_mut().answer(cycle, self.built_in.as_mut());
        let decided = answer.and_then(|answer| {
            let (wake, delegated) = (answer.wake.clone(), answer.origin.is_some());
            let decision = answer.into_decision(cycle.view, demand, cycle.now, &self.conventions, cycle.notes)?;
            let is_new =
                |edit: &Edit| matches!(edit, Edit::MakeCluster { name, .. } if cycle.view.target_id(name).is_none());
            self.clusters_made[demand.id] += u32::from(decision.edits.iter().any(is_new));
            if self.clusters_made[demand.id] > MAX_CLUSTERS_MADE {
                return Err(format!("it made more than {MAX_CLUSTERS_MADE} clusters for one request"));
            }
            self.decided_by[demand.id] = if delegated { DecidedBy::BuiltIn } else { DecidedBy::External };
            let usual = || if delegated { Vec::new() } else { WakeOn::usual(demand, decision.outcome) };
            self.subscriptions.set(demand.id, &wake.unwrap_or_else(usual));
            Ok(decision)
        });
        decided.unwrap_or_else(|why| {
            *self.error.borrow_mut() = Some(self.external.borrow_mut().describe_error(why));
            Decision::default()
        })
    }

    fn release(&mut self, view: &Records, demand: &Demand) -> Vec<Edit> {
        self.subscriptions.set(demand.id, &[]);
        if self.decided_by[demand.id] == DecidedBy::External {
            return answer::release_claims(view, demand, |_| false);
        }
        self.built_in.release(view, demand)
    }
}
