//! Follows whether each short demand has somewhere to go.
//!
//! It remembers one target where the demand fits, and searches the fleet again only when it no longer fits there.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::openings::Openings;
use super::roomy::RoomyTargets;
use super::sampling::Sampling;
use super::spread_values::SpreadValues;
use crate::checks::reading::fit::{self, Fit, Fits};
use crate::checks::reading::{eligibility, room, wants};
use crate::checks::replica_status::StatusTracker;
use crate::fleet::{Change, Demand, DemandId, DemandKind, IdMap, ResourceRequests, TargetId, Time, visits};
use crate::trace::{ChangedBy, Fact};
use crate::world::Truth;

/// With more short copies than this, listing them at each review would cost more than it saves.
const FEW_SHORT: usize = if cfg!(debug_assertions) { 4 } else { 32 };

#[derive(Clone, Default)]
struct FittingDemands {
    demands: BTreeSet<DemandId>,
    /// The most that any of them asks of each resource. While this fits, they all do.
    largest_request: ResourceRequests,
}

#[derive(Clone, Default)]
pub struct FitCache {
    fits: IdMap<DemandId, Option<Fit>>,
    by_target: IdMap<TargetId, FittingDemands>,
    /// Those that fit on no target as they are placed, but for those that rest.
    unfit: BTreeSet<DemandId>,
    /// Whether each of those had as many clusters as it may have.
    has_all_its_clusters: IdMap<DemandId, bool>,
    sampled: Sampling,
    values: SpreadValues,
    roomy: RoomyTargets,
    openings: Openings,
}

/// `last`, or for a workload that runs everywhere a later target. Its copies start one after another, so a search from
/// the first would pass over all that run, each time that one more does. `among` are in name order.
fn plain_fit_from(truth: Truth<'_>, demand: &Demand, last: TargetId, among: &[TargetId]) -> Option<TargetId> {
    if fit::is_plainly_on(truth, demand, last) {
        return Some(last);
    }
    if !fit::is_plainly_everywhere(truth, demand) {
        return None;
    }
    let later = &among[among.partition_point(|id| truth.hub.rank(*id) <= truth.hub.rank(last))..];
    later.iter().copied().inspect(|_| visits::add(1)).find(|id| fit::is_plainly_on(truth, demand, *id))
}

impl FitCache {
    /// Call it with every batch of facts, even while no demand is short.
    pub fn observe(&mut self, facts: &[Fact]) {
        self.values.observe(facts);
    }

    /// Adds the demands whose answer the fact may have changed.
    pub fn add_affected(&mut self, fact: &Fact, truth: Truth<'_>, dirty: &mut Vec<DemandId>) {
        self.sampled.observe(fact, truth.now);
        if let Fact::Replicas { demand, .. } | Fact::Revision { demand, .. } = fact {
            self.wake(*demand);
        }
        let (target, worse, better) = match fact {
            Fact::Replicas { target, changed_by: ChangedBy::Release, .. } | Fact::Revision { target, .. } => {
                (*target, true, true)
            }
            Fact::Replicas { target, before, after, .. } => {
                let tight = || !room::has_any_on(truth, *target, &self.by_target[*target].largest_request);
                (*target, after.admitted() > before.admitted() && tight(), after.admitted() < before.admitted())
            }
            Fact::Member { target, .. } => {
                dirty.extend(truth.hub.demands_on(*target));
                self.wake_all_on(*target, truth);
                (*target, true, true)
            }
            Fact::Write { change: Change::Target { old, new, gone }, .. }
                if eligibility::may_have_changed(old.as_deref(), new, *gone)
                    || old.as_ref().is_some_and(|old| old.report.has_stalled != new.report.has_stalled) =>
            {
                self.wake_all_on(new.id, truth);
                (new.id, true, true)
            }
            Fact::Write { change: Change::Binding { new, .. }, .. } => {
                self.wake(new.demand);
                // A request's fit depends on where it is bound, and so does what a misreport excuses.
                let needs_review = truth.hub.demand_kind(new.demand) == DemandKind::Request
                    || truth.members.get(new.target).condition.misreport.is_some();
                return dirty.extend(needs_review.then_some(new.demand));
            }
            Fact::Write { change: Change::Demand { new, .. }, .. } => return self.wake(new.id),
            _ => return,
        };
        if worse {
            dirty.extend(&self.by_target[target].demands);
        }
        if better {
            self.sampled.wake_unplaceable();
        }
        if better && room::depends_on_promises(truth, target) {
            let waiting: Vec<DemandId> = self.sampled.waiting_for(truth, target).copied().collect();
            waiting.into_iter().for_each(|id| self.wake(id));
        }
        if better && truth.hub.target(target).is_some_and(|it| fit::is_in_service(truth, it)) {
            let mut fits = |demand: &Demand| {
                fit::capacity(truth, demand, target) > wants::replicas_on(truth, demand, target).running
                    && match fit::is_plainly_everywhere(truth, demand) {
                        true => Fits::among(truth, demand, &[]).on(target),
                        false => self.values.fits(truth, demand).on(target),
                    }
            };
            let unfit = self.unfit.iter().chain(self.sampled.waiting_for(truth, target)).inspect(|_| visits::add(1));
            dirty.extend(unfit.filter(|id| truth.hub.active_demand(**id).is_some_and(|it| fits(it))));
        }
    }

    fn wake(&mut self, id: DemandId) {
        if self.sampled.wake(id) {
            self.unfit.insert(id);
        }
    }

    fn wake_all_on(&mut self, target: TargetId, truth: Truth<'_>) {
        truth.hub.demands_on(target).chain(truth.members.get(target).copies()).for_each(|id| self.wake(id));
    }

    /// Whether the target's `largest_request` covers the demand. A release may have made that larger since it was counted.
    fn notices_when_full(&self, id: DemandId, target: TargetId, truth: Truth<'_>) -> bool {
        let largest = &self.by_target[target].largest_request;
        truth.hub.catalog().sizes.is_empty() || largest.most(&room::request_on(truth, id, target)) == *largest
    }

    /// Lets samples skip a demand that has just been checked, for as long as its answer is sure to hold.
    pub fn rest(&mut self, demand: &Demand, truth: Truth<'_>) {
        match self.fits[demand.id] {
            Some(Fit::On(target)) if self.notices_when_full(demand.id, target, truth) => {
                self.sampled.rest_placeable(truth, demand, target)
            }
            Some(Fit::ByMoving) if self.has_all_its_clusters[demand.id] && self.sampled.rest_movable(truth, demand) => {
                self.unfit.remove(&demand.id);
            }
            None => self.sampled.rest_unplaceable(truth, demand),
            _ => {}
        }
    }

    pub fn next_sample(&self) -> Option<Time> {
        self.sampled.due()
    }

    /// Those to check again, if a sample is due at that time.
    pub fn sample(&mut self, now: Time, truth: Truth<'_>) -> Vec<DemandId> {
        self.sampled.take_at(now, truth)
    }

    pub fn is_resting(&self, id: DemandId) -> bool {
        self.sampled.is_resting(id)
    }

    /// Whether a sample of the demand would find what is known.
    pub fn is_current(&self, demand: &Demand, truth: Truth<'_>) -> bool {
        let fits = Fits::new(truth, demand);
        match self.fits[demand.id] {
            Some(Fit::On(target)) => fits.on(target),
            known => fits.anywhere() == known,
        }
    }

    pub fn check(&mut self, demand: &Demand, truth: Truth<'_>, statuses: &StatusTracker) -> Option<Fit> {
        self.wake(demand.id);
        let few =
            statuses.short_on(demand).filter(|it| it.len() <= FEW_SHORT && fit::has_independent_targets(truth, demand));
        let short_on: Option<Vec<TargetId>> = few.map(|it| it.iter().sorted_by_key(|id| truth.hub.rank(*id)).collect());
        let last = if let Some(Fit::On(target)) = self.fits[demand.id] { Some(target) } else { None };
        let among = short_on.as_deref().unwrap_or(truth.hub.target_ids());
        let plain = last.and_then(|last| plain_fit_from(truth, demand, last, among));
        let fit = plain.map(Fit::On).or_else(|| match short_on.or_else(|| self.openings.list(truth, demand)) {
            Some(targets) => fit::find_among(truth, demand, &targets, last),
            None => self.search(demand, last, truth),
        });
        let is_kept = last.is_some() && fit == last.map(Fit::On);
        debug_assert!(visits::uncounted(|| match fit {
            Some(Fit::On(target)) if is_kept || plain.is_some() => Fits::new(truth, demand).on(target),
            _ => Fits::new(truth, demand).anywhere() == fit,
        }));
        if is_kept { fit } else { self.remember(demand, fit, truth) }
    }

    fn search(&mut self, demand: &Demand, last: Option<TargetId>, truth: Truth<'_>) -> Option<Fit> {
        let fits = self.values.fits(truth, demand);
        last.filter(|target| fits.on(*target)).map(Fit::On).or_else(|| {
            self.has_all_its_clusters[demand.id] = fits.has_all_its_clusters();
            self.roomy.search(truth, demand, fits)
        })
    }

    fn remember(&mut self, demand: &Demand, fit: Option<Fit>, truth: Truth<'_>) -> Option<Fit> {
        self.forget(demand.id);
        match fit {
            Some(Fit::On(target)) => {
                let fitting = &mut self.by_target[target];
                fitting.demands.insert(demand.id);
                for (resource, amount) in room::request_on(truth, demand.id, target).iter() {
                    let largest = fitting.largest_request.get(resource).unwrap_or_default();
                    fitting.largest_request.set(resource, amount.max(largest));
                }
            }
            Some(Fit::OnDemand) => {}
            Some(Fit::ByMoving) | None => _ = self.unfit.insert(demand.id),
        }
        self.sampled.set(demand.id, fit::depends_on_the_fleet(truth, demand));
        self.fits[demand.id] = fit;
        fit
    }

    pub fn forget(&mut self, id: DemandId) {
        self.unfit.remove(&id);
        self.sampled.set(id, false);
        if let Some(Fit::On(target)) = self.fits[id].take() {
            let fitting = &mut self.by_target[target];
            fitting.demands.remove(&id);
            if fitting.demands.is_empty() {
                fitting.largest_request = ResourceRequests::default();
            }
        }
    }
}
