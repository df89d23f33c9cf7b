//! Which copies a release has yet to reach, and what keeps it from them.

use crate::checks::reading::{budget, eligibility, reports, room, wants};
use crate::fleet::{Binding, Cause, Demand, FilterCache, TargetId, TargetSums};
use crate::world::{MemberCopy, Truth};

/// How a profile means a release to reach the copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pacing {
    AtOnce,
    /// Within the workload's `rollout`.
    Limited,
}

/// The copies that are part of its placement, and have replicas.
pub fn copies<'a>(truth: Truth<'a>, demand: &'a Demand) -> impl Iterator<Item = (&'a Binding, &'a MemberCopy)> {
    truth.hub.placement(demand).filter_map(move |it| Some((it, copy_of(truth, demand, it)?)))
}

/// Absent unless it has replicas.
pub fn copy_of<'a>(truth: Truth<'a>, demand: &Demand, binding: &Binding) -> Option<&'a MemberCopy> {
    wants::copy_on(truth, demand, binding.target).filter(|copy| copy.counts.total() > 0)
}

/// Whether it and all that are placed with it are available there, both truly and by the hub's records.
pub fn is_available(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    let hub = truth.hub;
    let group = hub.catalog().demands[demand.id].group.iter().flat_map(|ids| ids.iter());
    group.filter_map(|id| hub.active_demand(*id)).map(|it| &**it).chain([demand]).all(|demand| {
        let is_whole =
            |it: &Binding| budget::is_available(truth, demand, it) && budget::seems_available(hub, demand, it);
        hub.bindings_on(demand.id, target).iter().any(|it| it.serves(demand) && is_whole(it))
    })
}

/// How a release stands as a whole.
#[derive(Clone, Copy)]
pub struct Outlook {
    /// Whether its pacing lets one more available copy be updated.
    pub is_allowed: bool,
    /// Whether nothing keeps it from some copy.
    pub could_go_on: bool,
}

/// Spares a wide workload a look at all its copies for each sample.
#[derive(Clone, Default)]
pub struct Outlooks {
    bindings: TargetSums<4>,
    /// The copies that nothing keeps the release from.
    free: TargetSums<2>,
    matching: FilterCache,
}

impl Outlooks {
    pub fn get(&mut self, truth: Truth<'_>, demand: &Demand, pacing: Pacing) -> Outlook {
        let (hub, policy) = (truth.hub, &demand.policy);
        // Availability in a group depends on the other workloads, whose bindings the sums do not follow.
        if hub.catalog().demands[demand.id].group.is_some() {
            self.bindings.forget(demand.id);
        }
        let [scheduled, live, assigned, available] =
            self.bindings.over_bindings(hub, demand.id, truth.members.log(), |it| {
                let scheduled = (!it.is_unscheduled()).into();
                match it.serves(demand) {
                    true => [scheduled, 1, it.share(demand), is_available(truth, demand, it.target).into()],
                    false => [scheduled, 0, 0, 0],
                }
            });
        // Where profiles count the copies that a workload should have differently, the largest count is taken.
        let mut full = budget::full_count(hub, demand, live, assigned, &mut self.matching).max(live);
        if policy.rules.is_paced && demand.clusters.is_none() {
            full = full.max(scheduled).max(policy.only.as_ref().map_or(0, Vec::len) as i64);
        }
        let is_allowed =
            pacing == Pacing::AtOnce || available > full - budget::count(policy.rollout.max_unavailable, full);
        Outlook { is_allowed, could_go_on: self.could_go_on(truth, demand, is_allowed) }
    }

    fn could_go_on(&mut self, truth: Truth<'_>, demand: &Demand, is_allowed: bool) -> bool {
        let is_free = |binding: &Binding, is_allowed: bool, room: Room| {
            let copy = copy_of(truth, demand, binding).filter(|_| binding.serves(demand));
            copy.is_some_and(|copy| obstacle(truth, demand, binding, copy, is_allowed, room) == Cause::NeverWoken)
        };
        // Room depends on other workloads too, so the sums leave it out.
        let [always, if_allowed] = self.free.over_bindings(truth.hub, demand.id, truth.members.log(), |it| {
            [false, true].map(|is_allowed| is_free(it, is_allowed, Room::Ignored).into())
        });
        let has_room = || truth.hub.placement(demand).any(|it| is_free(it, is_allowed, Room::Checked));
        (if is_allowed { if_allowed } else { always }) > 0 && (truth.hub.catalog().sizes.is_empty() || has_room())
    }
}

/// Whether a larger revision has to fit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Checked,
    Ignored,
}

/// What keeps the release from this copy. It is `NeverWoken` if nothing does.
fn obstacle(
    truth: Truth<'_>,
    demand: &Demand,
    binding: &Binding,
    copy: &MemberCopy,
    is_allowed: bool,
    room: Room,
) -> Cause {
    let (member, has_it) = (truth.members.get(copy.target), copy.revision.number == demand.revision.number);
    let is_let_through = binding.revision.number == demand.revision.number;
    let lacks_room = || {
        let held = truth.hub.catalog().request_on(demand.id, copy.target, binding.sizes());
        held.most(&truth.hub.request_on(demand.id, copy.target)) != *held
            && room::promised_on_member(truth, demand.id, copy.target) < binding.share(demand)
    };
    match truth.hub.target(copy.target) {
        _ if has_it && copy.fails => Cause::FailingRevision,
        None => Cause::Unreachable,
        Some(target) if target.is_terminating() => Cause::TerminatingCluster,
        Some(_) if !member.is_reachable() => Cause::Unreachable,
        Some(_) if member.condition.degraded => Cause::Degraded,
        Some(_) if has_it && copy.is_starting() && copy.counts.pending == 0 => Cause::StillStarting,
        Some(_) if has_it => Cause::NoCapacity,
        Some(_) if eligibility::missing_api(&demand.policy, &member.condition.apis).is_some() => Cause::MissingApi,
        Some(_) if reports::misleads(truth, demand, copy.target) => Cause::Misreported,
        Some(_) if !is_let_through && room == Room::Checked && lacks_room() => Cause::NoCapacity,
        Some(_) if is_let_through || is_allowed || copy.fails => Cause::NeverWoken,
        Some(_) => Cause::NoAllowance,
    }
}

/// For each of those copies, the most telling first.
pub fn obstacles<'a>(
    truth: Truth<'a>,
    demand: &Demand,
    is_allowed: bool,
    behind: impl Iterator<Item = (&'a Binding, &'a MemberCopy)>,
) -> Vec<(Cause, TargetId)> {
    let mut all: Vec<(Cause, TargetId)> = behind
        .map(|(binding, copy)| (obstacle(truth, demand, binding, copy, is_allowed, Room::Checked), copy.target))
        .collect();
    all.sort_by_key(|(cause, target)| {
        let class: u8 = match cause {
            Cause::FailingRevision => 0,
            Cause::NoAllowance => 1,
            Cause::NeverWoken => 3,
            Cause::StillStarting => 4,
            _ => 2,
        };
        (class, truth.hub.rank(*target))
    });
    all
}
