//! The status of a demand with many copies, as sums that one copy can update.

use rustc_hash::FxHashMap;

use super::everywhere::{is_matching, is_wanted_on};
use super::status::ReplicaStatus;
use crate::checks::reading::{eligibility, spread, wants};
use crate::fleet::{Demand, FilterCache, Mode, Replicas, TargetId};
use crate::world::{MemberCopy, Truth};

/// With fewer copies, counting them all again is as quick.
const LEAST_COPIES: usize = 8;

/// What one target adds to the sums.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Share {
    running: Replicas,
    /// Only for a demand that goes everywhere.
    is_wanted: bool,
}

/// It holds until the demand or a revision changes, if it is updated for each target that does.
#[derive(Clone, Default)]
pub struct Tally {
    shares: FxHashMap<TargetId, Share>,
    running: Replicas,
    running_copies: i64,
    wanted_copies: i64,
    running_where_wanted: Replicas,
}

impl Tally {
    /// Absent if it has few copies, or if what counts on one target depends on the others.
    pub fn new(truth: Truth<'_>, demand: &Demand, matches: &mut FilterCache) -> Option<Self> {
        let is_everywhere = wants::is_everywhere(demand);
        let is_separable = || {
            demand.policy.rules.alternatives.is_none()
                && spread::limits(truth, demand).is_empty()
                && !eligibility::tests_reports(&demand.policy)
        };
        if truth.members.copy_count(demand.id) < LEAST_COPIES
            || (is_everywhere && !is_separable())
            || !truth.hub.catalog().demands[demand.id].overrides.is_empty()
            || truth.members.copies(demand.id).iter().any(MemberCopy::is_updating)
        {
            return None;
        }
        let mut tally = Self::default();
        let matching =
            is_everywhere.then(|| matches.passing(truth.hub, demand.policy.id, |it| is_matching(demand, it)));
        let with_copies = truth.members.copies(demand.id).iter().map(|copy| copy.target);
        with_copies.chain(matching.into_iter().flatten()).for_each(|id| tally.update(truth, demand, id, |_| {}));
        Some(tally)
    }

    /// `on_vacancy` is as for [`is_wanted_on`].
    pub fn update(&mut self, truth: Truth<'_>, demand: &Demand, target: TargetId, on_vacancy: impl FnOnce(bool)) {
        let share = Share {
            running: wants::counted(demand, wants::replicas_on(truth, demand, target).running),
            is_wanted: wants::is_everywhere(demand)
                && truth.hub.target(target).is_some_and(|it| is_matching(demand, it))
                && is_wanted_on(truth, demand, target, on_vacancy),
        };
        let earlier =
            if share == Share::default() { self.shares.remove(&target) } else { self.shares.insert(target, share) };
        for (Share { running, is_wanted }, sign) in [(earlier.unwrap_or_default(), -1), (share, 1)] {
            self.running += sign * running;
            self.running_copies += sign * i64::from(running > 0);
            self.wanted_copies += sign * i64::from(is_wanted);
            self.running_where_wanted += sign * running * i64::from(is_wanted);
        }
    }

    /// Absent if only its largest copies count, which takes a sort.
    pub fn status(&self, demand: &Demand) -> Option<ReplicaStatus> {
        let (wanted, met) = match demand.replicas * self.wanted_copies {
            wanted @ 1.. => (wanted, self.running_where_wanted),
            _ if demand.policy.mode == Mode::Duplicate && self.running_copies > demand.clusters.unwrap_or(1).into() => {
                return None;
            }
            _ => (wants::total(demand), self.running),
        };
        Some(ReplicaStatus {
            owner: demand.incarnation,
            wanted,
            met,
            running: self.running,
            ..ReplicaStatus::default()
        })
    }
}
