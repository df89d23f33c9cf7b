//! Whether more of a demand could really run, within its policy and moving no other demand.

use std::cell::OnceCell;
use std::cmp::Reverse;

use itertools::{Either, Itertools};
use smallvec::SmallVec;

use super::eligibility::{self, Alternative};
use super::spread::{self, Domains};
use super::{reports, room, wants};
use crate::fleet::{Binding, Demand, DemandKind, Effect, MinClusters, Mode, Replicas, Target, TargetId, visits};
use crate::trace::Counts;
use crate::world::Truth;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// One more replica fits there, and nothing has to move.
    On(TargetId),
    /// All of it fits, if its own replicas move.
    ByMoving,
    /// A cluster can always be made for a request.
    OnDemand,
}

/// As [`is_truly_open`], unless it says otherwise.
pub fn is_open(truth: Truth<'_>, demand: &Demand, target: &Target) -> bool {
    is_truly_open(truth, demand, target) && !reports::feigns_a_fault(truth, demand, target.id)
}

/// Whether it could be open to any demand.
pub fn is_in_service(truth: Truth<'_>, target: &Target) -> bool {
    let member = truth.members.get(target.id);
    member.is_reachable() && !member.condition.degraded && !target.is_terminating() && !target.spec.cordoned
}

/// Whether the target is healthy and open to new replicas of the demand, room aside.
pub fn is_truly_open(truth: Truth<'_>, demand: &Demand, target: &Target) -> bool {
    let (member, policy) = (truth.members.get(target.id), &demand.policy);
    is_in_service(truth, target)
        && eligibility::may_come(policy, target)
        && eligibility::reports_enough(policy, target)
        && eligibility::missing_api(policy, &member.condition.apis).is_none()
}

/// The most replicas that the demand could have on an open target. Its own do not count against it.
pub fn capacity(truth: Truth<'_>, demand: &Demand, target: TargetId) -> Replicas {
    let own = wants::replicas_on(truth, demand, target).admitted();
    let raised = wants::max_raised_to(demand, target).min(own + room::on_member(truth, demand.id, target));
    raised.max(own.min(wants::max_on(demand, target)))
}

/// Whether its replicas there may stay, if only because the policy ignores what has changed.
fn may_keep(truth: Truth<'_>, demand: &Demand, target: &Target) -> bool {
    let (policy, ignored) = (&demand.policy, demand.policy.rules.ignored_once_placed);
    (ignored.labels || eligibility::is_selected(policy, target))
        && (ignored.taints || !eligibility::is_tainted(policy, target, Effect::NoExecute))
        && (ignored.apis || eligibility::missing_api(policy, &truth.members.get(target.id).condition.apis).is_none())
}

/// Whether the copy has replicas that take room, and may stay.
fn may_keep_copy(truth: Truth<'_>, demand: &Demand, (target, counts): &(&Target, Counts)) -> bool {
    counts.admitted() > 0 && may_keep(truth, demand, target)
}

/// Whether the answer for one target can depend on other targets than it and those that the demand is on.
pub fn depends_on_the_fleet(truth: Truth<'_>, demand: &Demand) -> bool {
    let rules = &demand.policy.rules;
    let is_limited = wants::max_clusters(demand) < usize::MAX && demand.kind() == DemandKind::Workload;
    is_limited
        || rules.alternatives.is_some()
        || rules.min_clusters != MinClusters::None
        || !spread::limits(truth, demand).is_empty()
}

/// Whether [`Fits::on`] is true, in the plain cases that need no look at the demand's other copies.
pub fn is_plainly_on(truth: Truth<'_>, demand: &Demand, id: TargetId) -> bool {
    let any_copy = truth.members.copy(demand.id, id);
    let copy = any_copy.filter(|it| it.owner == demand.incarnation);
    let (counts, most) = (copy.map(|it| it.as_assigned()).unwrap_or_default(), capacity(truth, demand, id));
    has_independent_targets(truth, demand)
        && truth.members.copy_count(demand.id) - usize::from(any_copy.is_some()) < wants::max_clusters(demand)
        && !copy.is_some_and(|it| it.fails)
        && most > counts.running
        && (!wants::is_everywhere(demand)
            || most >= demand.replicas
            || (counts.total() > 0 && is_bound(truth, demand, id)))
        && slots_lost_to_lies(truth, demand).next().is_none()
        && truth.hub.target(id).is_some_and(|it| !it.report.has_stalled && is_open(truth, demand, it))
}

/// Its targets that only seem healthy, if it may use only so many. A control plane cannot know to give those up.
fn slots_lost_to_lies<'a>(truth: Truth<'a>, demand: &'a Demand) -> impl Iterator<Item = &'a Target> {
    let matters = truth.members.has_misbehaved && wants::max_clusters(demand) < usize::MAX;
    let own = matters.then(|| truth.hub.placement(demand)).into_iter().flatten();
    own.filter(move |it| reports::only_seems_healthy(truth, demand, it.target))
        .filter_map(move |it| Some(&**truth.hub.target(it.target)?))
}

/// One demand at one moment.
pub struct Fits<'a> {
    truth: Truth<'a>,
    demand: &'a Demand,
    /// The copies that may stay. Of more than it may have, the largest.
    kept: SmallVec<[(&'a Target, Counts); 4]>,
    /// Whether they are in the order of their targets' ids.
    is_kept_sorted: bool,
    is_over_its_limits: bool,
    /// Whether a target on which replicas have stalled is no better than where they are.
    distrusts_stalled: OnceCell<bool>,
    /// Those that have enough clusters to choose from.
    alternatives: SmallVec<[Alternative<'a>; 1]>,
    in_use: Option<Alternative<'a>>,
    /// With nothing chosen.
    empty_domains: Domains<'a>,
    /// With `kept` chosen.
    domains: Domains<'a>,
    /// The only targets that a search has to look at, in name order. Absent if that is not known.
    candidates: Option<SmallVec<[TargetId; 8]>>,
}

impl<'a> Fits<'a> {
    pub fn new(truth: Truth<'a>, demand: &'a Demand) -> Self {
        Self::keeping(truth, demand, |_| true)
    }

    /// Only the copies on targets that pass count as its placement.
    pub fn keeping(truth: Truth<'a>, demand: &'a Demand, keeps: impl Fn(&Target) -> bool) -> Self {
        Self::build(truth, demand, wants::copies(truth, demand), keeps, empty_domains(truth, demand))
    }

    /// As [`Self::new`], given targets that have all the label values of those [`counted_in_skew`].
    pub fn spreading_over(truth: Truth<'a>, demand: &'a Demand, examples: &[TargetId]) -> Self {
        let domains = Domains::new(truth, demand, examples.iter().filter_map(|id| Some(&**truth.hub.target(*id)?)));
        debug_assert!(
            visits::uncounted(|| domains == empty_domains(truth, demand)),
            "a label's values are out of date"
        );
        Self::build(truth, demand, wants::copies(truth, demand), |_| true, domains)
    }

    /// As [`Self::new`], for a demand that goes everywhere and has no spread or alternatives. A search looks only at
    /// `targets`, which are in name order.
    pub fn among(truth: Truth<'a>, demand: &'a Demand, targets: &[TargetId]) -> Self {
        // Of its other copies, it only matters whether any is kept.
        let other = wants::copies(truth, demand).find(|copy| may_keep_copy(truth, demand, copy));
        let ids = targets.iter().copied().chain(other.map(|(target, _)| target.id)).sorted_unstable().dedup();
        let copies = ids.filter_map(|id| Some((&**truth.hub.target(id)?, wants::replicas_on(truth, demand, id))));
        let fits = Self::build(truth, demand, copies, |_| true, empty_domains(truth, demand));
        Self { candidates: other.map(|_| targets.into()), ..fits }
    }

    fn build(
        truth: Truth<'a>,
        demand: &'a Demand,
        copies: impl Iterator<Item = (&'a Target, Counts)>,
        keeps: impl Fn(&Target) -> bool,
        empty_domains: Domains<'a>,
    ) -> Self {
        let mut kept: SmallVec<[(&Target, Counts); 4]> =
            copies.filter(|copy| keeps(copy.0) && may_keep_copy(truth, demand, copy)).collect();
        for target in
            slots_lost_to_lies(truth, demand).filter(|it| keeps(it) && eligibility::may_stay(&demand.policy, it))
        {
            if kept.len() < wants::max_clusters(demand) && kept.iter().all(|(own, _)| own.id != target.id) {
                kept.push((target, Counts::default()));
            }
        }
        let is_over_its_limits = kept.len() > wants::max_clusters(demand);
        if is_over_its_limits {
            kept.sort_by_key(|(target, counts)| Reverse(counts.admitted().min(wants::max_on(demand, target.id))));
            kept.truncate(wants::max_clusters(demand));
        }
        let mut domains = empty_domains.clone();
        kept.iter().for_each(|(target, _)| domains.add(target));
        let alternatives =
            eligibility::alternatives(&demand.policy).filter(|it| has_enough(truth, demand, *it)).collect();
        Self {
            truth,
            demand,
            is_kept_sorted: kept.is_sorted_by_key(|(target, _)| target.id),
            kept,
            is_over_its_limits,
            distrusts_stalled: OnceCell::new(),
            alternatives,
            in_use: wants::alternative_in_use(truth, demand),
            empty_domains,
            domains,
            candidates: None,
        }
    }

    /// Spares each search a look at the whole fleet. No other target has room for one more replica.
    pub fn set_roomy(&mut self, roomy: &[TargetId]) {
        let copies = self.truth.members.copies(self.demand.id).iter().map(|it| it.target);
        let mut all: SmallVec<[TargetId; 8]> = roomy.iter().copied().chain(copies).collect();
        visits::add(roomy.len());
        all.sort_unstable_by_key(|id| self.truth.hub.rank(*id));
        all.dedup();
        self.candidates = Some(all);
    }

    /// The targets that may hold any of it, in name order from that position, and round again to it.
    fn candidates_from(&self, position: usize) -> impl Iterator<Item = TargetId> {
        let hub = self.truth.hub;
        if let Some(known) = &self.candidates {
            let first = hub.target_ids().get(position).map_or(0, |id| hub.rank(*id));
            let (before, from) = known.split_at(known.partition_point(|id| hub.rank(*id) < first));
            return Either::Left(from.iter().chain(before).copied());
        }
        let ((before, from), is_full) = (hub.target_ids().split_at(position), is_full_for(self.truth, self.demand));
        Either::Right(from.iter().chain(before).copied().inspect(|_| visits::add(1)).filter(move |id| !is_full(*id)))
    }

    /// For a demand whose own limits make it leave a cluster. Then it may leave a cordoned one too.
    pub fn unpin(&mut self) {
        self.is_over_its_limits = true;
    }

    pub fn has_all_its_clusters(&self) -> bool {
        self.kept.len() >= wants::max_clusters(self.demand)
    }

    fn distrusts_stalled(&self) -> bool {
        let hub = self.truth.hub;
        let is_on_stalled =
            |it: &Binding| it.status.pending > 0 && hub.target(it.target).is_some_and(|it| it.report.has_stalled);
        *self.distrusts_stalled.get_or_init(|| hub.placement(self.demand).any(is_on_stalled))
    }

    fn is_kept(&self, target: TargetId) -> bool {
        match self.is_kept_sorted {
            true => self.kept.binary_search_by_key(&target, |(kept, _)| kept.id).is_ok(),
            false => self.kept.iter().any(|(kept, _)| kept.id == target),
        }
    }

    /// Whether the policy lets it have more replicas there, beside those that it keeps. Room aside.
    pub fn may_grow_on(&self, target: &'a Target) -> bool {
        let is_allowed =
            |it: &Alternative<'_>| self.in_use.is_none_or(|in_use| in_use == *it) && eligibility::is_in(*it, target);
        let may_join = || self.kept.len() < wants::max_clusters(self.demand) && self.domains.has_room_for(target);
        is_open(self.truth, self.demand, target)
            && !(target.report.has_stalled && self.distrusts_stalled())
            && self.alternatives.iter().any(is_allowed)
            && (self.is_kept(target.id) || may_join())
    }

    /// Whether it could have more than that many replicas there.
    fn could_exceed(&self, id: TargetId, replicas: Replicas) -> bool {
        let (truth, demand) = (self.truth, self.demand);
        let capacity = capacity(truth, demand, id);
        // Beside its first, a copy that is meant for every cluster is wanted only where it fits whole.
        let is_wanted = || {
            !wants::is_everywhere(demand)
                || capacity >= demand.replicas
                || self.kept.is_empty()
                || (wants::replicas_on(truth, demand, id).total() > 0 && is_bound(truth, demand, id))
        };
        capacity > replicas && is_wanted() && truth.hub.target(id).is_some_and(|target| self.may_grow_on(target))
    }

    /// Whether one more replica could run there. One that is starting there can, unless its revision fails.
    pub fn on(&self, id: TargetId) -> bool {
        let copy = wants::copy_on(self.truth, self.demand, id);
        !copy.is_some_and(|it| it.fails && it.counts.starting > 0)
            && self.could_exceed(id, copy.map_or(0, |it| it.as_assigned().running))
    }

    pub fn anywhere(&self) -> Option<Fit> {
        self.find(|id| self.on(id))
    }

    /// As [`Self::anywhere`], but not counting the room that replicas are assigned to already.
    pub fn beyond_assigned(&self) -> Option<Fit> {
        let (truth, demand) = (self.truth, self.demand);
        self.find(|id| {
            let live = truth.hub.bindings_on(demand.id, id).iter().filter(|binding| binding.serves(demand));
            let assigned: Replicas = live.map(|binding| wants::assigned(binding, demand)).sum();
            self.could_exceed(id, assigned.max(wants::replicas_on(truth, demand, id).running))
        })
    }

    fn find(&self, fits: impl Fn(TargetId) -> bool) -> Option<Fit> {
        let (truth, demand) = (self.truth, self.demand);
        if demand.kind() == DemandKind::Request {
            // While its machine is being made, nobody can know that it will be unreachable or report that it is unready.
            let will_be_unready = |target: TargetId| {
                let member = truth.members.get(target);
                let says_unready = member.condition.misreport.iter().any(|it| it.ready == Some(false));
                let is_being_made = !member.exists() && truth.hub.target(target).is_some();
                is_being_made && (member.condition.crashed || member.condition.partitioned || says_unready)
            };
            return (!truth.hub.placement(demand).any(|it| will_be_unready(it.target))).then_some(Fit::OnDemand);
        }
        // If all began at the first target, they would all have to search again each time that it filled.
        let first = usize::from(demand.id) % truth.hub.target_count().max(1);
        let own = self.kept.iter().map(|(target, _)| target.id).find(|id| fits(*id));
        let other =
            || if self.has_all_its_clusters() { None } else { self.candidates_from(first).find(|id| fits(*id)) };
        own.or_else(other).map(Fit::On).or_else(|| self.whole_by_moving().then_some(Fit::ByMoving))
    }

    /// Whether some other set of targets would hold all of it.
    pub fn whole_by_moving(&self) -> bool {
        let (truth, demand) = (self.truth, self.demand);
        if !depends_on_the_fleet(truth, demand) || wants::is_everywhere(demand) {
            return false;
        }
        let running = |target: &Target| {
            wants::replicas_on(truth, demand, target.id).running.min(wants::max_on(demand, target.id))
        };
        let can_stay = |target: &Target| {
            (truth.members.get(target.id).is_reachable() || reports::only_seems_healthy(truth, demand, target.id))
                && is_bound(truth, demand, target.id)
        };
        // A cordon asks that what runs there be left alone, unless the demand's own limits no longer allow it.
        let is_closed = |target: &Target| match reports::only_seems_healthy(truth, demand, target.id) {
            true => target.spec.cordoned || !eligibility::may_come(&demand.policy, target),
            false => !is_open(truth, demand, target),
        };
        let is_pinned = |(target, counts): &&(&Target, Counts)| {
            can_stay(target)
                && !(self.is_over_its_limits || target.is_terminating())
                && is_closed(target)
                && wants::counted(demand, counts.admitted()) <= wants::max_on(demand, target.id)
        };
        let pinned: Vec<&Target> = self.kept.iter().filter(is_pinned).map(|(target, _)| *target).collect();
        let mut domains = self.empty_domains.clone();
        pinned.iter().for_each(|target| domains.add(target));
        let needed = wants::total(demand) - pinned.iter().map(|target| running(target)).sum::<Replicas>();
        let slots = wants::max_clusters(demand) - pinned.len();
        // What a pinned copy lacks, no other can make up for.
        if demand.policy.mode == Mode::Duplicate && i128::from(needed) > slots as i128 * i128::from(demand.replicas) {
            return false;
        }
        let holds = |target: &Target| match is_open(truth, demand, target) && !target.report.has_stalled {
            true => capacity(truth, demand, target.id),
            false if self.is_kept(target.id) && can_stay(target) => running(target),
            false => 0,
        };
        self.alternatives.iter().filter(|it| pinned.iter().all(|target| eligibility::is_in(**it, target))).any(
            |alternative| {
                let free = self
                    .candidates_from(0)
                    .filter_map(|id| truth.hub.target(id))
                    .filter(|it| eligibility::is_in(*alternative, it) && pinned.iter().all(|pin| pin.id != it.id));
                let options = free.map(|target| (&**target, holds(target))).filter(|(_, holds)| *holds > 0);
                spread::can_choose(domains.clone(), options, slots, needed)
            },
        )
    }
}

/// `last` if one more replica could run there, or else as [`Fits::anywhere`]. The rest is as for [`Fits::among`].
pub fn find_among(truth: Truth<'_>, demand: &Demand, targets: &[TargetId], last: Option<TargetId>) -> Option<Fit> {
    let fits = Fits::among(truth, demand, targets);
    last.filter(|id| fits.on(*id)).map(Fit::On).or_else(|| fits.anywhere())
}

/// A quick test for the targets that can hold none of the demand, since they have no copy and no room. It may miss some.
fn is_full_for(truth: Truth<'_>, demand: &Demand) -> impl Fn(TargetId) -> bool {
    let (id, request) = (demand.id, truth.hub.request(demand.id));
    let is_one_size = truth.hub.catalog().demands[id].request_overrides.is_empty();
    move |target| {
        let is_full =
            is_one_size && !room::has_any_on(truth, target, &request) && truth.members.copy(id, target).is_none();
        debug_assert!(!is_full || visits::uncounted(|| capacity(truth, demand, target)) <= 0, "a target has room");
        is_full
    }
}

fn is_bound(truth: Truth<'_>, demand: &Demand, target: TargetId) -> bool {
    truth.hub.bindings_on(demand.id, target).iter().any(|binding| binding.serves(demand))
}

/// The targets whose label values count towards a skew even if they stay unused.
pub fn counted_in_skew<'a>(truth: Truth<'a>, demand: &'a Demand) -> impl Iterator<Item = &'a Target> + Clone {
    let targets = truth.hub.target_ids().iter().filter_map(move |id| Some(&**truth.hub.target(*id)?));
    targets.inspect(|_| visits::add(1)).filter(move |target| match demand.policy.rules.skew_counts_every_cluster {
        true => eligibility::is_right_kind(&demand.policy, target),
        false => is_open(truth, demand, target),
    })
}

fn empty_domains<'a>(truth: Truth<'a>, demand: &'a Demand) -> Domains<'a> {
    Domains::new(truth, demand, counted_in_skew(truth, demand))
}

fn least_clusters(demand: &Demand) -> u32 {
    match demand.policy.rules.min_clusters {
        MinClusters::None => 0,
        MinClusters::Count(count) => count,
        MinClusters::AsManyAsAsked => demand.clusters.unwrap_or(0),
    }
}

/// Whether no rule of its policy, but the most clusters that it may have, ties one target to another.
pub fn has_independent_targets(truth: Truth<'_>, demand: &Demand) -> bool {
    demand.policy.rules.alternatives.is_none()
        && least_clusters(demand) <= 1
        && spread::limits(truth, demand).is_empty()
}

/// Whether it goes everywhere, and no rule of its policy ties one target to another.
pub fn is_plainly_everywhere(truth: Truth<'_>, demand: &Demand) -> bool {
    wants::is_everywhere(demand) && has_independent_targets(truth, demand)
}

/// Whether the alternative has as many clusters, and values of each label, to choose from as the policy demands.
fn has_enough(truth: Truth<'_>, demand: &Demand, alternative: Alternative<'_>) -> bool {
    let least = least_clusters(demand);
    if least <= 1 && spread::limits(truth, demand).iter().all(|limit| limit.min_values <= Some(1)) {
        return true;
    }

    let (mut domains, mut count) = (Domains::new(truth, demand, std::iter::empty()), 0);
    for target in truth.hub.targets().filter(|target| eligibility::is_in(alternative, target)) {
        let stays =
            || is_bound(truth, demand, target.id) && !target.is_terminating() && may_keep(truth, demand, target);
        if is_open(truth, demand, target) || stays() {
            domains.add(target);
            count += 1;
            if count >= least && domains.has_enough_values() {
                return true;
            }
        }
    }
    false
}
