//! How what runs breaks a demand's policy at one moment, and whether there is a good reason.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::checks::reading::fit::{self, Fits};
use crate::checks::reading::spread::{self, Domains};
use crate::checks::reading::{eligibility, room, wants};
use crate::fleet::{
    Aspect, Binding, Cause, Demand, Detail, Effect, Excuse, Mode, Replicas, Target, TargetId, Time, Unneeded,
};
use crate::world::Truth;

#[derive(Clone, Debug)]
pub struct Breach {
    pub cause: Cause,
    pub target: Option<TargetId>,
    pub detail: Detail,
    /// Whether the target only lacks an API.
    pub is_api_gap: bool,
}

impl Breach {
    /// A copy that is larger than a duplicate asks for has nothing to be replaced by.
    pub fn is_replaceable(&self, demand: &Demand) -> bool {
        self.cause != Cause::Surplus || demand.policy.mode == Mode::Divide
    }
}

/// What has happened to a demand, where that decides whether its policy's language leaves replicas alone.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// The targets that an edit ruled out while it ran there.
    pub edited_out: SmallVec<[TargetId; 2]>,
    pub edited_at: Option<Time>,
    /// Whether it ran before the story began, so that anything may have happened since it was placed.
    pub was_placed: bool,
    /// Whether a target's labels changed while it ran there.
    pub was_relabelled: bool,
    /// Whether it last came to break its spread through a change of the fleet, and not of its own placement.
    pub fleet_broke_spread: bool,
}

/// A running copy that has a binding, on a member that is reachable and not terminating.
pub struct Copy<'a> {
    target: &'a Target,
    running: Replicas,
    /// How many of those the policy allows.
    allowed: Replicas,
    binding: &'a Binding,
}

impl<'a> Copy<'a> {
    pub fn new(truth: Truth<'a>, demand: &Demand, target: &'a Target, running: Replicas) -> Option<Self> {
        if running <= 0 || !truth.members.get(target.id).is_reachable() || target.is_terminating() {
            return None;
        }
        // A copy without a binding is a leak, and one whose binding is deleting an orphan.
        let bindings = truth.hub.bindings_on(demand.id, target.id).iter();
        let binding = bindings
            .filter(|it| !it.is_deleting() && it.owner == demand.incarnation)
            .min_by_key(|it| it.is_unscheduled())?;
        Some(Self { target, running, allowed: running, binding })
    }

    /// Whether the scheduler has dropped it, and it waits to be deleted.
    pub fn is_outgoing(&self) -> bool {
        self.binding.is_unscheduled()
    }

    pub fn staying(&self) -> Replicas {
        if self.is_outgoing() { 0 } else { self.allowed }
    }

    fn leaving(&self, demand: &Demand) -> Replicas {
        wants::counted(demand, self.running) - self.staying()
    }

    /// Whether some of it has to go, although the scheduler has not dropped it.
    pub fn is_undropped(&self, demand: &Demand) -> bool {
        self.leaving(demand) != 0 && !self.is_outgoing()
    }
}

fn copies<'a>(truth: Truth<'a>, demand: &'a Demand) -> SmallVec<[Copy<'a>; 4]> {
    wants::copies(truth, demand).filter_map(|(target, own)| Copy::new(truth, demand, target, own.running)).collect()
}

/// `copies` are in the order of their targets' ids.
fn copy_on<'a, 'b>(copies: &'b [Copy<'a>], target: TargetId) -> Option<&'b Copy<'a>> {
    copies.binary_search_by_key(&target, |copy| copy.target.id).ok().map(|position| &copies[position])
}

fn breach(cause: Cause, target: Option<&Target>, have: Replicas, want: Option<Replicas>, is_ignored: bool) -> Breach {
    let detail =
        Detail { have: Some(have), want, excuse: is_ignored.then_some(Excuse::IgnoredOncePlaced), ..Detail::default() };
    Breach { cause, target: target.map(|it| it.id), detail, is_api_gap: false }
}

/// Those with an excuse are notes. Also returns whether any verdict depends on where else the demand would fit.
pub fn find(truth: Truth<'_>, demand: &Demand, history: &History) -> (Vec<Breach>, bool) {
    let mut copies = copies(truth, demand);
    let mut breaches: Vec<Breach> = Vec::new();
    of_each_copy(truth, demand, history, &mut copies, &mut breaches);
    of_all_copies(truth, demand, history, &mut copies, &mut breaches);
    let spare = copies.iter().map(|it| it.running).sum::<Replicas>() - wants::total(demand);
    if spare > 0 && !wants::is_everywhere(demand) {
        let has_replacement = copies.iter().any(|it| it.allowed > 0);
        for Breach { detail, .. } in breaches.iter_mut().filter(|it| it.cause == Cause::Ineligible) {
            let is_replaced = has_replacement && detail.have <= Some(spare);
            detail.unneeded = Some(if is_replaced { Unneeded::All } else { Unneeded::Part });
        }
    }
    let mut depends_on_fit = false;
    if breaches.iter().any(|it| it.detail.excuse.is_none()) {
        let excuse = replacement(truth, demand, &copies, &mut depends_on_fit);
        let replaceable = breaches.iter_mut().filter(|it| it.is_replaceable(demand));
        replaceable.for_each(|it| it.detail.excuse = it.detail.excuse.or(excuse));
    }
    if !spread::limits(truth, demand).is_empty() {
        breaches.extend(of_spread(truth, demand, history, &copies, &mut depends_on_fit));
    }
    (breaches, depends_on_fit)
}

pub fn of_each_copy(
    truth: Truth<'_>,
    demand: &Demand,
    history: &History,
    copies: &mut [Copy<'_>],
    breaches: &mut Vec<Breach>,
) {
    let (policy, ignored) = (&demand.policy, demand.policy.rules.ignored_once_placed);
    let alternative = wants::alternative_in_use(truth, demand).flatten();
    let may_be_by_labels = history.was_placed || history.was_relabelled;
    for copy in copies {
        let target = copy.target;
        let api = eligibility::missing_api(policy, &truth.members.get(target.id).condition.apis);
        // No change of labels explains a cluster that the policy does not name.
        let by_edit = history.edited_out.contains(&target.id)
            || policy.only.as_ref().is_some_and(|only| !only.contains(&target.id));
        let faults = [
            (!eligibility::is_selected(policy, target), if by_edit { ignored.edits } else { ignored.labels }),
            (
                !eligibility::is_in(alternative, target),
                ignored.labels && may_be_by_labels && !copy.is_outgoing() && !by_edit,
            ),
            (eligibility::is_tainted(policy, target, Effect::NoExecute), ignored.taints),
            (api.is_some(), ignored.apis),
        ];
        let max = wants::max_on(demand, target.id);
        if let Some(is_ignored) = faults.iter().filter(|(holds, _)| *holds).map(|(_, is_ignored)| *is_ignored).min() {
            let mut breach = breach(Cause::Ineligible, Some(target), copy.running, None, is_ignored);
            (breach.is_api_gap, breach.detail.about) = (faults[..3].iter().all(|(holds, _)| !holds), api.cloned());
            breach.detail.aspect = eligibility::broken_rule(policy, target)
                .filter(|_| faults[0].0 || faults[2].0)
                .or(api.map(|_| Aspect::Apis));
            breaches.push(breach);
            if !is_ignored {
                copy.allowed = 0;
            }
        }
        // The division that replaces an ineligible share may well need all of it until then.
        if copy.running > max && (copy.allowed > 0 || policy.mode == Mode::Duplicate) {
            let (cause, is_ignored) = match policy.mode {
                Mode::Divide => (Cause::AboveMax, ignored.edits && history.edited_at.is_some()),
                Mode::Duplicate => (Cause::Surplus, ignored.scaling),
            };
            let mut breach = breach(cause, Some(target), copy.running, Some(max), is_ignored);
            let mut bindings = truth.hub.bindings_on(demand.id, target.id).iter();
            breach.detail.held_by_rollout = bindings.any(|it| it.rolled_out > Some(wants::assigned(it, demand)));
            breaches.push(breach);
            copy.allowed = copy.allowed.min(if is_ignored && cause == Cause::AboveMax { copy.running } else { max });
        }
    }
}

/// What it is assigned, as far as the policy allows that and the member reports room.
fn expected_size(truth: Truth<'_>, demand: &Demand, copy: &Copy<'_>) -> Replicas {
    let target = copy.target.id;
    let room = room::promised_on_member(truth, demand.id, target);
    wants::assigned(copy.binding, demand).min(wants::max_on(demand, target)).min(room).max(copy.allowed)
}

fn of_all_copies(
    truth: Truth<'_>,
    demand: &Demand,
    history: &History,
    copies: &mut [Copy<'_>],
    breaches: &mut Vec<Breach>,
) {
    let ignored = demand.policy.rules.ignored_once_placed;
    let (used, most) = (copies.iter().filter(|copy| copy.allowed > 0).count(), wants::max_clusters(demand));
    if used > most {
        let is_ignored = ignored.edits && history.edited_at.is_some();
        breaches.push(breach(Cause::TooManyClusters, None, used as i64, Some(most as i64), is_ignored));
        // A replacement that has only begun to run is the smaller copy, but not the one too many.
        let newest = copies.iter().map(|copy| copy.binding.id).max();
        let size = |copy: &Copy<'_>| {
            let expected = expected_size(truth, demand, copy);
            (expected, expected > copy.allowed && Some(copy.binding.id) == newest)
        };
        copies.sort_by_cached_key(|copy| (copy.allowed == 0, copy.is_outgoing(), Reverse(size(copy))));
        copies.iter_mut().skip(most).filter(|_| !is_ignored).for_each(|copy| copy.allowed = 0);
        copies.sort_by_key(|copy| copy.target.id);
    }
    let allowed: Replicas = copies.iter().map(|copy| copy.allowed).sum();
    if demand.policy.mode == Mode::Divide && allowed > wants::total(demand) {
        breaches.push(breach(Cause::Surplus, None, allowed, Some(wants::total(demand)), ignored.scaling));
    }
}

/// Whether it assigns more than run, to a target where they may. `copy` is the one on that target.
pub fn is_awaited(truth: Truth<'_>, demand: &Demand, binding: &Binding, copy: Option<&Copy<'_>>) -> bool {
    let is_allowed = |target: &Target| {
        copy.map_or_else(|| eligibility::may_stay(&demand.policy, target), |it| it.allowed == it.running)
    };
    truth.hub.target(binding.target).is_some_and(|it| is_allowed(it))
        && wants::assigned(binding, demand).min(wants::max_on(demand, binding.target)) > copy.map_or(0, |it| it.running)
}

/// A copy of a workload that runs everywhere has no replacement. It is kept while nothing else runs, or while a rollout
/// holds its deletion.
pub fn is_needed_everywhere(does_any_stay: bool, are_all_dropped: bool, is_any_awaited: bool) -> bool {
    !does_any_stay || (are_all_dropped && is_any_awaited)
}

/// Why the replicas that the policy does not allow are still needed.
fn replacement(truth: Truth<'_>, demand: &Demand, copies: &[Copy<'_>], depends_on_fit: &mut bool) -> Option<Excuse> {
    let (staying, leaving) = (Copy::staying, |copy: &Copy<'_>| copy.leaving(demand));
    let is_awaited = truth.hub.placement(demand).any(|it| is_awaited(truth, demand, it, copy_on(copies, it.target)));
    let (wanted, stay): (Replicas, Replicas) = (wants::total(demand), copies.iter().map(staying).sum());
    let (leave, is_dropped): (Replicas, bool) =
        (copies.iter().map(leaving).sum(), !copies.iter().any(|copy| copy.is_undropped(demand)));
    let is_needed = match demand.policy.mode {
        _ if wants::is_everywhere(demand) => is_needed_everywhere(stay > 0, is_dropped, is_awaited),
        Mode::Duplicate
            if copies.iter().filter(|it| it.running >= demand.replicas).count() > wants::max_clusters(demand) =>
        {
            false
        }
        _ if is_awaited || is_dropped => stay < wanted && (leave <= wanted || demand.policy.mode == Mode::Duplicate),
        Mode::Divide => stay + leave <= wanted,
        Mode::Duplicate => copies.iter().map(leaving).filter(|count| *count > 0).min().is_none_or(|smallest| {
            copies.iter().filter(|new| staying(new) >= smallest).count() < wants::max_clusters(demand)
        }),
    };
    if !is_needed || is_awaited {
        return is_needed.then_some(Excuse::ReplacementNotRunning);
    }
    *depends_on_fit = true;
    let is_left = |target: &Target| copy_on(copies, target.id).is_some_and(|copy| staying(copy) == 0);
    let mut fits = Fits::keeping(truth, demand, |target| !is_left(target));
    if copies.iter().any(|copy| staying(copy) < copy.running) {
        fits.unpin();
    }
    fits.anywhere().is_none().then_some(Excuse::NoPlace)
}

/// Only a whole placement is held to its spread, and only if the healthy members could meet that.
fn of_spread<'a>(
    truth: Truth<'a>,
    demand: &'a Demand,
    history: &History,
    copies: &[Copy<'a>],
    depends_on_fit: &mut bool,
) -> Option<Breach> {
    let is_placed = |copy: &&Copy<'_>| copy.allowed > 0 && !copy.is_outgoing();
    let (placed, placed_on) =
        (|| copies.iter().filter(is_placed), |id: TargetId| copy_on(copies, id).filter(is_placed));
    if placed().map(|copy| copy.allowed).sum::<Replicas>() < wants::total(demand) {
        return None;
    }
    *depends_on_fit = true;
    let holds = |target: &Target| {
        let own = placed_on(target.id).map_or(0, |copy| copy.allowed);
        if fit::is_open(truth, demand, target) { fit::capacity(truth, demand, target.id).max(own) } else { own }
    };
    let least = if demand.policy.mode == Mode::Duplicate { demand.replicas } else { 1 };
    let mut domains = Domains::new(truth, demand, std::iter::empty());
    placed().for_each(|copy| domains.add(copy.target));
    domains.add_unused_value(truth, |target| holds(target) >= least);
    let limit = domains.broken()?;
    let options: Vec<(&Target, Replicas)> =
        truth.hub.targets().map(|it| (&**it, holds(it))).filter(|(_, holds)| *holds >= least).collect();
    let empty = Domains::new(truth, demand, options.iter().map(|(target, _)| *target));
    let needed = if wants::is_everywhere(demand) { least * options.len() as i64 } else { wants::total(demand) };
    let could_be_met = match wants::is_everywhere(demand) {
        true => (1..=needed / least.max(1))
            .any(|count| spread::can_choose(empty.clone(), options.clone(), count as usize, count * least)),
        false => spread::can_choose(empty, options, wants::max_clusters(demand), needed),
    };
    let ignored = demand.policy.rules.ignored_once_placed;
    let mut breach =
        breach(Cause::Spread, None, placed().count() as i64, None, ignored.labels && history.fleet_broke_spread);
    breach.detail.about = Some(limit.by.clone());
    let is_coming =
        truth.hub.placement(demand).any(|it| placed_on(it.target).is_none() && wants::assigned(it, demand) > 0);
    breach.detail.excuse = breach.detail.excuse.or(is_coming.then_some(Excuse::ReplacementNotRunning));
    could_be_met.then_some(breach)
}
