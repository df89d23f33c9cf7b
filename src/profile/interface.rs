//! The [`Profile`] trait.

use std::fmt::Debug;

use super::ControlPlane;
use crate::fleet::{Binding, Policy};
use crate::scheduler::Scheduler;

/// A profile with its settings. One serves any number of runs.
pub trait Profile: Debug + Send + Sync {
    /// A new one, for the start of a run or a restart.
    fn scheduler(&self) -> Box<dyn Scheduler>;

    fn control_plane(&self) -> ControlPlane;

    /// Restates the profile's own keys in the policy's shared fields, which are all that the detectors read.
    fn complete(&self, _policy: &mut Policy) {}

    /// A binding for replicas that already run at time 0, as the profile would have stored it.
    fn placed(&self, binding: Binding, _policy: &Policy) -> Binding {
        binding
    }
}
