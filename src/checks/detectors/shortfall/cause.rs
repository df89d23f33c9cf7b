//! Why a demand is short, read from the state of the world.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::checks::reading::fit::{self, Fits};
use crate::checks::reading::{eligibility, reports, room, wants};
use crate::checks::replica_status::{self, ReplicaStatus, ShortTargets};
use crate::fleet::{Binding, BindingState, Cause, Demand, Name, Replicas, Target, TargetId, TargetSums, visits};
use crate::world::{MemberCopy, Truth};

/// Why some of the missing replicas are missing.
#[derive(Clone, Debug, PartialEq)]
pub struct Reason {
    pub cause: Cause,
    /// The target to which they are assigned. Absent if they are not, or if lack of room elsewhere keeps them there.
    pub target: Option<TargetId>,
    pub count: Replicas,
    pub api: Option<Name>,
    /// Whether a rollout has not let them through.
    pub is_held: bool,
    /// Whether at least one of them could be running.
    pub could_run: bool,
}

/// Its starting replicas are not to be moved, and no control plane can make them run.
fn is_held_by_release(copy: &MemberCopy) -> bool {
    copy.counts.starting > 0 && (copy.fails || !copy.is_starting())
}

/// How many of each demand's missing replicas no control plane can help: a release holds them, or their member hides its
/// fault.
#[derive(Clone)]
pub struct BeyondHelp(TargetSums<1>);

impl Default for BeyondHelp {
    fn default() -> Self {
        Self(TargetSums::ignoring_targets())
    }
}

impl BeyondHelp {
    pub fn replicas(&mut self, truth: Truth<'_>, demand: &Demand) -> Replicas {
        let on_target = |binding: &Binding| {
            let copy = wants::copy_on(truth, demand, binding.target);
            let counts = copy.map(MemberCopy::as_before_update).unwrap_or_default();
            match reports::hides_a_fault(truth, demand, binding.target) {
                true => (wants::assigned(binding, demand) - counts.running).max(0),
                false if copy.is_some_and(is_held_by_release) => counts.starting,
                false => 0,
            }
        };
        if !truth.members.has_misbehaved && demand.revision.number.released().is_none() {
            return 0;
        }
        let part = |binding: &Binding| [if binding.serves(demand) { on_target(binding) } else { 0 }];
        self.0.over_bindings(truth.hub, demand.id, truth.members.log(), part)[0]
    }
}

/// The most telling first. There is always one.
///
/// `cycle_ran` is whether a scheduling cycle has run since there was both a shortfall and a place for it.
pub fn reasons(
    truth: Truth<'_>,
    demand: &Demand,
    status: ReplicaStatus,
    short_on: Option<&ShortTargets>,
    cycle_ran: bool,
) -> Vec<Reason> {
    let of_fleet = || of_fleet(truth, demand, status, cycle_ran);
    let of_copies = short_on.and_then(|targets| of_short_copies(truth, demand, status, targets));
    debug_assert!(of_copies.iter().all(|it| *it == visits::uncounted(of_fleet)));
    let mut reasons = of_copies.unwrap_or_else(of_fleet);
    let is_any_held = reasons.iter().any(|it| it.is_held);
    reasons.sort_by_cached_key(|it| {
        let class: u8 = match it.cause {
            // A dead cluster may be what uses up a rollout's allowance, but the healthy ones are what it holds back.
            Cause::Unreachable if is_any_held => 2,
            _ if it.is_held => 1,
            Cause::StillStarting | Cause::NotDelivered => 4,
            _ if it.target.is_none() => 3,
            _ => 0,
        };
        (class, Reverse(it.count), it.target.map(|id| truth.hub.rank(id)))
    });
    reasons
}

/// Absent if all that the binding assigns run. `fits` says whether one of them has a place.
fn of_binding(truth: Truth<'_>, demand: &Demand, binding: &Binding, fits: impl FnOnce() -> bool) -> Option<Reason> {
    let copy = wants::copy_on(truth, demand, binding.target);
    let running = copy.map_or(0, |copy| copy.as_before_update().running);
    let count = wants::counted(demand, wants::assigned(binding, demand)) - running;
    (count > 0).then(|| {
        let is_beyond_help =
            copy.is_some_and(is_held_by_release) || reports::hides_a_fault(truth, demand, binding.target);
        Reason { count, could_run: !is_beyond_help && fits(), ..obstacle(truth, demand, binding) }
    })
}

/// As [`of_fleet`], for a demand that goes everywhere. Absent unless its bindings account for all that is missing.
fn of_short_copies(
    truth: Truth<'_>,
    demand: &Demand,
    status: ReplicaStatus,
    short_on: &ShortTargets,
) -> Option<Vec<Reason>> {
    let fits = Fits::among(truth, demand, &[]);
    let bindings = short_on.iter().inspect(|_| visits::add(1)).flat_map(|id| truth.hub.bindings_on(demand.id, id));
    let stuck = bindings.filter(|it| it.serves(demand));
    let reasons: Vec<Reason> = stuck.filter_map(|it| of_binding(truth, demand, it, || fits.on(it.target))).collect();
    (reasons.iter().map(|it| it.count).sum::<Replicas>() >= status.missing().max(1)).then_some(reasons)
}

fn of_fleet(truth: Truth<'_>, demand: &Demand, status: ReplicaStatus, cycle_ran: bool) -> Vec<Reason> {
    let fits = Fits::new(truth, demand);
    let fits_elsewhere = fits.beyond_assigned().is_some();
    let may_grow = |id: TargetId| wants::max_raised_to(demand, id) > wants::replicas_on(truth, demand, id).admitted();
    let is_full = |id: TargetId| fit::capacity(truth, demand, id) < wants::max_raised_to(demand, id);
    let lacks_room =
        !fits_elsewhere && truth.hub.targets().any(|it| may_grow(it.id) && is_full(it.id) && fits.may_grow_on(it));
    // A copy for every cluster is wanted where it is, and no other place can make up for it.
    let wanted_on = wants::is_everywhere(demand).then(|| replica_status::wanted_on(truth, demand));
    let wanted_on: Option<FxHashSet<TargetId>> = wanted_on.filter(|all| !all.is_empty()).map(FromIterator::from_iter);
    let stuck = truth.hub.placement(demand).filter(|it| wanted_on.iter().all(|all| all.contains(&it.target)));
    let has_place = |id: TargetId| (fits_elsewhere && wanted_on.is_none()) || fits.on(id);
    let mut reasons: Vec<Reason> =
        stuck.filter_map(|it| of_binding(truth, demand, it, || has_place(it.target))).collect();
    let unassigned = status.missing() - reasons.iter().map(|reason| reason.count).sum::<Replicas>();
    let is_hidden = |target: &Target| {
        let truly = room::truly_on_member(truth, demand.id, target.id);
        let seems_to_fit =
            || fit::is_open(truth, demand, target) && room::on_member(truth, demand.id, target.id) >= truly;
        truly > 0 && may_grow(target.id) && fit::is_truly_open(truth, demand, target) && !seems_to_fit()
    };
    let mut misreporting = truth.hub.targets().filter(|it| truth.members.get(it.id).condition.misreport.is_some());
    let cause = match (fits_elsewhere, lacks_room) {
        (true, _) if cycle_ran => Cause::NotPlaced,
        (true, _) => Cause::NeverWoken,
        (false, _) if misreporting.any(|it| is_hidden(it)) => Cause::Misreported,
        (false, true) => Cause::NoCapacity,
        (false, false) => Cause::NoEligibleTarget,
    };
    let mut rest =
        Reason { cause, target: None, count: unassigned.max(0), api: None, is_held: false, could_run: fits_elsewhere };
    if lacks_room && wanted_on.is_none() {
        // Replicas stay on an unreachable cluster when all others are full. Then the cause is lack of room.
        rest.count += reasons.extract_if(.., |it| it.cause == Cause::Unreachable).map(|it| it.count).sum::<Replicas>();
    }
    reasons.extend((rest.count > 0 || reasons.is_empty()).then_some(rest));
    reasons
}

fn obstacle(truth: Truth<'_>, demand: &Demand, binding: &Binding) -> Reason {
    let (member, own) = (truth.members.get(binding.target), wants::replicas_on(truth, demand, binding.target));
    let (api, assigned) =
        (eligibility::missing_api(&demand.policy, &member.condition.apis), wants::assigned(binding, demand));
    let copy = wants::copy_on(truth, demand, binding.target);
    let cause = match truth.hub.target(binding.target) {
        None => Cause::TargetGone,
        Some(target) if target.is_terminating() => Cause::TerminatingCluster,
        Some(_) if !member.exists() && truth.members.machines().contains(&binding.target) => Cause::StillStarting,
        Some(_) if !member.exists() => Cause::NotDelivered,
        Some(_) if !member.is_reachable() => Cause::Unreachable,
        Some(_) if member.condition.degraded => Cause::Degraded,
        Some(_) if own.pending > 0 => Cause::NoCapacity,
        Some(_) if copy.is_some_and(|it| it.fails && own.starting > 0) => Cause::FailingRevision,
        Some(_) if copy.is_some_and(|it| own.starting > 0 && !it.is_starting()) => Cause::NoCapacity,
        Some(_) if own.total() >= assigned => Cause::StillStarting,
        Some(_) if api.is_some() => Cause::MissingApi,
        Some(_) if member.misreports_health() => Cause::Misreported,
        Some(_) => Cause::NotDelivered,
    };
    let awaits_rollout = binding.share(demand) < assigned || binding.state == BindingState::Scheduled;
    Reason {
        cause,
        target: Some(binding.target),
        count: 0,
        api: api.filter(|_| cause == Cause::MissingApi).cloned(),
        is_held: cause == Cause::NotDelivered && demand.policy.rules.is_paced && awaits_rollout,
        could_run: false,
    }
}
