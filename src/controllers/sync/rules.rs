//! Where profiles differ in how they bring members in line with the bindings.

use crate::fleet::{Binding, BindingStatus, Demand, Duration, Finalizer, Records, Target, Time};

/// What sync does about work for a target that is not ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnUnready {
    /// Leaves it until the target is ready.
    Wait,
    /// Counts a failed try. Each copy then has a back-off of its own, which the target's return does not cut short.
    Fail,
    /// Sends it as to any other.
    Send,
}

pub trait SyncRules {
    fn on_unready(&self) -> OnUnready {
        OnUnready::Wait
    }

    /// If this change of a target syncs nothing at once: how long it is until every workload is synced.
    fn resync_after(&self, _old: &Target, _new: &Target, _gone: bool) -> Option<Duration> {
        None
    }

    /// Whether a target that is leaving the fleet is not frozen, as one that terminates is.
    fn empties_leaving_members(&self) -> bool {
        false
    }

    /// Whether a new binding takes over the copy of an old one on its target. If not, the old copy has to go first.
    fn inherits_copies(&self) -> bool {
        true
    }

    /// Whether anything else has to be removed before this live binding is applied.
    fn awaits_other_removal(&self, _view: &Records, _binding: &Binding) -> bool {
        false
    }

    /// Whether a deleted binding keeps its finalizer while its target is unready or terminating.
    fn waits_for_member(&self, _target: &Target, _binding: &Binding, _now: Time) -> bool {
        false
    }

    /// For a binding that is no longer live: when that wait ends, if it is a matter of time.
    fn stops_waiting_at(&self, _binding: &Binding) -> Option<Time> {
        None
    }

    /// Whether a copy that has lost its binding is removed when its member returns.
    fn removes_unbound_copies(&self) -> bool {
        true
    }

    /// Whether a new binding takes over a copy that has lost its own. If not, that copy is removed first.
    fn adopts_unbound_copies(&self) -> bool {
        true
    }

    /// Whether a rollout controller binds new bindings and sets their `rolled_out`, so that sync waits for it.
    fn follows_rollout(&self) -> bool {
        false
    }

    /// Whether a release goes to every copy at once. If not, a rollout controller gives it to each binding.
    fn updates_at_once(&self) -> bool {
        false
    }

    /// A new status for the binding, if sync can tell it without calling the member.
    fn known_status(&self, _target: Option<&Target>, _binding: &Binding) -> Option<BindingStatus> {
        None
    }
}

/// Whether it is no longer live, and its copy has not been removed yet.
pub fn is_outgoing(binding: &Binding) -> bool {
    !binding.is_live() && binding.finalizers.has(Finalizer::Sync)
}

pub fn is_frozen(rules: &dyn SyncRules, target: &Target) -> bool {
    target.is_terminating() && !(target.spec.leaving && rules.empties_leaving_members())
}

/// Whether a call to it would be sent.
pub fn is_usable(rules: &dyn SyncRules, target: &Target) -> bool {
    !is_frozen(rules, target) && (target.is_ready() || rules.on_unready() == OnUnready::Send)
}

/// Whether work for it is tried at all, if only to fail.
pub fn is_tried(rules: &dyn SyncRules, target: &Target) -> bool {
    !is_frozen(rules, target) && (target.is_ready() || rules.on_unready() != OnUnready::Wait)
}

/// Whether it is sync's turn to apply it.
pub fn is_due(rules: &dyn SyncRules, binding: &Binding) -> bool {
    binding.was_bound() || (binding.is_live() && !rules.follows_rollout())
}

pub fn is_due_an_update(rules: &dyn SyncRules, demand: &Demand, binding: &Binding) -> bool {
    binding.is_live() && binding.revision.number < demand.revision.number && rules.updates_at_once()
}
