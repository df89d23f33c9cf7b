//! The breaches of one demand that are being timed.

use std::collections::BTreeMap;

use super::breaches;
use crate::checks::grace::is_short_gap;
use crate::checks::reading::wants;
use crate::fleet::{Aspect, Cause, Demand, Excuse, Replicas, TargetId, Time, WIDE};
use crate::world::Truth;

pub type Key = (Cause, Option<TargetId>, Option<Excuse>);
pub type Episodes = BTreeMap<Key, Episode>;

/// A breach, for as long as it has had the same excuse or none.
#[derive(Clone)]
pub struct Episode {
    pub since: Time,
    /// Since when the grace has been running. A rollout that makes progress starts it again.
    pub timed_from: Time,
    pub finding: Option<usize>,
    /// The rule that was broken first, which is the one that the scheduler missed.
    pub aspect: Option<Aspect>,
    /// Since when it cannot be seen, because a member is away.
    pub hidden_since: Option<Time>,
    /// Since when no member's reports have misled the control plane about the demand.
    pub informed_since: Option<Time>,
}

impl Episode {
    pub fn new(now: Time) -> Self {
        let informed_since = Some(Time::LONG_AGO);
        Self { since: now, timed_from: now, finding: None, aspect: None, hidden_since: None, informed_since }
    }

    /// A short outage only pauses the grace.
    pub fn resumed(self, now: Time) -> Option<Self> {
        let Some(hidden_since) = self.hidden_since else { return Some(self) };
        let gap = now - hidden_since;
        is_short_gap(self.timed_from, hidden_since, now).then_some(Self {
            timed_from: self.timed_from + gap,
            hidden_since: None,
            ..self
        })
    }
}

pub fn running(truth: Truth<'_>, demand: &Demand) -> Replicas {
    wants::copies(truth, demand).map(|(_, counts)| counts.running).sum()
}

fn surplus(target: TargetId) -> Key {
    (Cause::Surplus, Some(target), None)
}

#[derive(Clone, Default)]
pub struct OpenEpisodes {
    episodes: Episodes,
    /// How many replicas ran when it was last looked at.
    ran: Replicas,
    /// Whether they are only of many copies that are still too large, as after a scale-down.
    is_shrinking: bool,
    /// When a rollout last made progress, if the episodes do not show that yet.
    progress_at: Option<Time>,
}

impl OpenEpisodes {
    pub fn new(episodes: Episodes, ran: Replicas, is_all_reachable: bool) -> Self {
        let is_plain = |(key, it): (&Key, &Episode)| key.1.map(surplus) == Some(*key) && it.finding.is_none();
        let is_shrinking = is_all_reachable && episodes.len() >= WIDE && episodes.iter().all(is_plain);
        Self { episodes, ran, is_shrinking, progress_at: None }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Key, &Episode)> {
        self.episodes.iter()
    }

    /// With how many replicas ran.
    pub fn into_episodes(mut self) -> (Episodes, Replicas) {
        if let Some(at) = self.progress_at {
            self.episodes.values_mut().for_each(|it| it.timed_from = at);
        }
        (self.episodes, self.ran)
    }

    /// Whether changes on those targets can do no more than end their own episodes, and leave some others.
    pub fn only_shrinks(&self, truth: Truth<'_>, demand: &Demand, targets: &[TargetId]) -> bool {
        let rules = &demand.policy.rules;
        let is_plain = |id: &TargetId| {
            breaches::surplus_on(truth, demand, *id)
                .is_some_and(|is_so| !is_so || self.episodes.contains_key(&surplus(*id)))
        };
        self.is_shrinking
            && targets.len() < self.episodes.len()
            && wants::is_everywhere(demand)
            && rules.alternatives.is_none()
            && rules.spread.is_empty()
            && !truth.members.has_misbehaved
            && targets.iter().all(is_plain)
    }

    /// Does what a judgement of the whole demand would, if it [`Self::only_shrinks`].
    pub fn shrink(&mut self, truth: Truth<'_>, demand: &Demand, targets: &[TargetId]) {
        for id in targets.iter().filter(|id| breaches::surplus_on(truth, demand, **id) == Some(false)) {
            self.episodes.remove(&surplus(*id));
        }
        if demand.policy.rules.is_paced {
            let running = running(truth, demand);
            if running < std::mem::replace(&mut self.ran, running) {
                self.progress_at = Some(truth.now);
            }
        }
    }
}
