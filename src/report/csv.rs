//! A sweep's runs, a row each.

use std::io::{self, Write};

use serde_json::Value;
use strum::VariantArray;

use super::printable;
use crate::fleet::{FindingKind, Metric};
use crate::results::{Layout, PointKey, Row};

pub struct Rows<'a, W: Write> {
    layout: &'a Layout,
    paths: Vec<&'a String>,
    out: csv::Writer<W>,
}

/// The kinds after the first ten have the last columns, so that no column changes its position.
fn kinds() -> (&'static [FindingKind], &'static [FindingKind]) {
    FindingKind::VARIANTS.split_at(10)
}

/// A spreadsheet would run text that starts like a formula.
fn escape_formula(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

impl<'a, W: Write> Rows<'a, W> {
    pub fn new(layout: &'a Layout, out: W) -> io::Result<Self> {
        let mut paths: Vec<&String> = Vec::new();
        for path in
            layout.families.iter().filter_map(|family| family.points.first()).flat_map(|(key, _)| key.set.keys())
        {
            paths.extend((!paths.contains(&path)).then_some(path));
        }
        let (early, late) = kinds();
        let words = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
        let head = [
            words(&["scenario", "variant"]),
            paths.iter().map(|path| escape_formula(path)).collect(),
            words(&["seed", "passed", "digest"]),
            early.iter().map(ToString::to_string).collect(),
            words(&["avoidable"]),
            Metric::VARIANTS.iter().map(ToString::to_string).collect(),
            words(&["events", "decisions", "writes", "error"]),
            late.iter().map(ToString::to_string).collect(),
            words(if layout.versus { &["worse", "better", "other_placement"] } else { &[] }),
        ];
        let mut out = csv::Writer::from_writer(out);
        out.write_record(head.concat())?;
        Ok(Self { layout, paths, out })
    }

    pub fn add(&mut self, row: &Row) -> io::Result<()> {
        let Some((_, key, seed)) = self.layout.locate(row.run) else { return Ok(()) };
        let value = |path: &&String| match key.set.get(*path) {
            Some(Value::Number(number)) => number.to_string(),
            other => other.map(|value| escape_formula(&PointKey::show(value))).unwrap_or_default(),
        };
        let (early, late) = kinds();
        let count = |kind: Option<&FindingKind>| {
            let counted = row.findings.iter().filter(|it| kind.map_or(it.avoidable, |kind| it.kind == *kind));
            counted.map(|it| it.count).fold(0, u64::saturating_add).to_string()
        };
        let compared = self.layout.versus.then(|| row.versus.unwrap_or_default());
        let cells = [escape_formula(&key.scenario), escape_formula(key.variant.as_deref().unwrap_or_default())]
            .into_iter()
            .chain(self.paths.iter().map(value))
            .chain([seed.to_string(), row.passed.to_string(), escape_formula(&row.digest)])
            .chain(early.iter().map(Some).chain([None]).map(count))
            .chain(Metric::VARIANTS.iter().map(|metric| row.metrics.get(*metric).to_string()))
            .chain([row.stats.events, row.stats.decisions, row.stats.writes].map(|count| count.to_string()))
            .chain([escape_formula(row.broken.as_deref().unwrap_or_default())])
            .chain(late.iter().map(Some).map(count))
            .chain(
                compared
                    .into_iter()
                    .flat_map(|it| [it.worse, it.better, it.other_placement])
                    .map(|count| count.to_string()),
            );
        Ok(self.out.write_record(cells)?)
    }

    pub fn finish(self) -> io::Result<W> {
        self.out.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}
