//! The trait for a user's scheduler.

use super::{Assignment, Cycle, DemandKind};
use crate::fleet;
use crate::protocol::external::{Answer, External};

/// Your scheduler. The world, the faults and the detectors stay fleetsim's, and nothing corrects what it assigns.
///
/// To be run twice with the same result, it may depend only on its cycles.
pub trait Scheduler {
    /// Where the cycle's demand should run.
    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Assignment;

    /// The scenario's profile keeps the other kinds. Unless this is overridden, it handles workloads only.
    fn handles(&self, kind: DemandKind) -> bool {
        kind == DemandKind::Workload
    }
}

pub(super) struct Adapter<S>(pub S);

impl<S: Scheduler> External for Adapter<S> {
    fn handles(&self, kind: fleet::DemandKind) -> bool {
        self.0.handles(DemandKind::of(kind))
    }

    fn answer(
        &mut self,
        cycle: &mut crate::scheduler::Cycle<'_>,
        built_in: &mut dyn crate::scheduler::Scheduler,
    ) -> Result<Answer, String> {
        let inner = crate::scheduler::Cycle { random: &mut *cycle.random, notes: &mut *cycle.notes, ..*cycle };
        let Assignment(mut answer) = self.0.decide(&mut Cycle { inner, built_in });
        answer.assign.get_or_insert_default();
        Ok(answer)
    }
}
