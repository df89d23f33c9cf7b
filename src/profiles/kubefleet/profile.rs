//! What KubeFleet registers.

use super::basis::Basis;
use super::control_plane;
use super::options::KubeFleetSettings;
use super::scheduler::KubeFleetScheduler;
use crate::fleet::{Binding, DemandKind, Mode, Policy};
use crate::profile::{ControlPlane, Profile, Settings};
use crate::profiles::default;
use crate::scheduler::Scheduler;

#[derive(Debug)]
pub struct KubeFleet {
    pub shared: Settings,
    pub own: KubeFleetSettings,
}

impl Profile for KubeFleet {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        default::beside(KubeFleetScheduler::new(&self.own, &self.shared), &[DemandKind::Workload], &self.shared)
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared, &self.own)
    }

    fn complete(&self, policy: &mut Policy) {
        if policy.kind == DemandKind::Workload {
            policy.mode = Mode::Duplicate;
        }
    }

    /// A binding has no count of its own, and has the one that the rollout last gave it.
    fn placed(&self, binding: Binding, policy: &Policy) -> Binding {
        if policy.kind != DemandKind::Workload {
            return binding;
        }
        let memo = Basis { policy: policy.revision, score: None }.into();
        Binding { replicas: None, rolled_out: binding.replicas, memo, ..binding }
    }
}
