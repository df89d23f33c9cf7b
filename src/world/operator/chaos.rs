//! Plays `[[chaos]]`. Times, lengths and numbers follow from the seed alone, so variants meet the same faults.

use std::ops::Range;

use super::demands::EditId;
use crate::fleet::{Duration, Subject, Time};
use crate::random::{Stream, SubjectKey};
use crate::scenario::{Action, Chaos, RangeTarget, TargetSelection};
use crate::trace::Fact;
use crate::world::World;

pub struct Generator {
    gaps: Stream,
    events: Stream,
    /// For each of its faults that may still be in force, the holds that it made. With none, it lasts for good.
    faults: Vec<Range<usize>>,
}

impl Generator {
    pub fn new(chaos: &Chaos, seed: u64) -> Self {
        let stream = |purpose: &str| Stream::new(seed, &format!("chaos {purpose} {}", chaos.key));
        Self { gaps: stream("gaps"), events: stream("events"), faults: Vec::new() }
    }

    pub fn times(&self, chaos: &Chaos) -> impl Iterator<Item = Time> {
        let mut gaps = self.gaps.open(SubjectKey::default(), 0);
        let next = move |at: &Time| Some(*at + Duration::millis(gaps.exponential(chaos.every.as_millis()).max(1)));
        std::iter::successors(Some(chaos.event.at), next).skip(1).take_while(|at| *at < chaos.until)
    }
}

impl World<'_> {
    pub(super) fn strike(&mut self, index: u32, occurrence: u32) {
        let (plan, operator) = (self.plan, &mut self.operator);
        let (Some(chaos), Some(generator)) =
            (plan.chaos.get(index as usize), operator.generators.get_mut(index as usize))
        else {
            return;
        };
        generator
            .faults
            .retain(|holds| holds.is_empty() || operator.holds[holds.clone()].iter().any(|hold| !hold.over));
        if chaos.max_at_once.is_some_and(|most| generator.faults.len() >= most) {
            return;
        }
        let mut random = generator.events.open(SubjectKey::default(), occurrence.into());
        let lasts = chaos.lasts.map(|it| Duration::millis(random.between(it.min.as_millis(), it.max.as_millis())));
        let draws: Vec<i64> =
            chaos.ranges.iter().map(|dial| random.between(*dial.range.start(), *dial.range.end())).collect();
        let mut event = chaos.event.clone();
        event.lasts = lasts.map(|lasts| lasts.min(chaos.until - self.env.now()));
        chaos.ranges.iter().zip(&draws).for_each(|(dial, value)| dial.knob.turn(&mut event.action, *value));

        let (luck, records) = (&self.env.luck, self.hub.records());
        let mut pick_demand = |demands| random.pick_by_lot(demands, |id| luck.key(Subject::Demand(id)));
        let (aim, subjects): (Option<Subject>, Vec<Subject>) = match &event.action {
            Action::OnControlPlane(_) => (None, Vec::new()),
            Action::OnDemands(demands, _) => {
                let aim = pick_demand(demands).map(Subject::Demand);
                (aim, aim.into_iter().collect())
            }
            Action::OnTargets(targets, _) if !targets.clusters_of.is_empty() => {
                let request = pick_demand(&targets.clusters_of);
                let narrowed = TargetSelection { clusters_of: request.into_iter().collect(), ..targets.clone() };
                (request.map(Subject::Demand), self.resolve(&narrowed).into_iter().map(Subject::Target).collect())
            }
            Action::OnTargets(targets, _) => {
                let mut present = self.resolve(targets);
                present.retain(|id| records.target(*id).is_some());
                let Some(target) = random.pick_by_lot(&present, |id| luck.key(Subject::Target(id))) else { return };
                (Some(Subject::Target(target)), vec![Subject::Target(target)])
            }
        };
        if self.env.focus.is_some() {
            self.env.facts.push(Fact::ChaosEvent { generator: index, subject: aim, lasts: event.lasts, draws });
        }
        let differs = chaos.ranges.iter().any(|dial| matches!(dial.knob, RangeTarget::ByCluster(..)));
        let earlier_holds = self.operator.holds.len();
        if self.act(&event, &subjects, EditId::Generated(index, differs.then_some(occurrence)))
            && chaos.max_at_once.is_some()
        {
            self.operator.generators[index as usize].faults.push(earlier_holds..self.operator.holds.len());
        }
    }
}
