//! The status of a demand with many copies, as sums that one copy can update.

use rustc_hash::FxHashMap;

use super::everywhere::{is_matching, is_wanted_on};
use super::status::ReplicaStatus;
use crate::checks::reading::{eligibility, spread, wants};
use crate::fleet::{Demand, Mode, Replicas, TargetId};
use crate::world::{MemberCopy, Truth};

/// With fewer copies, counting them all again is as quick.
const LEAST_COPIES: usize = 8;

#[derive(Clone, Copy, Default)]
struct Share {
    running: Replicas,
    /// Only for a demand that goes everywhere.
    is_wanted: bool,
}

/// It holds until the demand, a revision or the fleet changes.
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
    pub fn new(truth: Truth<'_>, demand: &Demand) -> Option<Self> {
        let is_everywhere = wants::is_everywhere(demand);
        let width = if is_everywhere { truth.hub.target_count() } else { truth.members.copy_count(demand.id) };
        let is_plain = |copy: &MemberCopy| !copy.is_updating();
        let is_separable = || {
            demand.policy.rules.alternatives.is_none()
                && spread::limits(truth, demand).is_empty()
                && !eligibility::tests_reports(&demand.policy)
        };
        if width < LEAST_COPIES
            || (is_everywhere && !is_separable())
            || !truth.hub.catalog().demands[demand.id].overrides.is_empty()
            || !truth.members.copies(demand.id).iter().all(is_plain)
        {
            return None;
        }
        let mut tally = Self::default();
        match is_everywhere {
            true => truth.hub.target_ids().iter().for_each(|id| tally.update(truth, demand, *id, |_| {})),
            false => {
                truth.members.copies(demand.id).iter().for_each(|it| tally.update(truth, demand, it.target, |_| {}))
            }
        }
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
        let earlier = self.shares.insert(target, share).unwrap_or_default();
        for (Share { running, is_wanted }, sign) in [(earlier, -1), (share, 1)] {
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
