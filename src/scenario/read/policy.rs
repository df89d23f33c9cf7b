//! A workload's placement keys, as written on `[[workload]]` and on `edit`.

use super::table::{self, Table};
use super::{Context, profiles, targets, terms};
use crate::fleet::{Budget, PerTarget, Replicas, Selector, Spread, TargetId, TargetKind, Toleration};
use crate::scenario::document::Node;
use crate::scenario::{PolicyEdit, Result};

pub const MOST_REPLICAS: Replicas = 100_000_000;
const MOST_CLUSTERS: i64 = 1_000_000;
pub const KEYS: [&str; 16] = [
    "mode",
    "only",
    "selector",
    "affinity",
    "prefer",
    "tolerations",
    "apis",
    "weights",
    "min",
    "max",
    "spread",
    "budget",
    "kubeadmiral",
    "kubefleet",
    "karmada",
    "kcp",
];

pub fn replicas(node: &Node) -> Result<Replicas> {
    table::whole(node, 0..=MOST_REPLICAS)
}

pub fn clusters(node: &Node) -> Result<Option<u32>> {
    table::unless("all", node, |node| table::whole(node, 0..=MOST_CLUSTERS).map(|count| count as u32))
}

/// A selector's text, or a table of labels that must all be there.
pub fn selector(node: &Node) -> Result<Selector> {
    if node.is_table() { targets::labels(node).map(Selector::from) } else { table::parsed(node) }
}

pub fn read(table: &Table<'_>, context: &mut Context) -> Result<PolicyEdit> {
    let affinity = table.optional("affinity", |node| table::each(node, |item| terms::term(item, context)))?;
    let prefer = table.optional("prefer", |node| table::each(node, |item| terms::preference(item, context)))?;
    let by_cluster = |key: &str| table.optional(key, |node| per_cluster(node, context));
    let mut edit = PolicyEdit {
        affinity,
        prefer,
        mode: table.optional("mode", |node| table::choice(node, "mode"))?,
        only: table.optional("only", |node| context.targets.resolve(node, TargetKind::Cluster))?,
        selector: table.optional("selector", selector)?,
        tolerations: table.optional("tolerations", |node| table::each(node, toleration))?,
        apis: table.optional("apis", |node| table::each(node, table::name))?,
        weights: by_cluster("weights")?,
        min: by_cluster("min")?,
        max: by_cluster("max")?,
        spread: table.optional("spread", |node| table::each(node, spread))?,
        budget: table.optional("budget", budget)?,
        ..PolicyEdit::default()
    };
    if let (Some(node), Some(min), Some(max)) = (table.get("min"), &edit.min, &edit.max)
        && let Some((least, most)) =
            min.iter().filter_map(|(id, least)| Some((least, max.get(id)?))).find(|(a, b)| a > b)
    {
        return Err(node.error(format!("a `min` of {least} is above that cluster's `max` of {most}")).help("lower it"));
    }
    profiles::workload(table, context, &mut edit)?;
    Ok(edit)
}

fn toleration(node: &Node) -> Result<Toleration> {
    if !node.is_table() {
        return table::parsed(node);
    }
    let table = Table::open(node, "a toleration", &[&["taint", "for"]])?;
    Ok(Toleration { lasts: table.optional("for", table::duration)?, ..table.required("taint", table::parsed)? })
}

/// Keys are clusters' names, groups or globs. A cluster's own name beats the others.
pub fn per_cluster(node: &Node, context: &Context) -> Result<PerTarget> {
    let mut leaves = table::leaves(node)?;
    leaves.sort_by_key(|(name, _)| context.targets.is_member(name));
    let mut numbers: Vec<(TargetId, i64)> = Vec::new();
    for (name, entry) in leaves {
        let number = replicas(&entry.node)?;
        let clusters = context.targets.require(&name, &entry.key_span, Some(TargetKind::Cluster))?;
        numbers.extend(clusters.into_iter().map(|id| (id, number)));
    }
    Ok(numbers.into_iter().collect())
}

fn spread(node: &Node) -> Result<Spread> {
    if !node.is_table() {
        return Ok(Spread::by(table::name(node)?));
    }
    let table = Table::open(node, "`spread`", &[&["by", "max_skew", "soft", "min", "max"]])?;
    let count = |node: &Node, least: i64| table::whole(node, least..=MOST_CLUSTERS).map(|count| count as u32);
    let mut spread = Spread::by(table.required("by", table::name)?);
    table.update("max_skew", &mut spread.max_skew, |node| count(node, 1))?;
    table.update("soft", &mut spread.soft, table::flag)?;
    spread.min = table.optional("min", |node| count(node, 1))?;
    spread.max = table.optional("max", |node| match &*spread.by {
        "cluster" => Err(node.error("the most clusters is a key of its own").help("write `clusters = N`")),
        _ => count(node, 0),
    })?;
    Ok(spread)
}

/// An empty table is no budget.
fn budget(node: &Node) -> Result<Option<Budget>> {
    let table = Table::open(node, "`budget`", &[&["min_available", "max_unavailable"]])?;
    match (table.optional("min_available", table::parsed)?, table.optional("max_unavailable", table::parsed)?) {
        (Some(_), Some(_)) => Err(node.error("a budget takes `min_available` or `max_unavailable`, not both")),
        (least, most) => Ok(least.map(Budget::MinAvailable).or(most.map(Budget::MaxUnavailable))),
    }
}
