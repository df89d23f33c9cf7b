//! The draft itself: planning it, and writing it out.

use std::collections::BTreeMap;

use crate::fleet::{Cause, Duration, Finding, FindingKind, Name, Quantity, Time};
use crate::keys::{Entry, Field, Keys, Node, Result, Value, write};
use crate::profile::Registry;
use crate::scenario::document::is_entry_list;
use crate::scenario::plan::Plan;
use crate::scenario::planner;
use crate::scenario::typed::{self, ScenarioKeys};

/// The lists from which shrinking removes entries, in the order in which it tries them.
pub const LISTS: [&str; 7] = ["event", "workload", "workspace", "request", "cluster", "shard", "purpose"];

#[derive(Clone, Debug)]
pub struct Draft {
    pub(in crate::scenario) root: Node,
    pub(in crate::scenario) registry: &'static Registry,
}

/// As the file has it, before `capacity_scale`.
pub struct WrittenCapacity {
    pub list: &'static str,
    pub name: String,
    pub members: Vec<String>,
    /// In thousandths. `None` is unlimited.
    pub limits: BTreeMap<Name, Option<i128>>,
}

pub fn time_of(entry: &Node, key: &str) -> Option<Duration> {
    entry.text_of(key)?.parse().ok()
}

impl Draft {
    /// Of each plan that is made from one.
    pub const NAME: &'static str = "(draft)";

    pub fn plan(&self) -> Result<Plan> {
        let (typed, warnings) = typed::read(&self.root, &self.registry.vocabulary)?;
        planner::plan(&typed, warnings, Self::NAME, None, self.registry)
    }

    /// Laid out as people write scenarios: plain keys, settings, entries, and last what is expected.
    pub fn to_toml(&self) -> String {
        let vocabulary = &self.registry.vocabulary;
        let declared = Field::keys(ScenarioKeys::FIELDS, vocabulary);
        let place = |entry: &&Entry| match declared.iter().position(|(key, _)| *key == entry.key) {
            Some(position) if is_entry_list(&entry.key, vocabulary) => 2 + position,
            _ if entry.key == "expect" => usize::MAX,
            _ => usize::from(entry.node.is_table()),
        };
        let mut entries: Vec<&Entry> = self.root.entries().unwrap_or_default().iter().collect();
        entries.sort_by_key(place);
        write::file(entries.into_iter(), |key| is_entry_list(key, vocabulary))
    }

    pub fn describe(&mut self, description: &str) {
        self.root.put_text("description", description);
    }

    /// Expects exactly these.
    pub fn expect<'a>(&mut self, findings: impl Iterator<Item = &'a Finding>) {
        let mut counts: BTreeMap<FindingKind, BTreeMap<Cause, usize>> = BTreeMap::new();
        findings.for_each(|finding| *counts.entry(finding.kind).or_default().entry(finding.cause).or_default() += 1);
        let keys = counts
            .iter()
            .flat_map(|(kind, causes)| causes.iter().map(move |(cause, count)| format!("{kind}.{cause} = {count}")));
        self.root.remove("already_so");
        self.root.put_toml("expect", &format!("{{ {} }}", keys.collect::<Vec<_>>().join(", ")));
    }

    /// Leaves the story of the plan's seed alone.
    pub fn keep_only_the_run(&mut self, plan: &Plan, drops_asserts: bool) {
        for key in ["name", "sweep", "tolerance"] {
            self.root.remove(key);
        }
        self.root.put_value("seed", Value::Integer(plan.seed as i64));
        if drops_asserts && self.root.remove("assert").is_some() {
            self.root.put_text("duration", plan.end);
        }
    }

    /// Makes it last until `end`, with its chaos as long as in `plan`, and adds events that are written as inline tables.
    pub fn extend(&mut self, plan: &Plan, end: Time, events: &[String]) {
        for (entry, chaos) in self.list_mut("chaos").iter_mut().zip(&plan.chaos) {
            entry.put_text("until", chaos.until);
        }
        self.root.put_text("duration", end);
        let earlier = self.list("event").to_vec();
        self.root.put_toml("event", &format!("[{}]", events.join(", ")));
        self.set_list("event", [&earlier, self.list("event")].concat());
    }

    /// Each `[[cluster]]` and `[[shard]]` that has a `capacity`.
    pub fn capacities(&self) -> Vec<WrittenCapacity> {
        let read = |list: &'static str, entry: &Node| {
            let (name, leaves) = (entry.text_of("name")?, entry.get("capacity")?.leaves().ok()?);
            let limit = |node: &Node| node.scalar()?.parse::<Quantity>().ok().map(Quantity::to_millis);
            let members = match entry.text_of("count").and_then(|it| it.parse::<u32>().ok()) {
                Some(count) => (1..=count).map(|number| format!("{name}-{number}")).collect(),
                None => vec![name.clone()],
            };
            let limits = leaves.into_iter().map(|(resource, it)| (resource, limit(&it.node))).collect();
            Some(WrittenCapacity { list, name, members, limits })
        };
        ["cluster", "shard"]
            .into_iter()
            .flat_map(|list| self.list(list).iter().filter_map(move |it| read(list, it)))
            .collect()
    }

    /// Puts the events in time order, which changes nothing.
    pub fn sort_events(&mut self) {
        self.list_mut("event").sort_by_cached_key(|event| time_of(event, "at"));
    }

    /// The most entries in any one of the [`LISTS`].
    pub fn longest_list(&self) -> usize {
        LISTS.iter().map(|list| self.list(list).len()).max().unwrap_or(0)
    }

    pub(super) fn list(&self, key: &str) -> &[Node] {
        self.root.get(key).map_or(&[], Node::items)
    }

    pub(super) fn list_mut(&mut self, key: &str) -> &mut [Node] {
        self.root.get_mut(key).map_or(&mut [], Node::items_mut)
    }

    pub(super) fn set_list(&mut self, key: &str, entries: Vec<Node>) {
        self.root.put_value(key, Value::List(entries));
    }
}
