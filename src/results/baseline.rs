//! What earlier runs found, and whether later ones are worse.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::comparison::{BaselineStatus, Comparison, Difference};
use super::report::Results;
use super::run::RunResult;
use super::survey::{Outage, Survey};
use super::sweep::Point;
use crate::fleet::{Cause, FindingKind, Metric, Name, Tolerance};

const FORMAT: u32 = 1;
/// Not the number that there are now, since a file from before a metric was added is still whole.
const METRICS_IN_EVERY_ENTRY: usize = 5;
/// Beyond this many, findings of one kind and cause are only counted, so that the file stays small.
const NAMED_SUBJECTS: usize = 20;
/// A known group is pointed out once it takes this much more of the runs.
const MUCH_COMMONER_PERCENT: u64 = 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Found {
    count: u64,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    subjects: BTreeSet<Name>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// For a sweep's point.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seeds: Option<u64>,
    digest: String,
    findings: BTreeMap<FindingKind, BTreeMap<Cause, Found>>,
    avoidable: BTreeMap<FindingKind, u64>,
    /// For a sweep's point, the means.
    metrics: BTreeMap<Metric, f64>,
    /// For a point of `sweep --shrink`: the ids of its groups of failures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    groups: Option<BTreeSet<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    group_runs: BTreeMap<String, u64>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    followers: BTreeSet<String>,
    #[serde(skip)]
    tolerance: Tolerance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    format: u32,
    entries: BTreeMap<String, Entry>,
    /// Whether each is survived.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    outages: BTreeMap<String, bool>,
}

impl Entry {
    fn of_run(run: &RunResult) -> Self {
        let metrics = Metric::VARIANTS.iter().map(|metric| (*metric, run.metrics.get(*metric))).collect();
        let mut entry =
            Self { digest: run.digest.clone(), metrics, tolerance: run.tolerance.clone(), ..Self::default() };
        for finding in run.findings.iter().map(|reported| &reported.finding) {
            let found = entry.findings.entry(finding.kind).or_default().entry(finding.cause).or_default();
            found.count += 1;
            found.subjects.insert(finding.subject.clone());
            if finding.avoidable {
                *entry.avoidable.entry(finding.kind).or_default() += 1;
            }
        }
        let all = entry.findings.values_mut().flat_map(BTreeMap::values_mut);
        all.filter(|found| found.subjects.len() > NAMED_SUBJECTS).for_each(|found| found.subjects.clear());
        entry
    }

    fn of_point(point: &Point) -> Self {
        let counted = |causes: &BTreeMap<Cause, u64>| {
            causes.iter().map(|(cause, count)| (*cause, Found { count: *count, ..Found::default() })).collect()
        };
        Self {
            seeds: Some(point.runs),
            digest: point.digest.clone(),
            findings: point.causes.iter().map(|(kind, causes)| (*kind, counted(causes))).collect(),
            avoidable: point.avoidable.clone(),
            metrics: point.metrics.iter().map(|(metric, spread)| (*metric, spread.mean)).collect(),
            groups: point.groups.as_ref().map(|groups| groups.keys().cloned().collect()),
            group_runs: point.groups.clone().unwrap_or_default(),
            followers: point.followers.clone(),
            tolerance: point.tolerance.clone(),
        }
    }

    fn found(&self, kind: FindingKind, cause: Cause) -> Found {
        self.findings.get(&kind).and_then(|causes| causes.get(&cause)).cloned().unwrap_or_default()
    }

    /// In percent of its runs.
    fn share_of(&self, group: &str) -> Option<u64> {
        self.group_runs.get(group)?.saturating_mul(100).checked_div(self.seeds?)
    }

    /// Whether it had that follower in any form.
    fn has(&self, follower: &str) -> bool {
        let avoidable = self.findings.iter().filter(|(kind, _)| self.avoidable.get(kind).is_some_and(|it| *it > 0));
        let mut found = avoidable.flat_map(|(kind, all)| all.keys().map(move |it| format!("{kind}.{it}")));
        self.followers.iter().chain(self.groups.iter().flatten()).any(|id| id == follower)
            || found.any(|id| id == follower)
    }

    /// Each as its status, what it is about, and its value before and now.
    fn differences(&self, before: &Self) -> Vec<(BaselineStatus, String, String, String)> {
        if let Some((now, then)) = self.groups.as_ref().zip(before.groups.as_ref()) {
            let line = |standing: BaselineStatus, id: &String, before: &str, after: &str| {
                (standing, format!("group {id}"), before.to_owned(), after.to_owned())
            };
            let new = now.difference(then).map(|id| line(BaselineStatus::Worse, id, "absent", "present"));
            let hidden = self.followers.iter().filter(|id| !before.has(id)).map(|id| {
                (BaselineStatus::Worse, format!("{id}, after a group"), "absent".to_owned(), "present".to_owned())
            });
            // Fewer seeds may just have missed a group.
            let gone = then.difference(now).filter(|_| self.seeds >= before.seeds);
            let gone = gone.map(|id| line(BaselineStatus::Better, id, "present", "absent"));
            let grown = now.iter().filter_map(|id| {
                let (then, now) = before.share_of(id).zip(self.share_of(id))?;
                let is_grown = now >= then + MUCH_COMMONER_PERCENT;
                let [then, now] = [then, now].map(|it| format!("{it}% of runs"));
                is_grown.then(|| line(BaselineStatus::Changed, id, &then, &now))
            });
            return new.chain(hidden).chain(grown).chain(gone).collect();
        }
        let mut all: Vec<(BaselineStatus, String, String, String)> = Vec::new();
        if self.groups.is_some() != before.groups.is_some() {
            let word = |entry: &Self| if entry.groups.is_some() { "on" } else { "off" }.to_owned();
            all.push((
                BaselineStatus::Changed,
                "--shrink, so groups are not compared".to_owned(),
                word(before),
                word(self),
            ));
        }
        let show =
            |count: u64, entry: &Self| entry.seeds.map_or(count.to_string(), |runs| format!("{count} in {runs} runs"));
        // Sweeps of different sizes are compared per run.
        let counts = |what: String, then: u64, now: u64| {
            let scaled = |count: u64, other: &Self| u128::from(count) * u128::from(other.seeds.unwrap_or(1));
            let standing =
                if scaled(now, before) > scaled(then, self) { BaselineStatus::Worse } else { BaselineStatus::Better };
            (scaled(now, before) != scaled(then, self)).then(|| (standing, what, show(then, before), show(now, self)))
        };
        for kind in FindingKind::VARIANTS {
            let earlier = all.len();
            for cause in kind.causes() {
                let (then, now, what) =
                    (before.found(*kind, *cause), self.found(*kind, *cause), format!("{kind}: {cause}"));
                all.extend(counts(what.clone(), then.count, now.count));
                let new_subject = now
                    .subjects
                    .difference(&then.subjects)
                    .next()
                    .filter(|_| !then.subjects.is_empty() && now.count <= then.count);
                all.extend(new_subject.map(|subject| {
                    (BaselineStatus::Worse, format!("{what} for {subject}"), "0".to_owned(), "1".to_owned())
                }));
            }
            let avoidable = |entry: &Self| entry.avoidable.get(kind).copied().unwrap_or(0);
            let change = counts(format!("{kind}, avoidable"), avoidable(before), avoidable(self));
            let is_listed = |standing: BaselineStatus| all[earlier..].iter().any(|listed| listed.0 == standing);
            all.extend(change.filter(|change| !is_listed(change.0)));
        }
        for (metric, then) in &before.metrics {
            let now = self.metrics.get(metric).copied().unwrap_or(*then);
            let standing = match now {
                _ if now > self.tolerance.limit(*metric, *then) => BaselineStatus::Worse,
                _ if now < *then => BaselineStatus::Better,
                _ => continue,
            };
            all.push((standing, metric.to_string(), then.to_string(), now.to_string()));
        }
        let short = |entry: &Self| entry.digest.chars().take(8).collect();
        all.extend(
            (self.digest != before.digest)
                .then(|| (BaselineStatus::Changed, "digest".to_owned(), short(before), short(self))),
        );
        all
    }
}

fn entry_name(point: &Point) -> String {
    format!("{} (sweep)", point.key.label())
}

fn outage_key(outage: &Outage, action: &str) -> String {
    format!("{} ({action})", outage.label())
}

/// A fleet changes between two nights, so an outage that is no longer possible is no regression.
fn outage_difference(name: &str, before: Option<bool>, now: Option<bool>) -> Option<Difference> {
    let standing = match (before, now) {
        _ if before == now => return None,
        (_, Some(false)) => BaselineStatus::Worse,
        (_, None) => BaselineStatus::Skipped,
        (None, _) => BaselineStatus::New,
        _ => BaselineStatus::Better,
    };
    let word = |it: Option<bool>| it.map_or("not tried", |it| if it { "yes" } else { "no" }).to_owned();
    Some(Difference {
        standing,
        run: name.to_owned(),
        what: "survived".to_owned(),
        before: word(before),
        after: word(now),
    })
}

impl Baseline {
    /// Marks the failing outages that it has, the groups of failures that it has for every point where they came up, and the points that have no others.
    pub fn accept(&self, results: &mut Results) {
        if let Some(Survey { outages, action, .. }) = &mut results.survey {
            for outage in outages.iter_mut().filter(|it| !it.survived) {
                outage.accepted = self.outages.get(&outage_key(outage, action)) == Some(&false);
            }
        }
        let mut unknown: BTreeSet<String> = BTreeSet::new();
        for point in results.sweep.iter_mut().flat_map(|sweep| &mut sweep.points) {
            let entry = self.entries.get(&entry_name(point));
            let known = entry.and_then(|entry| entry.groups.as_ref());
            let hides_nothing = point.followers.iter().all(|id| entry.is_some_and(|entry| entry.has(id)));
            let ids = || point.groups.iter().flat_map(BTreeMap::keys);
            let new: Vec<String> = ids().filter(|id| known.is_none_or(|known| !known.contains(*id))).cloned().collect();
            point.is_accepted = ids().next().is_some() && new.is_empty() && hides_nothing;
            unknown.extend(new);
        }
        results.groups.iter_mut().flatten().for_each(|group| group.accepted = !unknown.contains(&group.id));
    }

    pub fn of(results: &Results) -> Result<Self, String> {
        let runs = results.runs.iter().map(|run| (run.label(), Entry::of_run(run)));
        let points = results.points().iter().map(|point| (entry_name(point), Entry::of_point(point)));
        let mut entries: BTreeMap<String, Entry> = BTreeMap::new();
        for (label, entry) in runs.chain(points) {
            if entries.insert(label.clone(), entry).is_some() {
                return Err(format!(
                    "two runs are named `{label}`, so a baseline cannot tell them apart; give one file a `name`"
                ));
            }
        }
        let action = results.survey.as_ref().map_or("", |it| &it.action);
        let outages = results.outages().iter().map(|it| (outage_key(it, action), it.survived)).collect();
        Ok(Self { format: FORMAT, entries, outages })
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            format: u64,
        }
        let damaged = |why: &dyn std::fmt::Display| format!("it is damaged, or is not a baseline: {why}");
        match serde_json::from_str::<Head>(text).map_err(|error| damaged(&error))?.format {
            format if format > FORMAT.into() => {
                Err(format!("it has format {format}, and this version reads up to {FORMAT}; upgrade fleetsim"))
            }
            0 => Err(damaged(&"there is no format 0")),
            _ => match serde_json::from_str::<Self>(text).map_err(|error| damaged(&error))? {
                baseline if baseline.entries.is_empty() && baseline.outages.is_empty() => {
                    Err(damaged(&"it has no entries"))
                }
                baseline if baseline.entries.values().any(|entry| entry.metrics.len() < METRICS_IN_EVERY_ENTRY) => {
                    Err(damaged(&"an entry lacks some of its metrics"))
                }
                baseline => Ok(baseline),
            },
        }
    }

    pub fn compare(&self, before: &Self, allow_missing: bool) -> Comparison {
        let mut differences: Vec<Difference> = Vec::new();
        let mut add = |run: &String, (standing, what, before, after): (BaselineStatus, String, String, String)| {
            differences.push(Difference { standing, run: run.clone(), what, before, after });
        };
        let whole = |standing: BaselineStatus, what: &str| (standing, what.to_owned(), String::new(), String::new());
        for (run, entry) in &self.entries {
            match before.entries.get(run) {
                Some(earlier) => entry.differences(earlier).into_iter().for_each(|difference| add(run, difference)),
                None => add(run, whole(BaselineStatus::New, "not in the baseline")),
            }
        }
        for run in before.entries.keys().filter(|run| !self.entries.contains_key(*run)) {
            add(run, whole(if allow_missing { BaselineStatus::Skipped } else { BaselineStatus::Missing }, "not run"));
        }
        for name in self.outages.keys().chain(before.outages.keys()).collect::<BTreeSet<_>>() {
            differences.extend(outage_difference(
                name,
                before.outages.get(name).copied(),
                self.outages.get(name).copied(),
            ));
        }
        differences.sort_by_key(|difference| difference.standing);
        Comparison {
            compared: self.entries.keys().filter(|run| before.entries.contains_key(*run)).count()
                + self.outages.keys().filter(|name| before.outages.contains_key(*name)).count(),
            differences,
        }
    }
}
