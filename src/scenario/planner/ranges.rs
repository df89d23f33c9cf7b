//! Finds the numbers of a chaos generator that are drawn anew for each event.

use crate::fleet::{Amount, IntOrPercent, Name, PerTarget, Policy, Replicas, TargetKind};
use crate::keys::{Leaf, Ranged, Resolver, Result, Written};
use crate::scenario::plan::{RangeTarget, RangedKey};
use crate::scenario::typed::actions::{ActionKeys, ScaleKeys};

/// Each with the position of its key in the table.
type Found = Vec<(usize, RangedKey)>;

/// In the order in which they are written, which is the order of their draws.
pub fn plan(action: &ActionKeys, resolver: &mut Resolver) -> Result<Vec<RangedKey>> {
    let mut found = Found::new();
    match action {
        ActionKeys::Scale(keys) => add_counts(keys, &mut found)?,
        ActionKeys::Edit(keys) => {
            add_counts(&keys.scale, &mut found)?;
            add_by_cluster(keys.policy.weights.as_ref(), |policy| &mut policy.weights, resolver, &mut found)?;
            add_by_cluster(keys.policy.min.as_ref(), |policy| &mut policy.min, resolver, &mut found)?;
            add_by_cluster(keys.policy.max.as_ref(), |policy| &mut policy.max, resolver, &mut found)?;
        }
        ActionKeys::Resize(keys) => add_capacity(&keys.capacity, resolver, &mut found)?,
        ActionKeys::Misreport(keys) => {
            keys.capacity.iter().try_for_each(|it| add_capacity(it, resolver, &mut found))?
        }
        ActionKeys::ApiErrors(keys) => add(&keys.rate, None, &keys.rate, |rate| *rate, RangeTarget::Rate, &mut found)?,
        _ => {}
    }
    found.sort_by_key(|(position, _)| *position);
    Ok(found.into_iter().map(|(_, range)| range).collect())
}

/// Adds `value` if it is a range. It stands under `key`, and under `name` in that if the key has a table.
fn add<K, T>(
    key: &Written<K>,
    name: Option<&Name>,
    value: &Ranged<T>,
    number: impl Fn(&T) -> i64,
    target: RangeTarget,
    found: &mut Found,
) -> Result<()> {
    let Some(high) = &value.high else { return Ok(()) };
    let range = number(&value.low)..=number(high);
    if range.is_empty() {
        return Err(high.error("this range runs backwards").help("put the smaller number first"));
    }
    found.push((key.position(), RangedKey { key: key.key(), name: name.cloned(), range, target }));
    Ok(())
}

fn add_counts(keys: &ScaleKeys, found: &mut Found) -> Result<()> {
    if let Some(key) = &keys.replicas {
        let is_percent = |it: &IntOrPercent| matches!(it, IntOrPercent::Percent(_));
        if let Some(high) = key.high.as_ref().filter(|high| is_percent(high) != is_percent(&key.low)) {
            return Err(high.error("only one end of this range is a percentage").help(r#"write it like "50%..200%""#));
        }
        let target = if is_percent(&key.low) { RangeTarget::ReplicasInPercent } else { RangeTarget::Replicas };
        add(key, None, key, |it| it.of(100), target, found)?;
    }
    keys.clusters
        .iter()
        .try_for_each(|it| add(it, None, it, |count| count.map_or(-1, i64::from), RangeTarget::Clusters, found))
}

fn add_by_cluster(
    key: Option<&Written<Vec<Leaf<Ranged<Replicas>>>>>,
    field: fn(&mut Policy) -> &mut PerTarget,
    resolver: &Resolver,
    found: &mut Found,
) -> Result<()> {
    let (Some(key), targets) = (key, &resolver.targets) else { return Ok(()) };
    for Leaf { name, key_span, value } in key.iter().filter(|leaf| leaf.value.high.is_some()) {
        // A cluster's own name beats a group or a glob.
        let mut clusters = targets.require(name, key_span, Some(TargetKind::Cluster))?;
        let others = key.iter().filter(|other| other.name != *name && targets.is_member(&other.name));
        others.for_each(|other| clusters.retain(|id| *id != targets.id(&other.name)));
        add(key, Some(name), value, |count| *count, RangeTarget::ByCluster(field, clusters), found)?;
    }
    Ok(())
}

fn add_capacity(
    key: &Written<Vec<Leaf<Ranged<Option<Amount>>>>>,
    resolver: &mut Resolver,
    found: &mut Found,
) -> Result<()> {
    for Leaf { name, key_span, value } in key.iter() {
        let Some(high) = &value.high else { continue };
        let ends = value.low.zip(**high).ok_or_else(|| high.error("a range cannot reach `unlimited`"))?;
        let is_whole = <[Amount; 2]>::from(ends).iter().all(|end| end.as_millis() % 1000 == 0);
        let unit = if is_whole { Amount::ONE } else { Amount::from_millis(1) };
        let (resource, scale) = (resolver.resources.column(name, key_span)?, resolver.resources.capacity_scale);
        let steps = |end: &Option<Amount>| end.unwrap_or_default().as_millis() / unit.as_millis();
        add(key, Some(name), value, steps, RangeTarget::Capacity { resource, unit, scale }, found)?;
    }
    Ok(())
}
