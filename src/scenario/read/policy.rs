//! A workload's placement keys, as written on `[[workload]]` and on `edit`.

use super::table::{self, Table};
use super::{Context, targets};
use crate::fleet::{Budget, Mode, PerTarget, Replicas, Selector, Spread, TargetId, TargetKind};
use crate::scenario::document::Node;
use crate::scenario::{Diagnostic, PolicyEdit, Result};

pub const MOST_REPLICAS: Replicas = 100_000_000;
pub const KEYS: [&str; 10] =
    ["mode", "only", "selector", "tolerations", "apis", "weights", "min", "max", "spread", "budget"];

pub fn replicas(node: &Node) -> Result<Replicas> {
    table::whole(node, 0..=MOST_REPLICAS)
}

pub fn clusters(node: &Node) -> Result<Option<u32>> {
    table::unless("all", node, |node| table::whole(node, 0..=1_000_000).map(|count| count as u32))
}

/// A selector's text, or a table of labels that must all be there.
pub fn selector(node: &Node) -> Result<Selector> {
    if node.is_table() { targets::labels(node).map(Selector::from) } else { table::parsed(node) }
}

pub fn read(table: &Table<'_>, context: &mut Context) -> Result<PolicyEdit> {
    let by_cluster = |key: &str| table.optional(key, |node| per_cluster(node, context));
    let edit = PolicyEdit {
        mode: table.optional("mode", |node| table::choice(node, "mode"))?,
        only: table.optional("only", |node| context.targets.resolve(node, TargetKind::Cluster))?,
        selector: table.optional("selector", selector)?,
        tolerations: table.optional("tolerations", |node| table::each(node, table::parsed))?,
        apis: table.optional("apis", |node| table::each(node, table::name))?,
        weights: by_cluster("weights")?,
        min: by_cluster("min")?,
        max: by_cluster("max")?,
        spread: table.optional("spread", |node| table::each(node, spread))?,
        budget: table.optional("budget", budget)?,
    };
    if let (Some(node), Some(min), Some(max)) = (table.get("min"), &edit.min, &edit.max)
        && let Some((least, most)) =
            min.iter().filter_map(|(id, least)| Some((least, max.get(id)?))).find(|(a, b)| a > b)
    {
        return Err(node.error(format!("a `min` of {least} is above that cluster's `max` of {most}")).help("lower it"));
    }
    if edit.mode == Some(Mode::Duplicate) {
        for entry in ["weights", "min", "max"].into_iter().filter_map(|key| table.entry(key)) {
            let message = format!("`{}` has no effect when replicas are duplicated", entry.key);
            context.warnings.push(Diagnostic::at(&entry.key_span, message).into_warning());
        }
    }
    Ok(edit)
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
    Ok(Spread { by: Table::open(node, "`spread`", &[&["by"]])?.required("by", table::name)? })
}

/// An empty table is no budget.
fn budget(node: &Node) -> Result<Option<Budget>> {
    let table = Table::open(node, "`budget`", &[&["min_available", "max_unavailable"]])?;
    match (table.optional("min_available", table::parsed)?, table.optional("max_unavailable", table::parsed)?) {
        (Some(_), Some(_)) => Err(node.error("a budget takes `min_available` or `max_unavailable`, not both")),
        (least, most) => Ok(least.map(Budget::MinAvailable).or(most.map(Budget::MaxUnavailable))),
    }
}
