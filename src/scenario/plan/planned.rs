//! The plan itself.

use std::sync::Arc;

use super::{Action, Assertion, Chaos, Expectations, Pin, PlannedEvent};
use crate::fleet::{Catalog, Demand, Duration, Name, PerTarget, PolicyId, Target, TargetId, Time, Tolerance};
use crate::keys::Diagnostic;
use crate::profile::{ControlPlane, PlacedUnder, Profile, Timing};
use crate::scenario::typed::settings::Deadlines;

#[derive(Clone, Debug)]
pub struct PlannedTarget {
    pub record: Target,
    /// Absent if it was gone before the run began, and only its name is left.
    pub joins: Option<Time>,
}

#[derive(Clone, Debug)]
pub struct PlannedDemand {
    pub record: Demand,
    pub arrives: Time,
    /// Replicas that already run at time 0.
    pub placed: PerTarget,
    /// Absent: the profile goes by whether `placed` adds up.
    pub placed_under: Option<PlacedUnder>,
    pub release: Option<Arc<ReleaseUnderWay>>,
}

/// A release that has begun before time 0.
#[derive(Clone, Debug)]
pub struct ReleaseUnderWay {
    /// Where it has yet to arrive.
    pub outdated: Vec<TargetId>,
    /// Sorted.
    pub fails_on: Option<Arc<[TargetId]>>,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub name: Name,
    pub description: Option<Name>,
    pub variant: Option<Name>,
    pub seed: u64,
    pub end: Time,
    /// How long the run goes on after waves or upgrades that end later than was foreseen. Absent: `end` is fixed.
    pub end_after_waves: Option<Duration>,
    pub profile: Arc<dyn Profile>,
    pub profile_name: &'static str,
    pub control_plane: Arc<ControlPlane>,
    pub timing: Timing,
    pub deadlines: Deadlines,
    pub has_releases: bool,
    pub catalog: Arc<Catalog>,
    /// In name order, which is id order.
    pub targets: Vec<PlannedTarget>,
    /// In name order, which is id order.
    pub demands: Vec<PlannedDemand>,
    /// The first id that is free for the policies that edits make.
    pub spare_policy: PolicyId,
    /// By time, then in file order.
    pub script: Vec<PlannedEvent>,
    /// The events that are deviations, which `script` leaves out.
    pub pins: Vec<Pin>,
    pub chaos: Vec<Chaos>,
    pub tolerance: Tolerance,
    pub expect: Expectations,
    /// By time.
    pub asserts: Vec<Assertion>,
    pub warnings: Vec<Diagnostic>,
}

impl Plan {
    /// The most that the plans of one file may hold, by [`Self::size`]. They are all in memory at once.
    pub const MAX_ENTRIES: u64 = 2_000_000;

    pub fn demand_named(&self, name: &Name) -> Option<&Demand> {
        Some(&self.planned_demand(name)?.record)
    }

    pub fn planned_demand(&self, name: &Name) -> Option<&PlannedDemand> {
        let position = self.demands.binary_search_by_key(&name, |it| &self.catalog.demands[it.record.id].name).ok()?;
        Some(&self.demands[position])
    }

    /// Targets, demands, events and asserts, each weighed roughly by the memory that it takes.
    pub fn size(&self) -> u64 {
        let named = |event: &PlannedEvent| match &event.action {
            Action::Targets(targets, _) => targets.declared.len(),
            Action::Demands(demands, _) => demands.len(),
            Action::ControlPlane(_) | Action::Deviate(_) => 0,
        };
        let events = self.script.iter().chain(self.chaos.iter().map(|chaos| &chaos.event));
        let events: usize = events.map(|event| 1 + named(event) / 64).sum();
        (3 * self.targets.len() + self.demands.len() + self.asserts.len() + self.pins.len() + events) as u64
    }
}
