//! What the scheduler has seen happen to each target. A restart forgets it.

use std::collections::BTreeSet;

use crate::fleet::{Api, Apis, Duration, Heartbeat, IdMap, Records, Target, TargetId, Time};
use crate::profile::Timing;

/// The outages that were each too short for a failover, with no long time of health between them.
#[derive(Clone, Copy, Default)]
struct Outages {
    count: u32,
    downtime: Duration,
}

#[derive(Clone)]
pub struct TargetHistory {
    /// How long a target is silent before it is failed over.
    patience: Duration,
    /// How long it has to stay up for its earlier outages to be forgotten.
    stable_after: Duration,
    outages: IdMap<TargetId, Outages>,
    /// What it has reported, and since when. Oldest first.
    apis: IdMap<TargetId, Vec<(Time, Apis)>>,
    /// Those whose reports have `has_stalled`, so that a scan of the fleet need not fetch each record.
    stalled: BTreeSet<TargetId>,
}

impl TargetHistory {
    pub fn new(timing: &Timing) -> Self {
        let (patience, stable_after) = (timing.unready + timing.failover, timing.failover.times(2));
        Self { patience, stable_after, outages: IdMap::default(), apis: IdMap::default(), stalled: BTreeSet::new() }
    }

    /// Returns whether the target has just fallen silent again, which brings its failover nearer.
    pub fn observe(&mut self, old: Option<&Target>, new: &Target) -> bool {
        if self.apis[new.id].last().is_none_or(|(_, apis)| *apis != new.report.apis) {
            self.apis[new.id].push((new.report.apis_since.unwrap_or(Time::LONG_AGO), new.report.apis.clone()));
        }
        if new.report.has_stalled {
            self.stalled.insert(new.id)
        } else {
            self.stalled.remove(&new.id)
        };
        let outages = &mut self.outages[new.id];
        match (old.map(|old| old.heartbeat), new.heartbeat) {
            (Some(Heartbeat::Silent { last }), Heartbeat::Beating { since }) if since - last < self.patience => {
                *outages =
                    Outages { count: outages.count.saturating_add(1), downtime: outages.downtime + (since - last) };
            }
            (Some(Heartbeat::Beating { since }), Heartbeat::Silent { last }) if last - since < self.stable_after => {
                return outages.count > 0;
            }
            (old, new) if old != Some(new) => *outages = Outages::default(),
            _ => {}
        }
        false
    }

    /// For a target that is silent again: when its outages add up to one that is failed over.
    pub fn flapping_at(&self, target: &Target) -> Option<Time> {
        let (Heartbeat::Silent { last }, outages) = (target.heartbeat, self.outages[target.id]) else { return None };
        (outages.count > 0).then(|| last + self.patience - outages.downtime)
    }

    pub fn is_flapping(&self, target: &Target, now: Time) -> bool {
        match target.heartbeat {
            Heartbeat::Beating { since } => {
                self.outages[target.id].downtime >= self.patience && now < since + self.stable_after
            }
            _ => self.flapping_at(target).is_some_and(|at| at <= now),
        }
    }

    /// As [`Self::is_flapping`], but it does not fetch the record of a target that has had no outage.
    pub fn is_flapping_by_id(&self, view: &Records, id: TargetId, now: Time) -> bool {
        self.outages[id].count > 0 && view.target(id).is_some_and(|target| self.is_flapping(target, now))
    }

    pub fn stalled(&self) -> impl Iterator<Item = TargetId> {
        self.stalled.iter().copied()
    }

    pub fn has_stalled(&self, id: TargetId) -> bool {
        !self.stalled.is_empty() && self.stalled.contains(&id)
    }

    pub fn lacks_apis_since(&self, target: TargetId, needed: &[Api]) -> Option<Time> {
        self.apis[target].iter().rev().take_while(|(_, apis)| !apis.serve(needed)).last().map(|(since, _)| *since)
    }
}
