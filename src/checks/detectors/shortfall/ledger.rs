//! Which open findings are about which reasons. A wide workload can have thousands of each, so they are indexed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cause::Reason;
use super::missing::{FindingId, MissingReplicas};
use crate::fleet::{Cause, Replicas, TargetId, Time};

/// A finding that has not ended.
#[derive(Clone, Copy)]
pub struct Open {
    pub id: FindingId,
    pub raised_at: Time,
    pub cause: Cause,
    pub target: Option<TargetId>,
}

/// What a finding or a reason is about. Replicas that are not placed are one topic, whatever the cause.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Topic(Cause, Option<TargetId>);

impl Topic {
    fn new(cause: Cause, target: Option<TargetId>) -> Self {
        match cause {
            Cause::NeverWoken | Cause::NotPlaced => Self(Cause::NotPlaced, None),
            _ => Self(cause, target),
        }
    }
}

impl Open {
    fn topic(&self) -> Topic {
        Topic::new(self.cause, self.target)
    }

    fn is_about(&self, reason: &Reason) -> bool {
        // One rollout holds them all, whichever cluster each is meant for.
        self.topic() == Topic::new(reason.cause, reason.target) || (self.cause == Cause::NotDelivered && reason.is_held)
    }
}

pub struct Ledger<'a> {
    open: &'a [Open],
    reasons: &'a [Reason],
    is_any_held: bool,
    open_by_topic: FxHashMap<Topic, SmallVec<[Open; 1]>>,
    missing_by_topic: FxHashMap<Topic, Replicas>,
    reported: FxHashMap<FindingId, Replicas>,
}

impl<'a> Ledger<'a> {
    pub fn new(open: &'a [Open], missing: &MissingReplicas, reasons: &'a [Reason]) -> Self {
        let (open_by_topic, missing_by_topic) = Default::default();
        let (is_any_held, reported) = (reasons.iter().any(|it| it.is_held), missing.by_finding());
        let mut ledger = Self { open, reasons, is_any_held, open_by_topic, missing_by_topic, reported };
        open.iter().for_each(|it| ledger.open_by_topic.entry(it.topic()).or_default().push(*it));
        for reason in reasons {
            *ledger.missing_by_topic.entry(Topic::new(reason.cause, reason.target)).or_default() += reason.count;
        }
        ledger
    }

    /// Oldest first.
    pub fn about(&self, reason: &Reason) -> SmallVec<[Open; 1]> {
        match reason.is_held {
            true => self.open.iter().filter(|open| open.is_about(reason)).copied().collect(),
            false => self.open_by_topic.get(&Topic::new(reason.cause, reason.target)).cloned().unwrap_or_default(),
        }
    }

    /// How many replicas are missing for the reasons that it is about.
    pub fn explained(&self, open: &Open) -> Replicas {
        match self.is_any_held && open.cause == Cause::NotDelivered {
            true => self.reasons.iter().filter(|it| open.is_about(it)).map(|it| it.count).sum(),
            false => self.missing_by_topic.get(&open.topic()).copied().unwrap_or(0),
        }
    }

    /// How many replicas are under it.
    pub fn reported(&self, open: &Open) -> Replicas {
        self.reported.get(&open.id).copied().unwrap_or(0)
    }

    /// How many replicas are missing for that reason, and are under no finding about it.
    pub fn unreported(&self, reason: &Reason) -> Replicas {
        let about = self.about(reason);
        let Some(first) = about.first() else { return reason.count };
        self.explained(first) - about.iter().map(|open| self.reported(open)).sum::<Replicas>()
    }
}
