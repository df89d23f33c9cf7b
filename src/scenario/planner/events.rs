//! Plans each `[[event]]`, with its waves.

use std::collections::BTreeSet;

use super::context::Context;
use super::timeline::Timeline;
use super::{actions, selection};
use crate::fleet::{IntOrPercent, Name};
use crate::keys::{Diagnostic, Result, Written};
use crate::scenario::plan::{Action, Batch, Pin, PlannedEvent, PlannedTarget, Waves};
use crate::scenario::typed::events::{EventKeys, WaveKeys};

/// In file order.
pub fn plan(
    events: &[Written<EventKeys>],
    context: &mut Context,
    fleet: &[PlannedTarget],
) -> Result<Vec<PlannedEvent>> {
    let mut names: BTreeSet<&Name> = BTreeSet::new();
    let mut script: Vec<PlannedEvent> = Vec::new();
    for keys in events {
        if let Some(name) = &keys.common.name
            && !names.insert(name)
        {
            return Err(name.error("an event already has this name").help("rename one of the two"));
        }
        let (action, lasts) = actions::plan(keys, keys.span(), context)?;
        let (at, lasts) = (*keys.timing.at, lasts.0.map(|lasts| lasts.min));
        if !matches!(action, Action::Deviate(_)) {
            context.timeline.add(&keys.timing.at)?;
            context.timeline.extend_to(at + lasts.unwrap_or_default());
        }
        script.push(PlannedEvent {
            at,
            verb: *keys.common.action,
            waves: waves(&keys.timing.waves, &action)?,
            action,
            lasts,
        });
    }
    require_known_labels(events, &script, fleet)?;
    Ok(script)
}

/// Takes the deviations out of the script. One does not lengthen the run, unless it would come after the end.
pub fn take_pins(
    events: &[Written<EventKeys>],
    script: &mut Vec<PlannedEvent>,
    timeline: &mut Timeline,
) -> Result<Vec<Pin>> {
    let mut pins: Vec<Pin> = Vec::new();
    for (keys, event) in events.iter().zip(&*script) {
        let Action::Deviate(pin) = &event.action else { continue };
        if event.at > timeline.end() {
            timeline.add(&keys.timing.at)?;
        }
        pins.push(Pin { from: event.at, ..Pin::clone(pin) });
    }
    script.retain(|event| !matches!(event.action, Action::Deviate(_)));
    Ok(pins)
}

fn waves(WaveKeys { batch, batch_by, every, wait }: &WaveKeys, action: &Action) -> Result<Option<Waves>> {
    let spans = [
        batch.as_ref().map(Written::span),
        batch_by.as_ref().map(Written::span),
        every.as_ref().map(Written::span),
        wait.as_ref().map(Written::span),
    ];
    let Some(first) = spans.into_iter().flatten().next() else { return Ok(None) };
    let error = |message: &str| Diagnostic::at(first, message);
    let batch = match (action, batch, batch_by) {
        (_, Some(size), _) if matches!(**size, IntOrPercent::Count(0) | IntOrPercent::Percent(0)) => {
            return Err(size.error("a wave needs at least one target"));
        }
        (Action::Demands(..) | Action::ControlPlane(_) | Action::Deviate(_), _, Some(label)) => {
            return Err(label.error("only clusters and shards have labels").help("use `batch`"));
        }
        (Action::ControlPlane(_) | Action::Deviate(_), ..) => {
            return Err(error("this action has no targets to split into waves"));
        }
        (_, Some(_), Some(_)) => return Err(error("an event takes `batch` or `batch_by`, not both")),
        (_, Some(size), None) => Batch::Size(**size),
        (_, None, Some(label)) => Batch::ByLabel(Name::clone(label)),
        (_, None, None) => {
            return Err(error("waves need `batch` or `batch_by`").help("to repeat an action, write [[chaos]]"));
        }
    };
    if every.is_none() && wait.is_none() {
        return Err(error("nothing says when the next wave starts").help(r#"add `every`, or `wait = "settled"`"#));
    }
    Ok(Some(Waves { batch, every: every.as_deref().copied().unwrap_or_default(), settled: wait.is_some() }))
}

/// A label that no target ever has is a mistake, and would put them all in one wave.
fn require_known_labels(events: &[Written<EventKeys>], script: &[PlannedEvent], fleet: &[PlannedTarget]) -> Result<()> {
    let set_later = script.iter().filter_map(selection::label_changes).map(|(set, _)| set);
    let labels = fleet.iter().map(|target| &target.record.spec.labels).chain(set_later);
    let known: BTreeSet<&str> = labels.flat_map(|labels| labels.keys()).map(|key| &**key).collect();
    match events.iter().filter_map(|it| it.timing.waves.batch_by.as_ref()).find(|label| !known.contains(label.as_ref()))
    {
        Some(label) => Err(label.error(format!("no target has the label `{}`", **label)).suggest(label, known)),
        None => Ok(()),
    }
}
