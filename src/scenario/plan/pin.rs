//! A deviation, and the step at which it is to happen.

use wildmatch::WildMatch;

use super::TargetSelection;
use crate::fleet::{ControllerName, DemandId, Deviation, Hold, Name, RecordKind, Step, Time};

/// What it leaves out matches any step.
#[derive(Clone, Debug)]
pub struct Pin {
    pub deviation: Deviation,
    /// It happens at the `nth` step that matches, counted from 1 and from this time on.
    pub from: Time,
    pub nth: u32,
    pub controller: Option<ControllerName>,
    pub record: Option<RecordKind>,
    pub demands: Vec<DemandId>,
    pub targets: Option<TargetSelection>,
}

impl Pin {
    /// For the first step like this one. `made` is the name of its target, if that was made on demand.
    pub fn new(deviation: Deviation, step: &Step, made: Option<&Name>, from: Time) -> Self {
        let targets = step.target.map(|id| match made {
            Some(name) => TargetSelection { patterns: vec![WildMatch::new(name)], ..TargetSelection::default() },
            None => TargetSelection { declared: vec![id], ..TargetSelection::default() },
        });
        let (controller, demands) = (step.controller, step.demand.into_iter().collect());
        Self { deviation, from, nth: 1, controller, record: None, demands, targets }
    }

    /// The same, with its event held back in another way.
    pub fn holding(&self, hold: Hold) -> Self {
        Self { deviation: Deviation::Hold(hold), ..self.clone() }
    }

    pub fn matches(&self, step: &Step, made: Option<&Name>) -> bool {
        let is_selected = |targets: &TargetSelection| {
            step.target.is_some_and(|id| targets.declared.contains(&id))
                || made.is_some_and(|name| targets.patterns.iter().any(|it| it.matches(name)))
        };
        // To name only a workload, or only a cluster, is to mean its own record.
        let means_no_binding = self.record.is_none() && self.demands.is_empty() != self.targets.is_none();
        self.deviation.applies_to(step)
            && (self.controller.is_none() || self.controller == step.controller)
            && (self.record.is_none() || self.record == step.record)
            && !(means_no_binding && step.record == Some(RecordKind::Binding))
            && (self.demands.is_empty() || step.demand.is_some_and(|id| self.demands.contains(&id)))
            && self.targets.as_ref().is_none_or(is_selected)
    }
}
