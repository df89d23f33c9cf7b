//! Follows each workload's latest release until it has reached every copy.

use std::collections::BTreeMap;

use super::cause::{self, Outlook, Outlooks, Pacing};
use crate::checks::alarms::Alarms;
use crate::checks::detector::{Detector, DetectorContext, Undecided};
use crate::checks::episodes::Episodes;
use crate::fleet::{
    Binding, Cause, Change, Demand, DemandId, Duration, Finding, FindingKind, RevisionNumber, TargetId, TargetSums,
    Time,
};
use crate::trace::Fact;
use crate::world::{MemberCopy, Truth};

/// Whether a release could go on depends on other workloads too, so it is sampled instead of followed.
const SAMPLE_PERIOD: Duration = Duration::seconds(20);

#[derive(Clone, Default)]
struct Release {
    since: Time,
    next_sample: Time,
    /// Where it was behind at the last search, less those that were since seen to be done. Empty if it is behind nowhere.
    behind_on: Vec<TargetId>,
    /// Whether it has once run everywhere. Replicas that are pending after that are no fault of the release.
    was_done: bool,
    /// Counts the copies that are behind, once `was_done`.
    outdated: TargetSums<1>,
    /// Since when some copy could have been given it and none was, with no control-plane fault.
    could_go_since: Option<Time>,
}

impl Release {
    fn behind<'a>(
        &self,
        truth: Truth<'a>,
        demand: &'a Demand,
    ) -> impl Iterator<Item = (&'a Binding, &'a MemberCopy)> + use<'a> {
        let was_done = self.was_done;
        cause::copies(truth, demand).filter(move |(_, copy)| is_behind(copy, demand, was_done))
    }

    /// False until the release has once been done. It uses sums, since such a release is reviewed at each change.
    fn is_behind_nowhere(&mut self, truth: Truth<'_>, demand: &Demand) -> bool {
        let part = |binding: &Binding| {
            let copy = cause::copy_of(truth, demand, binding).filter(|_| binding.serves(demand));
            [copy.is_some_and(|it| is_behind(it, demand, true)).into()]
        };
        self.was_done && self.outdated.over_bindings(truth.hub, demand.id, truth.members.log(), part) == [0]
    }

    /// One copy that is still behind spares a search of all.
    fn find_behind(&mut self, truth: Truth<'_>, demand: &Demand) {
        let is_still_behind = |target: &TargetId| {
            let placed = truth.hub.bindings_on(demand.id, *target).iter().filter(|it| it.serves(demand));
            placed.filter_map(|it| cause::copy_of(truth, demand, it)).any(|it| is_behind(it, demand, self.was_done))
        };
        match self.behind_on.iter().rposition(is_still_behind) {
            Some(position) => self.behind_on.truncate(position + 1),
            None if self.is_behind_nowhere(truth, demand) => self.behind_on.clear(),
            None => self.behind_on = self.behind(truth, demand).map(|(it, _)| it.target).collect(),
        }
    }
}

fn is_behind(copy: &MemberCopy, demand: &Demand, was_done: bool) -> bool {
    !copy.has_only(demand.revision) || (copy.counts.pending > 0 && !was_done)
}

#[derive(Clone)]
pub struct StuckRollouts {
    pacing: Pacing,
    releases: BTreeMap<DemandId, Release>,
    outlooks: Outlooks,
    dirty: Vec<DemandId>,
    /// Those that are reported, and are not sampled until something changes.
    dormant: Vec<DemandId>,
    alarms: Alarms<DemandId>,
    episodes: Episodes<DemandId>,
}

impl StuckRollouts {
    pub fn new(pacing: Pacing) -> Self {
        let (releases, outlooks, dirty, dormant, alarms, episodes) = Default::default();
        Self { pacing, releases, outlooks, dirty, dormant, alarms, episodes }
    }

    fn begin(&mut self, id: DemandId, context: &DetectorContext<'_>) {
        let now = context.truth.now;
        let next_sample = now.max(now + context.deadlines.rollout - context.deadlines.orphan_grace);
        self.episodes.end(id, now);
        self.releases.insert(id, Release { since: now, next_sample, ..Release::default() });
        self.alarms.set(next_sample, id);
    }

    /// Notes whether any copy is behind, and forgets a release that is over.
    fn review(&mut self, id: DemandId, now: Time, context: &DetectorContext<'_>) {
        let (truth, Some(release)) = (context.truth, self.releases.get_mut(&id)) else { return };
        let demand = truth.hub.active_demand(id);
        demand.into_iter().for_each(|demand| release.find_behind(truth, demand));
        let is_done = release.behind_on.is_empty();
        if is_done && !release.was_done {
            release.was_done = demand.is_some_and(|it| cause::copies(truth, it).next().is_some());
        }
        if demand.is_none() || (is_done && now >= release.since + context.deadlines.rollout) {
            self.releases.remove(&id);
            self.episodes.end(id, now);
        }
    }

    fn sample(&mut self, id: DemandId, now: Time, context: &DetectorContext<'_>) {
        self.review(id, now, context);
        let (truth, hub) = (context.truth, context.truth.hub);
        let release = self.releases.get_mut(&id).filter(|it| it.next_sample == now);
        let Some((release, demand)) = release.zip(hub.active_demand(id)) else { return };
        let Outlook { is_allowed, could_go_on } = self.outlooks.get(truth, demand, self.pacing);
        let fault_free_since = truth.fault_free_since.filter(|_| could_go_on);
        release.could_go_since = fault_free_since.map(|since| release.could_go_since.unwrap_or(now).max(since));
        let avoidable = release.could_go_since.is_some_and(|since| since + context.deadlines.orphan_grace <= now);
        let due = release.since + context.deadlines.rollout;
        if now < due || (could_go_on && !avoidable) {
            release.next_sample = if now < due { due.min(now + SAMPLE_PERIOD) } else { now + SAMPLE_PERIOD };
            self.alarms.set(release.next_sample, id);
        } else if !could_go_on {
            self.dormant.push(id);
        }
        if now >= due && (avoidable || self.episodes.get(id).is_none()) {
            let obstacles = cause::obstacles(truth, demand, is_allowed, release.behind(truth, demand));
            debug_assert_eq!(could_go_on, obstacles.iter().any(|(cause, _)| *cause == Cause::NeverWoken));
            let (since, avoidable_since) = (release.since, release.could_go_since.filter(|_| avoidable));
            self.report(truth, demand, &obstacles, since, avoidable_since.map(|it| it.max(due)));
        }
    }

    /// `since` is when the release began.
    fn report(
        &mut self,
        truth: Truth<'_>,
        demand: &Demand,
        obstacles: &[(Cause, TargetId)],
        mut since: Time,
        avoidable_since: Option<Time>,
    ) {
        let (id, hub, avoidable) = (demand.id, truth.hub, avoidable_since.is_some());
        let free = obstacles.iter().find(|(cause, _)| avoidable && *cause == Cause::NeverWoken);
        let Some(&(cause, target)) = free.or(obstacles.first()) else { return };
        // What had a good reason at first stays a finding of its own.
        if let Some(at) = avoidable_since.filter(|_| self.episodes.get(id).is_some_and(|open| open.cause != cause)) {
            since = at;
            self.episodes.end(id, at);
        }
        let mut finding = Finding::new(FindingKind::StuckRollout, cause, hub.demand_name(id), since);
        let all = cause::copies(truth, demand).count() as i64;
        (finding.detail.have, finding.detail.want) = (Some(all - obstacles.len() as i64), Some(all));
        let unavailable = hub
            .placement(demand)
            .find(|it| cause == Cause::NoAllowance && !cause::is_available(truth, demand, it.target));
        finding.detail.about = unavailable.map(|it| hub.target_name(it.target).clone());
        finding.detail.revision = Some(demand.revision.number);
        self.episodes.raise(id, Finding { avoidable, ..finding }.on(hub.target_name(target)));
    }
}

impl Detector for StuckRollouts {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let is_change = |it: &Fact| {
            matches!(it, Fact::Write { .. } | Fact::Member { .. } | Fact::Replicas { .. } | Fact::Action { .. })
        };
        if !self.dormant.is_empty() && facts.iter().any(is_change) {
            let next = context.truth.now + SAMPLE_PERIOD;
            for id in self.dormant.drain(..) {
                self.releases.get_mut(&id).into_iter().for_each(|it| it.next_sample = next);
                self.alarms.set(next, id);
            }
        }
        for fact in facts {
            match fact {
                Fact::Write { change: Change::Demand { old, new, .. }, .. }
                    if old.as_ref().map_or(RevisionNumber::FIRST, |old| old.revision.number) != new.revision.number =>
                {
                    self.begin(new.id, context)
                }
                Fact::Write { change: Change::Binding { old: Some(old), new, .. }, .. }
                    if old.is_live() != new.is_live() =>
                {
                    self.dirty.push(new.demand)
                }
                Fact::Revision { demand, .. } => {
                    self.releases.get_mut(demand).into_iter().for_each(|release| release.could_go_since = None)
                }
                _ => {}
            }
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        for id in
            std::mem::take(&mut self.dirty).into_iter().chain(context.statuses.changes().iter().map(|it| it.demand))
        {
            self.review(id, context.truth.now, context);
        }
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        while let Some((now, id)) = self.alarms.pop_due(until) {
            self.sample(id, now, context);
        }
    }

    fn undecided(&self) -> Vec<(Undecided, DemandId)> {
        let reported = self.episodes.open();
        let behind =
            self.releases.iter().filter(|(id, it)| !it.behind_on.is_empty() && reported.binary_search(id).is_err());
        behind.map(|(id, _)| (Undecided::Rollout, *id)).collect()
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        self.episodes.take()
    }
}
