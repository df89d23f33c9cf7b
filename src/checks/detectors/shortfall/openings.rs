//! The targets on which a demand that goes everywhere might run more. They are few, even when it is short on many.

use itertools::Itertools;

use crate::checks::reading::{fit, room, wants};
use crate::fleet::{Demand, Part, TargetId, TargetSums, WIDE};
use crate::world::Truth;

#[derive(Clone, Default)]
pub struct Openings(TargetSums<0>);

/// It leaves out all that depends on reports and promises, which can only rule out more.
fn is_opening(truth: Truth<'_>, demand: &Demand, id: TargetId) -> bool {
    let own = wants::replicas_on(truth, demand, id);
    let could_grow = || {
        let most = own.admitted() + room::truly_on_member(truth, demand.id, id);
        most > own.running && (own.total() > 0 || most >= demand.replicas)
    };
    own.running < demand.replicas
        && truth.hub.target(id).is_some_and(|it| fit::is_truly_open(truth, demand, it))
        && could_grow()
}

impl Openings {
    /// In name order, for [`fit::find_among`]. Absent if that cannot be used, or would save nothing.
    pub fn list(&mut self, truth: Truth<'_>, demand: &Demand) -> Option<Vec<TargetId>> {
        let hub = truth.hub;
        if !fit::is_plainly_everywhere(truth, demand) || hub.binding_count_of(demand.id) < WIDE {
            return None;
        }
        let part = |id: TargetId| Part { counts: [], key: is_opening(truth, demand, id).then_some(()) };
        let summary = self.0.summary(hub, demand.id, truth.members.log(), || hub.targets().map(|it| it.id), part);
        Some(summary.listed.iter().map(|(_, id)| *id).sorted_by_key(|id| hub.rank(*id)).collect())
    }
}
