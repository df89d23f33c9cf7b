//! `[[chaos]]`.

use super::aim::{self, OnDemand};
use super::table::{self, Table};
use super::{Context, TIME_TO_SETTLE, amounts, events, policy};
use crate::fleet::{Amount, Delay, Duration, TargetKind, Time};
use crate::scenario::document::{Entry, Node, Value};
use crate::scenario::{Chaos, RangeTarget, RangedKey, Result};

pub const KEYS: [&str; 4] = ["every", "from", "until", "max_at_once"];
const MOST_EVENTS: i64 = 1_000_000;
/// How long a generator runs if neither `until` nor `duration` says.
const USUAL_SPAN: Duration = Duration::minutes(60);

pub fn read(root: &Table<'_>, context: &mut Context, on_demand: &OnDemand) -> Result<Vec<Chaos>> {
    let (mut all, mut expected): (Vec<Chaos>, i64) = (Vec::new(), 0);
    for node in root.get("chaos").map_or(&[][..], Node::items) {
        let mut chaos = generator(node, context, on_demand)?;
        expected += (chaos.until - chaos.event.at).as_millis() / chaos.every.as_millis();
        if expected > MOST_EVENTS {
            let message = format!("chaos would make about {expected} events a run, above the limit of {MOST_EVENTS}");
            return Err(node.get("every").unwrap_or(node).error(message).help("raise `every`, or lower `until`"));
        }
        while all.iter().any(|earlier| earlier.key == chaos.key) {
            match node.get("name") {
                Some(name) => {
                    return Err(name.error("a generator already has this name").help("rename one of the two"));
                }
                None => chaos.key.push('+'),
            }
        }
        all.push(chaos);
    }
    Ok(all)
}

fn generator(node: &Node, context: &mut Context, on_demand: &OnDemand) -> Result<Chaos> {
    if let Some(at) = node.get("at") {
        return Err(at
            .error("chaos happens at random times")
            .help("write `from` and `until`, or make it an [[event]]"));
    }
    let (mut lowest, mut ranges) = (node.clone(), Vec::new());
    if let Value::Table(entries) = &mut lowest.value {
        entries.iter_mut().try_for_each(|entry| take_ranges(entry, context, &mut ranges))?;
    }
    let (table, mut event) = events::untimed(&lowest, &KEYS, context, on_demand)?;
    let every = table.required("every", table::period)?;
    let mut time = |key: &str| table.optional(key, |node| context.timeline.admit(table::time(node)?, node));
    let (from, until) = (time("from")?.unwrap_or_default(), time("until")?);
    let halfway = |end: Time| from + Duration::millis((end - from).as_millis() / 2);
    let until = until
        .or(context.timeline.fixed_end.map(|end| halfway(end).max(end - TIME_TO_SETTLE)))
        .unwrap_or(from + USUAL_SPAN);
    if until < from {
        return Err(table.get("until").unwrap_or(node).error(format!("this is before the generator starts at {from}")));
    }
    context.timeline.extend_to(until);
    let max_at_once = table.optional("max_at_once", |node| table::whole(node, 1..=MOST_EVENTS))?;
    if let Some(entry) = table.entry("max_at_once").filter(|_| !events::takes_for(event.verb)) {
        context.warn(&entry.key_span, format!("`max_at_once` has no effect, because `{}` is over at once", event.verb));
    }
    let range = node.get("for").filter(|node| ends(node).is_some()).map(table::delay).transpose()?;
    let naming = ["action", "workload", "workspace", "request", "controller"].iter().chain(&aim::KEYS);
    let key = table.optional("name", table::name)?.map(|name| name.to_string());
    event.at = from;
    Ok(Chaos {
        key: key.unwrap_or_else(|| naming.filter_map(|key| table.get(key)).map(Node::to_string).collect()),
        lasts: range.or(event.lasts.map(Delay::fixed)),
        max_at_once: max_at_once.filter(|_| events::takes_for(event.verb)).map(|most| most as usize),
        event,
        ranges,
        every,
        until,
    })
}

/// The two ends of `"LOW..HIGH"`, each as if it stood alone.
fn ends(node: &Node) -> Option<[Node; 2]> {
    let Value::Text(text) = &node.value else { return None };
    let end = |text: &str| {
        let number =
            text.parse().ok().map(Value::Integer).or(text.parse::<f64>().ok().map(|_| Value::Float(text.to_owned())));
        Node { value: number.unwrap_or_else(|| Value::Text(text.to_owned())), span: node.span.clone() }
    };
    text.split_once("..").map(|(low, high)| [end(low.trim()), end(high.trim())])
}

/// Makes a dial of each range in the entry, and leaves its low end in its place.
fn take_ranges(entry: &mut Entry, context: &mut Context, ranges: &mut Vec<RangedKey>) -> Result<()> {
    let key = entry.key.clone();
    let mut dial = |node: &mut Node, name: Option<&str>, target: RangeTarget, read: &dyn Fn(&Node) -> Result<i64>| {
        let Some([low, high]) = ends(node) else { return Ok(()) };
        let range = read(&low)?..=read(&high)?;
        if range.is_empty() {
            return Err(node.error("this range runs backwards").help("put the smaller number first"));
        }
        ranges.push(RangedKey { key: (key.clone(), name.map(str::to_owned)), range, target });
        *node = low;
        Ok(())
    };
    match &*key {
        "for" => ends(&entry.node).into_iter().for_each(|[low, _]| entry.node = low),
        "replicas" => dial(&mut entry.node, None, RangeTarget::Replicas, &policy::replicas)?,
        "clusters" => {
            dial(&mut entry.node, None, RangeTarget::Clusters, &|end| Ok(policy::clusters(end)?.map_or(-1, i64::from)))?
        }
        "rate" => dial(&mut entry.node, None, RangeTarget::Rate, &|end| events::rate(end).map(|rate| rate as i64))?,
        "capacity" | "weights" | "min" | "max" => {
            let flat = table::leaves(&entry.node)?
                .into_iter()
                .map(|(name, leaf)| Entry { key: name.to_string(), ..leaf.clone() });
            let mut leaves: Vec<Entry> = flat.collect();
            let names: Vec<String> = leaves.iter().map(|leaf| leaf.key.clone()).collect();
            for Entry { key: name, key_span, node } in &mut leaves {
                let Some([low, high]) = ends(node) else { continue };
                if key == "capacity" {
                    let whole =
                        [amounts::amount(&low)?, amounts::amount(&high)?].iter().all(|end| end.as_millis() % 1000 == 0);
                    let unit = if whole { Amount::ONE } else { Amount::from_millis(1) };
                    let target = RangeTarget::Capacity {
                        resource: context.amounts.column(name, key_span)?,
                        unit,
                        scale: context.amounts.scale,
                    };
                    dial(node, Some(name), target, &|end| Ok(amounts::amount(end)?.as_millis() / unit.as_millis()))?;
                    continue;
                }
                // A cluster's own name beats a group or a glob.
                let mut clusters = context.targets.require(name, key_span, Some(TargetKind::Cluster))?;
                let others = names.iter().filter(|other| *other != name && context.targets.is_member(other));
                others.for_each(|other| clusters.retain(|id| *id != context.targets.id(other)));
                let target = match &*key {
                    "weights" => RangeTarget::ByCluster(|edit| &mut edit.weights, clusters),
                    "min" => RangeTarget::ByCluster(|edit| &mut edit.min, clusters),
                    _ => RangeTarget::ByCluster(|edit| &mut edit.max, clusters),
                };
                dial(node, Some(name), target, &policy::replicas)?;
            }
            entry.node.value = Value::Table(leaves);
        }
        _ => {}
    }
    Ok(())
}
