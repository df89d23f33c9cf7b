//! What kcp registers.

use super::control_plane;
use super::options::Options;
use super::scheduler::KcpScheduler;
use crate::fleet::{Binding, DemandKind, Policy};
use crate::profile::{ControlPlane, Profile, Settings};
use crate::profiles::default;
use crate::scheduler::Scheduler;

#[derive(Debug)]
pub struct Kcp {
    pub shared: Settings,
}

impl Profile for Kcp {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        default::beside(
            KcpScheduler::new(self.shared.safeguards),
            &[DemandKind::Workload, DemandKind::Workspace],
            &self.shared,
        )
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared)
    }

    fn complete(&self, policy: &mut Policy) {
        let Some(options) = policy.profile_data.get::<Options>() else { return };
        policy.apis.retain(|api| !policy.implied_apis.contains(api));
        let bound = options.api_bindings.iter().flat_map(|(_, apis)| apis);
        policy.implied_apis = bound.filter(|api| !policy.apis.contains(api)).cloned().collect();
        policy.apis.extend(policy.implied_apis.iter().cloned());
        policy.required_terms = options.locations.as_ref().map(|all| all.iter().map(|it| it.targets.clone()).collect());
    }

    /// A placement has no count: the whole workload goes to its sync target.
    fn placed(&self, binding: Binding, policy: &Policy) -> Binding {
        Binding { replicas: binding.replicas.filter(|_| policy.kind != DemandKind::Workload), ..binding }
    }
}
