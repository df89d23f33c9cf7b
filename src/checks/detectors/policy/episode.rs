//! One breach that is being timed.

use std::collections::BTreeMap;

use crate::checks::grace::is_short_gap;
use crate::fleet::{Aspect, Cause, Excuse, TargetId, Time};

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
