//! What `default` registers.

use std::sync::Arc;

use strum::VariantArray;

use super::scheduler::DefaultScheduler;
use crate::controllers::lifecycle::{LeaveRules, LifecycleController, Progress, Step};
use crate::controllers::sync::is_outgoing;
use crate::fleet::{ControllerName, DemandKind, Finalizer, Records, Target};
use crate::profile::{ControlPlane, Profile, Registration, Settings};
use crate::runtime::{ControllerConfig, QueueConfig};
use crate::scheduler::{ByKind, Scheduler};

pub const REGISTRATION: Registration = Registration {
    controllers: &[ControllerName::LIFECYCLE, ControllerName::ROLLOUT],
    ..Registration::new("default", DemandKind::VARIANTS, |setup, _| Ok(Arc::new(DefaultProfile(setup.settings))))
};

#[derive(Debug)]
pub struct DefaultProfile(pub Settings);

impl DefaultProfile {
    /// `own` decides those kinds of demand, and `default` the others.
    pub fn beside(&self, own: impl Scheduler + Clone + 'static, kinds: &'static [DemandKind]) -> Box<dyn Scheduler> {
        Box::new(ByKind::new(own, kinds, DefaultScheduler::new(&self.0)))
    }
}

impl Profile for DefaultProfile {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        Box::new(DefaultScheduler::new(&self.0))
    }

    fn control_plane(&self) -> ControlPlane {
        let mut plane = ControlPlane::standard(&self.0);
        plane.leave_finalizers = plane.leave_finalizers.with(Finalizer::Lifecycle);
        plane.add(ControllerName::LIFECYCLE, ControllerConfig::live(QueueConfig::default()), || {
            LifecycleController::new(UntilEmpty)
        });
        plane
    }
}

/// A target that leaves keeps its record until everything has moved off it.
#[derive(Clone)]
struct UntilEmpty;

impl LeaveRules for UntilEmpty {
    fn next_step(&self, view: &Records, target: &Target, _: Progress) -> Step {
        let mut bindings = view.demands_on(target.id).flat_map(|demand| view.bindings_on(demand, target.id));
        if bindings.any(|it| it.is_live() || is_outgoing(it)) { Step::Wait } else { Step::RemoveFinalizer }
    }
}
