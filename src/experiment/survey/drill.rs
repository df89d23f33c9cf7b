//! A story that has run its course, and an outage after it.

use std::sync::Arc;

use super::domains::Loss;
use crate::fleet::{Duration, Name, Target, TargetKind, Time, Verb};
use crate::scenario::{Action, Expectations, Outage, Plan, PlannedEvent, TargetAction, TargetChange, TargetSelection};

/// How long a run goes on after the outage, unless a deadline is longer.
const LEAST_AFTERMATH: Duration = Duration::minutes(30);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum OutageAction {
    #[default]
    Crash,
    Partition,
    Drain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    pub action: OutageAction,
    /// Absent: for ever.
    pub lasts: Option<Duration>,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.action)?;
        self.lasts.iter().try_for_each(|lasts| write!(out, " for {lasts}"))
    }
}

pub struct Drill {
    /// Without an outage. It expects no finding, and of the story's own expectations has only the floors.
    pub undisturbed: Plan,
    pub at: Time,
    fault: Fault,
}

/// The targets of one event: their kind, and whether they lose only a share.
type Part<'a> = (TargetKind, bool, Vec<&'a Target>);

fn parts(loss: &Loss) -> impl Iterator<Item = Part<'_>> {
    let of_kind = move |kind: TargetKind| {
        [(false, &loss.whole), (true, &loss.partly)].map(|(is_partial, all): (bool, &Vec<Arc<Target>>)| {
            (kind, is_partial, all.iter().map(|it| &**it).filter(|it| it.kind == kind).collect::<Vec<_>>())
        })
    };
    [TargetKind::Cluster, TargetKind::Shard].into_iter().flat_map(of_kind).filter(|(.., targets)| !targets.is_empty())
}

impl Drill {
    /// `settled` is when the story alone ends.
    pub fn new(plan: Plan, settled: Time, fault: Fault) -> Self {
        // A story with a `duration` can have an event at its very end.
        let at = if plan.end_after_waves.is_some() { settled - Duration::millis(1) } else { settled };
        let (at, due) = (at.next_multiple(Duration::minutes(1)), plan.deadlines);
        let drain = if fault.action == OutageAction::Drain { due.drain } else { Duration::ZERO };
        let aftermath = LEAST_AFTERMATH.max(due.recovery.max(drain) + due.scale_up + due.orphan_grace);
        let end = at + fault.lasts.unwrap_or_default() + aftermath;
        let expect = Expectations { floors: plan.expect.floors.clone(), ..Expectations::default() };
        Self { undisturbed: Plan { end, end_after_waves: None, expect, asserts: Vec::new(), ..plan }, at, fault }
    }

    /// Turns a copy of the undisturbed plan, or that of another outage, into this outage's.
    pub fn arrange(&self, loss: &Loss, plan: &mut Plan) {
        plan.script.truncate(self.undisturbed.script.len());
        for (_, is_partial, targets) in parts(loss) {
            let (verb, change) = match self.fault.action {
                _ if is_partial => (Verb::LoseZone, TargetChange::LoseZones(loss.each.clone(), loss.values[..].into())),
                OutageAction::Crash => (Verb::Crash, TargetChange::Crash(Outage::Refuses)),
                OutageAction::Partition => (Verb::Partition, TargetChange::Partition(Outage::Refuses)),
                OutageAction::Drain => (Verb::Drain, TargetChange::Drain),
            };
            let selection =
                TargetSelection { declared: targets.iter().map(|it| it.id).collect(), ..TargetSelection::default() };
            let action = Action::Targets(selection, TargetAction::Change(change));
            plan.script.push(PlannedEvent { at: self.at, verb, action, lasts: self.fault.lasts, waves: None });
        }
    }

    /// The same events, as a scenario writes them.
    pub fn written(&self, loss: &Loss) -> Vec<String> {
        let text = |it: &Name| toml::Value::from(&**it);
        let event = |(kind, is_partial, targets): Part<'_>| {
            let action = if is_partial { Verb::LoseZone.to_string() } else { self.fault.action.to_string() };
            let mut keys = toml::Table::from_iter(
                [("at", self.at.to_string()), ("action", action)].map(|(key, it)| (key.to_owned(), it.into())),
            );
            keys.insert(kind.to_string(), targets.iter().map(|it| text(&it.name)).collect::<Vec<_>>().into());
            if is_partial {
                keys.insert("by".to_owned(), text(&loss.each));
                keys.insert("zones".to_owned(), loss.values.iter().map(text).collect::<Vec<_>>().into());
            }
            keys.extend(self.fault.lasts.map(|it| ("for".to_owned(), it.to_string().into())));
            toml::Value::Table(keys).to_string()
        };
        parts(loss).map(event).collect()
    }
}
