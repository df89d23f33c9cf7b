//! Spells a scenario out: chaos as the events that it made, and groups as their members.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::document::Draft;
use super::names::{self, Namespace};
use crate::fleet::{Duration, Name, Time};
use crate::keys::{Entry, Field, Keys, Node, Value};
use crate::scenario::plan::{Action, Plan};
use crate::scenario::typed::events::ChaosTiming;

/// One event that a generator made.
pub struct ChaosEvent {
    pub generator: usize,
    pub at: Time,
    pub lasts: Option<Duration>,
    /// The key under which an event would name its target, and the name.
    pub subject: Option<(&'static str, Name)>,
    /// One for each of the generator's ranges.
    pub draws: Vec<i64>,
}

fn flatten(node: &mut Node) {
    let flat =
        node.leaves().unwrap_or_default().into_iter().map(|(key, leaf)| Entry { key: key.to_string(), ..leaf.clone() });
    node.value = Value::Table(flat.collect());
}

fn member(group: &Node, name: &str, index: usize) -> Node {
    let mut member = group.clone();
    member.put_text("name", name);
    member.remove("count");
    if let Some(gap) = member.remove("every").and_then(|gap| gap.scalar()?.parse::<Duration>().ok()) {
        let first: Duration = group.text_of("at").and_then(|at| at.parse().ok()).unwrap_or_default();
        member.put_text("at", first + gap.times(index as i64));
    }
    for key in ["labels", "properties"] {
        let Some(lists) = member.get_mut(key) else { continue };
        flatten(lists);
        if let Value::Table(lists) = &mut lists.value {
            for list in lists {
                list.node = list.node.items().iter().cycle().nth(index).unwrap_or(&list.node).clone();
            }
        }
    }
    member
}

/// Keeps the fleet, the demand, the events and the settings, and with `keep_expectations` what judges the run.
pub fn unroll(mut draft: Draft, plan: &Plan, chaos_events: &[ChaosEvent], end: Time, keep_expectations: bool) -> Draft {
    let made = chaos_events.iter().filter_map(|generated| event(&draft, plan, generated));
    let events = draft.list("event").iter().cloned().chain(made).collect();
    draft.set_list("event", events);
    draft.sort_events();
    for key in ["name", "description", "seed", "chaos", "sweep", "tolerance"] {
        draft.root.remove(key);
    }
    draft.root.put_value("seed", Value::Integer(plan.seed as i64));
    if !plan.chaos.is_empty() || !plan.asserts.is_empty() {
        draft.root.put_text("duration", end);
    }
    ungroup(&mut draft, Namespace::Targets);
    // An expectation may name a group of demands.
    if !keep_expectations {
        draft.root.remove("expect");
        draft.root.remove("assert");
        ungroup(&mut draft, Namespace::Demands);
    }
    draft
}

fn event(draft: &Draft, plan: &Plan, generated: &ChaosEvent) -> Option<Node> {
    let (chaos, written) = (plan.chaos.get(generated.generator)?, draft.list("chaos").get(generated.generator)?);
    let mut event = Node::empty_table(&written.span);
    event.put_text("at", generated.at);
    event.put_text("action", chaos.event.verb);
    generated.subject.iter().for_each(|(key, name)| event.put_text(key, name));
    let subject_keys: &[&str] = match chaos.event.action {
        Action::Targets(..) if written.get("cluster_of").is_some() => &["cluster_of"],
        Action::Targets(..) => &["cluster", "shard", "selector"],
        Action::Deviate(_) => &[],
        _ => Namespace::Demands.lists(),
    };
    let is_kept = |key: &str| {
        key != "name"
            && Field::find(ChaosTiming::FIELDS, key, &draft.registry.vocabulary).is_none()
            && !subject_keys.contains(&key)
    };
    written.entries().ok()?.iter().filter(|entry| is_kept(&entry.key)).for_each(|entry| event.put(entry.clone()));
    generated.lasts.iter().for_each(|lasts| event.put_text("for", lasts));
    for (range, value) in chaos.ranges.iter().zip(&generated.draws) {
        let (holder, key) = match (range.key, range.name.as_deref()) {
            (key, None) => (&mut event, key),
            (table, Some(name)) => {
                let table = event.get_mut(table)?;
                flatten(table);
                (table, name)
            }
        };
        holder.put_toml(key, &range.target.text(*value));
    }
    Some(event)
}

fn ungroup(draft: &mut Draft, namespace: Namespace) {
    let mut groups: BTreeMap<(&str, String), Vec<String>> = BTreeMap::new();
    for list in namespace.lists() {
        let mut singles: Vec<Node> = Vec::new();
        for entry in draft.list(list) {
            let name = entry.text_of("name").unwrap_or_default();
            let members: Vec<String> = match entry.text_of("count").and_then(|count| count.parse::<usize>().ok()) {
                Some(count) => (1..=count).map(|number| format!("{name}-{number}")).collect(),
                None => vec![name.clone()],
            };
            singles.extend(members.iter().enumerate().map(|(index, name)| member(entry, name, index)));
            groups.insert((list, name), members);
        }
        draft.set_list(list, singles);
    }
    let has_requests = !draft.list("request").is_empty();
    names::rename(draft, namespace, &|list, pattern| {
        if let Some(members) = groups.get(&(list, pattern.to_owned())) {
            return members.clone();
        }
        // A glob stays if it could also match a cluster that is made on demand.
        let glob =
            (pattern.contains(['*', '?']) && !(has_requests && list == "cluster")).then(|| WildMatch::new(pattern));
        let members = glob.iter().flat_map(|glob| {
            groups
                .iter()
                .filter(|((of, _), _)| *of == list)
                .flat_map(|(_, members)| members)
                .filter(|it| glob.matches(it))
        });
        // What names no declared entry is a member, or stands for clusters made on demand.
        Some(members.cloned().collect::<Vec<_>>())
            .filter(|members| !members.is_empty())
            .unwrap_or_else(|| vec![pattern.to_owned()])
    });
}
