//! When the scheduler's writes failed, and from when on a retry could have worked.

use crate::fleet::{ControllerName, DemandId, Subject, Time, Verb};
use crate::trace::Fact;

#[derive(Default)]
pub struct FailedWrites {
    /// In time order.
    failures: Vec<(Time, DemandId)>,
    /// How many `api_errors` are in force.
    faults: usize,
    /// The times at which the last of those in force ended, and those of the failures while there was none.
    calm: Vec<Time>,
}

impl FailedWrites {
    pub fn observe(&mut self, at: Time, fact: &Fact) {
        match *fact {
            Fact::Action { verb: Verb::ApiErrors, ended: false, .. } => self.faults += 1,
            Fact::Action { verb: Verb::ApiErrors, ended: true, .. } => self.faults = self.faults.saturating_sub(1),
            Fact::Failed { by: ControllerName::SCHEDULER, subject: Subject::Demand(id), .. } => {
                self.failures.push((at, id))
            }
            _ => return,
        }
        self.calm.extend((self.faults == 0).then_some(at));
    }

    /// The first moment without API errors, after the demand's first failed write since `from`.
    pub fn chance_to_retry(&self, id: DemandId, from: Time) -> Option<Time> {
        let (failed_at, _) = self.failures.iter().find(|(at, of)| *of == id && *at >= from)?;
        self.calm.iter().copied().find(|at| at >= failed_at)
    }
}
