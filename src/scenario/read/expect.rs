//! `[expect]` and `[[assert]]`.

use std::collections::BTreeMap;
use std::str::FromStr;

use strum::{VariantArray, VariantNames};

use super::aim::OnDemand;
use super::table::{self, Table};
use super::{Context, policy};
use crate::fleet::{Cause, FindingKind, Name, Replicas};
use crate::scenario::document::{Entry, Node};
use crate::scenario::{Assertion, Bound, Diagnostic, Expectations, FindingBound, Floor, Result, Running, StateBounds};

const STATE_KEYS: [&str; 2] = ["running", "bindings"];
const RUN_KEYS: [&str; 4] = ["ignore_unavoidable", "min_running", "metrics", "stats"];

pub fn read(node: &Node, context: &Context, on_demand: &OnDemand) -> Result<Expectations> {
    let table = Table::open(node, "[expect]", &[<FindingKind as VariantNames>::VARIANTS, &STATE_KEYS, &RUN_KEYS])?;
    let mut findings: BTreeMap<FindingKind, FindingBound> = BTreeMap::new();
    for kind in <FindingKind as VariantArray>::VARIANTS {
        findings
            .extend(table.optional(&kind.to_string(), |node| finding_bound(node, *kind))?.map(|bound| (*kind, bound)));
    }
    let floor = |(name, entry): (Name, &Entry)| {
        Ok(Floor {
            demands: context.demands.require(&name, &entry.key_span, None)?,
            least: table::parsed(&entry.node)?,
        })
    };
    let floors = table.optional("min_running", table::leaves)?.unwrap_or_default();
    Ok(Expectations {
        findings,
        ignore_unavoidable: table.optional("ignore_unavoidable", table::flag)?.unwrap_or(false),
        end: state_bounds(&table, context, on_demand)?,
        floors: floors.into_iter().map(floor).collect::<Result<_>>()?,
        metrics: named_bounds(&table, "metrics", "metric")?,
        stats: named_bounds(&table, "stats", "statistic")?,
    })
}

pub fn asserts(root: &Table<'_>, context: &mut Context, on_demand: &OnDemand) -> Result<Vec<Assertion>> {
    let mut asserts: Vec<Assertion> = Vec::new();
    for table in root.list("assert", "[[assert]]", &[&["at", "name"], &STATE_KEYS])? {
        let at = table.required("at", |node| context.timeline.admit(table::time(node)?, node))?;
        table.optional("name", table::name)?;
        let bounds = state_bounds(&table, context, on_demand)?;
        if bounds.running.is_empty() && bounds.bindings.is_none() {
            return Err(table.node.error("[[assert]] needs `running` or `bindings`"));
        }
        asserts.push(Assertion { at, bounds });
    }
    asserts.sort_by_key(|assertion| assertion.at);
    Ok(asserts)
}

fn finding_bound(node: &Node, kind: FindingKind) -> Result<FindingBound> {
    if !node.is_table() {
        return table::parsed(node).map(FindingBound::Total);
    }
    let by_cause = node.entries()?.iter().map(|Entry { key, key_span, node }| {
        let cause = key.parse::<Cause>().ok().filter(|cause| kind.causes().contains(cause)).ok_or_else(|| {
            let error = Diagnostic::at(key_span, format!("`{key}` is not a cause of {kind}"));
            error.suggest(key, kind.causes().iter().map(<&str>::from))
        })?;
        Ok((cause, table::parsed(node)?))
    });
    by_cause.collect::<Result<_>>().map(FindingBound::ByCause)
}

fn named_bounds<T: FromStr + VariantNames>(table: &Table<'_>, key: &str, what: &str) -> Result<Vec<(T, Bound)>> {
    let entries = table.optional(key, Node::entries)?.unwrap_or_default();
    entries.iter().map(|it| Ok((table::word(&it.key, &it.key_span, what)?, table::parsed(&it.node)?))).collect()
}

fn state_bounds(table: &Table<'_>, context: &Context, on_demand: &OnDemand) -> Result<StateBounds> {
    let mut bounds = StateBounds { running: Vec::new(), bindings: table.optional("bindings", table::parsed)? };
    for Entry { key, key_span, node } in table.optional("running", Node::entries)?.unwrap_or_default() {
        let demands = context.demands.require(key, key_span, None)?;
        let running = if node.is_table() {
            Running::ByTarget(by_target(node, context, on_demand)?)
        } else {
            Running::Total(table::parsed(node)?)
        };
        bounds.running.push((key.as_str().into(), demands, running));
    }
    Ok(bounds)
}

fn by_target(node: &Node, context: &Context, on_demand: &OnDemand) -> Result<BTreeMap<Name, Replicas>> {
    let mut counts: BTreeMap<Name, Replicas> = BTreeMap::new();
    for (name, entry) in table::leaves(node)? {
        if !context.targets.is_member(&name) && !on_demand.can_name(&name) {
            context.targets.require(&name, &entry.key_span, None)?;
            return Err(Diagnostic::at(&entry.key_span, "an exact table names single targets, not groups or globs"));
        }
        counts.extend(Some((name, policy::replicas(&entry.node)?)).filter(|(_, count)| *count > 0));
    }
    Ok(counts)
}
