//! Which targets an event names, and whether any of them can ever exist.

use std::collections::BTreeSet;

use wildmatch::WildMatch;

use super::context::Context;
use crate::fleet::{DemandKind, Labels, Name, TargetKind};
use crate::keys::{Diagnostic, Result, Span};
use crate::scenario::plan::{
    Action, DemandAction, PlannedEvent, PlannedTarget, TargetAction, TargetChange, TargetSelection,
};
use crate::scenario::typed::actions::{ActionKeys, TargetKeys, ZoneKeys};

/// `None` if the event names no target. `event` is where it is written.
pub fn plan(keys: &TargetKeys, event: &Span, context: &Context) -> Result<Option<TargetSelection>> {
    let mut named = [&keys.cluster, &keys.shard, &keys.cluster_of].into_iter().flatten();
    let first = named.next();
    if let Some((first, second)) = first.zip(named.next()) {
        let message = format!("an event takes `{}` or `{}`, not both", first.key(), second.key());
        return Err(Diagnostic::at(second.key_span(), message).help("write two events"));
    }
    if let Some(names) = first.filter(|names| names.is_empty()) {
        return Err(names.error("this list names nothing"));
    }
    let selector = keys.selector.as_ref().map(|it| it.selector.clone()).unwrap_or_default();
    let mut selection = TargetSelection { selector, ..TargetSelection::default() };
    match keys {
        TargetKeys { cluster: Some(names), .. } => {
            names.iter().try_for_each(|name| add_clusters(name, name.span(), context, &mut selection))?
        }
        TargetKeys { shard: Some(names), .. } => {
            selection.declared = context.resolver.targets.resolve(names, TargetKind::Shard)?
        }
        TargetKeys { cluster_of: Some(names), .. } => {
            selection.clusters_of = context.demands.resolve(names, DemandKind::Request)?
        }
        TargetKeys { selector: Some(_), .. } => add_clusters("*", event, context, &mut selection)?,
        _ => return Ok(None),
    }
    Ok(Some(selection))
}

fn add_clusters(pattern: &str, span: &Span, context: &Context, to: &mut TargetSelection) -> Result<()> {
    let (targets, kind) = (&context.resolver.targets, Some(TargetKind::Cluster));
    let declared = targets.matching(pattern, kind);
    if context.on_demand.can_match(pattern) {
        to.patterns.push(WildMatch::new(pattern));
    } else if declared.is_empty() {
        return Err(context.on_demand.suggest(targets.unknown(pattern, span, kind), pattern));
    }
    to.declared.extend(declared);
    Ok(())
}

/// The labels that the event sets, and those that it removes.
pub fn label_changes(event: &PlannedEvent) -> Option<(&Labels, &[Name])> {
    let Action::Targets(_, TargetAction::Change(TargetChange::Label { set, remove })) = &event.action else {
        return None;
    };
    Some((set, remove))
}

/// Refuses a selector that matches none of its targets, neither as declared nor as any event could label them.
pub fn require_matchable_selectors(events: &[(&ActionKeys, &PlannedEvent)], fleet: &[PlannedTarget]) -> Result<()> {
    let mut relabelled: BTreeSet<(&Name, Option<&str>)> = BTreeSet::new();
    for (set, remove) in events.iter().filter_map(|(_, event)| label_changes(event)) {
        relabelled
            .extend(set.iter().map(|(key, value)| (key, Some(&**value))).chain(remove.iter().map(|key| (key, None))));
    }
    let can_match = |targets: &TargetSelection, labels: &Labels| {
        targets.selector.0.iter().all(|requirement| {
            let later = relabelled.iter().filter(|(key, _)| **key == requirement.key).map(|(_, value)| *value);
            later.chain([labels.get(&requirement.key).map(|value| &**value)]).any(|it| requirement.operator.accepts(it))
        })
    };
    for (keys, event) in events {
        let (Action::Targets(targets, _) | Action::Demands(_, DemandAction::Evict(Some(targets)))) = &event.action
        else {
            continue;
        };
        if let ActionKeys::LoseZone(keys) = keys {
            let ZoneKeys { zones, by, .. } = &**keys;
            let label = by.as_deref().unwrap_or("zone");
            let declared = fleet.iter().filter_map(|it| it.record.spec.labels.get(label)).map(|it| &**it);
            let later = relabelled.iter().filter(|(key, _)| ***key == *label).filter_map(|(_, value)| *value);
            let known: BTreeSet<&str> = declared.chain(later).flat_map(|it| it.split(',')).collect();
            if let Some(zone) = zones.iter().find(|it| !known.contains(&***it)) {
                return Err(zones.error(format!("no target has `{zone}` in its label `{label}`")).suggest(zone, known));
            }
        }
        let Some(selector) = keys.targets().and_then(|keys| keys.selector.as_ref()) else { continue };
        let hosts = fleet.iter().filter(|it| !targets.clusters_of.is_empty() && !it.record.spec.purposes.is_empty());
        let declared = targets.declared.iter().filter_map(|id| fleet.get(usize::from(*id))).chain(hosts);
        let labels: Vec<&Labels> = declared.map(|target| &target.record.spec.labels).collect();
        let made = !targets.patterns.is_empty() || !targets.clusters_of.is_empty();
        if !(labels.iter().any(|labels| can_match(targets, labels)) || (made && can_match(targets, &Labels::new()))) {
            let pairs: BTreeSet<String> =
                labels.iter().flat_map(|it| it.iter().map(|(k, v)| format!("{k}={v}"))).collect();
            let error = selector.error("this selector can never match any of the event's targets");
            return Err(error.suggest(&selector.text, pairs.iter().map(String::as_str)));
        }
    }
    Ok(())
}
