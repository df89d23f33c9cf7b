//! Times each breach of a policy. One that lasts is a finding, or a note if it has an excuse.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::breaches::{self, Breach, History};
use super::episode::{Episode, Episodes};
use super::episodes::{OpenEpisodes, running};
use super::one_target;
use crate::checks::alarms::Alarms;
use crate::checks::detector::{Detector, DetectorContext, Undecided};
use crate::checks::reading::{eligibility, reports, wants};
use crate::checks::recheck::Recheck;
use crate::fleet::{
    Actor, Cause, Change, Demand, DemandId, Duration, Finding, FindingKind, IdMap, TargetId, Time, visits,
};
use crate::trace::Fact;
use crate::world::Truth;

#[derive(Clone)]
pub struct PolicyViolations {
    /// How long a copy that is meant for every cluster may outlast a missing API.
    api_gap: Duration,
    dirty: Vec<DemandId>,
    /// The demands for which something has changed on one target. Most of them need no more than a look at that.
    touched: Vec<(DemandId, TargetId)>,
    histories: IdMap<DemandId, History>,
    /// Of the demands that have any.
    episodes: FxHashMap<DemandId, OpenEpisodes>,
    sampled: Recheck,
    alarms: Alarms<DemandId>,
    fault_free_since: Option<Time>,
    findings: Vec<Finding>,
}

impl PolicyViolations {
    pub fn new(api_gap: Duration) -> Self {
        let (dirty, touched, histories, episodes, sampled, alarms, findings) = Default::default();
        Self { api_gap, dirty, touched, histories, episodes, sampled, alarms, fault_free_since: None, findings }
    }

    fn touch_all_on(&mut self, target: TargetId, truth: Truth<'_>) {
        self.touched.extend(truth.members.get(target).copies().map(|id| (id, target)));
    }

    fn note_edit(&mut self, old: &Demand, new: &Demand, truth: Truth<'_>) {
        let history = &mut self.histories[new.id];
        history.edited_at = Some(truth.now);
        history.fleet_broke_spread = false;
        if old.policy.revision != new.policy.revision {
            let ruled_out =
                wants::copies(truth, new).filter(|(target, _)| !eligibility::is_selected(&new.policy, target));
            history.edited_out = ruled_out.map(|(target, _)| target.id).collect();
        }
    }

    /// Whether judging it after a change on that target alone would find nothing, and change nothing.
    fn stays_clean(&self, id: DemandId, target: TargetId, context: &DetectorContext<'_>) -> bool {
        let (truth, running) = (context.truth, context.statuses.status(id).running);
        !self.episodes.contains_key(&id)
            && truth.hub.active_demand(id).is_some_and(|it| one_target::is_still_clean(truth, it, running, target))
    }

    /// Marks those of the touched demands that have to be judged.
    fn sift_touched(&mut self, context: &DetectorContext<'_>) {
        let (truth, mut touched) = (context.truth, std::mem::take(&mut self.touched));
        touched.sort_unstable();
        touched.dedup();
        for touches in touched.chunk_by(|one, other| one.0 == other.0) {
            let (id, targets) = (touches[0].0, touches.iter().map(|(_, target)| *target));
            if targets.clone().all(|target| self.stays_clean(id, target, context)) {
                continue;
            }
            let targets: SmallVec<[TargetId; 4]> = targets.collect();
            let unedited = truth.hub.active_demand(id).filter(|_| !context.statuses.has_changed_as_a_whole(id));
            let open = self.episodes.get_mut(&id).zip(unedited);
            if !open.is_some_and(|(open, demand)| open.shrink(truth, demand, &self.histories[id], &targets)) {
                self.dirty.push(id);
            }
        }
        debug_assert!(visits::uncounted(|| {
            let skipped = touched.iter().filter(|(id, _)| !self.dirty.contains(id));
            let mut demands = skipped.filter_map(|(id, _)| truth.hub.active_demand(*id));
            demands.all(|it| {
                let found = breaches::find(truth, it, &self.histories[it.id]).0;
                let known = self.episodes.get(&it.id).into_iter().flat_map(|open| open.iter().map(|(key, _)| *key));
                found.iter().map(|it| (it.cause, it.target, it.detail.excuse)).sorted().eq(known)
                    && self.episodes.get(&it.id).is_none_or(|open| open.agrees_with(&found))
            })
        }));
        touched.clear();
        self.touched = touched;
    }

    /// `has_moved` is whether its own replicas have just changed.
    fn judge(&mut self, id: DemandId, has_moved: bool, now: Time, context: &DetectorContext<'_>) {
        let (truth, demand) = (context.truth, context.truth.hub.active_demand(id));
        let (mut earlier, ran) = self.episodes.remove(&id).unwrap_or_default().into_episodes();
        if demand.is_some_and(|it| !it.policy.rules.spread.is_empty())
            && earlier.keys().all(|(cause, ..)| *cause != Cause::Spread)
        {
            let history = &mut self.histories[id];
            history.fleet_broke_spread = !has_moved && history.edited_at != Some(now);
        }
        let (breaches, depends_on_fit) =
            demand.map(|it| breaches::find(truth, it, &self.histories[id])).unwrap_or_default();
        self.sampled.set(id, depends_on_fit);
        if let Some(demand) = demand.filter(|_| !breaches.is_empty() || !earlier.is_empty()) {
            let running = running(truth, demand);
            let mut episodes = Episodes::new();
            for breach in breaches {
                let key = (breach.cause, breach.target, breach.detail.excuse);

                let mut episode = earlier.remove(&key).and_then(|it| it.resumed(now)).unwrap_or(Episode::new(now));
                if demand.policy.rules.is_paced && running < ran {
                    episode.timed_from = now;
                }
                self.follow(&mut episode, breach, demand, now, context);
                episodes.insert(key, episode);
            }
            let is_all_reachable = wants::copies(truth, demand).all(|(it, _)| truth.members.get(it.id).is_reachable());
            if !is_all_reachable {
                let hidden: Episodes;
                (hidden, earlier) = earlier.into_iter().partition(|(_, it)| it.finding.is_none());
                episodes.extend(
                    hidden
                        .into_iter()
                        .map(|(key, it)| (key, Episode { hidden_since: it.hidden_since.or(Some(now)), ..it })),
                );
            }
            if !episodes.is_empty() {
                self.episodes.insert(id, OpenEpisodes::new(truth, demand, &self.histories[id], episodes, running));
            }
        }
        earlier
            .values()
            .filter_map(|episode| episode.finding)
            .for_each(|position| self.findings[position].until = Some(now));
    }

    /// Raises its finding once it is due, and makes that avoidable once the control plane has had a fair chance.
    fn follow(
        &mut self,
        episode: &mut Episode,
        mut breach: Breach,
        demand: &Demand,
        now: Time,
        context: &DetectorContext<'_>,
    ) {
        let (hub, is_excused) = (context.truth.hub, breach.detail.excuse.is_some());
        let api_gap = Some(self.api_gap).filter(|_| breach.is_api_gap && wants::is_everywhere(demand));
        let grace = context.deadlines.orphan_grace + api_gap.unwrap_or_default();
        let due = episode.timed_from + grace;
        episode.aspect = episode.aspect.or(breach.detail.aspect);
        breach.detail.aspect = episode.aspect;
        if episode.finding.is_none() && due <= now {
            episode.finding = Some(self.findings.len());
            let finding =
                Finding::new(FindingKind::PolicyViolation, breach.cause, hub.demand_name(demand.id), episode.since);
            let target = breach.target.map(|id| hub.target_name(id).clone());
            self.findings.push(Finding { target, detail: breach.detail, ..finding });
        } else if let Some(position) = episode.finding.filter(|it| self.findings[*it].detail.have < breach.detail.have)
        {
            self.findings[position].detail = breach.detail;
        }
        let is_misled = context.truth.members.has_misbehaved
            && hub.placement(demand).any(|it| reports::misleads(context.truth, demand, it.target));
        episode.informed_since = (!is_misled).then(|| episode.informed_since.unwrap_or(now));
        let fair_since = context.truth.fault_free_since.zip(episode.informed_since).map(|(one, other)| one.max(other));
        let avoidable_at = fair_since.filter(|_| !is_excused).map(|since| due.max(since + grace));
        if let Some(position) = episode.finding {
            self.findings[position].avoidable |= avoidable_at.is_some_and(|at| at <= now);
        }
        if let Some(at) = [Some(due), avoidable_at].into_iter().flatten().find(|at| *at > now) {
            self.alarms.set(at, demand.id);
        }
    }
}

impl Detector for PolicyViolations {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        let truth = context.truth;
        for fact in facts {
            self.sampled.observe(fact, truth.now);
            match fact {
                Fact::Member { target, .. } => self.touch_all_on(*target, truth),
                Fact::Write { change: Change::Target { old, new, gone }, .. }
                    if eligibility::may_have_changed(old.as_deref(), new, *gone) =>
                {
                    self.touch_all_on(new.id, truth);
                    if old.as_ref().is_some_and(|old| old.spec.labels != new.spec.labels) {
                        truth.members.get(new.id).copies().for_each(|id| self.histories[id].was_relabelled = true);
                    }
                }
                Fact::Write { change: Change::Demand { old: None, new, .. }, .. } => {
                    self.histories[new.id] = History::default()
                }
                Fact::Write { change: Change::Binding { old: None, new, .. }, by: Actor::Driver } => {
                    self.histories[new.demand].was_placed = true;
                    self.dirty.push(new.demand);
                }
                Fact::Write { change: Change::Demand { old: Some(old), new, .. }, .. }
                    if (old.policy.revision, old.clusters) != (new.policy.revision, new.clusters) =>
                {
                    self.note_edit(old, new, truth)
                }
                Fact::Write { change: Change::Binding { old, new, gone }, .. }
                    if *gone || old.is_none_or(|old| old.generation != new.generation) =>
                {
                    // A new binding matters by itself only as an excuse, or if it adopts a copy.
                    let runs = || truth.members.counts(new.demand, new.target).running > 0;
                    if self.episodes.contains_key(&new.demand) || runs() {
                        self.touched.push((new.demand, new.target));
                    }
                }
                _ => {}
            }
        }
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        let changes = context.statuses.changes();
        for id in changes.iter().map(|change| change.demand) {
            match context.statuses.touched_on(id) {
                Some(targets) => self.touched.extend(targets.map(|target| (id, target))),
                None => self.dirty.push(id),
            }
        }
        self.sift_touched(context);
        let mut dirty = std::mem::take(&mut self.dirty);
        if std::mem::replace(&mut self.fault_free_since, context.truth.fault_free_since) != self.fault_free_since {
            dirty.extend(self.episodes.keys());
        }
        dirty.sort_unstable();
        dirty.dedup();
        for id in dirty.drain(..) {
            let change = changes.binary_search_by_key(&id, |change| change.demand).map(|position| &changes[position]);
            self.judge(id, change.is_ok_and(|it| it.has_moved), context.truth.now, context);
        }
        self.dirty = dirty;
    }

    fn next_alarm(&self) -> Option<Time> {
        self.alarms.next().into_iter().chain(self.sampled.due()).min()
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        while let Some(now) = self.next_alarm().filter(|at| *at <= until) {
            let mut due = self.sampled.take_at(now);
            due.extend(
                std::iter::from_fn(|| self.alarms.pop_due(now))
                    .map(|(_, id)| id)
                    .filter(|id| self.episodes.contains_key(id)),
            );
            due.sort_unstable();
            due.dedup();
            due.into_iter().for_each(|id| self.judge(id, false, now, context));
        }
    }

    fn undecided(&self) -> Vec<(Undecided, DemandId)> {
        let is_open = |episodes: &OpenEpisodes| {
            episodes
                .iter()
                .any(|((.., excuse), it)| excuse.is_none() && it.finding.is_none() && it.hidden_since.is_none())
        };
        self.episodes.iter().filter(|(_, all)| is_open(all)).map(|(id, _)| (Undecided::Breach, *id)).collect()
    }

    fn finish(&mut self, _end: Time, _context: &DetectorContext<'_>) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }
}
