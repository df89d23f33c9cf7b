//! What wakes KubeFleet's scheduler. An added taint, a silence, and any update to a leaving member do not.

use std::collections::BTreeSet;

use super::filter::Filter;
use super::group;
use super::keys::WakeOn;
use super::pick::Pick;
use crate::fleet::{Change, Demand, DemandId, PolicyId, Records, Target, Time};
use crate::scheduler::WakeEvent;
use crate::scheduler::parts::wake;

/// The memo: the `Scheduled` condition, and what it was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fulfilled {
    pub holds: bool,
    policy: PolicyId,
    clusters: Option<u32>,
}

impl Fulfilled {
    pub(super) fn new(demand: &Demand, holds: bool) -> Self {
        Self { holds, policy: demand.policy.revision, clusters: demand.clusters }
    }
}

#[derive(Clone)]
pub struct Triggers {
    wake_on: WakeOn,
    /// The placements that want every cluster, or whose condition does not say that they are fulfilled.
    wants_more: BTreeSet<DemandId>,
}

impl Triggers {
    pub fn new(wake_on: WakeOn) -> Self {
        Self { wake_on, wants_more: BTreeSet::new() }
    }

    pub fn wake(
        &mut self,
        filter: &Filter,
        view: &Records,
        event: WakeEvent<'_>,
        now: Time,
        woken: &mut Vec<DemandId>,
    ) {
        match event {
            WakeEvent::Change(Change::Binding { old, new, .. })
                if old.is_none_or(|old| old.is_live() != new.is_live())
                    && group::leader(view, new.demand).is_none() =>
            {
                woken.extend(group::members(view, new.demand).skip(1).map(|it| it.id));
            }
            WakeEvent::Change(Change::Demand { old, new, .. }) => {
                // The next in its placement may have to take the lead.
                woken.extend(group::members(view, new.id).take(usize::from(new.is_deleting())).map(|it| it.id));
                let wants_more =
                    |it: &Demand| Pick::of(it) == Pick::All || it.memo.get() != Some(&Fulfilled::new(it, true));
                match view.active_demand(new.id).is_some_and(|demand| wants_more(demand))
                    && group::leader(view, new.id).is_none()
                {
                    true => self.wants_more.insert(new.id),
                    false => self.wants_more.remove(&new.id),
                };
                woken.extend(wake::is_policy_edited(old.as_deref(), new).then_some(new.id));
            }
            WakeEvent::Change(Change::Target { old, new, gone }) if new.is_member_cluster() => {
                let leaves = match self.wake_on {
                    WakeOn::Removal => *gone,
                    WakeOn::Deletion => new.is_terminating() && old.as_ref().is_some_and(|old| !old.is_terminating()),
                };
                if leaves {
                    woken.extend(wake::everyone(view));
                } else if !gone && !new.is_terminating() && may_help(filter, old.as_deref(), new, now) {
                    woken.extend(&self.wants_more);
                }
            }
            _ => {}
        }
    }
}

fn may_help(filter: &Filter, old: Option<&Target>, new: &Target, now: Time) -> bool {
    let eligible = |target: &Target| filter.ineligibility(target, now).is_none();
    // A member that joins becomes eligible with its first heartbeat.
    let Some(old) = old else { return eligible(new) };
    let (before, after) = (&old.report, &new.report);
    (old.spec.labels != new.spec.labels || old.spec.properties != new.spec.properties)
        || before.capacity != after.capacity
        || after.capacity.limits().any(|(resource, _)| before.used.millis(resource) != after.used.millis(resource))
        || filter
            .implied_taints
            .taints(old)
            .any(|taint| !filter.implied_taints.taints(new).any(|kept| kept.is_like(taint)))
        || (eligible(new) && !eligible(old))
}
