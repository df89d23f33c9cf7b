//! What Karmada registers.

use super::control_plane;
use super::options::{KarmadaSettings, Options};
use super::scheduler::KarmadaScheduler;
use crate::fleet::{DemandKind, Policy};
use crate::profile::{ControlPlane, Profile, Settings};
use crate::profiles::default;
use crate::scheduler::Scheduler;

#[derive(Debug)]
pub struct Karmada {
    pub shared: Settings,
    pub own: KarmadaSettings,
}

impl Profile for Karmada {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        default::beside(
            KarmadaScheduler::new(&self.own, &self.shared.safeguards),
            &[DemandKind::Workload],
            &self.shared,
        )
    }

    fn control_plane(&self) -> ControlPlane {
        control_plane::build(&self.shared, &self.own, self.own.taint_after)
    }

    fn complete(&self, policy: &mut Policy) {
        let affinities = &Options::of(policy).affinities;
        policy.required_terms =
            (!affinities.is_empty()).then(|| affinities.iter().flat_map(|it| it.tiers.clone()).collect());
    }
}
