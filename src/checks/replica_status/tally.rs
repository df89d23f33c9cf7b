//! The status of a demand with many copies, as sums that one copy can update.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::everywhere::{is_ruled_out, is_wanted_on};
use super::status::ReplicaStatus;
use crate::checks::reading::{eligibility, spread, wants};
use crate::fleet::{Demand, FilterCache, Mode, Replicas, TargetId, WIDE};
use crate::trace::Counts;
use crate::world::{MemberCopy, Truth};

/// The targets on which a demand that goes everywhere wants a copy, and that does not run in full.
#[derive(Clone, Default)]
pub struct ShortTargets {
    ids: FixedBitSet,
    len: usize,
}

impl ShortTargets {
    pub fn len(&self) -> usize {
        self.len
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = TargetId> {
        self.ids.ones().map(TargetId::from)
    }

    fn set(&mut self, target: TargetId, is_short: bool) {
        let bit = usize::from(target);
        self.len = self.len + usize::from(is_short) - usize::from(self.ids.contains(bit));
        self.ids.grow(bit + 1);
        self.ids.set(bit, is_short);
    }
}

/// What one target adds to the sums.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Share {
    running: Replicas,
    running_before_update: Replicas,
    /// Only for a demand that goes everywhere.
    is_wanted: bool,
    ruled_out: Replicas,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    running: Replicas,
    running_copies: i64,
    running_where_wanted: Replicas,
}

impl Sums {
    fn add(&mut self, running: Replicas, is_wanted: bool, sign: i64) {
        self.running += sign * running;
        self.running_copies += sign * i64::from(running > 0);
        self.running_where_wanted += sign * running * i64::from(is_wanted);
    }
}

/// It holds until the demand changes, if it is updated for each target that does.
#[derive(Clone, Default)]
pub struct Tally {
    shares: FxHashMap<TargetId, Share>,
    wanted_copies: i64,
    pub short_on: ShortTargets,
    ruled_out: Replicas,
    now: Sums,
    /// As if updates had stopped nothing.
    before_updates: Sums,
}

impl Tally {
    /// Absent if there is little to count, or if what counts on one target depends on the others.
    pub fn new(truth: Truth<'_>, demand: &Demand, matches: &mut FilterCache) -> Option<Self> {
        let is_everywhere = wants::is_everywhere(demand);
        let is_separable = || {
            demand.policy.rules.alternatives.is_none()
                && spread::limits(truth, demand).is_empty()
                && !eligibility::tests_reports(&demand.policy)
        };
        // One that goes everywhere is counted over the whole fleet, however few copies it has.
        let width = if is_everywhere { truth.hub.target_count() } else { truth.members.copy_count(demand.id) };
        if width < WIDE
            || (is_everywhere && !is_separable())
            || !truth.hub.catalog().demands[demand.id].overrides.is_empty()
        {
            return None;
        }
        let mut tally = Self::default();
        let matching = is_everywhere
            .then(|| matches.passing(truth.hub, demand.policy.id, |it| eligibility::is_matching(&demand.policy, it)));
        let with_copies = truth.members.copies(demand.id).iter().map(|copy| copy.target);
        with_copies.chain(matching.into_iter().flatten()).for_each(|id| tally.update(truth, demand, id, |_| {}));
        Some(tally)
    }

    /// `on_vacancy` is as for [`is_wanted_on`].
    pub fn update(&mut self, truth: Truth<'_>, demand: &Demand, target: TargetId, on_vacancy: impl FnOnce(bool)) {
        let copy = wants::copy_on(truth, demand, target);
        let running =
            |counts: fn(&MemberCopy) -> Counts| copy.map_or(0, |it| wants::counted(demand, counts(it).running));
        let share = Share {
            running: running(MemberCopy::as_assigned),
            running_before_update: running(MemberCopy::as_before_update),
            is_wanted: wants::is_everywhere(demand)
                && truth.hub.target(target).is_some_and(|it| eligibility::is_matching(&demand.policy, it))
                && is_wanted_on(truth, demand, target, on_vacancy),
            ruled_out: match wants::is_everywhere(demand) && is_ruled_out(truth, demand, target) {
                true => running(MemberCopy::as_assigned),
                false => 0,
            },
        };
        self.short_on.set(target, share.is_wanted && share.running < demand.replicas);
        let earlier =
            if share == Share::default() { self.shares.remove(&target) } else { self.shares.insert(target, share) };
        for (share, sign) in [(earlier.unwrap_or_default(), -1), (share, 1)] {
            self.wanted_copies += sign * i64::from(share.is_wanted);
            self.ruled_out += sign * share.ruled_out;
            self.now.add(share.running, share.is_wanted, sign);
            self.before_updates.add(share.running_before_update, share.is_wanted, sign);
        }
    }

    /// Absent if only its largest copies count, which takes a sort.
    pub fn status(&self, demand: &Demand) -> Option<ReplicaStatus> {
        let everywhere = Some(demand.replicas * self.wanted_copies).filter(|wanted| *wanted > 0);
        let met = |sums: Sums| match (everywhere, demand.policy.mode) {
            (Some(_), _) => Some(sums.running_where_wanted),
            (None, Mode::Duplicate) if sums.running_copies > demand.clusters.unwrap_or(1).into() => None,
            (None, _) => Some(sums.running),
        };
        Some(ReplicaStatus {
            owner: demand.incarnation,
            wanted: everywhere.unwrap_or_else(|| wants::total(demand)),
            met: met(self.now)?,
            running: self.now.running,
            ruled_out: everywhere.map_or(0, |_| self.ruled_out),
            being_updated: met(self.before_updates)? - met(self.now)?,
            ..ReplicaStatus::default()
        })
    }
}
