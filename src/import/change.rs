//! A scenario in which a hub runs as it was imported, and a minute in becomes what a second import has.

use std::collections::{BTreeMap, BTreeSet};

use toml::{Table, Value};

use super::imported::Imported;
use super::importer::System;
use crate::fleet::Duration;

pub const CHANGED_AT: Duration = Duration::minutes(1);
/// What an entry says of time 0, which a manifest cannot change.
const STATE: [&str; 6] = ["name", "placed", "placed_under", "release", "used", "pending"];
/// Beside those, the keys of a workload that are no part of its policy.
const PODS: [&str; 4] = ["replicas", "resources", "scheduler_resources", "overrides"];
const TARGET_SPEC: [&str; 3] = ["labels", "taints", "cordoned"];

pub struct Change {
    document: Table,
    events: Vec<Table>,
    /// The entries that differ, by list and name.
    pub changed: BTreeSet<(String, String)>,
    pub released: Vec<String>,
    /// The workloads that are no longer placed, although none of their objects is deleted.
    pub dropped: Vec<String>,
    /// The new entries that only stand for a placement which selects no workload.
    pub stand_ins: BTreeSet<String>,
    pub notes: Vec<String>,
}

fn entries(document: &Table, list: &str) -> Vec<Table> {
    let items = document.get(list).and_then(Value::as_array).into_iter().flatten();
    items.filter_map(Value::as_table).cloned().collect()
}

fn name_of(entry: &Table) -> String {
    entry.get("name").and_then(Value::as_str).unwrap_or_default().to_owned()
}

fn table_at(entry: &Table, key: &str) -> Table {
    entry.get(key).and_then(Value::as_table).cloned().unwrap_or_default()
}

fn policy_of(workload: &Table) -> Table {
    workload.clone().into_iter().filter(|(key, _)| !STATE.contains(&&**key) && !PODS.contains(&&**key)).collect()
}

/// The names of the entries of that list that are made from one of the objects.
fn made_from(imported: &Imported, list: &str, objects: &BTreeSet<String>) -> BTreeSet<String> {
    let own = imported.origins.iter().filter(|it| it.list == list);
    own.filter(|it| it.objects.first().is_some_and(|id| objects.contains(id))).map(|it| it.name.clone()).collect()
}

/// The workloads that are made from the system's own objects alone.
fn without_pods(imported: &Imported, group: &str) -> BTreeSet<String> {
    let is_own = |id: &String| id.split(' ').next().is_some_and(|it| it.ends_with(group));
    let own = imported.origins.iter().filter(|it| it.list == "workload" && it.objects.iter().all(is_own));
    own.map(|it| it.name.clone()).collect()
}

fn stand_ins(before: &Imported, after: &Imported, document: &Table, group: &str) -> BTreeSet<String> {
    let sources: BTreeSet<String> = before.origins.iter().flat_map(|it| it.objects.clone()).collect();
    let known: BTreeSet<&String> = before.origins.iter().map(|it| &it.name).collect();
    let (own, emptied) = (without_pods(after, group), made_from(after, "workload", &sources));
    let is_idle = |it: &Table| it.get("replicas") == Some(&0.into()) || emptied.contains(&name_of(it));
    let idle = entries(document, "workload").into_iter().filter(is_idle).map(|it| name_of(&it));
    idle.filter(|name| own.contains(name) && !known.contains(name)).collect()
}

impl Change {
    /// `deleted` and `retemplated` are the ids of objects.
    pub fn new(
        before: &Imported,
        after: &Imported,
        (profile, importer): System,
        deleted: &BTreeSet<String>,
        retemplated: &BTreeSet<String>,
    ) -> Result<Self, toml::de::Error> {
        let (document, new): (Table, Table) = (before.tables.parse()?, after.tables.parse()?);
        let (events, changed, released, dropped, notes) = Default::default();
        let stand_ins = stand_ins(before, after, &new, importer.group);
        let mut change = Self { document, events, changed, released, dropped, stand_ins, notes };
        let with_deleted = before.origins.iter().filter(|it| it.objects.iter().any(|id| deleted.contains(id)));
        let may_go: BTreeSet<String> =
            with_deleted.map(|it| it.name.clone()).chain(without_pods(before, importer.group)).collect();
        if change.document.get("scheduler") != new.get("scheduler") {
            change.document.extend(new.get("scheduler").map(|it| ("scheduler".to_owned(), it.clone())));
            change.changed.insert((format!("scheduler.{profile}"), String::new()));
            change.note_static("the scheduler's settings");
        }
        let lives_on = !entries(&change.document, "workload").is_empty();
        for list in ["cluster", "shard", "purpose", "workspace", "request", "workload"] {
            let (mut old, gone) = (entries(&change.document, list), made_from(before, list, deleted));
            let mut new: BTreeMap<String, Table> =
                entries(&new, list).into_iter().map(|it| (name_of(&it), it)).collect();
            new.retain(|name, _| !gone.contains(name) && !change.stand_ins.contains(name));
            let known: BTreeSet<String> = old.iter().map(name_of).collect();
            let added =
                new.iter().filter(|(name, _)| !known.contains(*name)).map(|(_, it)| it.clone()).collect::<Vec<_>>();
            old.extend(added.into_iter().map(|it| change.added(list, it)));
            if list == "workload" {
                let groups = importer.group_key.map(|key| Groups { profile, key });
                groups.iter().for_each(|groups| groups.align(&mut old, &mut new, &known));
                change.edit_policies(&old, &new, groups);
            }
            let retemplated = made_from(after, list, retemplated);
            for entry in &mut old {
                let name = name_of(entry);
                match (list, new.get(&name)) {
                    ("cluster" | "shard", Some(new)) => change.edit_target(list, entry, new),
                    ("cluster" | "shard", None) if gone.contains(&name) => {
                        change.add_event(if lives_on { "leave" } else { "terminate" }, list, &[name], Table::new())
                    }
                    ("cluster" | "shard" | "purpose", None) => {}
                    ("workload", Some(new)) => change.edit_pods(entry, new, retemplated.contains(&name)),
                    (_, Some(new)) => change.take_static(list, entry, new, |_| true),
                    (_, None) => {
                        change.dropped.extend((list == "workload" && !may_go.contains(&name)).then(|| name.clone()));
                        change.add_event("delete", list, &[name], Table::new());
                    }
                }
            }
            change.document.insert(list.to_owned(), old.into());
        }
        Ok(change)
    }

    fn added(&mut self, list: &str, mut entry: Table) -> Table {
        self.changed.insert((list.to_owned(), name_of(&entry)));
        if list != "purpose" && !entry.contains_key("gone") {
            entry.retain(|key, _| !["placed", "placed_under", "release"].contains(&key));
            entry.insert("at".to_owned(), CHANGED_AT.to_string().into());
        }
        entry
    }

    fn add_event(&mut self, action: &str, list: &str, names: &[String], keys: Table) {
        self.changed.extend(names.iter().map(|name| (list.to_owned(), name.clone())));
        let head =
            [("at", CHANGED_AT.to_string().into()), ("action", action.into()), (list, Value::from(names.to_vec()))];
        self.events.push(head.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(keys).collect());
    }

    fn note_static(&mut self, what: &str) {
        self.notes.push(format!(
            "no event can change {what}, so the new value holds from the start, and the switch is not shown"
        ));
    }

    /// Takes the new value of each key that no event can change.
    fn take_static(&mut self, list: &str, old: &mut Table, new: &Table, is_static: impl Fn(&str) -> bool) {
        let keys: BTreeSet<String> = old.keys().chain(new.keys()).cloned().collect();
        for key in keys.iter().filter(|key| is_static(key) && !STATE.contains(&key.as_str()) && *key != "at") {
            if old.get(key) == new.get(key) {
                continue;
            }
            old.remove(key);
            old.extend(new.get(key).map(|it| (key.clone(), it.clone())));
            // An import lists a resource as unlimited once some workload asks for it.
            if key != "capacity" {
                self.changed.insert((list.to_owned(), name_of(old)));
                self.note_static(&format!("`{key}` of {}", name_of(old)));
            }
        }
    }

    fn edit_target(&mut self, list: &str, old: &mut Table, new: &Table) {
        self.take_static(list, old, new, |key| !TARGET_SPEC.contains(&key));
        let (name, one) = ([name_of(old)], |key: &str, value: Value| Table::from_iter([(key.to_owned(), value)]));
        let (had, has) = (table_at(old, "labels"), table_at(new, "labels"));
        if had != has {
            let mut keys =
                one("remove", had.keys().filter(|it| !has.contains_key(*it)).cloned().collect::<Vec<_>>().into());
            keys.insert(
                "labels".to_owned(),
                Value::Table(has.into_iter().filter(|(key, it)| had.get(key) != Some(it)).collect()),
            );
            self.add_event("label", list, &name, keys);
        }
        let taints = |entry: &Table| entry.get("taints").and_then(Value::as_array).cloned().unwrap_or_default();
        for (action, these, others) in [("untaint", taints(old), taints(new)), ("taint", taints(new), taints(old))] {
            let only: Vec<Value> = these.into_iter().filter(|it| !others.contains(it)).collect();
            if !only.is_empty() {
                self.add_event(action, list, &name, one("taints", only.into()));
            }
        }
        if old.get("cordoned") != new.get("cordoned") {
            self.add_event(if new.contains_key("cordoned") { "cordon" } else { "uncordon" }, list, &name, Table::new());
        }
    }

    /// Workloads that get the same policy share an event.
    fn edit_policies(&mut self, old: &[Table], new: &BTreeMap<String, Table>, groups: Option<Groups>) {
        let group = |entry: &Table| groups.and_then(|it| it.of(entry));
        let by_group: BTreeMap<String, &Table> = new.values().filter_map(|it| Some((group(it)?, it))).collect();
        let mut edits: BTreeMap<String, (Table, Vec<String>)> = BTreeMap::new();
        for entry in old {
            // One that is deleted still shares its group's policy until it is gone.
            let Some(new) = new.get(&name_of(entry)).or_else(|| by_group.get(&group(entry)?).copied()) else {
                continue;
            };
            let (mut had, policy) = (policy_of(entry), policy_of(new));
            had.remove("at");
            if had != policy {
                edits.entry(policy.to_string()).or_insert((policy, Vec::new())).1.push(name_of(entry));
            }
        }
        for (policy, names) in edits.into_values() {
            self.add_event(
                "edit",
                "workload",
                &names,
                [("replace".to_owned(), true.into())].into_iter().chain(policy).collect(),
            );
        }
    }

    fn edit_pods(&mut self, old: &mut Table, new: &Table, has_new_template: bool) {
        let (name, had, mut asks) = ([name_of(old)], table_at(old, "resources"), table_at(new, "resources"));
        let is_resized = had != asks;
        self.take_static("workload", old, new, |key| {
            key == "overrides" || (key == "scheduler_resources" && !is_resized)
        });
        if let Some(replicas) = new.get("replicas").filter(|it| old.get("replicas") != Some(it)) {
            self.add_event("scale", "workload", &name, Table::from_iter([("replicas".to_owned(), replicas.clone())]));
        }
        if is_resized || has_new_template {
            had.keys().for_each(|resource| _ = asks.entry(resource).or_insert(0.into()));
            let keys = is_resized.then(|| ("resources".to_owned(), asks.into())).into_iter().collect();
            self.add_event("release", "workload", &name, keys);
            self.released.extend(name);
        }
    }

    pub fn toml(&self) -> String {
        let mut document = self.document.clone();
        document.insert("event".to_owned(), [entries(&document, "event"), self.events.clone()].concat().into());
        document.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
    }
}

/// Where a workload names the group with which it is placed as one.
#[derive(Clone, Copy)]
struct Groups {
    profile: &'static str,
    key: &'static str,
}

impl Groups {
    fn of(self, workload: &Table) -> Option<String> {
        Some(workload.get(self.profile)?.get(self.key)?.as_str()?.to_owned())
    }

    fn set(self, workload: &mut Table, group: String) {
        let mut own = table_at(workload, self.profile);
        own.insert(self.key.to_owned(), group.into());
        workload.insert(self.profile.to_owned(), own.into());
    }

    /// A group is fixed for a whole run, and has one policy at a time. So one that gains or loses members has its name
    /// throughout, and a new member starts with the policy that the others had.
    fn align(self, old: &mut [Table], new: &mut BTreeMap<String, Table>, known: &BTreeSet<String>) {
        for entry in old.iter_mut() {
            let Some(later) = new.get_mut(&name_of(entry)) else { continue };
            match (self.of(entry), self.of(later)) {
                (None, Some(group)) => self.set(entry, group),
                (Some(group), None) => self.set(later, group),
                _ => {}
            }
        }
        let members = old.iter().filter(|it| known.contains(&name_of(it)));
        let policies: BTreeMap<String, Table> = members.filter_map(|it| Some((self.of(it)?, policy_of(it)))).collect();
        for entry in old.iter_mut().filter(|it| !known.contains(&name_of(it))) {
            let Some(policy) = self.of(entry).and_then(|group| policies.get(&group)) else { continue };
            entry.retain(|key, _| key == "at" || STATE.contains(&key) || PODS.contains(&key));
            entry.extend(policy.clone());
        }
    }
}
