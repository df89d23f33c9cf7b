//! One file for each detector.

mod api_gaps;
mod budget;
mod convergence;
mod disruption;
mod drain;
mod eligibility;
mod leak;
mod misplacement;
mod orphan;
mod overcommit;
mod policy;
mod removal;
mod rollout;
mod shortfall;
mod stalled;

pub use convergence::Timers;

pub use rollout::Pacing;
pub use shortfall::Shortfalls;

use super::detector::Detector;
use super::grace::AfterGrace;

/// Those that every run has, apart from [`Shortfalls`], which also gives a metric.
pub fn standard(timers: Timers, pacing: Option<Pacing>) -> Vec<Box<dyn Detector>> {
    let mut all: Vec<Box<dyn Detector>> = vec![
        Box::<AfterGrace<orphan::Orphan>>::default(),
        Box::<misplacement::Misplacements>::default(),
        Box::<AfterGrace<leak::Leak>>::default(),
        Box::<overcommit::Overcommits>::default(),
        Box::<budget::BudgetViolations>::default(),
        Box::<drain::StuckDrains>::default(),
        Box::new(disruption::Disruptions::new(timers.failover)),
        Box::<eligibility::Eligibility>::default(),
        Box::new(policy::PolicyViolations::new(timers.failover)),
        Box::new(stalled::StalledEvents::new(timers.deletion)),
        Box::new(convergence::Convergence::new(timers)),
    ];
    all.extend(pacing.map(|pacing| Box::new(rollout::StuckRollouts::new(pacing)) as _));
    all
}
