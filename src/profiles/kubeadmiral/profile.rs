//! What KubeAdmiral registers.

use super::control_plane;
use super::options::KubeAdmiralSettings;
use super::scheduler::KubeAdmiralScheduler;
use crate::fleet::{Binding, DemandKind, Mode, Policy};
use crate::profile::{ControlPlane, Profile, Settings};
use crate::profiles::default;
use crate::scheduler::Scheduler;

#[derive(Debug)]
pub struct KubeAdmiral {
    pub shared: Settings,
    pub own: KubeAdmiralSettings,
}

impl Profile for KubeAdmiral {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        default::beside(
            KubeAdmiralScheduler::new(&self.own, &self.shared.safeguards),
            &[DemandKind::Workload],
            &self.shared,
        )
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared, &self.own)
    }

    /// A duplicated workload's placement has no counts.
    fn placed(&self, binding: Binding, policy: &Policy) -> Binding {
        Binding { replicas: binding.replicas.filter(|_| policy.mode == Mode::Divide), ..binding }
    }
}
