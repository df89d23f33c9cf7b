//! What openMCP registers.

use super::control_plane;
use super::options::OpenMcpSettings;
use super::scheduler::OpenMcpScheduler;
use crate::fleet::DemandKind;
use crate::profile::{ControlPlane, Profile, Settings};
use crate::profiles::default;
use crate::scheduler::Scheduler;

#[derive(Debug)]
pub struct OpenMcp {
    pub shared: Settings,
    pub own: OpenMcpSettings,
}

impl Profile for OpenMcp {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        default::beside(
            OpenMcpScheduler::new(self.own.clone(), self.shared.safeguards),
            &[DemandKind::Request],
            &self.shared,
        )
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared)
    }
}
