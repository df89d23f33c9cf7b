//! What `default` registers.

use std::sync::Arc;

use strum::VariantArray;

use super::scheduler::DefaultScheduler;
use crate::fleet::DemandKind;
use crate::profile::{ControlPlane, Profile, Registration, Settings};
use crate::scheduler::{ByKind, Scheduler};

pub const REGISTRATION: Registration =
    Registration::new("default", DemandKind::VARIANTS, |setup, _| Ok(Arc::new(DefaultProfile(setup.settings))));

#[derive(Debug)]
pub struct DefaultProfile(pub Settings);

impl DefaultProfile {
    /// `own` decides those kinds of demand, and `default` the others.
    pub fn beside(&self, own: impl Scheduler + 'static, kinds: &'static [DemandKind]) -> Box<dyn Scheduler> {
        Box::new(ByKind::new(own, kinds, DefaultScheduler::new(&self.0)))
    }
}

impl Profile for DefaultProfile {
    fn scheduler(&self) -> Box<dyn Scheduler> {
        Box::new(DefaultScheduler::new(&self.0))
    }

    fn control_plane(&self) -> ControlPlane {
        ControlPlane::standard(&self.0)
    }
}
