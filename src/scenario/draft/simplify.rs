//! The ways in which a scenario could be made smaller or rounder. Whether one keeps its finding is for a run to say.

use std::collections::BTreeSet;
use std::ops::Range;

use super::document::{Draft, LISTS, time_of};
use super::names::{self, Namespace};
use crate::fleet::Duration;
use crate::keys::{Node, Value};

/// The keys that say whom an event acts on.
const SUBJECT_KEYS: [&str; 6] = ["cluster", "shard", "workload", "workspace", "request", "cluster_of"];
/// Pairs are tried only among this few.
const FEW: usize = 12;

#[derive(Clone, Debug)]
pub enum Simplification {
    Remove(&'static str, Range<usize>),
    RemoveBoth(&'static str, usize, usize),
    /// Removes the first entry, and turns what referred to it to the second.
    Merge(&'static str, usize, usize),
    /// A key of an entry, or of the top level if there is no list. No value removes it.
    Change(Option<(&'static str, usize)>, String, Option<Value>),
    /// Everything from that time on happens that much earlier.
    Advance(Duration, Duration),
}

/// Rounder comes first, and then smaller.
fn roundness(time: Duration) -> (usize, Duration) {
    let units = [60_000, 1000, 100, 1];
    (units.iter().take_while(|unit| time.as_millis() % **unit != 0).count(), time)
}

fn rounder(time: Duration) -> impl Iterator<Item = Duration> {
    let steps = [600_000, 60_000, 10_000, 1000, 100].into_iter().flat_map(move |unit| {
        let below = time.as_millis() / unit * unit;
        [below, below + unit].map(Duration::millis)
    });
    let mut times: Vec<Duration> = [1, 5, 10, 20, 40].map(Duration::minutes).into_iter().chain(steps).collect();
    times.retain(|it| *it > Duration::ZERO && roundness(*it) < roundness(time));
    times.sort_unstable_by_key(|it| roundness(*it));
    times.dedup();
    times.into_iter()
}

fn simpler_values(key: &str, node: &Node) -> Vec<Value> {
    let without = |length: usize| (0..length).filter(move |_| length > 1 && length <= 10 * FEW);
    match &node.value {
        Value::Text(text) if ["at", "for", "duration", "every", "delay"].contains(&key) => {
            text.parse().into_iter().flat_map(rounder).map(|time| Value::Text(time.to_string())).collect()
        }
        Value::Text(text) if key == "replicas" && text.ends_with('%') && text != "200%" => {
            vec![Value::Text("200%".to_owned())]
        }
        Value::Integer(number) => {
            let magnitude = 10_i64.pow(number.max(&1).ilog10());
            let smaller =
                BTreeSet::from([1, 2, number / 2, number / magnitude * magnitude, number - i64::from(*number <= 20)]);
            smaller.into_iter().filter(|it| (1..*number).contains(it)).map(Value::Integer).collect()
        }
        Value::Float(number) if key == "rate" && number != "0.5" => {
            vec![Value::Integer(1), Value::Float("0.5".to_owned())]
        }
        Value::List(items) => {
            let alone =
                items.iter().filter(|_| SUBJECT_KEYS.contains(&key)).take(10 * FEW).map(|item| item.value.clone());
            alone.chain(without(items.len()).map(|at| Value::List([&items[..at], &items[at + 1..]].concat()))).collect()
        }
        Value::Table(entries) => {
            let changed = entries.iter().enumerate().take(FEW).flat_map(|(at, entry)| {
                simpler_values(&entry.key, &entry.node).into_iter().map(move |value| {
                    let mut entries = entries.clone();
                    entries[at].node.value = value;
                    Value::Table(entries)
                })
            });
            without(entries.len())
                .map(|at| Value::Table([&entries[..at], &entries[at + 1..]].concat()))
                .chain(changed)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Runs of `length` entries. The last come first, so that taking one leaves the others' positions as they are.
pub fn removals(draft: &Draft, length: usize) -> Vec<Simplification> {
    let runs = |list: &'static str| {
        let count = draft.list(list).len();
        (0..count)
            .step_by(length)
            .rev()
            .map(move |start| Simplification::Remove(list, start..count.min(start + length)))
    };
    LISTS.into_iter().flat_map(runs).collect()
}

/// Each makes the scenario smaller or rounder, so taking them again and again comes to an end.
pub fn refinements(draft: &Draft) -> Vec<Simplification> {
    let mut all: Vec<Simplification> = Vec::new();
    for list in LISTS {
        let count = draft.list(list).len();
        let pairs = (0..count).flat_map(|one| (0..count).map(move |other| (one, other))).filter(|_| count <= 2 * FEW);
        all.extend(pairs.filter_map(|(one, other)| match list {
            "event" => (one < other && count <= FEW).then_some(Simplification::RemoveBoth(list, one, other)),
            _ => (one != other && list != "purpose").then_some(Simplification::Merge(list, one, other)),
        }));
    }
    let entries = || {
        LISTS
            .into_iter()
            .flat_map(|list| draft.list(list).iter().enumerate().map(move |(at, it)| (Some((list, at)), it)))
    };
    let keys =
        || entries().flat_map(|(place, entry)| entry.entries().unwrap_or_default().iter().map(move |key| (place, key)));
    let top =
        || draft.root.entries().unwrap_or_default().iter().filter(|it| it.key == "duration").map(|key| (None, key));
    let optional = top().chain(keys()).filter(|(_, it)| !["name", "action"].contains(&&*it.key));
    all.extend(optional.clone().map(|(place, it)| Simplification::Change(place, it.key.clone(), None)));
    let times: BTreeSet<Duration> =
        entries().filter_map(|(_, entry)| time_of(entry, "at")).chain([Duration::ZERO]).collect();
    for (earlier, later) in times.iter().zip(times.iter().skip(1)) {
        let spare_minutes = (later.as_millis() - earlier.as_millis()) / 60_000;
        let cuts = [1, 5, 15].into_iter().map(|kept| spare_minutes - kept).filter(|cut| *cut > 0);
        all.extend(cuts.map(|cut| Simplification::Advance(*later, Duration::minutes(cut))));
    }
    for (place, it) in optional {
        all.extend(
            simpler_values(&it.key, &it.node)
                .into_iter()
                .map(|value| Simplification::Change(place, it.key.clone(), Some(value))),
        );
    }
    all
}

pub fn simplified(original: &Draft, how: &Simplification) -> Draft {
    let mut draft = original.clone();
    match how {
        Simplification::Remove(list, range) => remove(&mut draft, list, |at| range.contains(&at), None),
        Simplification::RemoveBoth(list, one, other) => remove(&mut draft, list, |at| at == *one || at == *other, None),
        Simplification::Merge(list, gone, successor) => {
            remove(
                &mut draft,
                list,
                |at| at == *gone,
                original.list(list).get(*successor).and_then(|successor| successor.text_of("name")),
            );
        }
        Simplification::Change(place, key, value) => {
            let entry = match place {
                Some((list, at)) => draft.list_mut(list).get_mut(*at),
                None => Some(&mut draft.root),
            };
            match (entry, value) {
                (Some(entry), Some(value)) => entry.put_value(key, value.clone()),
                (entry, _) => drop(entry.and_then(|entry| entry.remove(key))),
            }
        }
        Simplification::Advance(from, by) => {
            for list in LISTS {
                for entry in draft.list_mut(list) {
                    let at = time_of(entry, "at").filter(|at| at >= from);
                    at.into_iter().for_each(|at| entry.put_text("at", at + by.times(-1)));
                }
            }
        }
    }
    draft
}

fn remove(draft: &mut Draft, list: &str, goes: impl Fn(usize) -> bool, successor: Option<String>) {
    let (gone, kept): (Vec<_>, Vec<_>) = draft.list(list).iter().enumerate().partition(|(at, _)| goes(*at));
    let gone: BTreeSet<String> = gone.into_iter().filter_map(|(_, entry)| entry.text_of("name")).collect();
    draft.set_list(list, kept.into_iter().map(|(_, entry)| entry.clone()).collect());
    if let Some(namespace) = [Namespace::Targets, Namespace::Demands].into_iter().find(|it| it.lists().contains(&list))
    {
        names::rename(draft, namespace, &|_, name| {
            if gone.contains(name) { successor.iter().cloned().collect() } else { vec![name.to_owned()] }
        });
    }
}
