//! The scenario that an import builds up, and its text.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::dump::Dump;
use super::kube::{self, Resources};
use super::object::{Fields, Object};
use super::summary::{Heading, Summary};
use crate::fleet::{ResourceId, TargetKind};

const NAMED_ON_SCREEN: usize = 3;
const NAMED_IN_FILE: usize = 100_000;

#[derive(Default)]
pub struct Target {
    /// As a scenario writes them. What is null or empty is left out.
    pub keys: Value,
    pub capacity: Resources,
    /// Including what the imported workloads take.
    pub used: Resources,
    pub terminating: bool,
    pub unreachable: bool,
}

impl Target {
    pub fn of(object: &Object, keys: Value) -> Self {
        let keys = merged(json!({ "labels": kube::labels(object.at("metadata.labels")) }), keys);
        Self { keys, terminating: object.is_deleting(), ..Self::default() }
    }
}

#[derive(Default)]
pub struct Workload {
    pub name: String,
    pub comment: String,
    pub replicas: i64,
    pub requests: Resources,
    pub keys: Value,
    pub placed: BTreeMap<String, i64>,
}

pub struct ScenarioBuilder {
    profile: &'static str,
    target_kind: TargetKind,
    keeps_empty: &'static [&'static str],
    /// The profile's own, with a comment on them.
    pub settings: (Value, &'static str),
    pub targets: BTreeMap<String, Target>,
    pub workloads: Vec<Workload>,
    /// Purposes, requests and workspaces, each under the name of its list.
    pub others: Vec<(&'static str, Value)>,
    mentioned: BTreeSet<String>,
    pub summary: Summary,
}

/// The keys of both. Of a key that both have, the second's value counts.
pub fn merged(first: Value, second: Value) -> Value {
    first.entries().chain(second.entries()).map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// The shared keys under which an empty list means something.
const KEEP_EMPTY: [&str; 2] = ["only", "apis"];

fn without_empty(value: &Value, keeps: &[&str]) -> Option<toml::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Array(items) => toml::Value::Array(items.iter().filter_map(|it| without_empty(it, keeps)).collect()),
        Value::Object(fields) => {
            let field = |(key, value): (&String, &Value)| {
                let value =
                    if key == "labels" { toml::Value::try_from(value).ok()? } else { without_empty(value, keeps)? };
                let is_empty = value.as_str() == Some("")
                    || value.as_array().is_some_and(Vec::is_empty)
                    || value.as_table().is_some_and(toml::Table::is_empty);
                (!is_empty || KEEP_EMPTY.iter().chain(keeps).any(|it| it == key)).then(|| (key.clone(), value))
            };
            toml::Value::Table(fields.iter().filter_map(field).collect())
        }
        scalar => toml::Value::try_from(scalar).ok()?,
    })
}

fn amounts(resources: &Resources) -> Value {
    resources.iter().map(|(name, millis)| (name.clone(), kube::amount(*millis))).collect()
}

impl ScenarioBuilder {
    pub fn new(
        profile: &'static str,
        target_kind: TargetKind,
        keeps_empty: &'static [&'static str],
        summary: Summary,
    ) -> Self {
        let (settings, targets, workloads, others, mentioned) = Default::default();
        Self { profile, target_kind, keeps_empty, settings, targets, workloads, others, mentioned, summary }
    }

    fn write_table(&self, text: &mut String, comment: &str, header: &str, keys: &Value) {
        *text += "\n";
        text.extend(comment.lines().map(|line| format!("# {}\n", line.replace(char::is_control, " "))));
        *text += &format!("{header}\n");
        let table = without_empty(keys, self.keeps_empty);
        text.extend(
            table.iter().filter_map(toml::Value::as_table).flatten().map(|(key, value)| format!("{key} = {value}\n")),
        );
    }

    /// Every target that a demand names goes through here, so that those the dump lacks are declared as gone.
    pub fn mention(&mut self, target: String) -> String {
        if !self.targets.contains_key(&target) {
            self.mentioned.insert(target.clone());
        }
        target
    }

    pub fn mention_all(&mut self, names: &Value) -> Vec<String> {
        names.texts().into_iter().map(|name| self.mention(name)).collect()
    }

    /// A resource that no cluster reports would fit nowhere, and one that nothing asks for is only clutter.
    fn match_resources(&mut self) {
        let reported: BTreeSet<String> =
            self.targets.values().flat_map(|target| target.capacity.keys().cloned()).collect();
        let is_built_in = |name: &str| ResourceId::BUILT_IN.contains(&name);
        for Workload { name: workload, requests, .. } in &mut self.workloads {
            requests.retain(|name, _| {
                let is_known = reported.is_empty() || reported.contains(name) || is_built_in(name);
                if !is_known {
                    self.summary.note(
                        Heading::Skipped,
                        &format!("requests for {name}, which no cluster reports"),
                        workload,
                    );
                }
                is_known
            });
        }
        let requested: BTreeSet<&String> =
            self.workloads.iter().flat_map(|workload| workload.requests.keys()).collect();
        for target in self.targets.values_mut() {
            target.capacity.retain(|name, amount| {
                is_built_in(name) || requested.contains(name) || (*amount > 0 && name.contains("gpu"))
            });
        }
    }

    /// Leaves in `used` only the load that no imported workload explains.
    fn subtract_workloads(&mut self) {
        let is_loaded = self.targets.values().any(|target| target.used.values().any(|amount| *amount > 0));
        if is_loaded && !self.workloads.is_empty() && self.workloads.iter().all(|workload| workload.placed.is_empty()) {
            let remark = "no workload runs yet. If some do, they count twice: add their bindings or federated objects";
            self.summary.note(Heading::Assumed, remark, "");
        }
        let mut explained: BTreeMap<&String, Resources> = BTreeMap::new();
        for workload in &self.workloads {
            let mut each = workload.requests.clone();
            each.entry("pods".to_owned()).or_insert(1000);
            workload
                .placed
                .iter()
                .for_each(|(target, count)| kube::add(explained.entry(target).or_default(), &each, *count));
        }
        for (name, Target { capacity, used, .. }) in &mut self.targets {
            used.retain(|resource, amount| {
                let own = explained.get(name).and_then(|own| own.get(resource)).copied().unwrap_or(0);
                // Some systems count pending pods, which take no room.
                *amount = (*amount).min(capacity.get(resource).copied().unwrap_or(0)).saturating_sub(own);
                *amount > 0
            });
        }
    }

    fn write_targets(&mut self, text: &mut String) {
        let kind = self.target_kind;
        for (name, target) in &self.targets {
            if target.capacity.is_empty() && !self.workloads.is_empty() {
                self.summary.note(Heading::Assumed, "a cluster that reports no capacity has no limit", name);
            }
            let sizes = json!({ "capacity": amounts(&target.capacity), "used": amounts(&target.used) });
            self.write_table(
                text,
                "",
                &format!("[[{kind}]]"),
                &merged(merged(json!({ "name": name }), target.keys.clone()), sizes),
            );
        }
        for name in &self.mentioned {
            self.summary.note(Heading::Assumed, &format!("a {kind} that is named but not in the dump is gone"), name);
            self.write_table(
                text,
                "Only its name is left.",
                &format!("[[{kind}]]"),
                &json!({ "name": name, "gone": true }),
            );
        }
        let states = [
            ("terminate", "a target that is being deleted stays so; to let it go, change `for`"),
            ("partition", "a cluster that is not ready is cut off for good, and what it has runs on"),
        ];
        for (action, assumption) in states {
            let is_so = |target: &Target| if action == "terminate" { target.terminating } else { target.unreachable };
            let names: Vec<&String> =
                self.targets.iter().filter(|(_, target)| is_so(target)).map(|(name, _)| name).collect();
            names.iter().for_each(|name| self.summary.note(Heading::Assumed, assumption, name));
            if !names.is_empty() {
                let event = json!({ "name": format!("imported-{action}"), "at": "0s", "action": action, kind.to_string(): names, "for": "forever" });
                self.write_table(text, &format!("Assumed: {assumption}."), "[[event]]", &event);
            }
        }
    }

    /// The scenario and the summary.
    pub fn finish(mut self, dump: &Dump) -> (String, Vec<String>) {
        self.match_resources();
        self.subtract_workloads();
        let (profile, mut text) = (self.profile, String::new());
        self.write_table(&mut text, "", "[scheduler]", &json!({ "profile": profile }));
        if !self.settings.0.is_null() {
            self.write_table(&mut text, self.settings.1, &format!("[scheduler.{profile}]"), &self.settings.0);
        }
        self.write_targets(&mut text);
        self.workloads.sort_by(|one, other| one.name.cmp(&other.name));
        let mut names: BTreeSet<String> = BTreeSet::new();
        for Workload { name, comment, replicas, requests, keys, placed } in &self.workloads {
            let mut numbered = (2..).map(|number| format!("{name}#{number}"));
            let unique = std::iter::once(name.clone())
                .chain(&mut numbered)
                .find(|it| names.insert(it.clone()))
                .unwrap_or_default();
            if unique != *name {
                self.summary.note(Heading::Changed, "a workload whose name was taken has a number added", &unique);
            }
            let head = json!({ "name": unique, "replicas": replicas, "resources": amounts(requests) });
            self.write_table(
                &mut text,
                comment,
                "[[workload]]",
                &merged(merged(head, keys.clone()), json!({ "placed": placed })),
            );
        }
        self.others.iter().for_each(|(list, keys)| self.write_table(&mut text, "", &format!("[[{list}]]"), keys));
        let summary = self.summary.lines(dump, NAMED_ON_SCREEN);
        let head: String = self.summary.lines(dump, NAMED_IN_FILE).iter().map(|line| format!("# - {line}\n")).collect();
        let advice = "# To rehearse on it, write another file with `include` and events. `used` is load that no workload here explains.";
        (format!("# Imported from a hub that runs {profile}.\n{advice}\n#\n{head}{text}"), summary)
    }
}
