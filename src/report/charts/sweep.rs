//! A sweep: lines with bands for one varied number, bars for named values, and a heat map for two paths.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::{DEEP_BLUE, FAINT, INK, Legend, ORANGE, PINK, SKY, TEAL, VERMILION, WIDTH, font, mesh, svg};
use crate::fleet::Metric;
use crate::report::{phrases, truncated};
use crate::results::{Interval, Point, PointKey, label};

const MAX_CHARTS: usize = 24;
const MAX_LABELS: usize = 12;
const MAX_CELLS: usize = 2500;
const LINES: [RGBColor; 6] = [DEEP_BLUE, ORANGE, TEAL, PINK, SKY, VERMILION];
const PLOT_HEIGHT: u32 = 280;

pub struct SweepChart {
    pub title: String,
    pub svg: String,
}

/// A name, and its points in the order of the x axis.
type Series<'a> = (String, &'a [Point]);

fn value(point: &Point, axis: usize) -> String {
    point.key.set.values().nth(axis).map(PointKey::show).unwrap_or_default()
}

fn line_chart(
    title: String,
    (x_name, ticks): (&str, &[String]),
    series: &[Series<'_>],
    y_name: &str,
    measure: fn(&Point) -> Interval,
) -> SweepChart {
    let named = series.iter().zip(LINES).filter(|_| series.len() > 1);
    let legend = Legend::new(named.map(|((name, _), colour)| (colour.to_rgba(), name.clone())));
    let top = series.iter().flat_map(|(_, points)| *points).map(|point| measure(point).high).fold(1.0, f64::max) * 1.05;
    let last = ticks.len().saturating_sub(1) as i32;
    // Each value has four units of the axis, which leaves room at both ends.
    let labelled: Vec<i32> = (0..=last).step_by(ticks.len().div_ceil(MAX_LABELS).max(1)).map(|at| 4 * at).collect();
    let svg = svg(PLOT_HEIGHT + legend.height(), |canvas| {
        let (plot, below) = canvas.split_vertically(PLOT_HEIGHT);
        let mut chart = ChartBuilder::on(&plot)
            .caption(truncated(&title, 90), font(17))
            .margin(10)
            .x_label_area_size(40)
            .y_label_area_size(72)
            .build_cartesian_2d((-2..4 * last + 2).with_key_points(labelled), 0.0..top)?;
        let tick = |x: &i32| {
            ticks.get(*x as usize / 4).map(|it| truncated(it, 80 / ticks.len().min(MAX_LABELS))).unwrap_or_default()
        };
        mesh(&mut chart)
            .x_desc(truncated(x_name, 80))
            .y_desc(y_name)
            .x_label_formatter(&tick)
            .y_label_formatter(&|y| phrases::number(*y))
            .draw()?;
        // Names have no order, and nothing lies between two of them.
        let is_scale = ticks.iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit()) && !it.contains(", "));
        let width = ((WIDTH as i32 - 100) * 2 / (4 * last + 4) / series.len().max(1) as i32).clamp(1, 40);
        for (((_, points), colour), place) in series.iter().zip(LINES).zip(0..) {
            let spots: Vec<(i32, Interval)> =
                (0..).step_by(4).zip(*points).filter(|(_, it)| it.runs > 0).map(|(x, it)| (x, measure(it))).collect();
            if !is_scale {
                let left = width * place - width * series.len() as i32 / 2;
                for (x, it) in &spots {
                    let [foot, value, low, high] =
                        [0.0, it.value, it.low, it.high].map(|y| chart.backend_coord(&(*x, y)));
                    let shifted = |(x, y): (i32, i32), by: i32| (x + left + by, y);
                    canvas.draw(&Rectangle::new(
                        [shifted(value, 0), (foot.0 + left + width - 1, foot.1 + 1)],
                        colour.filled(),
                    ))?;
                    canvas.draw(&PathElement::new([shifted(low, width / 2), shifted(high, width / 2)], INK))?;
                }
                continue;
            }
            let band = spots.iter().map(|(x, it)| (*x, it.high)).chain(spots.iter().rev().map(|(x, it)| (*x, it.low)));
            chart.draw_series([Polygon::new(band.collect::<Vec<_>>(), colour.mix(0.2).filled())])?;
            chart.draw_series([PathElement::new(
                spots.iter().map(|(x, it)| (*x, it.value)).collect::<Vec<_>>(),
                colour.stroke_width(2),
            )])?;
            let marked = || spots.iter().filter(|_| spots.len() <= 4 * MAX_LABELS);
            chart.draw_series(
                marked().map(|(x, it)| PathElement::new([(*x, it.low), (*x, it.high)], colour.mix(0.5))),
            )?;
            chart.draw_series(marked().map(|(x, it)| Circle::new((*x, it.value), 3, colour.filled())))?;
        }
        legend.draw(&below)
    });
    SweepChart { title, svg }
}

fn line_charts(name: &str, x: (&str, &[String]), series: &[Series<'_>]) -> [SweepChart; 2] {
    let percent = |point: &Point| {
        let Interval { value, low, high } = point.failure_rate;
        Interval { value: 100.0 * value, low: 100.0 * low, high: 100.0 * high }
    };
    let missing = |point: &Point| {
        let spread = point.metrics.get(&Metric::MissingReplicaSeconds).copied().unwrap_or_default();
        Interval { value: spread.p50, low: spread.p5, high: spread.p95 }
    };
    [
        line_chart(format!("{name}: runs that fail, with a 95% interval"), x, series, "% of runs", percent),
        line_chart(
            format!("{name}: missing replicas, median and 5th to 95th percentile"),
            x,
            series,
            "replica-seconds",
            missing,
        ),
    ]
}

fn heat_map(points: &[Point], columns: usize) -> Option<SweepChart> {
    let first = &points.first()?.key;
    let title = format!("{}: % of runs that fail", label(&first.scenario, first.variant.as_ref()));
    let (rows, left, top) = (points.len() / columns, 130, 34);
    let (width, height) = (((WIDTH as i32 - left - 16) / columns as i32).max(1), (360 / rows as i32).clamp(1, 34));
    let bottom = top + height * rows as i32;
    let at = |horizontal: HPos, size: u32| font(size).pos(Pos::new(horizontal, VPos::Center));
    let svg = svg(bottom as u32 + 48, |canvas| {
        canvas.draw(&Text::new(truncated(&title, 90), (WIDTH as i32 / 2, 14), at(HPos::Center, 17)))?;
        for (index, point) in points.iter().enumerate() {
            let (row, column, share) = (index / columns, index % columns, point.failure_rate.value);
            let (x, y) = (left + width * column as i32, top + height * row as i32);
            // Any failure at all has to stand out from none.
            let fill = if point.failed == 0 { FAINT.to_rgba() } else { VERMILION.mix(0.25 + 0.75 * share) };
            if point.runs > 0 {
                canvas.draw(&Rectangle::new(
                    [(x, y), (x + (width - 2).max(1), y + (height - 2).max(1))],
                    fill.filled(),
                ))?;
            }
            if width >= 36 && height >= 16 && point.runs > 0 {
                let style = at(HPos::Center, 15).color(if share > 0.8 { &WHITE } else { &INK });
                canvas.draw(&Text::new(phrases::number(100.0 * share), (x + width / 2, y + height / 2), style))?;
            }
            if column == 0 && row % rows.div_ceil(2 * MAX_LABELS) == 0 {
                canvas.draw(&Text::new(
                    truncated(&value(point, 0), 12),
                    (left - 6, y + height / 2),
                    at(HPos::Right, 15),
                ))?;
            }
            if row == 0 && column % columns.div_ceil(MAX_LABELS) == 0 {
                let text = truncated(&value(point, 1), 70 / columns.min(MAX_LABELS));
                canvas.draw(&Text::new(text, (x + width / 2, bottom + 12), at(HPos::Center, 15)))?;
            }
        }
        let path = |axis: usize| truncated(first.set.keys().nth(axis).map_or("", String::as_str), 40);
        canvas.draw(&Text::new(path(1), ((left + WIDTH as i32) / 2, bottom + 34), at(HPos::Center, 15)))?;
        canvas.draw(&Text::new(
            path(0),
            (14, (top + bottom) / 2),
            at(HPos::Center, 15).transform(FontTransform::Rotate270),
        ))
    });
    Some(SweepChart { title, svg })
}

fn of_scenario(points: &[Point]) -> Vec<SweepChart> {
    let Some(PointKey { scenario, set, .. }) = points.first().map(|point| &point.key) else { return Vec::new() };
    let variant = |point: &Point| point.key.variant.as_ref().unwrap_or(scenario).to_string();
    let by_variant: Vec<Series<'_>> =
        points.chunk_by(|one, other| one.key.variant == other.key.variant).map(|it| (variant(&it[0]), it)).collect();
    let of_one_variant = by_variant.first().map_or(points, |(_, points)| *points);
    let columns = of_one_variant.iter().take_while(|point| value(point, 0) == value(&points[0], 0)).count();
    match set.len() {
        0 => line_charts(
            scenario,
            ("variant", &points.iter().map(variant).collect::<Vec<_>>()),
            &[(String::new(), points)],
        )
        .into(),
        2 if columns < 240 && of_one_variant.len() <= MAX_CELLS => {
            by_variant.iter().take(MAX_CHARTS).filter_map(|(_, points)| heat_map(points, columns)).collect()
        }
        axes => {
            let tick = |point: &Point| (0..axes).map(|axis| value(point, axis)).collect::<Vec<_>>().join(", ");
            let (name, ticks) = (
                set.keys().cloned().collect::<Vec<_>>().join(", "),
                of_one_variant.iter().map(tick).collect::<Vec<_>>(),
            );
            by_variant
                .chunks(LINES.len())
                .take(MAX_CHARTS)
                .flat_map(|series| line_charts(scenario, (&name, &ticks), series))
                .collect()
        }
    }
}

pub fn sweep(points: &[Point]) -> Vec<SweepChart> {
    points.chunk_by(|one, other| one.family == other.family).flat_map(of_scenario).take(MAX_CHARTS).collect()
}
