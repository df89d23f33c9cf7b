//! What an import read, skipped, could not express and had to assume.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::dump::Dump;
use super::object::{Fields, Object};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Heading {
    Skipped,
    #[strum(serialize = "no equivalent")]
    NoEquivalent,
    Changed,
    Assumed,
    #[strum(serialize = "already so")]
    AlreadySo,
}

/// Kinds that are not modelled and could change a verdict, so that their objects are named and not only counted.
const TELLING_KINDS: [&str; 12] = [
    "HorizontalPodAutoscaler",
    "FederatedHPA",
    "CronFederatedHPA",
    "PodDisruptionBudget",
    "ResourceQuota",
    "FederatedResourceQuota",
    "LimitRange",
    "WorkloadRebalancer",
    "ClusterTaintPolicy",
    "SchedulingProfile",
    "ClusterResourcePlacementEviction",
    "ClusterStagedUpdateRun",
];

pub struct Summary {
    /// Each with the names of what it applies to.
    remarks: BTreeMap<(Heading, String), BTreeSet<String>>,
    defaults: Defaults,
    /// What was read and what was not, by kind.
    counts: Vec<String>,
}

/// The paths of fields that an API server fills in, each with the value that changes nothing.
type Defaults = &'static [(&'static str, &'static str)];

/// Like `a, b or c`.
pub fn alternatives(names: &[&str]) -> String {
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

pub fn counts(kinds: BTreeMap<&str, usize>) -> String {
    kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect::<Vec<_>>().join(", ")
}

/// The paths of the fields that are set, and are neither `known` nor under one that is. Lists add nothing to a path.
fn unknown_fields(value: &Value, path: &str, known: &[&str], defaults: Defaults, found: &mut BTreeSet<String>) {
    let leads_to_known =
        || known.iter().any(|it| it.strip_prefix(path).is_some_and(|rest| path.is_empty() || rest.starts_with('.')));
    match value {
        _ if known.contains(&path) || defaults.contains(&(path, &value.text())) => {}
        Value::Array(items) => items.iter().for_each(|item| unknown_fields(item, path, known, defaults, found)),
        Value::Object(fields) if leads_to_known() => {
            fields.iter().for_each(|(key, inner)| {
                unknown_fields(inner, format!("{path}.{key}").trim_start_matches('.'), known, defaults, found)
            });
        }
        Value::Null | Value::Bool(false) => {}
        _ if value.as_object().is_some_and(|fields| fields.is_empty()) => {}
        _ => drop(found.insert(path.to_owned())),
    }
}

impl Summary {
    pub fn new(defaults: Defaults) -> Self {
        Self { remarks: BTreeMap::new(), defaults, counts: Vec::new() }
    }

    pub fn note(&mut self, heading: Heading, remark: &str, about: &str) {
        self.remarks
            .entry((heading, remark.to_owned()))
            .or_default()
            .extend((!about.is_empty()).then(|| about.to_owned()));
    }

    /// Notes every field under `path` but the `known` ones. Never their values.
    pub fn note_other_fields(&mut self, object: &Object, path: &str, known: &[impl AsRef<str>]) {
        let (known, mut found): (Vec<&str>, BTreeSet<String>) =
            (known.iter().map(AsRef::as_ref).collect(), BTreeSet::new());
        unknown_fields(object.at(path), "", &known, self.defaults, &mut found);
        let name = object.title();
        found
            .iter()
            .for_each(|field| self.note(Heading::NoEquivalent, &format!("{} {path}.{field}", object.kind), &name));
    }

    pub fn count_objects(&mut self, dump: &Dump) {
        for object in dump.all().filter(|it| !it.read.get()) {
            if TELLING_KINDS.contains(&&*object.kind) || !object.at("spec.template.spec.containers").is_blank() {
                self.note(Heading::NoEquivalent, &format!("the kind {:.60}", object.kind), &object.title());
            }
        }
        let unread = Some(counts(dump.kinds(|object| !object.read.get()))).filter(|kinds| !kinds.is_empty());
        let mut lines = vec![format!("read: {}", counts(dump.kinds(|object| object.read.get())))];
        lines.extend(unread.map(|kinds| format!("skipped: {kinds}: not modelled")));
        lines.extend(
            (dump.repeated > 0)
                .then(|| format!("skipped: {} earlier copies of objects that were given twice", dump.repeated)),
        );
        self.counts = lines;
    }

    pub fn since(&self, earlier: &Self) -> Self {
        let added = |(remark, names): (&(Heading, String), &BTreeSet<String>)| match earlier.remarks.get(remark) {
            None => Some((remark.clone(), names.clone())),
            Some(known) => (!names.is_subset(known)).then(|| (remark.clone(), names - known)),
        };
        let remarks = self.remarks.iter().filter(|((heading, _), _)| *heading != Heading::AlreadySo);
        Self { remarks: remarks.filter_map(added).collect(), ..Self::new(self.defaults) }
    }

    /// Each line names at most `named` things.
    pub fn lines(&self, named: usize) -> Vec<String> {
        let mut lines = self.counts.clone();
        lines.extend(self.remarks.iter().map(|((heading, remark), names)| {
            let listed: Vec<&str> = names.iter().take(named).map(String::as_str).collect();
            let more =
                names.len().checked_sub(named + 1).map_or(String::new(), |more| format!(" and {} more", more + 1));
            if names.is_empty() {
                format!("{heading}: {remark}")
            } else {
                format!("{heading}: {remark} ({}{more})", listed.join(", "))
            }
        }));
        lines.into_iter().map(|line| line.replace(char::is_control, "\u{fffd}")).collect()
    }
}

/// A dump does not say whether such a copy is broken or only starting.
pub const FAILED_COPY_RUNS: &str =
    "a copy that the dump shows as failed or unhealthy runs if it fits; if it never will, set `release.fails_on`";
