//! Spells a scenario out: chaos as the events that it made, and groups as their members.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::Draft;
use super::names::Namespace;
use crate::fleet::{Duration, Name, Time};
use crate::scenario::document::{Entry, Node, Value};
use crate::scenario::read::{CHAOS_KEYS, leaves};
use crate::scenario::{Action, Plan};

/// One event that a generator made.
pub struct ChaosEvent {
    pub generator: usize,
    pub at: Time,
    pub lasts: Option<Duration>,
    /// The key under which an event would name its target, and the name.
    pub aim: Option<(&'static str, Name)>,
    /// One for each of the generator's dials.
    pub draws: Vec<i64>,
}

fn flatten(node: &mut Node) {
    let flat =
        leaves(node).unwrap_or_default().into_iter().map(|(key, leaf)| Entry { key: key.to_string(), ..leaf.clone() });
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
        let Some(decks) = member.get_mut(key) else { continue };
        flatten(decks);
        if let Value::Table(decks) = &mut decks.value {
            for deck in decks {
                deck.node = deck.node.items().iter().cycle().nth(index).unwrap_or(&deck.node).clone();
            }
        }
    }
    member
}

impl Draft {
    /// Keeps the fleet, the demand, the events and the settings, and nothing that only judges or repeats runs.
    pub fn unroll(mut self, plan: &Plan, strikes: &[ChaosEvent], end: Time) -> Self {
        let made = strikes.iter().filter_map(|strike| self.event(plan, strike));
        self.set_list("event", self.list("event").iter().cloned().chain(made).collect());
        self.tidy();
        for key in ["name", "description", "seed", "chaos", "sweep", "tolerance", "expect", "assert"] {
            self.0.remove(key);
        }
        self.0.put_value("seed", Value::Integer(plan.seed as i64));
        if !plan.chaos.is_empty() || !plan.asserts.is_empty() {
            self.0.put_text("duration", end);
        }
        [Namespace::Targets, Namespace::Demands].into_iter().for_each(|namespace| self.ungroup(namespace));
        self
    }

    fn event(&self, plan: &Plan, strike: &ChaosEvent) -> Option<Node> {
        let (chaos, written) = (plan.chaos.get(strike.generator)?, self.list("chaos").get(strike.generator)?);
        let mut event = Node { value: Value::Table(Vec::new()), span: written.span.clone() };
        event.put_text("at", strike.at);
        event.put_text("action", chaos.event.verb);
        strike.aim.iter().for_each(|(key, name)| event.put_text(key, name));
        let aimed: &[&str] = match chaos.event.action {
            Action::OnTargets(..) if written.get("cluster_of").is_some() => &["cluster_of"],
            Action::OnTargets(..) => &["cluster", "shard", "selector"],
            _ => Namespace::Demands.lists(),
        };
        let is_kept = |key: &str| key != "name" && !CHAOS_KEYS.contains(&key) && !aimed.contains(&key);
        written.entries().ok()?.iter().filter(|entry| is_kept(&entry.key)).for_each(|entry| event.put(entry.clone()));
        strike.lasts.iter().for_each(|lasts| event.put_text("for", lasts));
        for (dial, value) in chaos.ranges.iter().zip(&strike.draws) {
            let (holder, key) = match &dial.key {
                (key, None) => (&mut event, key),
                (table, Some(name)) => {
                    let table = event.get_mut(table)?;
                    flatten(table);
                    (table, name)
                }
            };
            holder.put_toml(key, &dial.target.text(*value));
        }
        Some(event)
    }

    fn ungroup(&mut self, namespace: Namespace) {
        let mut groups: BTreeMap<(&str, String), Vec<String>> = BTreeMap::new();
        for list in namespace.lists() {
            let mut singles: Vec<Node> = Vec::new();
            for entry in self.list(list) {
                let name = entry.text_of("name").unwrap_or_default();
                let members: Vec<String> = match entry.text_of("count").and_then(|count| count.parse::<usize>().ok()) {
                    Some(count) => (1..=count).map(|number| format!("{name}-{number}")).collect(),
                    None => vec![name.clone()],
                };
                singles.extend(members.iter().enumerate().map(|(index, name)| member(entry, name, index)));
                groups.insert((list, name), members);
            }
            self.set_list(list, singles);
        }
        let has_requests = !self.list("request").is_empty();
        self.rename(namespace, &|list, pattern| {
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
}
