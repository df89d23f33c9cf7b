//! A deviation as a phrase.

use super::words;
use crate::fleet::{Change, ControllerName, Deviation, Hold, Records, Step, StepKind};

fn actor(step: &Step) -> String {
    match step.controller {
        None => "the scenario".to_owned(),
        Some(ControllerName::SCHEDULER) => "the scheduler".to_owned(),
        Some(other) => format!("the {} controller", other.as_str()),
    }
}

/// Such as "shard `old` was removed".
fn event(change: &Change, records: &Records) -> String {
    let (kind, name) = (<&str>::from(change.kind()), records.name(change.subject()));
    match change {
        Change::Target { old, new, gone } => {
            let text = words::target_change(old.as_deref(), new, *gone);
            format!("{kind} `{name}` {}", text.as_deref().unwrap_or("was updated"))
        }
        Change::Demand { old, new, gone } => {
            let text = words::demand_change(old.as_deref(), new, *gone);
            format!("{kind} `{name}` {}", text.as_deref().unwrap_or("was updated"))
        }
        Change::Binding { old, new, gone } => {
            let text = words::binding_change(old.as_ref(), new, *gone, records);
            let target = records.target_name(new.target);
            format!("the binding of `{name}` on `{target}` {}", text.as_deref().unwrap_or("had a new status"))
        }
    }
}

/// `change` is what the step's event tells of.
pub fn deviation(step: &Step, deviation: Deviation, change: Option<&Change>, records: &Records) -> String {
    let (who, event) = (actor(step), change.map(|it| event(it, records)).unwrap_or_default());
    let target = step.target.map(|id| records.target_name(id));
    let key = step.demand.map(|id| records.demand_name(id)).or(target).map_or("", |name| name);
    match deviation {
        Deviation::Hold(Hold { delay, is_own, merges }) => {
            let own = if is_own { ", by its own write" } else { "" };
            let merged = if merges { ", as one with its next change" } else { "" };
            format!("{who} sees {delay} late that {event}{own}{merged}")
        }
        Deviation::FailWrite => format!("{who}'s write for `{key}` fails"),
        Deviation::LoseReply => format!("{who}'s write for `{key}` is stored, but reported as failed"),
        Deviation::PickAnother(_) => format!("{who}'s random pick for `{key}` falls otherwise"),
        Deviation::RestartAfter(StepKind::Event) => format!("{who} restarts just after {event}"),
        Deviation::RestartAfter(StepKind::Write) => format!("{who} restarts just after its write for `{key}`"),
        Deviation::RestartAfter(StepKind::Call) => {
            format!("{who} restarts just after its call to `{}`", target.map_or("", |name| name))
        }
        Deviation::RestartAfter(StepKind::Reconcile | StepKind::Pick) => {
            format!("{who} restarts just after it has reconciled `{key}`")
        }
    }
}

pub fn merged(step: &Step, records: &Records) -> String {
    let names =
        step.demand.map(|id| records.demand_name(id)).into_iter().chain(step.target.map(|id| records.target_name(id)));
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    format!("two events about {} reach {} as one", names.join(" on "), actor(step))
}
