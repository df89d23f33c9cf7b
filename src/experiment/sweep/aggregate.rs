//! Sums rows up into points. Given the same rows in the same order it gives the same bytes, which `merge` relies on.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};
use strum::VariantArray;

use super::estimate::{self, Histogram, Mean};
use super::threshold::thresholds;
use crate::fleet::{Cause, FindingKind, Metric, Metrics, Tolerance};
use crate::results::{
    BrokenRun, FailureGroup, Layout, Paired, Partition, Point, PointKey, Results, Row, Sweep, VersusCounts,
};

const LISTED_SEEDS: usize = 10;
const LISTED_BROKEN_RUNS: usize = 100;

#[derive(Clone, Default)]
struct Sums {
    /// The position of the first point of its file.
    reference: usize,
    runs: u64,
    failed: u64,
    causes: BTreeMap<FindingKind, BTreeMap<Cause, u64>>,
    avoidable: BTreeMap<FindingKind, u64>,
    metrics: BTreeMap<Metric, Histogram>,
    failing_seeds: Vec<u64>,
    unmet: Option<String>,
    warned: u64,
    warning: Option<String>,
    digests: Sha256,
    versus: VersusCounts,
    groups: BTreeMap<String, u64>,
    followers: BTreeSet<String>,
    pairs: u64,
    fails_only_here: u64,
    fails_only_there: u64,
    differences: BTreeMap<Metric, Mean>,
}

pub struct Aggregator<'a> {
    layout: &'a Layout,
    points: Vec<Sums>,
    /// The latest run of a file's first point: its position, seed, whether it passed, and its metrics.
    reference: Option<(usize, u64, bool, Metrics)>,
    broken: Vec<BrokenRun>,
    reruns: u64,
    /// The first of each group.
    examples: Vec<FailureGroup>,
}

impl<'a> Aggregator<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let mut points: Vec<Sums> = Vec::new();
        for family in &layout.families {
            points.extend(vec![Sums { reference: points.len(), ..Sums::default() }; family.points.len()]);
        }
        Self { layout, points, reference: None, broken: Vec::new(), reruns: 0, examples: Vec::new() }
    }

    pub fn add(&mut self, row: &Row) {
        let Some((position, key, seed)) = self.layout.locate(row.run) else { return };
        let sums = &mut self.points[position];
        sums.runs += 1;
        sums.failed += u64::from(!row.passed);
        sums.failing_seeds.extend((!row.passed && sums.failing_seeds.len() < LISTED_SEEDS).then_some(seed));
        sums.digests.update(&row.digest);
        self.reruns += u64::from(row.rerun);
        row.groups.iter().for_each(|id| *sums.groups.entry(id.clone()).or_default() += 1);
        sums.followers.extend(row.followers.iter().cloned());
        for example in &row.examples {
            if self.examples.iter().all(|known| known.id != example.id) {
                self.examples.push(example.clone());
            }
        }
        if let Some(message) = &row.broken {
            let listed = self.broken.len() < LISTED_BROKEN_RUNS;
            return self.broken.extend(listed.then(|| BrokenRun { run: key.label(), seed, message: message.clone() }));
        }
        sums.versus.add(row.versus.unwrap_or_default());
        if let Some(unmet) = &row.unmet {
            sums.unmet.get_or_insert_with(|| format!("seed {seed}: {unmet}"));
        }
        if let Some(warning) = &row.warning {
            sums.warned += 1;
            sums.warning.get_or_insert_with(|| format!("seed {seed}: {warning}"));
        }
        for found in &row.findings {
            let total = sums.causes.entry(found.kind).or_default().entry(found.cause).or_default();
            *total = total.saturating_add(found.count);
            if found.avoidable {
                let total = sums.avoidable.entry(found.kind).or_default();
                *total = total.saturating_add(found.count);
            }
        }
        Metric::VARIANTS
            .iter()
            .for_each(|metric| sums.metrics.entry(*metric).or_default().add(row.metrics.get(*metric)));
        match self.reference {
            _ if position == sums.reference => self.reference = Some((position, seed, row.passed, row.metrics)),
            Some((other, same_seed, passed, metrics)) if (other, same_seed) == (sums.reference, seed) => {
                sums.pairs += 1;
                sums.fails_only_here += u64::from(passed && !row.passed);
                sums.fails_only_there += u64::from(row.passed && !passed);
                for metric in Metric::VARIANTS {
                    sums.differences.entry(*metric).or_default().add(row.metrics.get(*metric) - metrics.get(*metric));
                }
            }
            _ => {}
        }
    }

    pub fn finish(self, partition: Option<Partition>) -> Results {
        let keys: Vec<&(PointKey, Tolerance)> = self.layout.families.iter().flat_map(|family| &family.points).collect();
        let point = |(sums, (key, tolerance)): (Sums, &&(PointKey, Tolerance))| Point {
            key: key.clone(),
            runs: sums.runs,
            failed: sums.failed,
            failure_rate: estimate::share(sums.failed, sums.runs),
            findings: sums
                .causes
                .iter()
                .map(|(kind, causes)| (*kind, causes.values().copied().fold(0, u64::saturating_add)))
                .collect(),
            avoidable: sums.avoidable,
            causes: sums.causes,
            metrics: sums.metrics.iter().map(|(metric, histogram)| (*metric, histogram.percentiles())).collect(),
            replay: sums.failing_seeds.first().map(|seed| format!("simulate {} --seed {seed}", key.arguments)),
            failing_seeds: sums.failing_seeds,
            paired: (sums.pairs > 0).then(|| Paired {
                against: keys[sums.reference].0.label(),
                pairs: sums.pairs,
                fails_only_here: sums.fails_only_here,
                fails_only_there: sums.fails_only_there,
                differences: sums.differences.iter().map(|(metric, mean)| (*metric, mean.interval())).collect(),
            }),
            versus: self.layout.versus.then_some(sums.versus),
            groups: self.layout.groups.then_some(sums.groups),
            followers: sums.followers,
            is_accepted: false,
            unmet: sums.unmet,
            warned: sums.warned,
            warning: sums.warning,
            digest: data_encoding::HEXLOWER.encode(&sums.digests.finalize()),
            tolerance: tolerance.clone(),
            family: sums.reference,
        };
        let points: Vec<Point> = self.points.into_iter().zip(&keys).map(point).collect();
        let due = partition.unwrap_or(Partition::WHOLE).of(self.layout.runs());
        let partial = points.iter().map(|point| point.runs).sum::<u64>() < due.end - due.start;
        // A slice of the runs cannot say that every run passes.
        let thresholds = if partial || partition.is_some() { Vec::new() } else { thresholds(&points) };
        let runs_in = |id: &String| points.iter().filter_map(|point| point.groups.as_ref()?.get(id)).sum::<u64>();
        let mut groups: Vec<FailureGroup> =
            self.examples.into_iter().map(|it| FailureGroup { runs: runs_in(&it.id), ..it }).collect();
        groups.sort_by_key(|it| std::cmp::Reverse(it.runs));
        let sweep = Sweep { points, thresholds, reruns: self.reruns, partial, partition };
        Results {
            sweep: Some(sweep),
            groups: self.layout.groups.then_some(groups),
            broken: self.broken,
            ..Results::default()
        }
    }
}
