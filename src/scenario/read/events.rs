//! `[[event]]`.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::aim::{self, OnDemand};
use super::table::{self, Table};
use super::{Context, ignored, policy, targets, waves};
use crate::fleet::{DemandId, DemandKind, Duration, Name, Time, Verb};
use crate::scenario::document::{Node, Value};
use crate::scenario::{
    Action, ControlPlaneFault, DemandAction, Diagnostic, PlannedEvent, PlannedTarget, Result, TargetAction,
    TargetChange,
};

const COMMON_KEYS: [&str; 2] = ["action", "name"];
const DEMAND_KEYS: [&str; 3] = ["workload", "workspace", "request"];
const UPGRADE_DOWNTIME: Duration = Duration::minutes(5);
const FOREIGN_FINALIZER_HOLD: Duration = Duration::minutes(1);

/// The keys that an action takes, beside the common ones.
fn keys(verb: Verb) -> &'static [&'static [&'static str]] {
    match verb {
        Verb::Cordon | Verb::Drain | Verb::Partition | Verb::Crash | Verb::Upgrade | Verb::Terminate => {
            &[&aim::KEYS, &["for"]]
        }
        Verb::Uncordon | Verb::Heal | Verb::Recover | Verb::Lose => &[&aim::KEYS],
        Verb::Taint => &[&aim::KEYS, &["for", "taints"]],
        Verb::Untaint => &[&aim::KEYS, &["taints"]],
        Verb::Label => &[&aim::KEYS, &["for", "labels", "remove"]],
        Verb::Resize => &[&aim::KEYS, &["for", "capacity"]],
        Verb::SetApis => &[&aim::KEYS, &["for", "apis"]],
        Verb::Scale => &[&["workload", "replicas", "clusters"]],
        Verb::Edit => &[&["workload", "replicas", "clusters"], &policy::KEYS],
        Verb::Evict => &[&DEMAND_KEYS, &aim::KEYS],
        Verb::Delete | Verb::Create | Verb::Touch => &[&DEMAND_KEYS],
        Verb::Rebalance => &[&["workload"]],
        Verb::Restore => &[&["request"]],
        Verb::Restart => &[&["controller", "for"]],
        Verb::Lag => &[&["controller", "kind", "delay", "for"]],
        Verb::ApiErrors => &[&["controller", "rate", "for"]],
    }
}

/// In file order.
pub fn read(
    root: &Table<'_>,
    context: &mut Context,
    on_demand: &OnDemand,
    fleet: &[PlannedTarget],
) -> Result<Vec<PlannedEvent>> {
    let nodes = root.get("event").map_or(&[][..], Node::items);
    let mut names: BTreeSet<Name> = BTreeSet::new();
    let mut script: Vec<PlannedEvent> = Vec::new();
    for node in nodes {
        if let Some(name) = node.get("name")
            && !names.insert(table::name(name)?)
        {
            return Err(name.error("an event already has this name").help("rename one of the two"));
        }
        script.push(event(node, context, on_demand)?);
    }

    waves::require_known_labels(nodes, &script, fleet)?;

    Ok(script)
}

fn event(node: &Node, context: &mut Context, on_demand: &OnDemand) -> Result<PlannedEvent> {
    let (table, event) = untimed(node, &[&["at"], &waves::KEYS[..]].concat(), context, on_demand)?;
    let at = table.required("at", |node| context.timeline.admit(table::time(node)?, node))?;
    context.timeline.extend_to(at + event.lasts.unwrap_or_default());
    Ok(PlannedEvent { at, waves: waves::read(&table, &event.action)?, ..event })
}

pub fn takes_for(verb: Verb) -> bool {
    keys(verb).iter().any(|keys| keys.contains(&"for"))
}

/// What `[[event]]` and `[[chaos]]` have in common. `timing_keys` are left to the caller.
pub fn untimed<'a>(
    node: &'a Node,
    timing_keys: &[&str],
    context: &mut Context,
    on_demand: &OnDemand,
) -> Result<(Table<'a>, PlannedEvent)> {
    let verb: Verb = match node.get("action") {
        Some(action) => table::choice(action, "action")?,
        None => return Err(missing_action(node)),
    };
    if let Some(hold) = node.get("for").filter(|_| !takes_for(verb)) {
        return Err(hold
            .error(format!("`for` has no meaning for `{verb}`"))
            .help("remove it, and undo this in another event"));
    }
    let table = Table::open(node, verb.into(), &[&[timing_keys, &COMMON_KEYS[..]], keys(verb)].concat())?;
    let hold = table.optional("for", |node| table::unless("forever", node, table::duration))?;
    let lasts = hold.unwrap_or(match verb {
        Verb::Terminate => Some(FOREIGN_FINALIZER_HOLD),
        Verb::Upgrade => Some(UPGRADE_DOWNTIME),
        Verb::Restart => Some(Duration::ZERO),
        _ => None,
    });
    ignored::event(&table, verb, context);
    let action = action(verb, &table, context, on_demand)?;
    Ok((table, PlannedEvent { at: Time::ZERO, verb, action, lasts, waves: None }))
}

/// The likeliest reason is a slip in the word `action` itself.
fn missing_action(node: &Node) -> Diagnostic {
    let entries = match node.entries() {
        Ok(entries) => entries,
        Err(error) => return error,
    };
    match entries.iter().find(|entry| crate::scenario::nearest(&entry.key, ["action"]).is_some()) {
        Some(slip) => {
            Diagnostic::at(&slip.key_span, format!("unknown key `{}`", slip.key)).help("did you mean `action`?")
        }
        None => node.error("this needs an `action`"),
    }
}

fn action(verb: Verb, table: &Table<'_>, context: &mut Context, on_demand: &OnDemand) -> Result<Action> {
    let controller = || {
        table.optional("controller", |node| {
            let text = table::text(node)?;
            let known = crate::profiles::CONTROLLERS;
            known.into_iter().find(|it| it.as_str() == &*text).ok_or_else(|| {
                node.error(format!("unknown controller `{text}`")).suggest(&text, known.map(|it| it.as_str()))
            })
        })
    };
    let on_demands =
        |act: DemandAction, context: &Context| Ok(Action::OnDemands(demands(verb, table, context)?.into(), act));
    let alteration = match verb {
        Verb::Cordon => TargetChange::Cordon,
        Verb::Uncordon => TargetChange::Uncordon,
        Verb::Drain => TargetChange::Drain,
        Verb::Partition => TargetChange::Partition,
        Verb::Heal => TargetChange::Heal,
        Verb::Crash => TargetChange::Crash,
        Verb::Recover => TargetChange::Recover,
        Verb::Taint => TargetChange::Taint(table.required("taints", |node| table::each(node, table::parsed))?),
        Verb::Untaint => TargetChange::Untaint(table.required("taints", |node| table::each(node, table::parsed))?),
        Verb::Label => relabel(table)?,
        Verb::Resize => TargetChange::Resize(table.required("capacity", |node| context.amounts.capacity(node))?),
        Verb::SetApis => TargetChange::SetApis(table.required("apis", targets::apis)?),
        Verb::Upgrade => return on_targets(verb, TargetAction::Upgrade, table, context, on_demand),
        Verb::Terminate => return on_targets(verb, TargetAction::Terminate, table, context, on_demand),
        Verb::Lose => return on_targets(verb, TargetAction::Lose, table, context, on_demand),
        Verb::Scale | Verb::Edit => return on_demands(edit(verb, table, context)?, context),
        Verb::Evict => return on_demands(DemandAction::Evict(aim::read(table, context, on_demand)?), context),
        Verb::Delete => return on_demands(DemandAction::Delete, context),
        Verb::Create => return on_demands(DemandAction::Create, context),
        Verb::Touch => return on_demands(DemandAction::Touch, context),
        Verb::Rebalance => return on_demands(DemandAction::Rebalance, context),
        Verb::Restore => return on_demands(DemandAction::Restore, context),
        Verb::Restart => return Ok(Action::OnControlPlane(ControlPlaneFault::Restart { controller: controller()? })),
        Verb::Lag => {
            let kind = table.optional("kind", |node| table::choice(node, "kind"))?;
            let delay = table.required("delay", table::delay)?;
            return Ok(Action::OnControlPlane(ControlPlaneFault::Lag { controller: controller()?, kind, delay }));
        }
        Verb::ApiErrors => {
            let per_million = table.required("rate", rate)?;
            return Ok(Action::OnControlPlane(ControlPlaneFault::ApiErrors { controller: controller()?, per_million }));
        }
    };
    on_targets(verb, TargetAction::Change(alteration), table, context, on_demand)
}

fn on_targets(
    verb: Verb,
    act: TargetAction,
    table: &Table<'_>,
    context: &Context,
    on_demand: &OnDemand,
) -> Result<Action> {
    let untargeted = || table.node.error(format!("`{verb}` needs `cluster`, `shard`, `cluster_of` or `selector`"));
    Ok(Action::OnTargets(aim::read(table, context, on_demand)?.ok_or_else(untargeted)?, act))
}

fn demands(verb: Verb, table: &Table<'_>, context: &Context) -> Result<Vec<DemandId>> {
    let mut ids: Vec<DemandId> = Vec::new();
    for kind in DemandKind::VARIANTS {
        ids.extend(table.optional(kind.into(), |node| context.demands.resolve(node, *kind))?.unwrap_or_default());
    }
    if ids.is_empty() {
        let taken = DEMAND_KEYS.iter().filter(|key| keys(verb).iter().any(|keys| keys.contains(key)));
        let taken: Vec<String> = taken.map(|key| format!("`{key}`")).collect();
        return Err(table.node.error(format!("`{verb}` needs {}", taken.join(" or "))));
    }
    Ok(ids)
}

fn edit(verb: Verb, table: &Table<'_>, context: &mut Context) -> Result<DemandAction> {
    let replicas = table.optional("replicas", policy::replicas)?;
    let clusters = table.optional("clusters", policy::clusters)?;
    let written = policy::KEYS.iter().any(|key| table.get(key).is_some());
    if replicas.is_none() && clusters.is_none() && !written {
        let keys = if verb == Verb::Scale { "`replicas` or `clusters`" } else { "a placement key to change" };
        return Err(table.node.error(format!("`{verb}` needs {keys}")));
    }
    let policy = written.then(|| policy::read(table, context).map(Box::new)).transpose()?;
    ignored::workload(table, policy.as_ref().and_then(|policy| policy.mode), context);
    let clusters = clusters.filter(|_| !context.profile.name.uses_one_target(DemandKind::Workload));
    Ok(DemandAction::Edit { replicas, clusters, policy })
}

fn relabel(table: &Table<'_>) -> Result<TargetChange> {
    let remove: Option<Vec<Name>> = table.optional("remove", |node| table::each(node, table::name))?;
    let set = match remove {
        Some(_) => table.optional("labels", targets::labels)?.unwrap_or_default(),
        None => table.required("labels", targets::labels)?,
    };
    Ok(TargetChange::Label { set, remove: remove.unwrap_or_default() })
}

pub fn rate(node: &Node) -> Result<u64> {
    let rate = match node.value {
        Value::Integer(_) | Value::Float(_) => table::parsed::<f64>(node).ok(),
        _ => None,
    };
    let rate =
        rate.filter(|rate| (0.0..=1.0).contains(rate)).ok_or_else(|| node.error("a rate is a number from 0 to 1"))?;
    Ok((rate * 1e6).round() as u64)
}
