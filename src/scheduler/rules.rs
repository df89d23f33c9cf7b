//! The choices that a profile makes among the world's general mechanisms. Every `Default` is the `default` profile's.

use strum::VariantArray;

use super::{BindingSafeguards, Safeguards};
use crate::fleet::{Controller, DemandKind, Duration, RecordKind, Taint, Time};

/// Doubles with each failure in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

impl Backoff {
    /// That of client-go's standard work queue.
    pub const CLIENT_GO: Self = Self { first: Duration::millis(5), longest: Duration::seconds(1000) };

    pub fn after(self, earlier_failures: u32) -> Duration {
        self.first.times(1 << earlier_failures.min(40)).min(self.longest)
    }
}

/// A token bucket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub every: Duration,
    pub burst: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueRules {
    pub workers: u32,
    pub by_priority: bool,
    pub backoff: Backoff,
    /// Whether a wake-up starts the back-off over.
    pub wake_forgives: bool,
    /// The wait after a write conflict, where that is not the back-off.
    pub after_conflict: Option<Duration>,
    /// Limits the whole queue's retries.
    pub retry_rate: Option<Rate>,
    /// Whether deletions are queued as retries are, and not at once.
    pub paced_deletions: bool,
    pub write_rate: Option<Rate>,
}

impl Default for QueueRules {
    fn default() -> Self {
        Self {
            workers: 32,
            by_priority: false,
            backoff: Backoff { first: Duration::millis(50), longest: Duration::seconds(30) },
            wake_forgives: false,
            after_conflict: None,
            retry_rate: None,
            paced_deletions: false,
            write_rate: None,
        }
    }
}

impl QueueRules {
    pub fn serial() -> Self {
        Self { workers: 1, ..Self::default() }
    }

    /// client-go's standard work queue.
    pub fn client_go(workers: u32) -> Self {
        let retry_rate = Some(Rate { every: Duration::millis(100), burst: 100 });
        Self { workers, backoff: Backoff::CLIENT_GO, retry_rate, ..Self::default() }
    }
}

/// How a decision is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Commit {
    #[default]
    OneWrite,
    WritePerEdit,
}

/// When an unscheduled binding is deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retire {
    #[default]
    AtOnce,
    /// Once more than this has passed.
    AfterGrace(Duration),
    /// Once the demand is whole elsewhere, or after the timeout even if it is not.
    OnceReplaced { timeout: Duration },
    /// Within the policy's allowances, which also pace new bindings and changes of the count.
    Rolling,
}

/// What a granted eviction does, and how it is judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Evict {
    /// Deletes the binding if the others that are available keep to the budget.
    #[default]
    WithinBudget,
    /// Deletes the binding if the bindings' reported statuses leave slack in the budget.
    BySlack,
    /// Unschedules the binding, whatever the budget.
    Unschedule,
    /// Bars the demand from the target for that long, and leaves the rest to the scheduler.
    Bar(Duration),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Drain {
    /// Evicts, and keeps retrying what was blocked.
    #[default]
    UntilEmpty,
    /// Tries each eviction this many times in a row, and then gives up.
    Rounds(u32),
    /// Makes no evictions: the scheduler or failover reacts to the mark on the target.
    ByMark,
}

/// What sync does about a deleted binding whose member it cannot work on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutOfReach {
    /// Lets go, and removes the copy when the member returns.
    #[default]
    SweepLater,
    /// Lets go and forgets the copy. It waits only if the whole demand is being deleted.
    Abandon,
    /// As `SweepLater`, but a binding that was unscheduled is first held for this long.
    SweepAfter(Duration),
    /// Holds on until the member answers or has left.
    Wait,
}

/// What sync does about a new binding on a target that still has the demand's old copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Succession {
    /// The new binding takes the copy over, unless the old one was evicted.
    #[default]
    Inherit,
    RemoveFirst,
    /// As `RemoveFirst`, and an evicted copy holds up new ones on other targets too.
    RemoveEverywhereFirst,
}

/// How one kind of demand is handled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DemandRules {
    pub queue: QueueRules,
    pub commit: Commit,
    pub retire: Retire,
    pub evict: Evict,
    pub drain: Drain,
    pub out_of_reach: OutOfReach,
    pub succession: Succession,
    /// Whether a deleted demand stays on the hub until its bindings are gone.
    pub owner_waits: bool,
}

/// For declared clusters, on top of `timing.heartbeat` and `timing.unready`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HealthRules {
    /// How long an unready cluster has to be heard again before it is ready.
    pub ready_after: Duration,
    /// Each is put on a cluster once it has been unready for that long.
    pub taints: Vec<(Duration, Taint)>,
    /// How often members report on their copies, where that is more often than they beat.
    pub copy_reports: Option<Duration>,
}

impl HealthRules {
    /// Every taint that a cluster gets if it stays unready, each with the time when it does.
    pub fn taints_for(&self, unready_since: Time) -> impl Iterator<Item = Taint> {
        self.taints.iter().map(move |(wait, taint)| Taint { since: unready_since + *wait, ..taint.clone() })
    }
}

/// When the control plane takes its finalizer off a terminating cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// Once the member has answered, or else by force.
    OnceAnswered { force_after: Option<Duration> },
    /// Once no other finalizer is left, and the member has answered.
    LastOnceAnswered,
    /// Once no binding names it. An unready member is not waited for.
    OnceUnbound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeaveRules {
    /// Whether every terminating cluster's copies are deleted, and not frozen.
    pub emptied: bool,
    pub release: Release,
}

/// Unschedules bindings from clusters whose `NoExecute` taints they do not tolerate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailoverRules {
    pub pace: Rate,
    /// The taint that a draining cluster is taken to have.
    pub drain_taint: Taint,
}

/// What becomes of replicas that stay pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Migration {
    /// They are reported on their demand, if its policy asks for that.
    Report { delay: Duration },
    /// A periodic pass takes them off their binding, if the policy asks for that.
    Lower { period: Duration },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rules {
    pub workloads: DemandRules,
    pub workspaces: DemandRules,
    pub requests: DemandRules,
    pub bindings: BindingSafeguards,
    /// The kinds of record that the scheduler reads from the hub itself, and not from its cache.
    pub live_reads: &'static [RecordKind],
    pub health: HealthRules,
    /// Absent: a terminating cluster is frozen, and the control plane adds no wait.
    pub leave: Option<LeaveRules>,
    pub failover: Option<FailoverRules>,
    pub migration: Option<Migration>,
    /// Whether a request's claim on a cluster acts as a finalizer.
    pub claims_hold: bool,
    /// How long the provisioner keeps a machine that has neither a record nor a binding. Absent: for ever.
    pub keep_unrecorded: Option<Duration>,
}

impl Rules {
    pub(super) fn standard(safeguards: &Safeguards) -> Self {
        Self {
            workloads: DemandRules::default(),
            workspaces: DemandRules::default(),
            // Two requests decided at once would each make a cluster that they could have shared.
            requests: DemandRules { queue: QueueRules::serial(), ..DemandRules::default() },
            bindings: safeguards.bindings,
            live_reads: &[],
            health: HealthRules::default(),
            leave: None,
            failover: None,
            migration: None,
            claims_hold: false,
            keep_unrecorded: safeguards.recreate_lost_clusters.then_some(Duration::minutes(1)),
        }
    }

    pub fn of(&self, kind: DemandKind) -> &DemandRules {
        match kind {
            DemandKind::Workload => &self.workloads,
            DemandKind::Workspace => &self.workspaces,
            DemandKind::Request => &self.requests,
        }
    }

    /// The controllers that have work to do under these rules.
    pub fn controllers(&self) -> impl Iterator<Item = Controller> {
        let needed = |controller: &Controller| match controller {
            Controller::Lifecycle => self.leave.is_some(),
            Controller::Rollout => self.workloads.retire != Retire::AtOnce || self.workloads.evict == Evict::Unschedule,
            Controller::Failover => self.failover.is_some(),
            Controller::Migration => self.migration.is_some(),
            _ => true,
        };
        Controller::VARIANTS.iter().copied().filter(needed)
    }

    /// How long an unscheduled binding can wait for its deletion on a timer.
    pub fn retirement_timer(&self) -> Duration {
        match (self.workloads.retire, self.workloads.out_of_reach) {
            (Retire::AfterGrace(wait) | Retire::OnceReplaced { timeout: wait }, _)
            | (_, OutOfReach::SweepAfter(wait)) => wait,
            _ => Duration::ZERO,
        }
    }

    /// How long a terminating cluster can wait for its removal on a timer.
    pub fn leave_timer(&self) -> Duration {
        match self.leave.map(|leave| leave.release) {
            Some(Release::OnceAnswered { force_after: Some(wait) }) => wait,
            _ => Duration::ZERO,
        }
    }
}
