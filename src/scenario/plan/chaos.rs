//! Generators of random events.

use std::ops::RangeInclusive;

use super::{Action, ControlPlaneFault, DemandAction, Misreport, PlannedEvent, TargetAction, TargetChange};
use crate::fleet::{
    Amount, Delay, Duration, IntOrPercent, Name, PerTarget, Policy, Quantity, ResourceId, TargetId, Time,
};

#[derive(Clone, Debug)]
pub struct Chaos {
    /// Keys its random streams. Other generators, and its own rate, have no part in it.
    pub stream_name: String,
    /// It names every possible target, and has the low end of each range. Its `at` is when the generator starts.
    pub event: PlannedEvent,
    pub lasts: Option<Delay>,
    pub ranges: Vec<RangedKey>,
    /// The mean gap.
    pub every: Duration,
    pub until: Time,
    pub max_at_once: Option<usize>,
}

/// A number that is drawn anew for each event.
#[derive(Clone, Debug)]
pub struct RangedKey {
    /// Where it is written: a key, and the name under it if that is a table.
    pub key: &'static str,
    pub name: Option<Name>,
    pub range: RangeInclusive<i64>,
    pub target: RangeTarget,
}

#[derive(Clone, Debug)]
pub enum RangeTarget {
    Replicas,
    ReplicasInPercent,
    Clusters,
    /// In millionths.
    Rate,
    /// In steps of `unit`, before `scale` is applied.
    Capacity {
        resource: ResourceId,
        unit: Amount,
        scale: Option<Quantity>,
    },
    ByCluster(fn(&mut Policy) -> &mut PerTarget, Vec<TargetId>),
}

impl RangeTarget {
    pub fn set(&self, action: &mut Action, value: i64) {
        match (self, action) {
            (Self::Replicas, Action::Demands(_, DemandAction::Edit { replicas, .. })) => {
                *replicas = Some(IntOrPercent::Count(value))
            }
            (Self::ReplicasInPercent, Action::Demands(_, DemandAction::Edit { replicas, .. })) => {
                *replicas = Some(IntOrPercent::Percent(value * 100))
            }
            (Self::Clusters, Action::Demands(_, DemandAction::Edit { clusters: Some(clusters), .. })) => {
                *clusters = u32::try_from(value).ok();
            }
            (Self::Rate, Action::ControlPlane(ControlPlaneFault::ApiErrors { per_million, .. })) => {
                *per_million = value.unsigned_abs()
            }
            (
                Self::Capacity { resource, unit, scale },
                Action::Targets(
                    _,
                    TargetAction::Change(
                        TargetChange::Resize(amounts) | TargetChange::Misreport(Misreport { capacity: amounts, .. }),
                    ),
                ),
            ) => {
                let amount = Amount::from_millis(unit.as_millis().saturating_mul(value));
                amounts.set(*resource, scale.map_or(amount, |scale| amount.scaled(scale)));
            }
            (Self::ByCluster(field, clusters), Action::Demands(_, DemandAction::Edit { policy: Some(edit), .. })) => {
                let (field, clusters) = (*field, clusters.clone());
                edit.push(move |policy| {
                    let numbers = field(policy);
                    *numbers = numbers.iter().chain(clusters.iter().map(|id| (*id, value))).collect();
                });
            }
            _ => {}
        }
    }

    /// As a scenario writes it.
    pub fn text(&self, value: i64) -> String {
        match self {
            Self::Rate => format!("{:?}", value as f64 / 1e6),
            Self::ReplicasInPercent => format!("\"{value}%\""),
            Self::Capacity { unit, .. } if *unit != Amount::ONE => format!("\"{value}m\""),
            _ => value.to_string(),
        }
    }
}
