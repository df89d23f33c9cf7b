//! A profile: a scheduler, and the rules that the world around it follows.

use super::default::DefaultScheduler;
use super::{Rules, Safeguards, Scheduler, Timing};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ProfileName {
    #[default]
    Default,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub name: ProfileName,
    pub safeguards: Safeguards,
    pub timing: Timing,
}

impl Profile {
    pub fn rules(&self) -> Rules {
        Rules::standard(&self.safeguards)
    }

    pub fn scheduler(&self) -> Box<dyn Scheduler> {
        Box::new(DefaultScheduler::new(self.safeguards, self.timing.failover))
    }
}
