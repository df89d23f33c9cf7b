//! What the hub's records said a moment ago, which is all that a controller can be expected to know.

use std::sync::Arc;

use smallvec::SmallVec;

use super::reading::wants;
use crate::fleet::{
    Binding, BindingId, Change, Demand, DemandId, Duration, IdMap, Records, Replicas, Target, TargetId, Time,
};
use crate::trace::Fact;

#[derive(Clone, Copy)]
enum OldValue {
    Running(BindingId, Replicas),
    /// That many were reported running on a binding that has since been evicted.
    Evicted(Replicas),
    Wanted(Replicas),
    /// The binding was not being updated.
    Settled(BindingId),
}

#[derive(Clone, Default)]
pub struct RecentViews {
    now: Time,
    /// Each with the time until which a controller may still believe it.
    old_values: IdMap<DemandId, SmallVec<[(Time, OldValue); 1]>>,
    believed_ready_until: IdMap<TargetId, Option<Time>>,
    /// Each target's records before its spec or APIs changed, with the time until which a controller may believe each.
    old_targets: IdMap<TargetId, Vec<(Time, Arc<Target>)>>,
}

impl RecentViews {
    pub fn observe(&mut self, facts: &[Fact], now: Time, max_view_age: Duration) {
        self.now = now;
        for fact in facts.iter().filter(|_| now > Time::ZERO) {
            let Fact::Write { change, .. } = fact else { continue };
            if let Change::Target { old: Some(old), new, .. } = change
                && (!old.has_same_spec(new) || old.report.apis != new.report.apis)
            {
                self.old_targets[new.id].retain(|(until, _)| *until >= now);
                self.old_targets[new.id].push((now + max_view_age, Arc::clone(old)));
            }
            if let Change::Binding { old: Some(old), new, .. } = change
                && (old.shows_its_revision() && !new.shows_its_revision())
            {
                self.old_values[new.demand].push((now + max_view_age, OldValue::Settled(new.id)));
            }
            let (demand, value) = match change {
                Change::Target { old: Some(old), new, gone } if old.is_ready() && (*gone || !new.is_ready()) => {
                    self.believed_ready_until[new.id] = Some(now + max_view_age);
                    continue;
                }
                Change::Demand { old: Some(old), new, .. }
                    if (old.replicas, old.clusters, old.policy.id) != (new.replicas, new.clusters, new.policy.id) =>
                {
                    (new.id, OldValue::Wanted(wants::total(old)))
                }
                Change::Binding { old: Some(old), new, .. } if old.status.running != new.status.running => {
                    (new.demand, OldValue::Running(new.id, old.status.running))
                }
                Change::Binding { old: Some(old), new, .. } if new.is_evicted() && !old.is_deleting() => {
                    (new.demand, OldValue::Evicted(old.status.running))
                }
                _ => continue,
            };
            let old_values = &mut self.old_values[demand];
            if old_values.first().is_some_and(|(until, _)| *until < now) {
                old_values.retain(|(until, _)| *until >= now);
            }
            old_values.push((now + max_view_age, value));
        }
    }

    fn recent(&self, demand: DemandId) -> impl Iterator<Item = OldValue> + '_ {
        self.old_values[demand].iter().filter(|(until, _)| *until >= self.now).map(|(_, value)| *value)
    }

    /// Each record of the target that a controller may still believe, the present one included.
    pub fn target<'a>(&'a self, hub: &'a Records, id: TargetId) -> impl Iterator<Item = &'a Arc<Target>> {
        self.old_targets[id].iter().filter(|(until, _)| *until >= self.now).map(|(_, old)| old).chain(hub.target(id))
    }

    /// Each count of running replicas that the binding has shown lately.
    pub fn running(&self, binding: &Binding) -> impl Iterator<Item = Replicas> + '_ {
        let own = binding.id;
        let earlier = self.recent(binding.demand).filter_map(move |value| match value {
            OldValue::Running(id, running) if id == own => Some(running),
            _ => None,
        });
        earlier.chain([binding.status.running])
    }

    /// The most that a controller could have believed to be running there, on a ready target, up to `limit`.
    pub fn most_running(&self, hub: &Records, binding: &Binding, limit: Replicas) -> Replicas {
        let ready = hub.target(binding.target).is_some_and(|target| target.is_ready())
            || self.believed_ready_until[binding.target].is_some_and(|until| until >= self.now);
        match ready {
            false => 0,
            true if binding.status.running >= limit => limit,
            true => self.running(binding).max().unwrap_or(0).min(limit),
        }
    }

    /// Whether every view of it shows an update that is not done.
    pub fn has_long_been_updating(&self, binding: &Binding) -> bool {
        let was_settled = |value: OldValue| matches!(value, OldValue::Settled(id) if id == binding.id);
        !binding.shows_its_revision() && !self.recent(binding.demand).any(was_settled)
    }

    pub fn just_evicted(&self, demand: DemandId) -> Replicas {
        self.recent(demand).map(|value| if let OldValue::Evicted(running) = value { running } else { 0 }).sum()
    }

    /// The least that the demand wanted before its latest changes.
    pub fn earlier_wanted(&self, demand: &Demand) -> Option<Replicas> {
        self.recent(demand.id)
            .filter_map(|value| if let OldValue::Wanted(wanted) = value { Some(wanted) } else { None })
            .min()
    }
}
