//! One file for each detector.

mod budget;
mod convergence;
mod disruption;
mod drain;
mod eligibility;
mod leak;
mod misplacement;
mod orphan;
mod overcommit;
mod shortfall;

pub use convergence::Timers;
pub use eligibility::Eligibility;
pub use shortfall::Shortfalls;

use super::detector::Detector;
use super::grace::AfterGrace;

/// Those that every run has, apart from [`Shortfalls`], which also gives a metric.
pub fn standard(timers: Timers) -> Vec<Box<dyn Detector>> {
    vec![
        Box::<AfterGrace<orphan::Orphan>>::default(),
        Box::<misplacement::Misplacements>::default(),
        Box::<AfterGrace<leak::Leak>>::default(),
        Box::<overcommit::Overcommits>::default(),
        Box::<budget::BudgetViolations>::default(),
        Box::<drain::StuckDrains>::default(),
        Box::<disruption::Disruptions>::default(),
        Box::new(convergence::Convergence::new(timers)),
    ]
}
