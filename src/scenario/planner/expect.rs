//! Plans `[expect]` and each `[[assert]]`.

use std::collections::BTreeMap;

use super::context::Context;
use crate::fleet::{DemandKind, IntOrPercent, Name, Replicas};
use crate::keys::{Diagnostic, Leaf, Result, Written};
use crate::scenario::plan::{AlreadySo, Assertion, Expectations, Floor, Running, StateBounds};
use crate::scenario::typed::expect::{AssertKeys, ExpectKeys, RunningBound, StateKeys};

pub fn plan(keys: &ExpectKeys, already_so: &[Written<AlreadySo>], context: &Context) -> Result<Expectations> {
    let floor = |leaf: &Leaf<IntOrPercent>| {
        Ok(Floor { demands: context.demands.require(&leaf.name, &leaf.key_span, None)?, least: leaf.value })
    };
    Ok(Expectations {
        findings: keys.findings.0.clone(),
        ignore_unavoidable: keys.ignore_unavoidable,
        already_so: already_so.iter().map(|it| AlreadySo::clone(it)).collect(),
        end: state_bounds(&keys.end, context)?,
        floors: keys.min_running.iter().map(floor).collect::<Result<_>>()?,
        metrics: keys.metrics.clone(),
        stats: keys.stats.clone(),
    })
}

/// By time.
pub fn plan_asserts(all: &[Written<AssertKeys>], context: &mut Context) -> Result<Vec<Assertion>> {
    let mut asserts: Vec<Assertion> = Vec::new();
    for keys in all {
        let (at, bounds) = (context.timeline.add(&keys.at)?, state_bounds(&keys.state, context)?);
        if bounds.running.is_empty() && bounds.updated.is_empty() && bounds.bindings.is_none() {
            return Err(keys.error("[[assert]] needs `running`, `updated` or `bindings`"));
        }
        asserts.push(Assertion { at, bounds });
    }
    asserts.sort_by_key(|assertion| assertion.at);
    Ok(asserts)
}

fn state_bounds(keys: &StateKeys, context: &Context) -> Result<StateBounds> {
    let mut bounds = StateBounds { bindings: keys.bindings, ..StateBounds::default() };
    for Leaf { name, key_span, value } in &keys.updated {
        let workloads = context.demands.require(name, key_span, Some(DemandKind::Workload))?;
        bounds.updated.push((name.clone(), workloads, *value));
    }
    for Leaf { name, key_span, value } in &keys.running {
        let demands = context.demands.require(name, key_span, None)?;
        let running = match value {
            RunningBound::Total(bound) => Running::Total(*bound),
            RunningBound::ByTarget(counts) => Running::ByTarget(by_target(counts, context)?),
        };
        bounds.running.push((name.clone(), demands, running));
    }
    Ok(bounds)
}

fn by_target(counts: &[Leaf<Replicas>], context: &Context) -> Result<BTreeMap<Name, Replicas>> {
    let targets = &context.resolver.targets;
    if let Some(Leaf { name, key_span, .. }) =
        counts.iter().find(|it| !targets.is_member(&it.name) && !context.on_demand.can_name(&it.name))
    {
        targets.require(name, key_span, None)?;
        return Err(Diagnostic::at(key_span, "an exact table names single targets, not groups or globs"));
    }
    Ok(counts.iter().filter(|it| it.value > 0).map(|it| (it.name.clone(), it.value)).collect())
}
