//! Plans each `[[chaos]]`.

use super::context::Context;
use super::timeline::TIME_TO_SETTLE;
use super::{actions, ranges};
use crate::fleet::{Duration, Time};
use crate::keys::{Diagnostic, Result, Written};
use crate::scenario::plan::{Chaos, PlannedEvent};
use crate::scenario::typed::events::{ChaosKeys, MAX_CHAOS_EVENTS};

/// How long a generator runs if neither `until` nor `duration` says.
const DEFAULT_SPAN: Duration = Duration::minutes(60);

pub fn plan(generators: &[Written<ChaosKeys>], context: &mut Context) -> Result<Vec<Chaos>> {
    let (mut all, mut expected): (Vec<Chaos>, i64) = (Vec::new(), 0);
    for keys in generators {
        let mut chaos = generator(keys, context)?;
        expected += (chaos.until - chaos.event.at).as_millis() / chaos.every.as_millis();
        if expected > MAX_CHAOS_EVENTS {
            let message =
                format!("chaos would make about {expected} events a run, above the limit of {MAX_CHAOS_EVENTS}");
            return Err(keys.event.timing.every.error(message).help("raise `every`, or lower `until`"));
        }
        while all.iter().any(|earlier| earlier.stream_name == chaos.stream_name) {
            match &keys.event.common.name {
                Some(name) => {
                    return Err(name.error("a generator already has this name").help("rename one of the two"));
                }
                None => chaos.stream_name.push('+'),
            }
        }
        all.push(chaos);
    }
    Ok(all)
}

fn generator(keys: &Written<ChaosKeys>, context: &mut Context) -> Result<Chaos> {
    let (event, timing, verb) = (&keys.event, &keys.event.timing, *keys.event.common.action);
    let ranges = ranges::plan(&event.action, &mut context.resolver)?;
    let (action, lasts) = actions::plan(event, keys.span(), context)?;
    let from = context.timeline.add_or_zero(timing.from.as_ref())?;
    let halfway = |end: Time| from + Duration::millis((end - from).as_millis() / 2);
    let until = match (&timing.until, context.timeline.fixed_end) {
        (Some(until), _) => context.timeline.add(until)?,
        (None, Some(end)) => halfway(end).max(end - TIME_TO_SETTLE),
        (None, None) => from + DEFAULT_SPAN,
    };
    if until < from {
        let span = timing.until.as_ref().map_or(keys.span(), Written::span);
        return Err(Diagnostic::at(span, format!("this is before the generator starts at {from}")));
    }
    context.timeline.extend_to(until);
    if let Some(most) = timing.max_at_once.as_ref().filter(|_| !event.can_last) {
        context
            .resolver
            .warnings
            .add(most.key_span(), format!("`max_at_once` has no effect, because `{verb}` is over at once"));
    }
    Ok(Chaos {
        stream_name: keys.stream_name.clone(),
        event: PlannedEvent { at: from, verb, action, lasts: lasts.0.map(|lasts| lasts.min), waves: None },
        lasts: lasts.0,
        ranges,
        every: *timing.every,
        until,
        max_at_once: timing.max_at_once.as_deref().copied().filter(|_| event.can_last),
    })
}
