//! A scheduler's answer.

use std::time::Duration;

use crate::fleet;
use crate::protocol::external::{self, Answer};

/// A kind of change that should have a demand decided again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WakeOn {
    /// A target on which it has a binding changes or goes.
    OwnTargets,
    /// Any target comes, changes or goes.
    AnyTarget,
    /// Room is freed anywhere.
    Room,
    /// A member reports on one of its bindings.
    Status,
}

/// A demand's whole placement: how many replicas each target should have.
#[derive(Clone, Default)]
pub struct Assignment(pub(super) Answer);

impl std::fmt::Debug for Assignment {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}

impl Assignment {
    /// Nothing anywhere.
    pub fn new() -> Self {
        Self::default()
    }

    /// A count of 0 takes the target out.
    pub fn set(&mut self, target: &str, replicas: i64) {
        let counts = self.0.assign.get_or_insert_default();
        if replicas == 0 {
            self.0.create.take_if(|made| **made == *target);
            counts.remove(target)
        } else {
            counts.insert(target.into(), replicas)
        };
    }

    /// By target, in name order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        self.0.assign.iter().flatten().map(|(target, replicas)| (&**target, *replicas))
    }

    /// For a request: makes a cluster of that name unless there is one, and puts the request on it.
    pub fn create(&mut self, cluster: &str) {
        if let Some(earlier) = self.0.create.clone() {
            self.set(&earlier, 0);
        }
        self.0.create = Some(cluster.into());
        self.set(cluster, 1);
    }

    /// Has the demand decided again after that long, even if nothing changes.
    pub fn again_after(&mut self, wait: Duration) {
        self.0.again = Some(fleet::Duration::millis(wait.as_millis().try_into().unwrap_or(i64::MAX)));
    }

    /// Says which changes have the demand decided again. A change to the demand itself always does.
    ///
    /// Without this, a demand that has all it wants wakes on [`WakeOn::OwnTargets`], and any other on
    /// [`WakeOn::AnyTarget`] and [`WakeOn::Room`]. One from [`Cycle::built_in`](super::Cycle::built_in) wakes as the profile would wake it.
    pub fn wake_on(&mut self, changes: &[WakeOn]) {
        self.0.wake = Some(
            changes
                .iter()
                .map(|change| match change {
                    WakeOn::OwnTargets => external::WakeOn::OwnTargets,
                    WakeOn::AnyTarget => external::WakeOn::AnyTarget,
                    WakeOn::Room => external::WakeOn::Room,
                    WakeOn::Status => external::WakeOn::Status,
                })
                .collect(),
        );
    }
}
