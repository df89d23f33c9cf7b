//! Hosts somebody else's scheduler, which answers by names. What it assigns is stored as it stands, right or wrong.

mod alertness;
mod answer;

use std::cell::RefCell;
use std::rc::Rc;

pub use alertness::WakeOn;
pub use answer::Answer;

use self::alertness::Alertness;
use super::rules::Rules;
use super::{Cycle, Decision, Edit, Profile, Scheduler, WakeEvent};
use crate::fleet::{Demand, DemandId, DemandKind, IdMap, Records, Time};

/// Each new cluster wakes its request, so a scheduler that always makes one would never stop.
const MOST_CLUSTERS_MADE: u32 = 1000;

/// Why a guest's run has no result. After the first, the guest is not asked again.
pub type Complaint = Rc<RefCell<Option<String>>>;

pub trait Guest {
    fn handles(&self, kind: DemandKind) -> bool;

    fn observe(&mut self, _notice: WakeEvent<'_>) {}

    /// `built_in` is the profile's own scheduler.
    fn answer(&mut self, cycle: &mut Cycle<'_>, built_in: &mut dyn Scheduler) -> Result<Answer, String>;

    /// Puts what was wrong with its last answer into words for the user.
    fn complain(&mut self, why: String) -> String {
        why
    }
}

/// Who made a demand's last answer, and so decides what wakes it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Author {
    #[default]
    Nobody,
    Guest,
    BuiltIn,
}

pub struct Host<G> {
    guest: G,
    built_in: Box<dyn Scheduler>,
    rules: Rules,
    alertness: Alertness,
    authors: IdMap<DemandId, Author>,
    clusters_made: IdMap<DemandId, u32>,
    complaint: Complaint,
}

impl<G: Guest> Host<G> {
    pub fn new(guest: G, profile: &Profile, complaint: Complaint) -> Self {
        let (alertness, authors, clusters_made) = Default::default();
        Self {
            guest,
            built_in: profile.scheduler(),
            rules: profile.rules(),
            alertness,
            authors,
            clusters_made,
            complaint,
        }
    }
}

impl<G: Guest> Scheduler for Host<G> {
    fn wake(&mut self, view: &Records, event: WakeEvent<'_>, now: Time, woken: &mut Vec<DemandId>) {
        self.guest.observe(event);
        self.built_in.wake(view, event, now, woken);
        let is_guests = |id: DemandId| self.guest.handles(view.catalog().demands[id].kind);
        woken.retain(|id| self.authors[*id] != Author::Guest);
        woken
            .extend(alertness::always_woken(event).filter(|id| is_guests(*id) && self.authors[*id] != Author::BuiltIn));
        self.alertness.wake(view, event, woken);
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        let demand = cycle.demand;
        if !self.guest.handles(demand.kind()) {
            return self.built_in.decide(cycle);
        }
        if self.complaint.borrow().is_some() {
            return Decision::default();
        }
        let decided = self.guest.answer(cycle, self.built_in.as_mut()).and_then(|answer| {
            let (wake, delegated) = (answer.wake.clone(), answer.origin.is_some());
            let decision = answer.into_decision(cycle, &self.rules)?;
            let is_new =
                |edit: &Edit| matches!(edit, Edit::MakeCluster { name, .. } if cycle.view.target_id(name).is_none());
            self.clusters_made[demand.id] += u32::from(decision.edits.iter().any(is_new));
            if self.clusters_made[demand.id] > MOST_CLUSTERS_MADE {
                return Err(format!("it made more than {MOST_CLUSTERS_MADE} clusters for one request"));
            }
            self.authors[demand.id] = if delegated { Author::BuiltIn } else { Author::Guest };
            let usual = || if delegated { Vec::new() } else { WakeOn::usual(demand, decision.outcome) };
            self.alertness.set(demand.id, &wake.unwrap_or_else(usual));
            Ok(decision)
        });
        decided.unwrap_or_else(|why| {
            *self.complaint.borrow_mut() = Some(self.guest.complain(why));
            Decision::default()
        })
    }

    fn release(&mut self, view: &Records, demand: &Demand) -> Vec<Edit> {
        self.alertness.set(demand.id, &[]);
        if self.authors[demand.id] == Author::Guest {
            return answer::vacate(view, demand, |_| false);
        }
        self.built_in.release(view, demand)
    }
}
