//! What a member does with a new revision: a Deployment's default rolling update.
//!
//! A quarter of the replicas stop first, and count as starting. Once new ones run, all are of the new revision.

use super::copy::{MemberCopy, Update};
use super::member::Member;
use crate::fleet::{Catalog, DemandId, Replicas};

/// An update that is under way stops no more than it has.
pub fn begin(copy: &mut MemberCopy) {
    let total = copy.counts.total();
    let old = copy.counts.running.min(total - total / 4);
    let stopping = copy.counts.running - old;
    copy.counts.running = old;
    copy.counts.starting += stopping;
    copy.held += stopping;
    copy.update = Some(Update { old, stopped: stopping + copy.update.map_or(0, |it| it.stopped), due: None });
}

/// How many replicas of the copy's new revision fit, if that many of those that take room now stay.
pub fn room(member: &Member, catalog: &Catalog, demand: DemandId, copy: &MemberCopy, staying: Replicas) -> Replicas {
    let mut used = member.used.clone();
    used.add(&catalog.request_on(demand, copy.target, copy.size.into()), staying - copy.counts.admitted());
    member.condition.capacity.room(&used, &catalog.request_on(demand, copy.target, copy.revision.size.into())).max(0)
}

/// The extra replicas of a surge are taken to need no room, as long as the copy fits once it is updated.
pub fn can_finish(member: &Member, catalog: &Catalog, demand: DemandId, copy: &MemberCopy) -> bool {
    let room = |staying: Replicas| room(member, catalog, demand, copy, staying);
    !copy.fails
        && !member.condition.runs_nothing()
        && (room(0) >= copy.counts.admitted() || room(copy.counts.running) > 0)
}

/// What does not fit at the new size goes back to pending.
pub fn finish(copy: &mut MemberCopy, fitting: Replicas) {
    let held = std::mem::take(&mut copy.held);
    (copy.counts.starting, copy.counts.running) = (copy.counts.starting - held, copy.counts.running + held);
    copy.limit_admitted(fitting);
    (copy.size, copy.update) = (copy.revision.size, None);
}
