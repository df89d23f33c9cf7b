//! The breaches of one demand that are being timed.

use std::collections::BTreeMap;

use super::breaches::Breach;
use super::divided_surplus::DividedSurplus;
use super::one_target;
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

/// What is left to do after a scale-down.
#[derive(Clone)]
enum Shrinking {
    /// Many copies of a workload that runs everywhere are still too large.
    EachCopy,
    Total(DividedSurplus),
}

#[derive(Clone, Default)]
pub struct OpenEpisodes {
    episodes: Episodes,
    /// How many replicas ran when it was last looked at.
    ran: Replicas,
    /// Absent unless the episodes are only those of a wide demand's scale-down.
    shrinking: Option<Shrinking>,
    /// When a rollout last made progress, if the episodes do not show that yet.
    progress_at: Option<Time>,
}

impl OpenEpisodes {
    pub fn new(truth: Truth<'_>, demand: &Demand, episodes: Episodes, ran: Replicas, is_all_reachable: bool) -> Self {
        let is_plain = |((cause, _, excuse), it): (&Key, &Episode)| {
            *cause == Cause::Surplus && excuse.is_none() && it.finding.is_none() && it.hidden_since.is_none()
        };
        let rules = &demand.policy.rules;
        let shrinking = if rules.alternatives.is_some() || !rules.spread.is_empty() || !episodes.iter().all(is_plain) {
            None
        } else if wants::is_everywhere(demand) {
            (is_all_reachable && episodes.len() >= WIDE).then_some(Shrinking::EachCopy)
        } else {
            DividedSurplus::new(truth, demand).map(Shrinking::Total)
        };
        Self { episodes, ran, shrinking, progress_at: None }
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

    /// Does what a judgement of the whole demand would, if changes on those targets have only brought a scale-down
    /// nearer to its end. Otherwise it returns false, and the demand has to be judged.
    /// If the demand itself has just changed, it is judged afterwards in any case.
    pub fn shrink(&mut self, truth: Truth<'_>, demand: &Demand, targets: &[TargetId]) -> bool {
        self.shrinking = self.shrinking.take().filter(|_| !truth.members.has_misbehaved).and_then(|it| match it {
            Shrinking::EachCopy => end_own_episodes(&mut self.episodes, truth, demand, targets).then_some(it),
            Shrinking::Total(sum) => sum.updated(truth, demand, targets.iter().copied()).map(Shrinking::Total),
        });
        if self.shrinking.is_some() && demand.policy.rules.is_paced {
            let running = running(truth, demand);
            if running < std::mem::replace(&mut self.ran, running) {
                self.progress_at = Some(truth.now);
            }
        }
        self.shrinking.is_some()
    }

    /// Whether the sum that it keeps, if any, is that of those breaches.
    pub fn agrees_with(&self, breaches: &[Breach]) -> bool {
        let Some(Shrinking::Total(sum)) = &self.shrinking else { return true };
        breaches.iter().all(|it| it.detail.have == Some(sum.running()))
    }
}

/// Returns false, and changes nothing, unless the targets can do no more than end their own episodes and leave others.
fn end_own_episodes(episodes: &mut Episodes, truth: Truth<'_>, demand: &Demand, targets: &[TargetId]) -> bool {
    let is_too_large = |id: &TargetId| one_target::surplus_on(truth, demand, *id);
    let is_plain = |id: &TargetId| is_too_large(id).is_some_and(|is_so| !is_so || episodes.contains_key(&surplus(*id)));
    if targets.len() >= episodes.len() || !targets.iter().all(is_plain) {
        return false;
    }
    for id in targets.iter().filter(|id| is_too_large(id) == Some(false)) {
        episodes.remove(&surplus(*id));
    }
    true
}
