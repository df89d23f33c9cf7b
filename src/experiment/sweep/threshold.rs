//! From which value of a numeric path on every run passes.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::fleet::{Duration, Quantity};
use crate::results::{Point, PointKey, Threshold};

type Parser = fn(&str) -> Option<f64>;

/// `5m` is both a time and a quantity, so all of a path's values are read in the same way.
const PARSERS: [Parser; 3] = [
    |text| text.parse::<Duration>().ok().map(|time| time.as_millis() as f64),
    |text| text.parse::<Quantity>().ok().map(Quantity::to_f64),
    |text| text.strip_suffix('%')?.trim().parse().ok(),
];

fn threshold(path: &str, line: &[&Point]) -> Option<Threshold> {
    let read = |parse: Parser| -> Option<Vec<(f64, &Value, bool)>> {
        let step = |point: &&Point| {
            point.key.set.get(path).and_then(|value| Some((parse(&PointKey::show(value))?, point.failed == 0)))
        };
        line.iter().map(|point| step(point).map(|(size, passes)| (size, &point.key.set[path], passes))).collect()
    };
    let mut steps = PARSERS.into_iter().find_map(read)?;
    steps.sort_by(|one, other| one.0.total_cmp(&other.0));
    let PointKey { scenario, variant, mut set, .. } = line.first()?.key.clone();
    set.shift_remove(path);
    Some(Threshold {
        scenario,
        variant,
        set,
        path: path.to_owned(),
        passes_from: steps.iter().rev().take_while(|step| step.2).last().map(|step| step.1.clone()),
        passes_everywhere: steps.iter().all(|step| step.2),
        passes_up_to: steps.iter().take_while(|step| step.2).last().map(|step| step.1.clone()),
    })
}

/// A path, a file, and the values of the other paths.
type Line<'a> = (&'a str, usize, String);

pub fn thresholds(points: &[Point]) -> Vec<Threshold> {
    let mut lines: BTreeMap<Line<'_>, (usize, Vec<&Point>)> = BTreeMap::new();
    for (position, point) in points.iter().enumerate() {
        for path in point.key.set.keys() {
            let mut others = point.key.clone();
            others.set.shift_remove(path);
            lines.entry((path, point.family, others.label())).or_insert((position, Vec::new())).1.push(point);
        }
    }
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by_key(|((path, ..), (position, _))| (*path, *position));
    lines.iter().filter_map(|((path, ..), (_, line))| threshold(path, line)).collect()
}
