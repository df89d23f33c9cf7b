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

use super::both::And;
use super::detector::Detector;
use super::grace::AfterGrace;

/// Those that every run has, apart from [`Shortfalls`], which also gives a metric.
pub fn standard(timers: Timers, pacing: Option<Pacing>) -> Box<dyn Detector> {
    let all = AfterGrace::<orphan::Orphan>::default()
        .and(misplacement::Misplacements::default())
        .and(AfterGrace::<leak::Leak>::default())
        .and(overcommit::Overcommits::default())
        .and(budget::BudgetViolations::default())
        .and(drain::StuckDrains::default())
        .and(disruption::Disruptions::new(timers.failover))
        .and(eligibility::Eligibility::default())
        .and(policy::PolicyViolations::new(timers.failover))
        .and(stalled::StalledEvents::new(timers.deletion))
        .and(convergence::Convergence::new(timers));
    match pacing {
        Some(pacing) => Box::new(all.and(rollout::StuckRollouts::new(pacing))),
        None => Box::new(all),
    }
}
